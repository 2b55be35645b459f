//! The opcode table. See [`opcodes!`] for how to read a row.
//!
//! An instruction with `keep` pushes the value of its expression. One with `drop` pops that many
//! cells once it is done, before pushing.

use std::sync::Arc;

use crate::table::{Immediate, opcodes};
use crate::*;

opcodes! {
    // The stack.

    /// Pushes a copy of a value.
    Push { src: Src } [0 => 1];
    /// Releases the top cells, the topmost first.
    Drop { count: u32 } [*count => 0];
    /// Releases the cells under the top one.
    DropUnder { count: u32 } [count + 1 => 1];
    /// Moves the cell this far below the top to the top.
    Pull { depth: u32 } [depth + 1 => depth + 1];

    // Local variables.

    /// Pushes a variable's value, or null if it is undefined, without a warning.
    PushQuiet { local: Local } [0 => 1];
    /// Pushes a variable's value for an arrow function to capture. An undefined one stays so.
    Capture { local: Local } [0 => 1];
    /// Moves an unnamed temporary to the stack as it is, even a reference, and leaves it undefined.
    TakeLocal { local: Local } [0 => 1];
    /// Assigns to a variable.
    SetLocal { local: Local, src: Src, keep: bool } [0 => u32::from(*keep)] OVERWRITES;
    /// Assigns to a variable with an operator, as `+=` does.
    ModifyLocal { local: Local, op: BinaryOp, src: Src, keep: bool } [0 => u32::from(*keep)];
    /// Increments or decrements a variable.
    StepLocal { local: Local, op: StepOp, keep: bool } [0 => u32::from(*keep)];
    /// Makes a variable undefined.
    UnsetLocal { local: Local } [0 => 0] OVERWRITES;
    /// Pushes whether a variable is defined and not null.
    IssetLocal { local: Local } [0 => 1];
    /// Makes a variable a reference, and pushes the reference.
    RefLocal { local: Local } [0 => 1];
    /// Binds a variable to the popped reference. A plain value is assigned, with a notice.
    BindLocal { local: Local, keep: bool } [1 => u32::from(*keep)] OVERWRITES;
    /// Tells the JIT a type that the front end has proved for a variable that is no reference.
    AssertLocal { local: Local, mask: TypeMask } [0 => 0] FREE;
    /// Jumps if a static variable has been initialized.
    JumpIfStatic { index: u32, target: Target } [0 => 0];
    /// Initializes a static variable with the popped value, unless that has happened meanwhile.
    DefineStatic { index: u32 } [1 => 0];
    /// Binds a variable to a static variable.
    BindStatic { local: Local, index: u32 } [0 => 0] OVERWRITES;
    /// Copies one of the running closure's captured values or references into a variable.
    BindCapture { local: Local, index: u32 } [0 => 0] OVERWRITES;
    /// Pushes whether there is a `$this`.
    HasThis [0 => 1];
    /// Pushes a copy of `$GLOBALS`.
    Globals [0 => 1];

    // Operators.

    /// Applies an arithmetic, bitwise or concatenation operator.
    Binary { op: BinaryOp, lhs: Src, rhs: Src } [0 => 1];
    /// Compares two values.
    Compare { op: CompareOp, lhs: Src, rhs: Src } [0 => 1];
    /// Applies `!`.
    Not { src: Src } [0 => 1];
    /// Applies `~`.
    BitNot { src: Src } [0 => 1];
    /// Converts a value.
    Cast { to: CastKind, src: Src } [0 => 1];
    /// Joins the top cells as strings.
    Concat { count: u32 } [*count => 1];

    // Control flow.

    /// Jumps.
    Jump { target: Target } [0 => 0] NO_FALL_THROUGH;
    /// Jumps if a value is truthy.
    JumpIf { src: Src, target: Target } [0 => 0];
    /// Jumps if a value is falsy.
    JumpUnless { src: Src, target: Target } [0 => 0];
    /// Jumps if a value is null.
    JumpIfNull { src: Src, target: Target } [0 => 0];
    /// Jumps if a value is not null.
    JumpUnlessNull { src: Src, target: Target } [0 => 0];
    /// Jumps by a table if the value has the type of the table's keys, and otherwise falls through.
    Switch { src: Src, table: Box<JumpTable> } [0 => 0] ENDS_REGION;
    /// Marks the head of a loop, where heat is counted and interrupts are served. Every cycle in a
    /// function passes through one.
    LoopHead [0 => 0];
    /// Throws the popped value. From a `finally` handler, null goes on closing a generator.
    Throw { rethrow: bool } [1 => 0] NO_FALL_THROUGH ENDS_REGION;
    /// Appends the exception in a temporary, if there is one, to the chain of the one on top.
    ChainException { pending: Local } [1 => 1];
    /// Throws `UnhandledMatchError`.
    NoMatch { src: Src } [0 => 0] NO_FALL_THROUGH ENDS_REGION;
    /// Throws `Error` with a fixed message.
    Raise { message: Lit } [0 => 0] NO_FALL_THROUGH ENDS_REGION;

    // Array literals.

    /// Makes a list of the top cells.
    NewList { count: u32 } [*count => 1];
    /// Makes an array of the top cells, under distinct constant keys.
    NewShape { keys: Box<[LiteralKey]> } [keys.len() as u32 => 1];
    /// Adds an element to the array under the operands. A popped reference stays one.
    AddElem { key: Option<Src>, value: Src } [1 => 1];
    /// Adds the elements of an iterable to the array under it.
    AddSpread { src: Src } [1 => 1];

    // Member chains.

    /// Steps along a member chain, and pushes the base for the next step.
    Dim { member: Member, mode: DimMode, drop: u32 } [*drop => 1] MEMBER;
    /// Reads a member.
    Get { member: Member, mode: ReadMode, drop: u32 } [*drop => 1] MEMBER;
    /// Pushes whether a member exists and is not null.
    Isset { member: Member, drop: u32 } [*drop => 1] MEMBER;
    /// Pushes whether a member is missing or falsy.
    Empty { member: Member, drop: u32 } [*drop => 1] MEMBER;
    /// Assigns to a member.
    Set { member: Member, value: Src, drop: u32, keep: bool } [*drop => u32::from(*keep)] MEMBER;
    /// Assigns to a member with an operator.
    Modify { member: Member, op: BinaryOp, value: Src, drop: u32, keep: bool } [*drop => u32::from(*keep)] MEMBER;
    /// Increments or decrements a member.
    Step { member: Member, op: StepOp, drop: u32, keep: bool } [*drop => u32::from(*keep)] MEMBER;
    /// Removes a member.
    Unset { member: Member, drop: u32 } [*drop => 0] MEMBER;
    /// Makes a member a reference, and pushes the reference.
    RefMember { member: Member, drop: u32 } [*drop => 1] MEMBER;
    /// Binds a member to the reference in a stack cell. A plain value is assigned, with a notice.
    BindMember { member: Member, value: Src, drop: u32, keep: bool } [*drop => u32::from(*keep)] MEMBER;

    // Iteration. An iterator is two cells: what it walks, and its position.

    /// Starts a `foreach` over the popped value, or over the popped reference's if `by_ref`.
    IterInit { by_ref: bool, keyed: bool } [1 => 2];
    /// Assigns the next element and key of the iterator on top, or jumps if there is none.
    IterNext { value: Local, key: Option<Local>, done: Target } [2 => 2] ITERATES OVERWRITES CALLS;
    /// Likewise, but binds the variable to the element.
    IterNextRef { value: Local, key: Option<Local>, done: Target } [2 => 2] ITERATES OVERWRITES;

    // Calls. A call is set up as two cells, the callee and its context, under its arguments.

    /// Sets up a call to a function.
    InitCall { name: GlobalName } [0 => 2];
    /// Sets up a call to a method.
    InitMethod { object: Src, name: Src } [0 => 2];
    /// Sets up a call of the form `Class::name()`.
    InitStatic { class: ClassRef, name: Src } [0 => 2];
    /// Sets up a call to a closure or another callable value.
    InitDynamic { callee: Src } [0 => 2];
    /// Sets up a call of the form `parent::$name::get()`.
    InitParentHook { name: Lit, hook: HookKind } [0 => 2];
    /// Pushes a new object, and sets up a call to its constructor.
    New { class: ClassRef } [0 => 3];
    /// Pushes a variable as an argument, by reference if the callee takes it so.
    PassLocal { local: Local, arg: ArgSite } [0 => 1];
    /// Pushes `$this` as an argument. A callee that takes it by reference gets a reference to a copy.
    PassThis { this: Src, arg: ArgSite } [0 => 1];
    /// Jumps if the callee takes an argument by reference.
    JumpIfByRef { arg: ArgSite, target: Target } [0 => 0];
    /// Readies the result of a call or of `new` to be an argument. For a callee that takes it by reference,
    /// a plain value becomes one, with a notice. Otherwise a reference is read through.
    PassResult { arg: ArgSite } [1 => 1];
    /// Pushes an iterable's elements as an array of arguments. Those that the callee takes by
    /// reference become references, if the operand is a variable.
    Unpack { src: Src, arg: ArgSite } [0 => 1];
    /// Calls with positional arguments.
    Call { args: u32, result: CallResult } [args + 2 => u32::from(result.is_pushed())] CALLS;
    /// Calls with named or unpacked arguments.
    CallWith { args: Box<[ArgKind]>, result: CallResult } [args.len() as u32 + 2 => u32::from(result.is_pushed())] CALLS;
    /// Makes a closure of the call that is set up, as `f(...)` does.
    MakeCallable [2 => 1];
    /// Makes a closure that captures the top cells.
    MakeClosure { body: Arc<Function>, captures: u32 } [*captures => 1];

    // Entering and leaving functions.

    /// Jumps if a parameter was passed. Named arguments can leave gaps among the defaults, and a variadic
    /// parameter is undefined if there was nothing to collect.
    JumpIfPassed { param: Local, target: Target } [0 => 0];
    /// Checks a parameter against its declared type, coercing it where PHP would.
    VerifyParam { param: Local } [0 => 0];
    /// Checks the top cell against the return type, coercing it where PHP would.
    VerifyReturn [1 => 1];
    /// Throws the error for reaching the end of a function that must return a value, or never return.
    NoReturn [0 => 0] NO_FALL_THROUGH ENDS_REGION;
    /// Returns a value, or finishes a generator. Nothing else may be on the stack.
    Return { src: Src } [0 => 0] NO_FALL_THROUGH ENDS_REGION;
    /// Returns the popped reference. A plain value is returned with a notice.
    ReturnRef [1 => 0] NO_FALL_THROUGH ENDS_REGION;

    // Generators.

    /// Moves the frame into a new generator, and returns that. The generator starts at the next instruction.
    CreateGenerator [0 => 0] ENDS_REGION;
    /// Suspends the generator, and pushes what is sent to it. A popped reference stays one.
    Yield { key: Option<Src>, value: Src } [0 => 1] ENDS_REGION;
    /// Yields all of the popped iterable, and pushes what it returns.
    YieldFrom [1 => 1] ENDS_REGION;

    // Classes, constants and declarations.

    /// Pushes a global constant.
    Constant { name: GlobalName } [0 => 1];
    /// Pushes a class constant or an enum case.
    ClassConstant { class: ClassRef, name: Src } [0 => 1];
    /// Pushes a class's name, as `::class` does.
    ClassName { class: ClassRef } [0 => 1];
    /// Pushes whether a value is an instance of a class. It never autoloads.
    InstanceOf { src: Src, class: ClassRef } [0 => 1];
    /// Clones an object.
    Clone { src: Src } [0 => 1];
    /// Declares a function that is not hoisted.
    DeclareFunction { body: Arc<Function> } [0 => 0];
    /// Declares a class, unless it is `hoisted` and that has already happened.
    DeclareClass { class: Arc<ClassDecl>, hoisted: bool } [0 => 0];
    /// Declares a global constant with the popped value.
    DeclareConstant { name: Lit, origin: Arc<Origin> } [1 => 0];

    // The world outside.

    /// Prints a value.
    Echo { src: Src } [0 => 0];
    /// Runs a file, or a string for `eval`, with this frame's variables.
    Include { kind: IncludeKind, src: Src } [0 => 1] CALLS ENDS_REGION;
    /// Starts an `@`, and saves the error level in a temporary.
    Silence { saved: Local } [0 => 0] OVERWRITES;
    /// Ends an `@`.
    Unsilence { saved: Local } [0 => 0];
}
