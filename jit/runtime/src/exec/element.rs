//! Steps of a member chain that index something: an array, or an object with `ArrayAccess`.

use howdah_bytecode::{DimMode, Op, ReadMode, Src};

use super::Instruction;
use crate::class::Sequence;
use crate::heap::Cell;
use crate::object::Place;
use crate::{Array, Callable, Class, Key, KeyBuf, Level, Object, Result, Step, Str, Tag, Value, View, Vm};

pub(super) const NEXT_OCCUPIED: &str = "Cannot add element to the array as the next element is already occupied";

/// What a writing step found at its base.
pub(super) enum Container {
    /// The array is in this cell. The key is `None` for an append.
    Array(Cell, Option<KeyBuf>),
    Object(Object, Value),
    Str(Value),
    /// There is nothing to unset.
    Nothing,
}

impl Instruction<'_> {
    /// Converts a key. The words complete the error for one that can't be.
    #[inline]
    pub(super) fn array_key(&mut self, key: &Value, verb: &str, place: &str) -> Result<KeyBuf> {
        match key.view() {
            View::Int(index) => return Ok(KeyBuf::Int(index)),
            View::Str(name) => return Ok(name.clone().into()),
            View::Null if verb == "unset" => return Ok(crate::Str::empty().into()),
            _ => self.pin_base(),
        }
        let converted = self.vm.to_key(key)?;
        converted.ok_or_else(|| {
            self.vm.type_error(format!("Cannot {verb} offset of type {} {place}", self.vm.debug_type(key)))
        })
    }

    pub(super) fn get_elem(&mut self, base: &Value, key: Src, mode: ReadMode) -> Result<Step> {
        let key = self.read(key)?;
        match base.view() {
            View::Array(array) => {
                let key = self.array_key(
                    &key,
                    "access",
                    if matches!(self.op, Op::Isset { .. } | Op::Empty { .. }) {
                        "in isset or empty"
                    } else {
                        "on array"
                    },
                )?;
                match array.get(&key) {
                    Some(value) => return Ok(value.read().into()),
                    None if mode == ReadMode::Quiet => {}
                    None => self.vm.warn_undefined_key((&key).into())?,
                }
            }
            View::Object(object) if mode == ReadMode::Quiet => return self.vm.quiet_offset(object, key),
            View::Object(object) => return self.vm.offset_call(object, "offsetget", [key]),
            View::Null if mode == ReadMode::List => {}
            _ if mode == ReadMode::List => self.vm.warn(format!("Cannot use {} as array", self.vm.debug_type(base)))?,
            View::Str(string) => return self.get_offset(string, &key, mode == ReadMode::Quiet).map(Step::Done),
            _ if mode == ReadMode::Quiet => {}
            _ => self.vm.warn(format!("Trying to access array offset on {}", self.vm.type_name(base)))?,
        }
        Ok(Step::done(()))
    }

    /// Whether an element is set and not null, or with `truthy`, set and not empty.
    pub(super) fn isset_elem(&mut self, base: &Value, key: Src, truthy: bool) -> Result<Step> {
        let is_set = move |value: Value| Step::done(if truthy { value.to_bool() } else { !value.is_null() });
        match base.view() {
            View::Object(object) if !truthy => {
                let (key, method) = (self.read(key)?, self.vm.class_of(object).isset_method());
                self.vm.offset_call(object, method, [key])?.then(self.vm, |_, exists| Ok(Step::done(exists.to_bool())))
            }
            View::Object(object) if self.vm.class_of(object).is_array_access() => {
                let args = [object.into(), self.read(key)?];
                let is_empty = self.vm.call_sequence(object.class_id(), Sequence::EmptyOffset, args)?;
                is_empty.then(self.vm, |_, is_empty| Ok(Step::done(!is_empty.to_bool())))
            }
            View::Str(string) => {
                let key = self.read(key)?;
                let key = match key.as_float() {
                    Some(float) => self.vm.float_to_int_implicitly(float)?.into(),
                    None => key,
                };
                Ok(is_set(super::string_offset::peek_offset(string, &key)))
            }
            _ => self.get_elem(base, key, ReadMode::Quiet)?.then(self.vm, move |_, value| Ok(is_set(value))),
        }
    }

    /// Readies the base of a writing step, making an array of what is null, and reads its key.
    pub(super) fn container(&mut self, base: Src, key: Option<Src>, mode: DimMode) -> Result<Container> {
        if let Src::Local(local) = base
            && mode != DimMode::Write
            && self.local(local).peek().is_uninit()
        {
            self.warn_undefined(local)?;
        }
        if base == Src::This {
            self.read(base)?;
        }
        let key = key.map(|key| self.read(key)).transpose()?;
        let mut converted = None;
        // Whatever warns may change the base, so each of those steps looks at it again.
        loop {
            let cell = self.cell_of(base);
            match (cell.target().peek().view(), &key) {
                (View::Array(_), Some(key)) if converted.is_none() => {
                    converted = Some(self.array_key(
                        key,
                        if mode == DimMode::Unset { "unset" } else { "access" },
                        "on array",
                    )?);
                }
                (View::Array(_), _) => return Ok(Container::Array(cell.target(), converted)),
                (View::Object(object), _) => return Ok(Container::Object(object.clone(), key.unwrap_or_default())),
                (View::Str(_), Some(key)) => return Ok(Container::Str(key.clone())),
                (View::Str(_), None) => return Err(self.vm.error("[] operator not supported for strings")),
                (View::Null, _) if mode == DimMode::Unset => return Ok(Container::Nothing),
                (View::Null | View::Bool(false), _) => {
                    let was_false = cell.target().tag() == Tag::Bool;
                    if mode != DimMode::Unset {
                        if let Ok(reference) = cell.get().into_reference() {
                            self.vm.check_ref_auto_array(&reference)?;
                        }
                        cell.target().set(Array::new().into());
                    }
                    if was_false {
                        self.pin_base();
                        self.vm.deprecated("Automatic conversion of false to array is deprecated")?;
                        if self.cell_of(base).target().tag() != Tag::Array {
                            return Ok(Container::Nothing);
                        }
                    }
                }
                _ if mode == DimMode::Unset => {
                    return Err(self.vm.error("Cannot unset offset in a non-array variable"));
                }
                _ => return Err(self.vm.error("Cannot use a scalar value as an array")),
            }
        }
    }

    /// The element that a writing step reaches in the array that [`Self::container`] found.
    pub(super) fn elem_place(&mut self, base: Src, array: Cell, key: Option<&KeyBuf>, mode: DimMode) -> Result<Place> {
        let mut array = array;
        if let Some(key) = key
            && mode == DimMode::Modify
            && array.peek().as_array().is_some_and(|array| !array.contains_key(key))
        {
            self.pin_base();
            self.vm.warn_undefined_key(key.into())?;
            array = self.cell_of(base).target();
        }
        let cell = array.update(|array| {
            array.as_array_mut().map(|array| match key {
                Some(key) if mode == DimMode::Unset => Ok(array.find_mut(key.into())),
                Some(key) => Ok(Some(array.find_or_add(key.into()))),
                None => array.push_cell(Value::NULL).map(Some).ok_or(()),
            })
        });
        match cell {
            Some(Ok(Some(cell))) => Ok(Place::Cell(cell, None)),
            Some(Err(())) => Err(self.vm.error(NEXT_OCCUPIED)),
            Some(Ok(None)) | None => Ok(Place::Value(Step::done(()))),
        }
    }

    /// `offsetGet`, for a chain that goes on to write.
    pub(super) fn offset_get_for_write(&mut self, object: &Object, key: Value) -> Result<Step> {
        let class = self.vm.class_of(object).clone();
        let method = self.vm.class_of(object).offset_variant("offsetget", "__·offsetreference");
        self.vm.offset_call(object, method, [key])?.then(self.vm, move |vm, value| {
            if !matches!(value.tag(), Tag::Ref | Tag::Object) {
                vm.notice(format!("Indirect modification of overloaded element of {class} has no effect"))?;
            }
            Ok(value.into())
        })
    }
}

impl Vm {
    /// Calls a method of `ArrayAccess`, by its lower-case name.
    pub(super) fn offset_call(
        &mut self,
        object: &Object,
        method: &str,
        args: impl IntoIterator<Item = Value>,
    ) -> Result<Step> {
        let class = self.class_of(object);
        match class.method(method.as_bytes()).filter(|_| class.is_array_access()) {
            Some(method) => Ok(Step::call(Callable::method(method, object), args)),
            None => Err(self.error(format!("Cannot use object of type {class} as array"))),
        }
    }

    /// What `??` reads from an object.
    fn quiet_offset(&mut self, object: &Object, key: Value) -> Result<Step> {
        let class = self.class_of(object);
        if !class.is_array_access() {
            return Err(self.error(format!("Cannot use object of type {class} as array")));
        }
        self.call_sequence(object.class_id(), Sequence::QuietOffset, [object.into(), key])
    }

    pub(super) fn offset_set(&mut self, object: &Object, key: Value, value: Value) -> Result<Step> {
        self.offset_call(object, "offsetset", [key, value.clone()])?.then(self, |_, _| Ok(value.into()))
    }

    #[cold]
    pub fn warn_undefined_key(&mut self, key: Key<'_>) -> Result<()> {
        match key {
            Key::Int(index) => self.warn(format!("Undefined array key {index}")),
            Key::Str(name) => self.raise_text(Level::WARNING, Str::concat(&[b"Undefined array key \"", name, b"\""])),
        }
    }
}

impl Class {
    /// A built-in container may have a variant of a method for the VM's use, unless a subclass overrides the method.
    fn offset_variant(&self, method: &'static str, variant: &'static str) -> &'static str {
        if self.has_builtin_method(variant) && self.has_builtin_method(method) { variant } else { method }
    }

    /// The method that `isset` calls for an element.
    pub fn isset_method(&self) -> &'static str {
        self.offset_variant("offsetexists", "__·offsetisset")
    }
}
