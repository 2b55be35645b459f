//! How translations, helpers and the engine pass values to each other.
//!
//! A translation has the signature `(frame: i32, word: i64, a: i64, b: i64, c: f64, d: f64)`, and
//! returns a payload and a tag. That is all the registers that x86-64 has left for it. On a call, the
//! word packs the context and the tags, and the rest are the first arguments' payloads. After an exit,
//! the word has [`EXITED`] and the exit's id, and `a` and `b` are what a failed call returned.

use howdah_bytecode::{BinaryOp, CastKind, CompareOp};
use howdah_runtime::{ClassId, FuncId, Tag};

/// Tags that no value has. A translation or a helper returns one instead of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Status {
    /// The VM is unwinding.
    Throw = Tag::Ref as u32 + 1,
    /// All compiled frames must write themselves out and return.
    Suspend,
    /// Only for the interpreter that entered the code: it took an exit.
    Resume,
}

/// The slot that never has a translation. Calling it hands the frame to the engine.
pub const STUB_SLOT: u32 = 0;
/// The size of the table of translations.
pub const SLOTS: u32 = 1 << 16;

pub const TAG_BITS: u32 = 4;
pub const EXITED: u64 = 1 << 31;
/// See [`crate::ir::Exit::is_hoisted`].
pub const HOISTED: u64 = 1 << 30;
/// In a call's word: the arguments past the callee's fixed parameters have been collected, if it collects any.
pub const COLLECTED: u64 = 1 << 29;
/// Where [`crate::ir::Helper::Call`] has a table slot in its tag, if it leaves a call to compiled code.
pub const SLOT_SHIFT: u32 = 8;
/// What [`crate::ir::Helper::ReachUndeclared`] gives once it has taken a guard. No cell has this address.
pub const GUARDED: u32 = 1;
/// The id in the word of a translation that is entered with its frame in memory, but not by an exit.
pub const NO_EXIT: u32 = u32::MAX;
/// The id in the word of a frame that is returning `a` and `b`, with an interrupt due.
pub const RETURNING: u32 = u32::MAX - 1;
/// The same for a frame that has only a sample due, and must serve no other interrupt.
pub const RETURNING_SAMPLED: u32 = u32::MAX - 2;
/// Where a call's word has the context's payload, an exit's its id, and a helper's the frame.
pub const HIGH_HALF: u32 = 32;
/// Where a helper's word has the site.
pub const SITE_SHIFT: u32 = 3 * TAG_BITS;
pub const MAX_SITES: u32 = 1 << (HIGH_HALF - SITE_SHIFT);

/// The nth tag in a word.
#[inline(always)]
pub const fn tag_in(word: u64, index: u32) -> u32 {
    (word >> (index * TAG_BITS)) as u32 & ((1 << TAG_BITS) - 1)
}

/// Operators travel as their index here.
pub const BINARY_OPS: [BinaryOp; 12] = {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, Mod, Pow, Concat, BitAnd, BitOr, BitXor, Shl, Shr]
};
pub const COMPARE_OPS: [CompareOp; 9] = {
    use CompareOp::*;
    [Equal, NotEqual, Identical, NotIdentical, Less, LessOrEqual, Greater, GreaterOrEqual, Spaceship]
};
pub const CASTS: [CastKind; 6] =
    [CastKind::Bool, CastKind::Int, CastKind::Float, CastKind::Str, CastKind::Array, CastKind::Object];

crate::named_enum! {
    /// Why compiled code hands an instruction to the interpreter, and then goes on.
    Fallback {
        NoCode = "it has no code of its own for these operands",
        RareCase = "it met a case that its own code leaves out",
    }

    /// What an array is about to be given, when it is made unshared.
    Room {
        None = "none",
        Index = "index",
        Name = "name",
    }
}

/// What `Op::Lookup` can ask of a class. The answer 0 always means that compiled code can't go on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// 1 if it is the class or a subtype.
    IsA(ClassId),
    /// 1 if it or one of its supertypes was declared with this name.
    IsNamed(howdah_bytecode::Bytes),
    /// The address of its name.
    Name,
    /// The id of the instance method that a function's `InitMethod` calls on it.
    Method(FuncId, howdah_bytecode::Bytes),
    /// The offset of the property that a function reads.
    Prop(FuncId, howdah_bytecode::Bytes),
    /// The offset of the property that a function may set to any value of a type.
    WritableProp(FuncId, howdah_bytecode::Bytes, crate::types::Type),
    /// The offset of the property that a function may set, if it is the one that its own class has.
    ScopeProp(FuncId, howdah_bytecode::Bytes),
    /// The id of the static method that a function calls on it.
    StaticMethod(FuncId, howdah_bytecode::Bytes),
    /// The address of the static property that a function reads.
    StaticProp(FuncId, howdah_bytecode::Bytes),
    /// The address of the static property that a function may set to any value of a type.
    WritableStaticProp(FuncId, howdah_bytecode::Bytes, crate::types::Type),
    /// The address of the constant that a function reads. It is undefined until the request has computed it.
    Constant(FuncId, howdah_bytecode::Bytes),
}
