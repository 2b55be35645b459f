//! The runtime's functions that compiled code calls. The engine implements each.
//!
//! Each takes a word that packs the operands' tags, the site and the frame, and three payloads, and returns a
//! payload and a tag. See [`crate::abi`]. Operands are borrowed unless a row says otherwise, and results are owned.
//! Where a routine does the common case in Wasm, the helper is its slow path.

use super::op::{ACTS, Effects, LOOKS_AT_ALL, Memory, PURE, RUNS_PHP, reads, writes};

macro_rules! helpers {
    ($($(#[doc = $doc:literal])+ $name:ident = $text:literal, $effects:expr;)*) => {
        crate::named_enum! {
            Helper {
                $($(#[doc = $doc])+ $name = $text,)*
            }
        }

        impl Helper {
            pub fn effects(self) -> Effects {
                match self {
                    $(Self::$name => $effects,)*
                }
            }
        }
    };
}

impl Helper {
    /// How many `i64`s it takes. Calls of built-ins are the commonest, and a signature of their own gives them a
    /// trampoline of their own, whose target the processor can predict.
    pub const fn arity(self) -> usize {
        if matches!(self, Self::CallBuiltin) { 2 } else { 4 }
    }

    /// Whether invoking it is an instruction's slow path, rather than a part of its ordinary work.
    pub fn is_slow_path(self) -> bool {
        !matches!(
            self,
            Self::Yield
                | Self::GetVariable
                | Self::SetVariable
                | Self::IsCallerStrict
                | Self::Destruct
                | Self::DropExtras
        )
    }
}

const SHAPES_AND_ELEMS: Memory = Memory::SHAPES.or(Memory::ELEMS);

helpers! {
    // The slow paths of instructions whose fast paths are inline.

    /// Frees a value whose count has reached zero.
    Free = "free", writes(Memory::COUNTS);
    /// Frees what was nested too deeply to be freed at once.
    FreePostponed = "free_postponed", writes(Memory::COUNTS);
    /// See `Op::Separate`.
    Separate = "separate", writes(Memory::COUNTS);
    /// See `Op::Find`.
    Find = "find", reads(Memory::SHAPES);
    /// See `Op::FindOrAdd`.
    FindOrAdd = "find_or_add", writes(SHAPES_AND_ELEMS);
    /// See `Op::Push`. Gives 0 in place of changing the layout.
    Push = "push", writes(Memory::SHAPES);
    /// See `Op::Pop`.
    Pop = "pop", writes(SHAPES_AND_ELEMS.or(Memory::COUNTS));
    /// See `Op::NewList`. Takes the length.
    NewList = "new_list", ACTS;
    /// See `Op::NewObject`. Takes the class, the flags and the number of slots.
    NewObject = "new_object", ACTS;
    /// Gives the number that the next object would get, and keeps it from all others.
    TakeHandle = "take_handle", ACTS;
    /// See `Op::Lookup`. Takes the class and the question.
    Lookup = "lookup", PURE;
    /// Takes over a string, and appends a string, an integer, a boolean, null or a float that is a number.
    Append = "append", writes(Memory::STRINGS.or(Memory::COUNTS));
    /// Calls the function of the frame at an address, which has its header and its arguments. It first spreads the
    /// last of those if the second is not 0. If the function has a translation, it may instead give the word to call
    /// that with, and its slot at `SLOT_SHIFT` in the tag.
    Call = "call", RUNS_PHP;
    /// Takes a frame's address in place of a word, and the id of a built-in that takes its arguments as they lie.
    CallBuiltin = "call_builtin", RUNS_PHP;
    /// See `Op::Resume`. Pushes the generator's frame and gives it with its slot, or runs it and gives null.
    Resume = "resume", RUNS_PHP;

    // Helpers that can't run PHP.

    /// Joins up to three values of the types that `Append` takes.
    Concat = "concat", writes(Memory::NONE);
    /// The part of a string that starts at an offset and has a length, both of which are within it.
    Slice = "slice", ACTS;
    /// A string in lower case.
    Lower = "lower", ACTS;
    /// A string without the blanks at its ends.
    Trim = "trim", ACTS;
    /// Compares two strings as `<=>` does.
    CompareStrs = "compare_strs", reads(Memory::STRINGS);
    /// Compares two strings as `==` does.
    EqualStrs = "equal_strs", reads(Memory::STRINGS);
    /// The number that a whole string spells, or null.
    ParseNumber = "parse_number", reads(Memory::STRINGS);
    /// Whether a string has bytes, and all are in a set of 128 bits, which is given as two halves.
    HasOnly = "has_only", reads(Memory::STRINGS);
    /// Whether a value that is not a float is truthy.
    Truth = "truth", reads(Memory::STRINGS.or(Memory::SHAPES));
    /// The same, where the value may be an object whose truth changes with its document.
    ObjectTruth = "object_truth", reads(Memory::ALL);
    /// Adds, subtracts or multiplies two integers by the operator given third, into a float on overflow.
    Overflowing = "overflowing", PURE;
    /// A copy of a `NewShape`'s template, whose cells own nothing.
    CopyShape = "copy_shape", ACTS;
    /// Removes the element with a key from an unshared array, and gives it.
    Remove = "remove", writes(SHAPES_AND_ELEMS.or(Memory::COUNTS));
    /// Appends to an unshared array, and gives the cell's address, or an undefined cell's if it can't.
    PushAny = "push_any", writes(SHAPES_AND_ELEMS);
    /// Takes over an array and gives it back with a second one spread into it. The first has indexes to spare.
    Spread = "spread", writes(SHAPES_AND_ELEMS.or(Memory::COUNTS));
    /// Takes over an array and gives it back with the elements of a second whose keys it lacks.
    Unite = "unite", writes(SHAPES_AND_ELEMS.or(Memory::COUNTS));
    /// The list of a function's arguments, from the position given third, that an array of named ones stands for. Null
    /// if the call may take more than that.
    Arrange = "arrange", writes(SHAPES_AND_ELEMS.or(Memory::COUNTS));
    /// Whether the variadic parameter of the function given second takes all of an array's elements as they are.
    AcceptsAll = "accepts_all", reads(Memory::ALL);
    /// The address of the innermost generator that one delegates to.
    Leaf = "leaf", writes(Memory::ALL);
    /// Whether `include_once` is known to have nothing to do for a path.
    HasIncluded = "has_included", reads(Memory::ALL);
    /// The position of an array's first element at or after one, or its end.
    NextPosition = "next_position", reads(SHAPES_AND_ELEMS);
    /// The address of the bucket of an object's next dynamic property, in the high half, and the position after that.
    /// 1 at the end, and 0 if finding it may take more than that.
    NextProp = "next_prop", writes(Memory::ALL);
    /// The id of the method that a string names on an object for the function given third, or 0.
    FindMethod = "find_method", reads(Memory::STRINGS);
    /// The address of the property that a string names on an object for the function given third, or of an
    /// undefined cell. 0 if reading it may take more than that.
    FindProp = "find_prop", reads(Memory::ALL);
    /// The address of an untyped property that the function given third may write, or 0.
    FindWritableProp = "find_writable_prop", writes(Memory::ALL);
    /// The same, where a missing dynamic property is added as null.
    FindOrAddProp = "find_or_add_prop", writes(Memory::ALL);
    /// Gives back the guard for an object, a name and the `Accessor` given third.
    ReleaseGuard = "release_guard", writes(Memory::ALL);
    /// Exchanges the guard of `__isset` for that of `__get`, which holds on to the first if the third is true. Gives
    /// false if it has only given the first back.
    ExchangeGuard = "exchange_guard", writes(Memory::ALL);
    /// The id of the function that a string names, or 0 unless that has been declared or loaded.
    FindFunction = "find_function", reads(Memory::STRINGS.or(Memory::WORLD));
    /// What a callback calls for the function given second, or 0 if finding that may take more. The high half is the
    /// function's id. The low half is its context: 0, an object's address, or twice a class's id plus one.
    FindCallback = "find_callback", reads(Memory::ALL);
    /// One more than the id of the class that a string names, or 0 unless that has been declared or loaded.
    FindClass = "find_class", reads(Memory::STRINGS.or(Memory::WORLD));
    /// Whether the class with the first id is the one with the second, or a subtype of it.
    IsA = "is_a", PURE;
    /// A clone of an object, or null if making one takes more than copying.
    Clone = "clone", writes(Memory::ALL);
    /// Takes a global's slot and its name, and gives the address of its cell, or of an undefined one. No frame
    /// that this translation keeps in Wasm locals may be top-level code's.
    GlobalCell = "global_cell", reads(Memory::STATICS.or(Memory::WORLD));
    /// Takes the same on the same terms, makes the global a reference, and gives that.
    GlobalRef = "global_ref", writes(Memory::STATICS);
    /// Takes a step of a `foreach` by reference over a reference's array. Gives the element's position, with the
    /// element's own reference, counted, in the high half. Gives 0 at the end.
    NextRef = "next_ref", writes(SHAPES_AND_ELEMS.or(Memory::REFERENTS).or(Memory::COUNTS));
    /// Applies the `MathFunction` given third to two floats.
    Math = "math", PURE;
    /// Takes over a value, and gives a new reference to it.
    NewRef = "new_ref", ACTS;
    /// See `Op::Frameless`. Its word has the built-in's id in place of a frame, and the count in place of a site.
    CallFrameless = "call_frameless", LOOKS_AT_ALL;
    /// The same, where an argument leads to something that the built-in may change.
    CallChanging = "call_changing", writes(Memory::ALL);
    /// See `Action::Make`. Takes the first staged cell, the length, and an object's class and flags as two halves.
    MakeStaged = "make_staged", ACTS;
    /// Has the backend restart its countdown and look at the clock.
    Tick = "tick", ACTS;
    /// For `jit.asserts`: whether the translations that are running use no more native stack than they have
    /// charged for. Takes the innermost's frame, and the most that it may use itself.
    CheckNativeStack = "check_native_stack", ACTS;

    // Helpers that can.

    /// Applies the operator given third to two values.
    Binary = "binary", RUNS_PHP;
    /// Compares two values by the operator given third.
    Compare = "compare", RUNS_PHP;
    /// Casts a value to the type given second.
    Cast = "cast", RUNS_PHP;
    /// A reference to the global with a name. It runs no PHP, but may reach top-level code's locals.
    Global = "global", RUNS_PHP;
    /// The address of an object's dynamic property. If it has none of that name, `GUARDED` once it has taken the guard
    /// of the `Accessor` given third, and otherwise 0. It runs no PHP, but notes where it was called.
    ReachUndeclared = "reach_undeclared", RUNS_PHP;
    /// The value of the variable with a name, among the globals if the second is true. The third if there is none, and
    /// undefined if reading it may take more.
    GetVariable = "get_variable", RUNS_PHP;
    /// Takes the same, and assigns the third. Gives false, and does nothing, if that may take more.
    SetVariable = "set_variable", RUNS_PHP;
    /// Whether the running function was called from code with `strict_types`. It runs no PHP, but walks the stack.
    IsCallerStrict = "is_caller_strict", RUNS_PHP;
    /// Runs the destructors that are due.
    Destruct = "destruct", RUNS_PHP;
    /// Lets go of what the VM holds for a frame that is about to return.
    DropExtras = "drop_extras", RUNS_PHP;
    /// Warns that an array lacks a key.
    UndefinedKey = "undefined_key", RUNS_PHP;
    /// Prints a value.
    Echo = "echo", RUNS_PHP;
    /// Has the interpreter run one instruction, and gives the next one's index. Takes the `Fallback` that says why.
    Interpret = "interpret", RUNS_PHP;
    /// Takes over a key, which may be undefined, and a value, and suspends the generator with them.
    Yield = "yield", RUNS_PHP;
}
