//! References that typed properties hold. Whatever is assigned through one must suit all of them.
//!
//! Nothing reports that a property has let go of its reference, which keeps releasing an object and
//! rebinding a slot free of bookkeeping. Instead a holder counts only while its cell is found to
//! hold the reference still, and the table is swept whenever it has doubled.

use std::rc::Rc;

use howdah_bytecode::{StepOp, TypeMask};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::class::{Prop, Storage};
use crate::heap::{Addr, Cell};
use crate::{Object, Ref, Result, Value, Vm};

const FIRST_SWEEP: usize = 256;

/// The holders of each reference whose [`Ref::constraints`] is set, by the reference's address.
#[derive(Default)]
pub(crate) struct TypedRefs {
    holders: FxHashMap<Addr, SmallVec<[Holder; 1]>>,
    added_since_sweep: usize,
    kept_by_sweep: usize,
}

struct Holder {
    prop: Rc<Prop>,
    /// The id of the object, unless the property is static.
    object: u32,
}

impl Vm {
    fn still_holds(&self, holder: &Holder, reference: Addr) -> bool {
        let value = match holder.prop.storage {
            Storage::Static(cell) => Some(cell.get()),
            // The id may have passed to an object of another class.
            Storage::Slot(slot) => Object::with_id(holder.object)
                .filter(|object| {
                    self.class_of(object).slots.get(slot as usize).is_some_and(|it| Rc::ptr_eq(it, &holder.prop))
                })
                .map(|object| object.slot_value(slot)),
            Storage::Virtual => None,
        };
        value.is_some_and(|value| value.as_reference().is_some_and(|held| held.addr() == reference))
    }

    /// Records that a property's cell has come to hold a reference.
    pub(crate) fn constrain_ref(&mut self, reference: &Ref, prop: &Rc<Prop>, cell: Cell) {
        if prop.allows(TypeMask::MIXED) {
            return;
        }
        let object = match prop.storage {
            Storage::Slot(slot) => Object::around(cell, slot).id(),
            Storage::Static(_) | Storage::Virtual => 0,
        };
        let table = &mut self.classes.typed_refs;
        let holders = table.holders.entry(reference.addr()).or_default();
        if reference.constraints().replace(1) == 0 {
            holders.clear();
        }
        if !holders.last().is_some_and(|last| last.object == object && Rc::ptr_eq(&last.prop, prop)) {
            holders.push(Holder { prop: prop.clone(), object });
        }
        table.added_since_sweep += 1;
        if table.added_since_sweep > table.kept_by_sweep.max(FIRST_SWEEP) {
            self.sweep_typed_refs();
        }
    }

    fn sweep_typed_refs(&mut self) {
        let mut holders = std::mem::take(&mut self.classes.typed_refs.holders);
        holders.retain(|&reference, holders| {
            holders.retain(|holder| self.still_holds(holder, reference));
            !holders.is_empty()
        });
        let kept_by_sweep = holders.values().map(SmallVec::len).sum();
        self.classes.typed_refs = TypedRefs { holders, added_since_sweep: 0, kept_by_sweep };
    }

    /// The typed properties that hold a reference, oldest first.
    pub(crate) fn ref_holders(&self, reference: &Ref) -> SmallVec<[Rc<Prop>; 2]> {
        if reference.constraints().get() == 0 {
            return SmallVec::new();
        }
        let recorded = self.classes.typed_refs.holders.get(&reference.addr()).into_iter().flatten();
        let live = recorded.filter(|holder| self.still_holds(holder, reference.addr()));
        let props: SmallVec<_> = live.map(|holder| holder.prop.clone()).collect();
        reference.constraints().set(u32::from(!props.is_empty()));
        props
    }

    /// Assigns through a reference, coercing the value for any typed properties that hold it.
    #[inline]
    pub fn assign_ref(&mut self, reference: &Ref, value: Value, is_strict: bool) -> Result<()> {
        let is_free = reference.constraints().get() == 0;
        reference.set_unchecked(if is_free { value } else { self.coerce_for_ref(reference, value, is_strict)? });
        Ok(())
    }

    fn coerce_for_ref(&mut self, reference: &Ref, value: Value, is_strict: bool) -> Result<Value> {
        let mut agreed: Option<(Rc<Prop>, Value)> = None;
        for prop in self.ref_holders(reference) {
            let conflict = match (self.try_coerce_for_prop(&prop, &value, is_strict)?, &agreed) {
                (None, _) => self.typed_prop_text(&prop),
                (Some(coerced), None) => {
                    agreed = Some((prop, coerced));
                    continue;
                }
                // Coercions of one value to one type have one result.
                (Some(coerced), Some((_, first))) if coerced.tag() == first.tag() => continue,
                (Some(_), Some((first, _))) => format!(
                    "{} and {}, as this would result in an inconsistent type conversion",
                    self.typed_prop_text(first),
                    self.typed_prop_text(&prop)
                ),
            };
            return Err(
                self.type_error(format!("Cannot assign {} to reference held by {conflict}", self.type_name(&value)))
            );
        }
        Ok(agreed.map_or(value, |(_, coerced)| coerced))
    }

    /// Checks that a reference to null or false may become an array.
    pub fn check_ref_auto_array(&mut self, reference: &Ref) -> Result<()> {
        let holders = self.ref_holders(reference);
        let Some(prop) = holders.iter().find(|prop| !prop.allows(TypeMask::ARRAY)) else { return Ok(()) };
        let holder = self.typed_prop_text(prop);
        Err(self.type_error(format!("Cannot auto-initialize an array inside a reference held by {holder}")))
    }

    /// Checks that `++` or `--` hasn't overflowed into a float that a holder can't take.
    pub fn check_ref_step(&mut self, reference: &Ref, old: &Value, new: &Value, op: StepOp) -> Result<()> {
        let holders = self.ref_holders(reference);
        holders.iter().try_for_each(|prop| self.check_step_overflow(prop, "a reference held by ", old, new, op))
    }
}
