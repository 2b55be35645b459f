//! Functions as the VM runs them.

use std::cell::{Cell as Field, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{
    Bytes, Function, FunctionKind, JumpTable, Lit, LiteralKey, Local, Modifiers, Op, Pc, Src, StackDepths,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::trail::Place;
use super::{GlobalSite, Program};
use crate::heap::layout::{FRAME_LOCALS, VALUE};
use crate::heap::{Cell, Frame, Lasting, RequestSlot};
use crate::interp::{Ip, Lowered};
use crate::types::TypeCheck;
use crate::vm::prefers_ref;
use crate::{Array, Builtin, ClassId, Key, KeyBuf, Str, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(pub u32);

impl FuncId {
    /// A nameless built-in that does nothing. It is the constructor of a class that has none, and the
    /// function of the frame at the bottom of each stack.
    pub const NOTHING: Self = Self(0);
}

/// For how many numbers of arguments the runtime keeps a function's translations.
const ENTRIES: usize = 8;

/// For up to how many arguments left out a function notes where a call starts.
const DEFAULTS_NOTED: usize = 4;

/// How many of a function's literals go on the trail.
const LITERALS_FETCHED: usize = 8;

/// A function's bytecode in one class scope.
///
/// A trait's method has one for each class that uses it, and a closure one for each scope that it is
/// bound to. So the scope is a constant to inline caches, profiles and compiled code.
///
/// What every call reads comes first, so that it shares a cache line.
#[repr(C)]
pub struct Func {
    pub(crate) entry: Field<Entry>,
    /// A bit for each position taken by reference. The last bit stands for all the rest too.
    pub by_ref: u32,
    /// How many more calls and loop iterations until [`crate::Hooks::heat`] hears of it.
    pub heat: Field<i32>,
    /// A bit for each of `translations` that is worth entering from the interpreter.
    worth_entering: Field<u8>,
    /// The low bits of the number of the last request that has interpreted it.
    last_request: Field<u8>,
    /// These two repeat what `decl` says.
    is_internal: bool,
    pub(crate) returns_ref: bool,
    /// The table slot of the translation for each of its entries, or 0. See [`Self::entry_index`].
    translations: [Field<u16>; ENTRIES],
    /// Where a call starts that leaves out one argument, two and so on, or 0. These repeat what `decl` says, which
    /// takes three further lines of memory to ask.
    default_entries: [u16; DEFAULTS_NOTED],
    place: Place,
    pub body: Body,
    pub id: FuncId,
    /// How many arguments a call must pass.
    pub required: u32,
    /// How many parameters there are, not counting a variadic one.
    pub fixed_params: u32,
    /// The class that `self` means.
    pub scope: Option<ClassId>,
    pub decl: Arc<Function>,
    pub(crate) code: OnceCell<Code>,
    /// This and `modifiers` differ from the declaration's under a trait alias.
    pub name: Bytes,
    pub modifiers: Modifiers,
    pub param_types: Box<[Option<TypeCheck>]>,
    pub return_type: Option<TypeCheck>,
    /// Whether it is declared as soon as its file is included.
    pub(crate) is_hoisted: bool,
    /// Whether it is top-level code that is freed when it returns. See [`super::units`].
    pub(crate) is_transient: bool,
    /// The first of the slots for the references that are its static variables. A closure keeps its own instead.
    statics: Option<RequestSlot>,
}

/// How the interpreter's fast path calls a function.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The numbers of arguments that it takes as they lie. There are none before its code is made.
    pub min_args: u32,
    pub max_args: u32,
    /// These repeat what its [`Code`] says.
    pub start: Ip,
    pub local_count: u32,
    pub frame_size: u32,
    pub instruction_count: u32,
}

impl Entry {
    #[inline(always)]
    pub fn admits(&self, args: u32) -> bool {
        self.min_args <= args && args <= self.max_args
    }
}

#[derive(Clone, Copy)]
pub enum Body {
    Bytecode,
    Builtin(&'static Builtin),
    /// Stands for a method that doesn't exist, and passes its own name to this `__call` or `__callStatic`.
    Trampoline(FuncId),
}

/// What running a function's bytecode takes. It is made at the first call.
pub struct Code {
    pub depths: StackDepths,
    /// The locals, and in a generator one more, which holds the generator while it runs.
    pub local_count: u32,
    /// The bytes from the frame's start to the end of its deepest stack.
    pub frame_size: u32,
    pub(crate) literals: Cell,
    pub(crate) lowered: Lowered,
    /// For each `NewShape` that has run, a cell with an array of its keys. For a `Switch`, its targets and cases.
    shapes: RefCell<FxHashMap<Pc, Cell>>,
    pub(super) global_sites: RefCell<FxHashMap<Pc, Rc<GlobalSite>>>,
    /// A cell with an array of each local's index, under its name.
    locals_by_name: OnceCell<Cell>,
    /// Two cells, with the function's name and its file's.
    shown_names: OnceCell<Cell>,
    /// For transient code, the runs of cells that it owns in the request's heap, with their lengths.
    owned: Option<RefCell<Vec<(Cell, u32)>>>,
}

impl Func {
    /// A function as declared. [`crate::Vm::add_func`] gives it its id.
    pub fn new(decl: Arc<Function>, scope: Option<ClassId>, body: Body) -> Self {
        let mut by_ref = 0;
        for (position, param) in decl.params.iter().enumerate().filter(|(_, param)| param.by_ref) {
            by_ref |= (if param.is_variadic { u32::MAX } else { 1 }) << position.min(31);
        }
        let (required, fixed_params) =
            (decl.required_params(), decl.params.len() as u32 - u32::from(decl.is_variadic()));
        let (min_args, max_args) = match body {
            Body::Builtin(builtin) if builtin.is_forwarder() => (1, 0),
            Body::Builtin(_) => (required, if decl.is_variadic() { u32::MAX } else { fixed_params }),
            Body::Bytecode | Body::Trampoline(_) => (1, 0),
        };
        let has_statics = !decl.statics.is_empty() && decl.kind != FunctionKind::Closure;
        let default_entries = std::array::from_fn(|index| {
            let passed = fixed_params.checked_sub(index as u32 + 1);
            passed.and_then(|passed| decl.entry_for(passed).try_into().ok()).unwrap_or(0)
        });
        Self {
            default_entries,
            entry: Field::new(Entry {
                min_args,
                max_args,
                start: Ip::NONE,
                local_count: 0,
                frame_size: 0,
                instruction_count: 0,
            }),
            id: FuncId(0),
            name: decl.name.clone(),
            modifiers: decl.modifiers,
            scope,
            body,
            param_types: decl.params.iter().map(|param| param.type_decl.as_ref().map(TypeCheck::new)).collect(),
            return_type: decl.return_type.as_ref().map(TypeCheck::new),
            required,
            fixed_params,
            by_ref,
            heat: Field::new(i32::MAX),
            worth_entering: Field::new(0),
            last_request: Field::new(0),
            place: Place::default(),
            is_internal: decl.is_prelude,
            returns_ref: decl.returns_ref,
            translations: Default::default(),
            is_hoisted: false,
            is_transient: false,
            statics: has_statics.then(|| RequestSlot::run(decl.statics.len() as u32)),
            code: OnceCell::new(),
            decl,
        }
    }

    /// Notes that the interpreter is about to run it. See [`super::trail`].
    #[inline(always)]
    pub(crate) fn prefetch_once_in(&self, program: &Program) {
        if self.last_request.get() != program.counts.requests as u8 {
            self.start_request(program);
        }
    }

    #[cold]
    #[inline(never)]
    fn start_request(&self, program: &Program) {
        self.last_request.set(program.counts.requests as u8);
        if program.trail.reach(&self.place) {
            return;
        }
        let Entry { start, instruction_count, .. } = self.entry.get();
        let (forms, length) = start.extent(instruction_count);
        program.trail.note_bytes(std::ptr::from_ref(self).addr(), std::mem::offset_of!(Self, code));
        program.trail.note_bytes(forms, length);
        if let Some(code) = self.code().filter(|_| !self.decl.literals.is_empty()) {
            let length = self.decl.literals.len().min(LITERALS_FETCHED) * VALUE as usize;
            program.trail.note_bytes(code.literals.native_address(), length);
        }
    }

    /// Whether PHP sees it as built in, be it written in Rust or in the prelude.
    #[inline]
    pub fn is_internal(&self) -> bool {
        self.is_internal
    }

    #[inline(always)]
    pub fn is_variadic(&self) -> bool {
        self.fixed_params as usize != self.param_types.len()
    }

    /// Whether it is one of the prelude's own helpers, which backtraces leave out.
    pub fn is_hidden(&self) -> bool {
        let is_helper = |name: &[u8]| name.starts_with(b"Howdah\\") || crate::class::is_hidden_member(name);
        self.is_internal() && (self.name.is_empty() || is_helper(&self.name))
    }

    /// Whether it is what a function calls, as it starts, to act on one of its attributes.
    pub fn is_entry_action(&self) -> bool {
        self.is_internal() && self.name.starts_with(b"Howdah\\Entry\\")
    }

    /// Whether its frame's context is the closure being run, rather than `$this` or a class.
    #[inline]
    pub fn is_closure(&self) -> bool {
        matches!(self.decl.kind, FunctionKind::Closure)
    }

    /// `None` until the function has been called, and for one without bytecode.
    #[inline(always)]
    pub fn code(&self) -> Option<&Code> {
        self.code.get()
    }

    /// Makes its code, from bytecode that has been verified.
    pub(crate) fn make_code(&self, depths: StackDepths) -> &Code {
        let code = self.code.get_or_init(|| Code::new(self, depths));
        let Code { local_count, frame_size, .. } = *code;
        let instruction_count = self.decl.code.len() as u32;
        self.entry.set(Entry {
            min_args: self.required,
            max_args: self.fixed_params,
            start: code.lowered.start(),
            local_count,
            frame_size,
            instruction_count,
        });
        code
    }

    /// The threaded form of an instruction that a frame of this function is at.
    #[inline(always)]
    pub(crate) fn instruction(&self, pc: Pc) -> Ip {
        let entry = self.entry.get();
        // A return address is read from the heap, so a corrupt heap must not be able to pick a handler.
        assert!(pc < entry.instruction_count, "a frame is at an instruction of its function");
        entry.start.skip(pc)
    }

    /// Where a call starts that passes so many arguments, which are fewer than it has parameters.
    #[inline(always)]
    pub(crate) fn default_entry(&self, passed: u32) -> Pc {
        match self.default_entries.get((self.fixed_params - passed - 1) as usize) {
            Some(&pc) if pc != 0 => pc.into(),
            _ => self.decl.entry_for(passed),
        }
    }

    #[inline]
    pub fn takes_by_ref(&self, position: u32) -> bool {
        self.by_ref >> position.min(31) & 1 != 0
            && self.decl.params.get(position.min(self.fixed_params) as usize).is_some_and(|param| param.by_ref)
    }

    /// Whether a call can open its frame over so many arguments **as they lie**: none is missing, in excess or to
    /// be collected, and each that must be a reference is one. Every tier's fast path for a call goes by this.
    #[inline]
    pub fn takes_as_they_lie(&self, args: u32, mut is_reference: impl FnMut(u32) -> bool) -> bool {
        let is_passed =
            |position| !self.takes_by_ref(position) || is_reference(position) || prefers_ref(self, position);
        self.entry.get().admits(args) && (self.by_ref == 0 || (0..args).all(is_passed))
    }

    /// Whether it has bytecode that takes so many values as they lie.
    pub fn takes_plainly(&self, args: u32) -> bool {
        self.code().is_some() && self.by_ref == 0 && self.takes_as_they_lie(args, |_| false)
    }

    /// Whether a call's arguments past the parameters become one list, in the local after the fixed parameters.
    #[inline]
    pub fn collects(&self, args: u32) -> bool {
        args > self.fixed_params && (self.is_variadic() || self.decl.keeps_arguments)
    }

    /// Whether that is all that a call has to do with them, in a function that has been called before.
    #[inline(never)]
    pub(crate) fn collects_plainly(&self, args: u32) -> bool {
        self.code().is_some() && self.collects(args) && !self.decl.needs_frame && self.by_ref == 0
    }

    /// How many locals a call fills, once any further arguments have been collected or put aside.
    #[inline]
    pub fn filled_locals(&self, args: u32) -> u32 {
        args.min(self.fixed_params) + u32::from(self.collects(args))
    }

    /// Entries are numbered by how many locals a call leaves empty, of the most that one can fill.
    #[inline(always)]
    fn entry_index(&self, filled_locals: u32) -> Option<usize> {
        Some((self.fixed_params + 1).wrapping_sub(filled_locals) as usize).filter(|&index| index < ENTRIES)
    }

    /// The table slot of the translation for a call that fills so many locals.
    #[inline]
    pub fn translation(&self, filled_locals: u32) -> Option<u32> {
        Some(self.translations[self.entry_index(filled_locals)?].get().into()).filter(|&slot| slot != 0)
    }

    /// Whether the interpreter hands a call that fills so many locals to its translation.
    #[inline(always)]
    pub(crate) fn enters_translation(&self, filled_locals: u32) -> bool {
        let worth = self.worth_entering.get();
        worth != 0 && self.entry_index(filled_locals).is_some_and(|index| worth >> index & 1 != 0)
    }

    pub fn set_translation(&self, filled_locals: u32, slot: u16, is_worth_entering: bool) {
        if let Some(index) = self.entry_index(filled_locals) {
            self.translations[index].set(slot);
            self.worth_entering.update(|bits| bits & !(1 << index) | u8::from(is_worth_entering) << index);
        }
    }

    pub fn forget_translations(&self) {
        self.worth_entering.set(0);
        for slot in &self.translations {
            slot.set(0);
        }
    }

    /// The instruction that has set up the `Call` at `pc`.
    pub(crate) fn set_up_of(&self, pc: Pc) -> Option<Pc> {
        let code = self.code().filter(|_| matches!(self.decl.code[pc as usize], Op::Call { .. }))?;
        let base = code.lowered.base_depth(pc);
        (0..pc).rfind(|&earlier| code.depth(earlier) <= base)
    }

    /// Whether the `Call` at `pc` is to a function whose name can mean no other, as it can in a namespace.
    pub fn calls_by_sure_name(&self, pc: Pc) -> bool {
        let set_up = self.set_up_of(pc).map(|set_up| &self.decl.code[set_up as usize]);
        matches!(set_up, Some(Op::InitCall { name }) if name.fallback.is_none())
    }

    /// A parameter's default, if that is a literal and the function has been called.
    pub fn literal_default(&self, position: u32) -> Option<Cell> {
        let entry = self.decl.params.get(position as usize)?.default.as_ref()?.entry;
        match *self.decl.code.get(entry as usize + 1)? {
            Op::SetLocal { local, src: Src::Lit(lit), .. } if local.0 == position => Some(self.code()?.literal(lit)),
            _ => None,
        }
    }

    pub fn has_sensitive_params(&self) -> bool {
        self.decl.params.iter().any(|param| param.is_sensitive())
    }

    /// The position of the parameter with a name, if it isn't variadic.
    pub fn param_named(&self, name: &[u8]) -> Option<u32> {
        self.decl.params[..self.fixed_params as usize].iter().position(|param| *param.name == *name).map(|at| at as u32)
    }

    /// The position that a named argument goes to. A name that no parameter has is for the variadic one.
    pub fn position_of(&self, name: &[u8]) -> u32 {
        self.param_named(name).unwrap_or(self.fixed_params)
    }

    /// The positional arguments from `first` on that named ones stand for, with the defaults that they skip. `None`
    /// unless the function then takes them plainly.
    pub fn arrange(&self, first: u32, named: &Array) -> Option<SmallVec<[Value; 8]>> {
        let mut args = SmallVec::<[Value; 8]>::new();
        for (key, value) in named {
            let Key::Str(name) = key else { return None };
            let index = self.param_named(name)?.checked_sub(first)? as usize;
            args.resize(args.len().max(index + 1), Value::UNINIT);
            args[index] = value.read();
        }
        for (arg, position) in args.iter_mut().zip(first..).filter(|(arg, _)| arg.is_uninit()) {
            *arg = self.literal_default(position)?.get();
        }
        self.takes_plainly(first + args.len() as u32).then_some(args)
    }

    /// The slot for one of its static variables, unless it is a closure.
    pub fn static_slot(&self, index: u32) -> Option<RequestSlot> {
        self.statics.filter(|_| (index as usize) < self.decl.statics.len()).map(|first| first.nth(index))
    }

    /// Whether a function is declared in any request that runs this one: it is itself, or its file hoists it.
    pub fn is_sure_of(&self, other: &Self) -> bool {
        // Each compilation has its own copy of the path, so the address tells a file from an edit of it.
        let is_same_unit = std::ptr::eq::<[u8]>(&*self.decl.origin.file, &*other.decl.origin.file);
        self.id == other.id || other.is_hoisted && is_same_unit
    }

    /// Forgets what this request's last run of top-level code has left, as PHP compiles a file for each `include`.
    pub(super) fn start_afresh(&self) {
        for slot in (0..).map_while(|index| self.static_slot(index)) {
            slot.cell().clear();
        }
        let Some(code) = self.code() else { return };
        for (_, mark) in code.global_sites.borrow().values().filter_map(|site| site.fallback.as_ref()) {
            mark.cell().clear();
        }
    }

    /// Its name, as a string that all backtraces share.
    pub(crate) fn shown_name(&self) -> Value {
        self.shown_names().map_or_else(|| self.name[..].into(), Cell::get)
    }

    /// Likewise, its file's.
    pub(crate) fn shown_file(&self) -> Value {
        self.shown_names().map_or_else(|| self.decl.origin.file[..].into(), |names| names.nth(1).get())
    }

    fn shown_names(&self) -> Option<Cell> {
        let code = self.code()?;
        Some(*code.shown_names.get_or_init(|| code.keep(vec![self.name[..].into(), self.decl.origin.file[..].into()])))
    }

    /// The index of each named local under its name, in order. It is empty until the function has been called.
    pub(crate) fn locals_by_name(&self) -> Array {
        self.cell_of_locals_by_name().and_then(|cell| cell.get().into_array().ok()).unwrap_or_default()
    }

    #[inline]
    fn cell_of_locals_by_name(&self) -> Option<Cell> {
        let code = self.code()?;
        Some(*code.locals_by_name.get_or_init(|| {
            let entry = |(name, index): (&Bytes, u32)| (KeyBuf::Str(name.into()), Value::from(index));
            code.keep(vec![self.decl.local_names.iter().zip(0..).map(entry).collect::<Array>().into()])
        }))
    }

    #[inline]
    pub(crate) fn local_named(&self, name: &Str) -> Option<Local> {
        Some(Local(self.cell_of_locals_by_name()?.peek().as_array()?.get(Key::Str(name))?.as_int()? as u32))
    }
}

impl Code {
    fn new(func: &Func, depths: StackDepths) -> Self {
        let decl = &func.decl;
        let owned = func.is_transient.then(RefCell::default);
        let literals = match &owned {
            Some(owned) => own_run(owned, decl.literals.iter().map(Value::from).collect()),
            None => Cell::lasting_run(decl.literals.iter().map(Lasting::literal)),
        };
        let local_count = decl.local_count + u32::from(decl.is_generator);
        let mut code = Self {
            frame_size: FRAME_LOCALS + (local_count + depths.max) * VALUE,
            lowered: Lowered::default(),
            depths,
            local_count,
            literals,
            shapes: RefCell::default(),
            global_sites: RefCell::default(),
            locals_by_name: OnceCell::new(),
            shown_names: OnceCell::new(),
            owned,
        };
        code.lower(func);
        code
    }

    /// A run of cells with copies of values that are made of literals. It lives as long as the code.
    pub(crate) fn keep(&self, values: Vec<Value>) -> Cell {
        match &self.owned {
            Some(owned) => own_run(owned, values),
            None => Cell::lasting_run(values.iter().map(|value| Lasting::copy_of(value).expect("it has no object"))),
        }
    }

    /// A literal's value, which lives as long as the code.
    #[inline(always)]
    pub fn literal(&self, lit: Lit) -> Cell {
        self.literals.nth(lit.0)
    }

    /// A cell with an array of nulls under the keys of the `NewShape` at `pc`. It lives as long as the code.
    pub fn shape(&self, pc: Pc, keys: &[LiteralKey]) -> Cell {
        *self.shapes.borrow_mut().entry(pc).or_insert_with(|| {
            let mut template = Array::hash_with_capacity(keys.len());
            keys.iter().for_each(|key| template.insert(&KeyBuf::from(key), Value::NULL));
            self.keep(vec![template.into()])
        })
    }

    /// A cell with the nth case of the `Switch` at `pc`. It lives as long as the code.
    pub fn switch_case(&self, pc: Pc, table: &JumpTable, index: usize) -> Cell {
        self.switch_targets(pc, table).nth(1 + index as u32)
    }

    /// A cell with an array of each case's target, under the case as an array would have it for a key.
    pub fn switch_targets(&self, pc: Pc, table: &JumpTable) -> Cell {
        *self.shapes.borrow_mut().entry(pc).or_insert_with(|| {
            let cases = || table.cases.iter().map(|(case, _)| Value::from(KeyBuf::from(case)));
            let mut targets = Array::hash_with_capacity(table.cases.len());
            for (case, (_, target)) in cases().zip(&table.cases) {
                targets.insert(case.as_str().map_or(Key::Int(case.payload() as i64), Key::from), target.0);
            }
            self.keep(std::iter::once(targets.into()).chain(cases()).collect())
        })
    }

    /// The depth of the stack before an instruction that control can reach.
    #[inline(always)]
    pub fn depth(&self, pc: Pc) -> u32 {
        self.depths.before(pc).unwrap_or(0)
    }

    /// The cell of a frame's stack at a depth, counting from 0 at the bottom.
    #[inline(always)]
    pub fn stack_cell(&self, frame: Frame, depth: u32) -> Cell {
        frame.local(self.local_count + depth)
    }
}

fn own_run(owned: &RefCell<Vec<(Cell, u32)>>, values: Vec<Value>) -> Cell {
    let length = values.len() as u32;
    let first = Cell::allocate_run(length);
    first.run(length).zip(values).for_each(|(cell, value)| cell.init(value));
    owned.borrow_mut().push((first, length));
    first
}

impl Drop for Code {
    fn drop(&mut self) {
        for (first, length) in self.owned.take().map(RefCell::into_inner).unwrap_or_default() {
            first.free_run(length);
        }
    }
}
