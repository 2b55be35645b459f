//! Sizes and offsets, in bytes, of everything that compiled code reads and writes.

use std::mem::offset_of;

use super::array::{ArrayData, Bucket};
use super::frame::FrameHeader;
use super::globals::{FunctionFacts, Lookup};
use super::handles::HandleTable;
use super::object::ObjectData;
use super::reference::RefData;
use super::string::StrData;
use super::{Addr, Globals, Value, alloc, globals};

macro_rules! offsets {
    ($($name:ident = $type:ty [$($field:ident).+];)*) => {
        $(pub const $name: u32 = offset_of!($type, $($field).+) as u32;)*
    };
}

macro_rules! sizes {
    ($($name:ident = $type:ty;)*) => {
        $(pub const $name: u32 = size_of::<$type>() as u32;)*
    };
}

/// The native reservation, and the guard after it.
pub const ADDRESS_SPACE: u64 = 1 << 32;
pub const GUARD_BYTES: u64 = 32 << 20;

/// How much native stack a translation may use for each byte of the VM's stack that it takes. The test of
/// the VM's stack in its prologue then covers both. One that needs more charges [`Globals::native_room`].
pub const NATIVE_BYTES_PER_BYTE: u32 = if cfg!(target_family = "wasm") { 16 } else { 64 };

/// The shifts in the hash of an integer key.
pub const INDEX_RUN_BITS: u32 = 12;
pub const INDEX_MIX_SHIFT: u32 = 38;

/// Every counted thing starts with its count.
pub const COUNT: u32 = 0;
/// The distance between the shared strings: the empty one, then one for each byte.
pub const SHARED_STRING: u32 = STR_BYTES + 8;
pub const FRAME_LOCALS: u32 = FRAME_CONTEXT + VALUE;
pub const MAX_INLINE_ELEMENTS: u32 = super::array::MAX_INLINE_BYTES / VALUE;
/// What a hash takes for each element that it has room for: a bucket, and two heads of chains.
pub const HASH_ENTRY: u32 = BUCKET + 8;
/// Among an array's flags: a filter follows its heads. See `array/filter.rs`.
pub const FILTERED: u8 = 1 << 2;
/// The room that an empty array gets when something is appended to it, or stored under a string.
pub const FIRST_LIST_CAPACITY: u32 = 4;
pub const FIRST_HASH_CAPACITY: u32 = 8;
/// The room that the copy of a list gets when it is made to be added to. One addition is seldom the last.
pub const SPARE_ELEMENTS: u32 = FIRST_LIST_CAPACITY;
/// Each level of containers that is being freed adds this to the release depth. Its low bit says that something
/// has been postponed until the outermost is done.
pub const RELEASE_LEVEL: u32 = 2;
pub const LOOKUP_CACHE_ENTRIES: u32 = 16384;
pub const STAGING_CELLS: u32 = 128;

sizes! {
    VALUE = Value;
    STR_BYTES = StrData;
    ARRAY_HEADER = ArrayData;
    BUCKET = Bucket;
    OBJECT_SLOTS = ObjectData;
    REF_VALUE = RefData;
    FRAME_CONTEXT = FrameHeader;
    FUNCTION_FACTS = FunctionFacts;
    LOOKUP = Lookup;
}

offsets! {
    VALUE_PAYLOAD = Value[payload];
    VALUE_TAG = Value[tag];
    STR_LEN = StrData[len];
    STR_CAPACITY = StrData[capacity];
    STR_HASH = StrData[hash];
    ARRAY_IS_HASH = ArrayData[is_hash];
    ARRAY_FLAGS = ArrayData[flags];
    ARRAY_INLINE_BYTES = ArrayData[inline_bytes];
    ARRAY_LEN = ArrayData[len];
    ARRAY_USED = ArrayData[used];
    ARRAY_CAPACITY = ArrayData[capacity];
    ARRAY_ELEMENTS = ArrayData[elements];
    ARRAY_CURSOR = ArrayData[cursor];
    ARRAY_FIRST = ArrayData[first];
    ARRAY_NEXT_INDEX = ArrayData[next_index];
    BUCKET_HASH = Bucket[hash];
    BUCKET_KEY = Bucket[key];
    BUCKET_NEXT = Bucket[next];
    OBJECT_FLAGS = ObjectData[flags];
    OBJECT_CLASS = ObjectData[class];
    OBJECT_HANDLE = ObjectData[handle];
    OBJECT_DYNAMIC = ObjectData[dynamic];
    OBJECT_NATIVE = ObjectData[native];
    OBJECT_USED = ObjectData[used];
    OBJECT_CAPACITY = ObjectData[capacity];
    REF_HANDLE = RefData[handle];
    REF_CONSTRAINTS = RefData[constraints];
    FRAME_FUNC = FrameHeader[func];
    FRAME_INFO = FrameHeader[info];
    FRAME_CALLER_DISTANCE = FrameHeader[caller_distance];
    FRAME_RETURN_TO = FrameHeader[return_to];
    FUNCTION_BY_REF = FunctionFacts[by_ref];
    FUNCTION_SLOTS = FunctionFacts[slots];
    LOOKUP_CLASS = Lookup[class];
    LOOKUP_QUESTION = Lookup[question];
    LOOKUP_ANSWER = Lookup[answer];
    HANDLES_ENTRIES = HandleTable[entries];
    HANDLES_FIRST_FREE = HandleTable[first_free];
    GLOBAL_INTERRUPTS = Globals[interrupts];
    GLOBAL_STACK_LIMIT = Globals[stack_limit];
    GLOBAL_NATIVE_ROOM = Globals[native_room];
    GLOBAL_INDEX_MULTIPLIER = Globals[index_multiplier];
    GLOBAL_ERROR_REPORTING = Globals[error_reporting];
    GLOBAL_FUNCTIONS = Globals[functions];
    GLOBAL_OBJECTS = Globals[objects];
    GLOBAL_REFERENCES = Globals[references];
    GLOBAL_EMPTY_ARRAY = Globals[empty_array];
    GLOBAL_LAST_NAME = Globals[last_name];
    GLOBAL_LAST_LOWERED = Globals[last_lowered];
    GLOBAL_RELEASE_DEPTH = Globals[release_depth];
    GLOBAL_STAGING = Globals[staging];
    GLOBAL_LOOKUPS = Globals[lookups];
}

/// Up to this size, each multiple of 8 has a free list of its own.
pub const FINE_BYTES: u32 = alloc::FINE_LIMIT;

/// Where in [`Globals`] the free list for blocks of a size is, if they are small enough to have one.
pub const fn free_list(size: u32) -> Option<u32> {
    if alloc::is_small(size) {
        Some((offset_of!(Globals, free_lists) + alloc::size_class(size) * 4) as u32)
    } else {
        None
    }
}

/// What to add to a class's id to find the cache entry for a question about it.
pub const fn lookup_salt(question: u32) -> u32 {
    question.wrapping_mul(0x9e37_79b9) >> 16
}

/// The addresses in one heap that compiled code embeds.
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedAddresses {
    pub globals: Addr,
    pub shared_strings: Addr,
    /// An undefined cell, and a null one. Nothing writes them.
    pub missing_cell: Addr,
    pub null_cell: Addr,
    /// A word that nothing reads, to count in place of a value that has no count.
    pub idle_count: Addr,
}

impl FixedAddresses {
    pub fn of_entered_heap() -> Self {
        let (start, shared_strings) = (super::globals_addr(), globals().shared_strings.get());
        let missing_cell = start + offset_of!(Globals, stand_ins) as u32;
        let idle_count = start + offset_of!(Globals, idle_count) as u32;
        Self { globals: start, shared_strings, missing_cell, null_cell: missing_cell + VALUE, idle_count }
    }
}
