//! The two zones of the heap that outlive a request.
//!
//! **Lasting data** is what code embeds: literals, names and the facts of functions. It is never changed or
//! freed, and never points into the request's heap. A **request slot** is a cell at a fixed address that each
//! request starts with undefined, so code can embed the address of something that it can't embed itself.
//!
//! A lasting string or array is counted like any other, but starts so high that it is never unshared or dead.
//! A request that is dropped whole doesn't give its counts back, so now and then they are all set again.

use std::marker::PhantomData;
use std::ops::Range;

use howdah_bytecode::{Literal, LiteralKey};

use super::layout::VALUE;
use super::{Addr, Array, Cell, Exhausted, KeyBuf, Str, Tag, Value, View, alloc, count_of, state, zero_bytes};

const CHUNK: u32 = 32 << 10;
/// No count of a request's own value gets this high: its holders wouldn't fit in the heap.
const LEAST_COUNT: u32 = 1 << 31;
/// The margin is for holders outside the heap, whose counts are forgotten when all are set again.
const FIRST_COUNT: u32 = LEAST_COUNT + (1 << 28);
/// How far requests may drive a count up before it is set again.
const MAX_DRIFT: u64 = 1 << 29;

#[derive(Default)]
pub(super) struct Zones {
    data: Range<Addr>,
    slots: Range<Addr>,
    /// All the slots that have been handed out.
    slot_runs: Vec<Range<Addr>>,
    /// The lasting strings and arrays.
    counted: Vec<Addr>,
    /// The most that the requests since the counts were last set can have added to one.
    drift: u64,
    bytes: u64,
}

/// Takes bytes from the start of `spare`, which is replaced by a new chunk if it has too few.
fn take(spare: &mut Range<Addr>, size: u32) -> Addr {
    if spare.len() < size as usize {
        let length = size.next_multiple_of(CHUNK);
        let chunk = state().pages.borrow_mut().take_lasting(length);
        let chunk = chunk.unwrap_or_else(|| Exhausted::unwind(alloc::limit(), length.into()));
        *spare = chunk..chunk + length;
    }
    spare.start += size;
    spare.start - size
}

/// Zeroed bytes that are never freed.
pub(super) fn allocate(size: u32) -> Addr {
    let zones = &mut *state().zones.borrow_mut();
    zones.bytes += u64::from(size);
    take(&mut zones.data, size.next_multiple_of(8))
}

/// Makes a string or an array that lies in lasting data immortal.
pub(super) fn enrol(addr: Addr) {
    count_of(addr).set(FIRST_COUNT);
    state().zones.borrow_mut().counted.push(addr);
}

#[inline]
pub(super) fn is_lasting(counted: Addr) -> bool {
    count_of(counted).get() >= LEAST_COUNT
}

/// The size of the lasting data and the request slots.
pub fn lasting_bytes() -> u64 {
    state().zones.borrow().bytes
}

/// Releases the value in each request slot.
pub(super) fn release_slots() {
    let runs = state().zones.borrow().slot_runs.clone();
    for run in runs {
        Cell(run.start).run(run.len() as u32 / VALUE).for_each(Cell::clear);
    }
}

/// Makes the zones ready for the next request, after one whose heap has taken so many bytes.
pub(super) fn reset(request_bytes: u64) {
    let zones = &mut *state().zones.borrow_mut();
    for run in &zones.slot_runs {
        zero_bytes(run.start, run.len() as u32);
    }
    zones.drift += request_bytes / u64::from(VALUE);
    if zones.drift > MAX_DRIFT {
        zones.drift = 0;
        zones.counted.iter().for_each(|&addr| count_of(addr).set(FIRST_COUNT));
    }
}

/// A value that is good for as long as the heap: a scalar, or a string or an array in lasting data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lasting {
    tag: Tag,
    payload: u64,
    not_send: PhantomData<*const ()>,
}

impl Lasting {
    pub const UNINIT: Self = Self { tag: Tag::Uninit, payload: 0, not_send: PhantomData };
    pub const NULL: Self = Self { tag: Tag::Null, ..Self::UNINIT };

    /// The value itself, if it is lasting already.
    pub fn of(value: &Value) -> Option<Self> {
        let payload = match value.tag() {
            Tag::Uninit | Tag::Null => 0,
            Tag::Bool | Tag::Int | Tag::Float | Tag::Func | Tag::Class => value.payload(),
            Tag::Str | Tag::Array if is_lasting(value.payload() as Addr) => value.payload(),
            Tag::Str | Tag::Array | Tag::Object | Tag::Resource | Tag::Ref | Tag::Indirect => return None,
        };
        Some(Self { tag: value.tag(), payload, not_send: PhantomData })
    }

    /// A lasting copy of a value, unless it holds an object, a resource or a reference. It is never freed, so
    /// the number of copies must be bounded by the amount of code.
    pub fn copy_of(value: &Value) -> Option<Self> {
        if let Some(lasting) = Self::of(value) {
            return Some(lasting);
        }
        match value.view() {
            View::Str(string) => Some(Self::string(string)),
            View::Array(array) => {
                let mut copy = if array.is_packed() { Array::new() } else { Array::hash_with_capacity(array.len()) };
                for (key, element) in array {
                    let key = match key.to_buf() {
                        KeyBuf::Str(name) => KeyBuf::Str(Str::lasting(&name)),
                        index => index,
                    };
                    copy.insert(&key, Self::copy_of(element)?.get());
                }
                Some(Self::array(&copy))
            }
            _ => None,
        }
    }

    pub fn literal(literal: &Literal) -> Self {
        let key = |key: &LiteralKey| match key {
            LiteralKey::Int(index) => KeyBuf::Int(*index),
            LiteralKey::Str(name) => KeyBuf::Str(Str::lasting(name)),
        };
        match literal {
            Literal::Str(bytes) => Self::string(bytes),
            Literal::Array(entries) => {
                Self::array(&entries.iter().map(|(name, value)| (key(name), Self::literal(value).get())).collect())
            }
            scalar => Self::of(&scalar.into()).expect("a scalar is lasting"),
        }
    }

    fn string(bytes: &[u8]) -> Self {
        Self { tag: Tag::Str, payload: Str::lasting(bytes).addr().into(), not_send: PhantomData }
    }

    /// The array's keys and elements must be lasting.
    fn array(array: &Array) -> Self {
        let addr = if array.is_empty() && array.is_packed() { Array::new().addr() } else { array.copy_to_lasting() };
        Self { tag: Tag::Array, payload: addr.into(), not_send: PhantomData }
    }

    #[inline]
    pub fn get(self) -> Value {
        Value::clone(&std::mem::ManuallyDrop::new(Value::from_parts(self.tag, self.payload)))
    }
}

impl Cell {
    /// A run of cells in lasting data.
    pub(crate) fn lasting_run(values: impl ExactSizeIterator<Item = Lasting>) -> Self {
        let length = values.len() as u32;
        let first = Self(allocate(length.max(1) * VALUE));
        first.run(length).zip(values).for_each(|(cell, value)| cell.init(value.get()));
        first
    }
}

/// A cell that stays at one address for good, and that is undefined at the start of each request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestSlot(Cell);

impl RequestSlot {
    pub(crate) fn new() -> Self {
        Self::run(1)
    }

    /// The slot at an address that compiled code has embedded.
    ///
    /// # Safety
    /// `addr` must be that of a slot of the entered heap.
    pub unsafe fn at(addr: Addr) -> Self {
        Self(Cell(addr))
    }

    /// The first of several in a row.
    pub(crate) fn run(length: u32) -> Self {
        let zones = &mut *state().zones.borrow_mut();
        let size = length.max(1) * VALUE;
        let start = take(&mut zones.slots, size);
        zones.bytes += u64::from(size);
        match zones.slot_runs.last_mut() {
            Some(last) if last.end == start => last.end += size,
            _ => zones.slot_runs.push(start..start + size),
        }
        Self(Cell(start))
    }

    #[inline(always)]
    pub(crate) fn nth(self, index: u32) -> Self {
        Self(self.0.nth(index))
    }

    #[inline(always)]
    pub fn cell(self) -> Cell {
        self.0
    }

    /// What this request has put here, if anything.
    #[inline]
    pub fn get(self) -> Option<Value> {
        self.is_set().then(|| self.0.get())
    }

    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.0.tag() != Tag::Uninit
    }

    #[inline]
    pub(crate) fn set(self, value: impl Into<Value>) {
        self.0.set(value.into());
    }
}
