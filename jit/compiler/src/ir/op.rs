//! The IR's instructions: one row each, with its operands' types and its effects.

use howdah_runtime::heap::layout;
use howdah_runtime::{ClassId, FuncId};

use super::{BlockRef, Helper, Slot};
use crate::named_enum;
use crate::settings::Named;
use crate::types::Type;

named_enum! {
    /// Wraps around. Shifts take their count modulo 64, and divisions need a `Divisor`.
    IntOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Div = "div",
        Rem = "rem",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        Shr = "shr",
    }

    FloatOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Div = "div",
    }

    FloatFn {
        Sqrt = "sqrt",
        Abs = "abs",
        Floor = "floor",
        Ceil = "ceil",
    }

    Comparison {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
    }

    /// A word of a heap object's header.
    Field {
        StrLen = "string.len",
        ArrayLen = "array.len",
        ArrayUsed = "array.used",
        ArrayNextIndexHigh = "array.next_index_high",
        ArrayElements = "array.elements",
        BucketKey = "bucket.key",
        BucketHash = "bucket.hash",
        ObjectClass = "object.class",
        ObjectFlags = "object.flags",
        ObjectHandle = "object.handle",
        ObjectDynamic = "object.dynamic",
        RefConstraints = "ref.constraints",
    }

    /// Cells of different kinds never overlap, and neither do properties at different offsets.
    Alias {
        Prop = "prop",
        /// A static property, or a global.
        Static = "static",
        Elem = "elem",
        Referent = "referent",
        /// A closure's function, context and captures never change, and nor does a name's binding once it is made.
        Fixed = "fixed",
        /// Only PHP code that compiled code calls can change it.
        World = "world",
        /// A cell of any kind.
        Any = "any",
    }
}

impl Field {
    pub fn offset(self) -> u32 {
        match self {
            Self::StrLen => layout::STR_LEN,
            Self::ArrayLen => layout::ARRAY_LEN,
            Self::ArrayUsed => layout::ARRAY_USED,
            Self::ArrayNextIndexHigh => layout::ARRAY_NEXT_INDEX + 4,
            Self::ArrayElements => layout::ARRAY_ELEMENTS,
            Self::BucketKey => layout::BUCKET_KEY,
            Self::BucketHash => layout::BUCKET_HASH,
            Self::ObjectClass => layout::OBJECT_CLASS,
            Self::ObjectFlags => layout::OBJECT_FLAGS,
            Self::ObjectHandle => layout::OBJECT_HANDLE,
            Self::ObjectDynamic => layout::OBJECT_DYNAMIC,
            Self::RefConstraints => layout::REF_CONSTRAINTS,
        }
    }

    fn memory(self) -> Memory {
        match self {
            Self::StrLen => Memory::STRINGS,
            Self::ArrayLen
            | Self::ArrayUsed
            | Self::ArrayNextIndexHigh
            | Self::ArrayElements
            | Self::BucketKey
            | Self::BucketHash => Memory::SHAPES,
            // Whatever changes a class, or a flag that compiled code looks at, has that code leave first.
            Self::ObjectClass | Self::ObjectFlags | Self::ObjectHandle => Memory::NONE,
            Self::ObjectDynamic => Memory::ALL,
            Self::RefConstraints => Memory::WORLD,
        }
    }
}

/// A set of the heap's alias classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory(u8);

impl Memory {
    pub const NONE: Self = Self(0);
    pub const PROPS: Self = Self(1);
    pub const STATICS: Self = Self(1 << 1);
    pub const ELEMS: Self = Self(1 << 2);
    pub const REFERENTS: Self = Self(1 << 3);
    /// Arrays' keys, lengths and layouts, and where their elements are.
    pub const SHAPES: Self = Self(1 << 4);
    pub const STRINGS: Self = Self(1 << 5);
    /// Reference counts, and so which things are alive or unshared.
    pub const COUNTS: Self = Self(1 << 6);
    /// What only running PHP changes.
    pub const WORLD: Self = Self(1 << 7);
    pub const ALL: Self = Self(u8::MAX);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Alias {
    pub fn memory(self) -> Memory {
        match self {
            Self::Prop => Memory::PROPS,
            Self::Static => Memory::STATICS,
            Self::Elem => Memory::ELEMS,
            Self::Referent => Memory::REFERENTS,
            Self::Fixed => Memory::NONE,
            Self::World => Memory::WORLD,
            Self::Any => Memory::PROPS.or(Memory::STATICS).or(Memory::ELEMS).or(Memory::REFERENTS),
        }
    }
}

/// How an instruction may be moved or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Its result depends only on its arguments and on what it reads.
    Pure,
    /// Likewise, but it may exit, so it stays even if its result is unused.
    Guard,
    /// It is only true where it is.
    Pinned,
    /// It acts.
    Effect,
    Terminator,
}

#[derive(Clone, Copy, Debug)]
pub struct Effects {
    pub motion: Motion,
    pub reads: Memory,
    pub writes: Memory,
}

const fn effects(motion: Motion, reads: Memory, writes: Memory) -> Effects {
    Effects { motion, reads, writes }
}

pub(super) const PURE: Effects = reads(Memory::NONE);
const GUARD: Effects = effects(Motion::Guard, Memory::NONE, Memory::NONE);
const PINNED: Effects = effects(Motion::Pinned, Memory::NONE, Memory::NONE);
const TERMINATOR: Effects = effects(Motion::Terminator, Memory::NONE, Memory::NONE);
pub(super) const ACTS: Effects = writes(Memory::NONE);
/// It may read anything but counts, and changes nothing that was there before.
pub(super) const LOOKS_AT_ALL: Effects = effects(Motion::Effect, Memory(!Memory::COUNTS.0), Memory::NONE);
/// A warning, a destructor, `__toString` or a callee can do anything.
pub(super) const RUNS_PHP: Effects = effects(Motion::Effect, Memory::ALL, Memory::ALL);

pub(super) const fn reads(memory: Memory) -> Effects {
    effects(Motion::Pure, memory, Memory::NONE)
}

pub(super) const fn writes(memory: Memory) -> Effects {
    effects(Motion::Effect, memory, memory)
}

/// Whom a `Call` calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function with bytecode that takes these arguments as they are.
    Known(FuncId),
    /// One that gets its further arguments as a list, so that the call fills this many of its locals.
    Collecting(FuncId, u32),
    /// One that the runtime calls, with its arguments in the frame.
    Runtime,
    /// The same, where the last is a list that stands for its elements. The frame has room for those.
    Spreading,
    /// A built-in that takes the arguments in the frame as they are.
    Builtin,
    /// The first operand says.
    Unknown,
}

impl Callee {
    /// The function, if it is a known one with bytecode, and how many locals a call with so many arguments fills.
    pub fn entry(self, args: u32) -> Option<(FuncId, u32)> {
        match self {
            Self::Known(func) => Some((func, args)),
            Self::Collecting(func, filled) => Some((func, filled)),
            Self::Runtime | Self::Spreading | Self::Builtin | Self::Unknown => None,
        }
    }

    pub fn takes_args_in_frame(self) -> bool {
        matches!(self, Self::Runtime | Self::Spreading | Self::Builtin)
    }
}

/// How many arguments a call passes as Wasm values. The rest are in the frame.
pub const VALUE_ARGS: u32 = 4;

/// An index into [`super::Graph::safepoints`].
pub type SafepointRef = u32;

/// An immediate, as the text form of the IR has it.
pub(super) trait Immediate: Sized {
    fn show(&self) -> String;
    fn parse(text: &str) -> Option<Self>;
}

impl<T: Named> Immediate for T {
    fn show(&self) -> String {
        self.name().to_owned()
    }

    fn parse(text: &str) -> Option<Self> {
        Self::named(text)
    }
}

macro_rules! plain_immediates {
    ($($type:ty),*) => {$(
        impl Immediate for $type {
            fn show(&self) -> String {
                self.to_string()
            }

            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }
        }
    )*};
}

plain_immediates!(bool, u32, usize, Type);

impl Immediate for ClassId {
    fn show(&self) -> String {
        format!("#{}", self.0)
    }

    fn parse(text: &str) -> Option<Self> {
        text.strip_prefix('#')?.parse().ok().map(Self)
    }
}

impl Immediate for Callee {
    fn show(&self) -> String {
        match self {
            Self::Known(func) => format!("known#{}", func.0),
            Self::Collecting(func, filled) => format!("collecting#{}/{filled}", func.0),
            Self::Runtime => "runtime".to_owned(),
            Self::Spreading => "spreading".to_owned(),
            Self::Builtin => "builtin".to_owned(),
            Self::Unknown => "unknown".to_owned(),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        match text.split_once('#') {
            Some(("known", id)) => id.parse().ok().map(FuncId).map(Self::Known),
            Some(("collecting", entry)) => {
                let (id, filled) = entry.split_once('/')?;
                Some(Self::Collecting(FuncId(id.parse().ok()?), filled.parse().ok()?))
            }
            _ if text == "runtime" => Some(Self::Runtime),
            _ if text == "spreading" => Some(Self::Spreading),
            _ if text == "builtin" => Some(Self::Builtin),
            _ => (text == "unknown").then_some(Self::Unknown),
        }
    }
}

/// Declares [`Op`] from rows of the form `Name(immediates) [operand types] effects;`.
/// Operands past the listed ones may have any type.
macro_rules! ops {
    ($($(#[doc = $doc:literal])+ $name:ident $(($($field:ident: $type:ty),*))? [$($operand:expr),*] $effects:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[doc = $doc])+ $name $(($($type),*))?,)*
        }

        #[allow(unused_variables, reason = "a row's effects use only some of its immediates")]
        impl Op {
            #[inline]
            pub fn effects(self) -> Effects {
                match self {
                    $(Self::$name $(($($field),*))? => $effects,)*
                }
            }

            /// Each instruction's name, and what it does.
            pub const DESCRIPTIONS: &[(&str, &str)] = &[$((stringify!($name), concat!($($doc),+).trim_ascii_start())),*];

            pub(super) fn operand_types(self) -> Vec<Type> {
                match self {
                    $(Self::$name $(($($field),*))? => vec![$($operand),*],)*
                }
            }

            /// Its name, and then its immediates.
            pub fn words(self) -> Vec<String> {
                match self {
                    $(Self::$name $(($($field),*))? => vec![stringify!($name).to_owned() $($(, $field.show())*)?],)*
                }
            }

            pub(super) fn from_words<'t>(mut words: impl Iterator<Item = &'t str>) -> Option<Self> {
                match words.next()? {
                    $(stringify!($name) => Some(Self::$name $(($(<$type as Immediate>::parse(words.next()?)?),*))?),)*
                    _ => None,
                }
            }
        }
    };
}

const ANY: Type = Type::ANY;
const BOOL: Type = Type::BOOL;
const INT: Type = Type::INT;
const FLOAT: Type = Type::FLOAT;
const STR: Type = Type::STR;
const ARRAY: Type = Type::ARRAY;
const COUNTS: Memory = Memory::COUNTS;

ops! {
    /// The one value of its type.
    Const [] PURE;
    /// A block's parameter.
    Param [] PINNED;
    /// What the caller passed: 0 is the context, and the arguments follow.
    Arg(index: u32) [] PINNED;

    // Types.

    /// Whether a value has a type. An array that may change its layout is first made a new value, by `Separate`.
    Is(ty: Type) [ANY] PURE;
    /// The value, if it has the type. Otherwise exits.
    Check(ty: Type) [ANY] GUARD;
    /// The value, which has the type wherever this can be reached.
    Refine(ty: Type) [ANY] PINNED;
    /// The same integer, as a value that can't be moved above the branch that made it a valid index.
    Pin [INT] PINNED;
    /// Exits unless the condition is as expected.
    Guard(expected: bool) [BOOL] GUARD;
    /// Exits unless the first integer is below the second, unsigned. Gives the first.
    InBounds [INT, INT] GUARD;
    /// Exits if an integer is 0 or -1, which Wasm's division can trap on. Gives it.
    Divisor [INT] GUARD;
    /// A value's payload, as an integer.
    Bits [ANY] PURE;
    /// The value of a type with one tag that has this payload.
    FromBits(ty: Type) [INT] PURE;

    // Arithmetic.

    /// Integer arithmetic.
    Int(op: IntOp) [INT, INT] PURE;
    /// Adds, subtracts or multiplies integers, and exits on overflow.
    Checked(op: IntOp) [INT, INT] GUARD;
    /// Float arithmetic.
    Float(op: FloatOp) [FLOAT, FLOAT] PURE;
    /// A function of one float.
    FloatFn(function: FloatFn) [FLOAT] PURE;
    /// Compares integers.
    CompareInts(comparison: Comparison) [INT, INT] PURE;
    /// Compares floats.
    CompareFloats(comparison: Comparison) [FLOAT, FLOAT] PURE;
    /// The nearest float.
    IntToFloat [INT] PURE;
    /// Truncates a float that is within range.
    FloatToInt [FLOAT] PURE;
    /// Negates.
    Not [BOOL] PURE;
    /// Whether both hold.
    And [BOOL, BOOL] PURE;
    /// The second operand if the first holds, or else the third.
    Select [BOOL, ANY, ANY] PURE;

    // Memory.

    /// Reads a cell of the frame.
    LoadSlot(slot: Slot) [] PINNED;
    /// Writes a cell of the frame, without releasing what was there.
    StoreSlot(slot: Slot) [ANY] ACTS;
    /// Likewise, where the cell already has the value's tag.
    StoreSlotPayload(slot: Slot) [ANY] ACTS;
    /// Reads the cell at an offset from an address.
    Load(alias: Alias, offset: u32) [ANY] reads(alias.memory());
    /// Writes the cell at an offset from an address, without releasing what was there.
    Store(alias: Alias, offset: u32) [ANY, ANY] writes(alias.memory());
    /// Likewise, where the cell already has the value's tag.
    StorePayload(alias: Alias, offset: u32) [ANY, ANY] writes(alias.memory());
    /// Reads a word of a header.
    Field(field: Field) [ANY] reads(field.memory());
    /// The address at an offset from another.
    Offset(offset: u32) [ANY] PURE;
    /// The address of the nth thing of a size.
    Index(stride: u32) [ANY, INT] PURE;
    /// Takes a count.
    IncRef [ANY] ACTS;
    /// Drops a count, and frees what has none left. It never runs a destructor: see `Poll`.
    DecRef [ANY] writes(COUNTS);
    /// Exits if an interrupt is due, such as a destructor. Unless it is `in_loop`, it is only for what
    /// the code since the last one has released.
    Poll(in_loop: bool) [] ACTS;

    // Strings.

    /// The byte at an index that is in bounds.
    Byte [STR, INT] reads(Memory::STRINGS);
    /// Sets the byte at an index that is in bounds, in an unshared string.
    SetByte [STR, INT, INT] writes(Memory::STRINGS);
    /// The shared string of one byte, without a count.
    Char [INT] PURE;
    /// Whether two strings have the same bytes.
    SameStr [STR, STR] reads(Memory::STRINGS);
    /// Whether the first string starts with the second.
    StartsWith [STR, STR] reads(Memory::STRINGS);
    /// Takes over a string, and gives it back with another appended.
    Append [STR, STR] writes(Memory::STRINGS.or(COUNTS));

    // Arrays and objects.

    /// Takes over an array or a string, and gives back one that is unshared. A second operand is the `Room` to make.
    Separate [ARRAY | STR] writes(COUNTS);
    /// The address of the element with a key, or of an undefined cell.
    Find [ARRAY, INT | STR] reads(Memory::SHAPES);
    /// The address of the element with a key in an unshared array. A missing one is added as null.
    FindOrAdd [ARRAY, INT | STR] writes(Memory::SHAPES.or(Memory::ELEMS));
    /// Adds a cell that owns nothing to the end of an unshared packed array, and gives its address.
    /// Exits if the array is so sparse that it must become a hash.
    Push [Type::PACKED] writes(Memory::SHAPES);
    /// Takes the last element's value out of an unshared array. Null if there is none.
    Pop [ARRAY] writes(Memory::SHAPES.or(Memory::ELEMS).or(COUNTS));
    /// A list of so many cells that own nothing.
    NewList(length: u32) [] ACTS;
    /// An object of so many slots that own nothing.
    NewObject(class: ClassId, flags: u32, slots: u32) [] ACTS;
    /// Gives back the number of an object that was never made.
    FreeHandle [INT] ACTS;
    /// The answer to a question about a class, from the cache that all sites share. 0 means no.
    Lookup(question: u32) [INT] PURE;

    // Calls.

    /// Whether a function takes any argument by reference.
    TakesRefs [Type::FUNC] PURE;
    /// Calls a function, whose frame starts at a slot. The operands are the function, the context and
    /// the first arguments. Exits unless it returns a value of this instruction's type. If that exit is
    /// a `failed` one, the call is made for an instruction that is no call, whose operands are still under it.
    Call(callee: Callee, frame: Slot, args: u32, point: SafepointRef) [Type::FUNC, ANY] RUNS_PHP;
    /// Calls a built-in on borrowed arguments, by one of two helpers. Gives an undefined value if it needs a frame.
    Frameless(helper: Helper, builtin: u32) [] helper.effects();
    /// Starts an `@`, and gives the error level to go back to.
    Silence [] ACTS;
    /// Ends an `@`, given that level. A level that the silenced code chose for itself stays.
    Unsilence [INT] ACTS;
    /// Advances a generator, given an iterator's position and a value to send. Exits if that throws or suspends.
    Resume(point: SafepointRef) [Type::OBJECT, INT, Type::MIXED] RUNS_PHP;
    /// Calls a helper that can't run PHP.
    Helper(helper: Helper) [] helper.effects();
    /// Calls a helper that can. Exits if that throws or suspends.
    Invoke(helper: Helper, point: SafepointRef) [] RUNS_PHP;
    /// Does nothing, but has an exit for a guard that is hoisted to here.
    Placeholder [] PINNED;
    /// Exits unless the frame fits under the stack's limit.
    CheckStack [] ACTS;

    // Terminators.

    /// Goes to a block, with values for its parameters.
    Jump(target: BlockRef) [] TERMINATOR;
    /// Goes to the first block if the condition holds, or else to the second.
    Branch(taken: BlockRef, not_taken: BlockRef) [BOOL] TERMINATOR;
    /// Takes its exit.
    Exit [] TERMINATOR;
    /// Returns a value from a frame that has released its locals and context. If it `polls`, interrupts are served first.
    Return(polls: bool) [ANY] TERMINATOR;
    /// Control never gets here.
    Unreachable [] TERMINATOR;
}

impl Op {
    pub fn safepoint(self) -> Option<SafepointRef> {
        match self {
            Self::Call(.., point) | Self::Resume(point) | Self::Invoke(_, point) => Some(point),
            _ => None,
        }
    }

    /// Whether its result is a new thing, which no older value can refer to.
    pub fn allocates(self) -> bool {
        matches!(self, Self::NewList(_) | Self::NewObject(..))
    }
}
