//! All that the compiler may know. It reads nothing else, so a test can drive any part of it.

use std::fmt;

use howdah_bytecode::{Local, Pc};
use howdah_runtime::heap::Frame;
use howdah_runtime::heap::layout::FixedAddresses;
use howdah_runtime::{Code, Func, FuncId, Vm};
use rustc_hash::FxHashMap;

use crate::Facts;
use crate::profile::Profile;
use crate::settings::Settings;
use crate::types::Type;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub facts: Facts<'a>,
    pub settings: &'a Settings,
    pub profiles: &'a FxHashMap<FuncId, Profile>,
    pub addresses: FixedAddresses,
    /// More than 1 if the program has so much warm code that keeping translations small matters more than inlining.
    pub sparing_factor: u32,
    /// Whether a translation already starts at a source key.
    pub is_translated: &'a dyn Fn(SourceKey) -> bool,
}

impl<'a> Context<'a> {
    pub fn func(&self, id: FuncId) -> &'a Func {
        self.facts.func(id)
    }

    /// The code of a function that has been called.
    pub fn code(&self, id: FuncId) -> &'a Code {
        self.func(id).code().expect("only functions that have run are compiled")
    }

    /// Whether an instruction has been seen to leave its common case, so that it should get general code.
    pub fn is_irregular(&self, func: FuncId, pc: Pc) -> bool {
        self.profiles.get(&func).is_some_and(|profile| profile.irregular.contains(&pc))
    }
}

/// A place where a translation can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceKey {
    pub func: FuncId,
    pub pc: Pc,
    /// For a function's entry, how many locals the call fills, the first of them as Wasm values. Otherwise the frame is whole in
    /// memory, as it is at a loop's head, after an exit, or in a resumed generator.
    pub args: Option<u32>,
}

impl SourceKey {
    pub fn within(func: FuncId, pc: Pc) -> Self {
        Self { func, pc, args: None }
    }

    pub fn entry(func: &Func, args: u32) -> Self {
        Self { func: func.id, pc: func.decl.entry_for(args), args: Some(args) }
    }
}

impl fmt::Display for SourceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.args {
            Some(args) => write!(f, "entry/{args}"),
            None => write!(f, "{}", self.pc),
        }
    }
}

/// Something in a frame whose type can be guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    /// `$this`, the called class, or the running closure.
    Context,
    Local(Local),
    /// Counting from the bottom.
    Stack(u32),
    /// What is inside the reference in a local.
    Referent(Local),
    /// The `$this` or the called class of the running closure.
    Bound,
    /// The function of the closure in a local, or in a stack cell.
    FuncOfLocal(Local),
    FuncOfStack(u32),
    /// The container that the member chain in progress has reached.
    Base,
}

impl Location {
    /// The location whose type must be known before this one can be reached.
    pub fn holder(self) -> Option<Self> {
        match self {
            Self::Referent(local) | Self::FuncOfLocal(local) => Some(Self::Local(local)),
            Self::FuncOfStack(depth) => Some(Self::Stack(depth)),
            Self::Context | Self::Local(_) | Self::Stack(_) | Self::Bound | Self::Base => None,
        }
    }

    pub fn show(self, func: &Func) -> String {
        match self {
            Self::Context => "context".to_owned(),
            Self::Local(local) => func.decl.local_name(local),
            Self::Stack(depth) => format!("stack{depth}"),
            Self::Referent(local) => format!("*{}", func.decl.local_name(local)),
            Self::Bound => "bound".to_owned(),
            Self::FuncOfLocal(local) => format!("func({})", func.decl.local_name(local)),
            Self::FuncOfStack(depth) => format!("func(stack{depth})"),
            Self::Base => "base".to_owned(),
        }
    }
}

/// The types in a frame at one moment.
pub trait LiveTypes {
    fn type_of(&self, location: Location) -> Type;
}

/// Types listed by hand, or known from a caller. What isn't listed could be anything.
impl LiveTypes for Vec<(Location, Type)> {
    fn type_of(&self, location: Location) -> Type {
        self.iter().find(|(listed, _)| *listed == location).map_or(Type::ANY, |(_, ty)| *ty)
    }
}

/// A frame of the interpreter's, before one of its instructions.
pub struct LiveFrame<'a> {
    pub vm: &'a Vm,
    pub code: &'a Code,
    pub frame: Frame,
    pub pc: Pc,
}

impl LiveTypes for LiveFrame<'_> {
    #[inline]
    fn type_of(&self, location: Location) -> Type {
        use howdah_runtime::class::closure;
        let stack = |depth| self.code.stack_cell(self.frame, depth);
        let closure_slot = |cell: howdah_runtime::heap::Cell, slot| {
            let value = cell.peek();
            let closure = value.as_object().filter(|object| Some(object.class_id()) == self.vm.closure_class());
            closure.map_or(Type::NEVER, |closure| Type::of(&closure.slot_value(slot)))
        };
        let cell = match location {
            Location::Context => self.frame.context(),
            Location::Local(local) => self.frame.local(local.0),
            Location::Stack(depth) => stack(depth),
            Location::Referent(local) => self.frame.local(local.0).target(),
            Location::Bound => return closure_slot(self.frame.context(), closure::CONTEXT),
            Location::FuncOfLocal(local) => return closure_slot(self.frame.local(local.0), closure::FUNC),
            Location::FuncOfStack(depth) => return closure_slot(stack(depth), closure::FUNC),
            Location::Base => {
                let top = stack(self.code.depth(self.pc).saturating_sub(1));
                top.peek().as_indirect().unwrap_or(top).target()
            }
        };
        Type::of(&cell.peek())
    }
}
