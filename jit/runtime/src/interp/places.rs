//! The kinds of member that a step of a chain can name, and how each is found.

use howdah_bytecode::{DimMode, TypeMask};

use super::instr::Running;
use super::operands::{Held, Input};
use super::quick;
use crate::heap::{Cell, Frame, ObjectFlags, RequestSlot};
use crate::types::{Tags, TypeCheck};
use crate::{ClassId, Tag, Value, Vm};

/// Tells a site's question about a value's class from that about its holder's.
const SECOND_QUESTION: u64 = 1 << 57 | 1;

pub(super) enum Found {
    /// The member's own cell, which is defined.
    Cell(Cell),
    Byte(u8),
    Missing,
}

pub(super) trait Accessor: Copy {
    /// Finds the member to read it. If it `is_quiet`, a container that is missing is no fault.
    fn find(self, at: &Running<'_>, is_quiet: bool) -> Option<Found>;

    /// The member's own cell, to change what is in it.
    fn find_mut(self, at: &mut Running<'_>, mode: DimMode) -> Option<Cell>;

    /// The cell that the value in another is assigned to, as it is.
    fn assignable(self, at: &mut Running<'_>, value: Cell) -> Option<Cell>;

    /// Assigns the value in a cell, if that is one byte and the member is a byte that a string already has.
    #[inline(always)]
    fn assign_byte(self, _: &mut Running<'_>, _value: Cell) -> Option<()> {
        None
    }
}

/// What an element's container is kept in.
pub(super) trait Container: Copy {
    /// The cell with the container itself.
    fn container(self, at: &Running<'_>) -> Option<Cell>;
}

/// An operand, which may be the address that the last step has pushed.
#[derive(Clone, Copy)]
pub(super) struct Base(pub Held);

impl Input for Base {
    #[inline(always)]
    fn cell(self, frame: Frame) -> Cell {
        let cell = self.0.outer(frame);
        cell.peek().as_indirect().unwrap_or(cell).target()
    }
}

impl Container for Base {
    #[inline(always)]
    fn container(self, at: &Running<'_>) -> Option<Cell> {
        Some(self.cell(at.frame))
    }
}

impl Container for OwnProp {
    #[inline(always)]
    fn container(self, at: &Running<'_>) -> Option<Cell> {
        Some(self.locate(at)?.cell.target()).filter(|cell| cell.tag() != Tag::Uninit)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Element<C> {
    pub of: C,
    pub key: Held,
}

impl<C: Container> Element<C> {
    /// The cell with the array, which may then be copied or grown, and the key.
    #[inline(always)]
    pub fn to_change(self, at: &mut Running<'_>) -> Option<(Cell, Cell)> {
        at.unsettle();
        Some((self.of.container(at)?, self.key.cell(at.frame)))
    }
}

/// These are out of line because every kind of step would otherwise have a copy.
#[inline(never)]
fn find_slowly(array: Cell, key: Cell) -> Option<Option<Cell>> {
    Some(array.peek().as_array()?.find(quick::key(&key.peek())?))
}

#[inline(never)]
fn find_to_change(array: Cell, key: Cell, adds: bool) -> Option<Cell> {
    let key = key.peek();
    let key = quick::key(&key)?;
    array.update(|array| {
        array.as_array_mut().and_then(|it| if adds { Some(it.find_or_add(key)) } else { it.find_mut(key) })
    })
}

#[inline(never)]
fn assign_byte(string: Cell, offset: Cell, value: Cell) -> Option<()> {
    let (offset, &[byte]) = (usize::try_from(offset.peek().as_int()?).ok()?, &**value.peek().as_str()?) else {
        return None;
    };
    string.update(|string| string.as_str_mut().filter(|it| offset < it.len()).map(|it| it.make_mut()[offset] = byte))
}

impl<C: Container> Accessor for Element<C> {
    #[inline(always)]
    fn find(self, at: &Running<'_>, is_quiet: bool) -> Option<Found> {
        let cells = (self.of.container(at)?, self.key.cell(at.frame));
        let (container, key) = (cells.0.peek(), cells.1.peek());
        if let Some(array) = container.as_array() {
            return Some(match array.find_quickly(&key) {
                Some(cell) => Found::Cell(cell),
                None => find_slowly(cells.0, cells.1)?.map_or(Found::Missing, Found::Cell),
            });
        }
        std::hint::cold_path();
        let Some(string) = container.as_str() else {
            return (is_quiet && container.is_null() && !key.is_uninit()).then_some(Found::Missing);
        };
        let offset = key.as_int().map(|offset| if offset < 0 { offset + string.len() as i64 } else { offset })?;
        Some(
            usize::try_from(offset)
                .ok()
                .and_then(|offset| string.get(offset))
                .map_or(Found::Missing, |&it| Found::Byte(it)),
        )
    }

    #[inline(always)]
    fn find_mut(self, at: &mut Running<'_>, mode: DimMode) -> Option<Cell> {
        let (array, key) = self.to_change(at)?;
        if let Some(unshared) = array.peek().as_array().filter(|array| array.count() == 1)
            && let Some(cell) = unshared.find_quickly(&key.peek())
        {
            return Some(cell);
        }
        find_to_change(array, key, mode == DimMode::Write)
    }

    #[inline(always)]
    fn assignable(self, at: &mut Running<'_>, _: Cell) -> Option<Cell> {
        quick::assignable(self.find_mut(at, DimMode::Write)?)
    }

    #[inline(always)]
    fn assign_byte(self, at: &mut Running<'_>, value: Cell) -> Option<()> {
        let (string, offset) = self.to_change(at)?;
        assign_byte(string, offset, value)
    }
}

/// Where a property is in an object, and what may be assigned to it.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    slot: u16,
    /// For a readonly one, this includes undefined, which no value is.
    accepts: Tags,
}

impl Layout {
    #[inline(always)]
    pub fn new(slot: u32, check: Option<&TypeCheck>, is_readonly: bool) -> Option<Self> {
        let accepts = check.map_or(Tags::of(TypeMask::MIXED), TypeCheck::tags);
        Some(Self {
            slot: slot.try_into().ok()?,
            accepts: if is_readonly { accepts.with(Tag::Uninit) } else { accepts },
        })
    }

    pub fn as_answer(self) -> u32 {
        u32::from(self.slot) << 16 | u32::from(self.accepts.0)
    }

    #[inline(always)]
    fn from_answer(answer: u32) -> Self {
        Self { slot: (answer >> 16) as u16, accepts: Tags(answer as u16) }
    }
}

pub(super) struct Located {
    cell: Cell,
    layout: Layout,
    /// A class whose objects have this very property, unless it is static.
    class: Option<ClassId>,
}

/// A declared property, or a global.
pub(super) trait Declared: Copy {
    fn locate(self, at: &Running<'_>) -> Option<Located>;
}

/// A property of `$this` that the method's own class has. Subclasses keep their parents' slots and types,
/// so only hooks, `__set` or laziness can get in the way.
#[derive(Clone, Copy)]
pub(super) struct OwnProp {
    pub scope: ClassId,
    pub layout: Layout,
}

impl Declared for OwnProp {
    #[inline(always)]
    fn locate(self, at: &Running<'_>) -> Option<Located> {
        let this = at.frame.context().peek();
        let cell = this.as_object().filter(|this| !this.has(ObjectFlags::INTERCEPTS))?.slot(self.layout.slot.into());
        Some(Located { cell, layout: self.layout, class: Some(self.scope) })
    }
}

/// A property of any object, with its layout for the last class that was new here.
#[derive(Clone, Copy)]
pub(super) struct ClassProp<I> {
    pub object: I,
    pub class: ClassId,
    pub layout: Layout,
}

impl<I: Input> Declared for ClassProp<I> {
    #[inline(always)]
    fn locate(self, at: &Running<'_>) -> Option<Located> {
        let object = self.object.cell(at.frame).peek();
        let (object, class) = object.as_object().map(|object| (object, object.class_id()))?;
        let layout = if class == self.class {
            self.layout
        } else {
            Layout::from_answer(at.vm.program.site_cache.get(at.ip.site(), class)?)
        };
        Some(Located { cell: object.slot(layout.slot.into()), layout, class: Some(class) })
    }
}

#[derive(Clone, Copy)]
pub(super) struct StaticProp {
    pub class: super::names::NamedClass,
    pub cell: Cell,
    pub layout: Layout,
}

impl Declared for StaticProp {
    #[inline(always)]
    fn locate(self, at: &Running<'_>) -> Option<Located> {
        // It is undefined until the request has initialized its class.
        let is_ready = self.class.holds(at.frame) && self.cell.tag() != Tag::Uninit;
        is_ready.then_some(Located { cell: self.cell, layout: self.layout, class: None })
    }
}

/// A global that is defined, by the slot that holds its address.
#[derive(Clone, Copy)]
pub(super) struct Global(pub RequestSlot);

impl Declared for Global {
    #[inline(always)]
    fn locate(self, _: &Running<'_>) -> Option<Located> {
        let cell = self.0.cell().peek().as_indirect().filter(|cell| cell.tag() != Tag::Uninit)?;
        Some(Located { cell, layout: Layout::new(0, None, false)?, class: None })
    }
}

impl<D: Declared> Accessor for D {
    /// An undefined property may be for a magic method to answer.
    #[inline(always)]
    fn find(self, at: &Running<'_>, _: bool) -> Option<Found> {
        Some(self.locate(at)?.cell).filter(|cell| cell.tag() != Tag::Uninit).map(Found::Cell)
    }

    /// What is undefined or null would have to become something that its type allows.
    #[inline(always)]
    fn find_mut(self, at: &mut Running<'_>, mode: DimMode) -> Option<Cell> {
        Some(self.locate(at)?.cell)
            .filter(|cell| cell.tag().is_counted() || mode == DimMode::Modify && cell.tag() > Tag::Bool)
    }

    #[inline(always)]
    fn assignable(self, at: &mut Running<'_>, value: Cell) -> Option<Cell> {
        let Located { cell, layout, class } = self.locate(at)?;
        let fits = layout.accepts.contains(value.tag())
            || fits_slot(at.vm, at.ip.site() ^ SECOND_QUESTION, class?, layout.slot, value);
        (fits && (!layout.accepts.contains(Tag::Uninit) || cell.tag() == Tag::Uninit)).then_some(())?;
        // A reference that nothing shares is no longer one to PHP, so it can be replaced.
        if cell.peek().as_reference().is_some_and(|it| it.count() == 1) { Some(cell) } else { quick::assignable(cell) }
    }
}

/// Whether a property's type takes a value whose tag doesn't say.
#[inline(never)]
fn fits_slot(vm: &Vm, site: u64, holder: ClassId, slot: u16, value: Cell) -> bool {
    let value: &Value = &value.peek();
    let class = value.as_object().map(|object| object.class_id());
    if class.is_some_and(|class| vm.program.site_cache.get(site, class) == Some(holder.0)) {
        return true;
    }
    let prop = &vm.class(holder).slots[usize::from(slot)];
    let Some(check) = prop.type_check.as_ref().filter(|check| vm.accepts(check, value, Some(prop.owner), None)) else {
        return false;
    };
    if let Some(class) = class.filter(|_| vm.is_free_of_aliases(check)) {
        vm.program.site_cache.insert(site, class, holder.0);
    }
    true
}
