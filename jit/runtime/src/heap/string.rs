//! Byte strings, with a cached hash and room to append.

use std::cell::{Cell, RefCell};
use std::hash::Hasher;
use std::{fmt, ops::Deref};

use rustc_hash::FxHashMap;

use super::hashing::hash_bytes;
use super::layout::{SHARED_STRING, STR_BYTES};
use super::{Addr, Tag, alloc, counted_handle, globals, lasting, pointer, state, view};

/// Longer strings are seldom keys.
const MAX_INTERNED: usize = 128;
const STATICS: usize = 512;

#[repr(C)]
pub(super) struct StrData {
    count: Cell<u32>,
    pub len: Cell<u32>,
    pub capacity: Cell<u32>,
    /// 0 until it is needed.
    pub hash: Cell<u32>,
}

counted_handle! {
    /// A PHP string. Changing one that is shared changes a copy.
    Str, StrData, Tag::Str
}

/// The lasting strings for literals of ours: they are by the address and the length of the text.
pub(super) struct Statics {
    recent: [Cell<(usize, u32, Addr)>; STATICS],
    all: RefCell<FxHashMap<(usize, u32), Addr>>,
}

impl Default for Statics {
    fn default() -> Self {
        Self { recent: [const { Cell::new((0, 0, 0)) }; STATICS], all: RefCell::default() }
    }
}

impl Statics {
    #[inline(always)]
    fn addr_of(&self, text: &'static str) -> Addr {
        let (address, length) = (text.as_ptr().addr(), text.len() as u32);
        let entry = &self.recent[(address ^ address >> 9) % STATICS];
        match entry.get() {
            (known, known_length, addr) if (known, known_length) == (address, length) => addr,
            _ => self.fill(entry, text),
        }
    }

    #[cold]
    fn fill(&self, entry: &Cell<(usize, u32, Addr)>, text: &'static str) -> Addr {
        let (address, length) = (text.as_ptr().addr(), text.len() as u32);
        let make = || Str::lasting(text.as_bytes()).into_addr();
        let addr = *self.all.borrow_mut().entry((address, length)).or_insert_with(make);
        entry.set((address, length, addr));
        addr
    }
}

pub(super) fn make_shared_strings() {
    let table = lasting::allocate(257 * SHARED_STRING);
    globals().shared_strings.set(table);
    for index in 0..257 {
        let mut string = Str::at(table + index * SHARED_STRING, SHARED_STRING);
        if let Some(byte) = index.checked_sub(1) {
            string.push(&[byte as u8]);
        }
        string.hash_code();
        lasting::enrol(string.into_addr());
    }
}

#[inline]
pub(super) fn free(addr: Addr) {
    // SAFETY: the string is dead, but its memory is not yet freed.
    alloc::free(addr, STR_BYTES + unsafe { view::<StrData>(addr) }.capacity.get());
}

#[inline(never)]
extern "C" fn keep_hash(addr: Addr) {
    let string = std::mem::ManuallyDrop::new(Str::adopt(addr));
    string.data().hash.set(hash_bytes(&string));
}

/// The first and the last `N` bytes, which are all that there are up to twice as many.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<(&[u8; N], &[u8; N])> {
    bytes.first_chunk().zip(bytes.last_chunk())
}

/// Most strings are short enough that calling `memcmp` would cost more than comparing them.
#[inline(always)]
pub(super) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        length if length != b.len() => false,
        17.. => a == b,
        8.. => ends::<8>(a) == ends(b),
        4.. => ends::<4>(a) == ends(b),
        2.. => ends::<2>(a) == ends(b),
        _ => a.first() == b.first(),
    }
}

/// Likewise, to copy as many bytes as there is room for.
#[inline(always)]
fn copy_bytes(from: &[u8], to: &mut [u8]) {
    fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..].copy_from_slice(&from[last..]);
    }
    match from.len() {
        17.. => to.copy_from_slice(from),
        8.. => copy_ends::<8>(from, to),
        4.. => copy_ends::<4>(from, to),
        2.. => copy_ends::<2>(from, to),
        1 => to[0] = from[0],
        0 => {}
    }
}

/// The size of the block for a string with this capacity.
#[inline]
fn block_size(capacity: usize) -> u32 {
    if capacity as u64 > alloc::MAX_BLOCK.into() {
        super::Exhausted::unwind(alloc::limit(), capacity as u64);
    }
    alloc::usable_size(STR_BYTES + capacity as u32)
}

impl Str {
    #[inline]
    fn at(addr: Addr, size: u32) -> Self {
        let string = Self::adopt(addr);
        let data = string.data();
        data.count.set(1);
        data.len.set(0);
        data.capacity.set(size - STR_BYTES);
        data.hash.set(0);
        string
    }

    #[inline]
    fn shared(index: u32) -> Self {
        Self::clone(&std::mem::ManuallyDrop::new(Self::adopt(globals().shared_strings.get() + index * SHARED_STRING)))
    }

    #[inline]
    pub fn empty() -> Self {
        Self::shared(0)
    }

    #[inline]
    pub fn from_byte(byte: u8) -> Self {
        Self::shared(1 + u32::from(byte))
    }

    /// A string in lasting data. Short ones with the same bytes are one string, so that as keys they match by address.
    pub fn lasting(bytes: &[u8]) -> Self {
        if let Some(known) = Self::interned(bytes) {
            return known;
        }
        let size = (STR_BYTES + bytes.len() as u32).next_multiple_of(8);
        let mut string = Self::at(lasting::allocate(size), size);
        string.push_within_capacity(bytes);
        let hash = string.hash_code();
        lasting::enrol(string.addr());
        if bytes.len() <= MAX_INTERNED {
            state().interned.borrow_mut().entry(hash).or_insert(string.addr());
        }
        string
    }

    /// The lasting string for a literal of ours. After the first time, that takes no hashing and no allocation.
    #[inline]
    pub fn of_static(text: &'static str) -> Self {
        Self::clone(&std::mem::ManuallyDrop::new(Self::adopt(state().statics.addr_of(text))))
    }

    fn interned(bytes: &[u8]) -> Option<Self> {
        match bytes.len() {
            0..=1 => Some(bytes.into()),
            2..=MAX_INTERNED => {
                let known = *state().interned.borrow().get(&hash_bytes(bytes))?;
                let known = std::mem::ManuallyDrop::new(Self::adopt(known));
                (known.as_bytes() == bytes).then(|| Self::clone(&known))
            }
            _ => None,
        }
    }

    /// Whether it is in lasting data, so that its address stands for its bytes for good.
    #[inline(always)]
    pub fn is_lasting(&self) -> bool {
        lasting::is_lasting(self.addr())
    }

    /// An empty string to [`push`](Self::push) to.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        let size = block_size(capacity);
        if !alloc::is_small(size) {
            super::beacon::note_copy(size);
        }
        Self::at(alloc::allocate(size), size)
    }

    #[inline]
    pub fn concat(parts: &[&[u8]]) -> Self {
        let mut string = Self::with_capacity(parts.iter().map(|part| part.len()).sum());
        parts.iter().for_each(|part| string.push_within_capacity(part));
        string
    }

    /// A new string of up to so many bytes. `fill` gets room for those, and says how many it has written.
    #[inline]
    pub fn filled_by(capacity: usize, fill: impl FnOnce(&mut [u8]) -> usize) -> Self {
        let mut string = Self::with_capacity(capacity);
        string.data().len.set(capacity as u32);
        let length = fill(string.make_mut());
        string.data().len.set(length.min(capacity) as u32);
        string
    }

    /// A new string, with each byte changed.
    #[inline]
    pub fn map(&self, change: impl Fn(&u8) -> u8) -> Self {
        Self::filled_by(self.len(), |mapped| {
            mapped.iter_mut().zip(self.as_bytes()).for_each(|(to, from)| *to = change(from));
            mapped.len()
        })
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: `len` bytes follow the header, and change only through `&mut` on the sole owner.
        unsafe { std::slice::from_raw_parts(pointer(self.addr() + STR_BYTES), self.data().len.get() as usize) }
    }

    /// The bytes to change, of a copy if the string is shared.
    #[inline]
    pub fn make_mut(&mut self) -> &mut [u8] {
        self.reserve(0);
        // SAFETY: `reserve` made this the sole owner.
        unsafe { std::slice::from_raw_parts_mut(pointer(self.addr() + STR_BYTES), self.len()) }
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        self.push_within_capacity(bytes);
    }

    #[inline]
    pub fn push_int(&mut self, int: i64) {
        self.push(itoa::Buffer::new().format(int).as_bytes());
    }

    #[inline(always)]
    fn push_within_capacity(&mut self, bytes: &[u8]) {
        let len = self.data().len.get();
        // SAFETY: callers have made room. `bytes` can't be this string's, as it is unshared.
        copy_bytes(bytes, unsafe {
            std::slice::from_raw_parts_mut(pointer(self.addr() + STR_BYTES + len), bytes.len())
        });
        self.data().len.set(len + bytes.len() as u32);
    }

    /// Makes the string unshared, with room for `extra` more bytes.
    #[inline]
    fn reserve(&mut self, extra: usize) {
        if self.count() > 1 || self.len() + extra > self.data().capacity.get() as usize {
            self.reallocate(self.len() + extra);
        }
        self.data().hash.set(0);
    }

    fn reallocate(&mut self, needed: usize) {
        if self.count() > 1 {
            let mut copy = Self::with_capacity(if needed > self.len() { needed.max(16) } else { needed });
            copy.push_within_capacity(self);
            *self = copy;
            return;
        }
        let (capacity, len) = (self.data().capacity.get(), self.data().len.get());
        let size = block_size(needed.max(capacity as usize + (capacity as usize / 2).clamp(16, 16 << 20)));
        let grown = Self::adopt(alloc::grow(self.addr(), STR_BYTES + capacity, size, STR_BYTES + len));
        grown.data().capacity.set(size - STR_BYTES);
        std::mem::replace(self, grown).into_addr();
    }

    /// The hash that arrays use.
    #[inline(always)]
    pub fn hash_code(&self) -> u32 {
        if self.data().hash.get() == 0 {
            keep_hash(self.addr());
        }
        self.data().hash.get()
    }

    /// A part of the string, which shares it if it is the whole.
    #[inline]
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        if range.len() == self.len() { self.clone() } else { self[range].into() }
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Default for Str {
    fn default() -> Self {
        Self::empty()
    }
}

impl From<&[u8]> for Str {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        match bytes {
            [] => Self::empty(),
            [byte] => Self::from_byte(*byte),
            _ => Self::concat(&[bytes]),
        }
    }
}

macro_rules! from_owners_of_bytes {
    ($($type:ty),*) => {$(
        impl From<$type> for Str {
            #[inline]
            fn from(bytes: $type) -> Self {
                Self::from(AsRef::<[u8]>::as_ref(&bytes[..]))
            }
        }
    )*};
}

from_owners_of_bytes!(&str, String, Vec<u8>);

/// A name that is in lasting data already is used from there.
impl From<&howdah_bytecode::Bytes> for Str {
    fn from(bytes: &howdah_bytecode::Bytes) -> Self {
        Self::interned(bytes).unwrap_or_else(|| bytes[..].into())
    }
}

impl PartialEq for Str {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.addr() == other.addr() || same_bytes(self, other)
    }
}

impl Eq for Str {}

impl std::hash::Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.hash_code());
    }
}

/// For messages: bytes that aren't UTF-8 are replaced.
impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self))
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}
