//! The machinery behind the opcode table: everything derived from its rows.

use std::sync::Arc;

use crate::{ClassDecl, Function, Local, Op, Pc, Src, Target};

/// Something that an immediate refers to.
#[derive(Clone, Debug)]
pub enum Use {
    Src(Src),
    /// A variable that is written, bound or tested, rather than read as a value.
    Local(Local),
    Target(Pc),
    Function(Arc<Function>),
    Class(Arc<ClassDecl>),
}

/// A type that can be a field of an instruction.
pub(crate) trait Immediate {
    fn uses(&self, _visit: &mut dyn FnMut(Use)) {}

    fn targets_mut(&mut self, _visit: &mut dyn FnMut(&mut Target)) {}

    fn vector_len(&self) -> u32 {
        0
    }

    fn show(&self, function: &Function) -> String;

    /// The text for a dump, which names the field where the value alone would say little.
    fn show_field(&self, _name: &str, function: &Function) -> String {
        self.show(function)
    }
}

impl Immediate for bool {
    fn show(&self, _: &Function) -> String {
        self.to_string()
    }

    fn show_field(&self, name: &str, _: &Function) -> String {
        if *self { name.to_owned() } else { String::new() }
    }
}

impl Immediate for u32 {
    fn show(&self, _: &Function) -> String {
        self.to_string()
    }

    fn show_field(&self, name: &str, _: &Function) -> String {
        if *self == 0 { String::new() } else { format!("{name}={self}") }
    }
}

impl<T: Immediate> Immediate for Option<T> {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        self.iter().for_each(|inner| inner.uses(visit));
    }

    fn show(&self, function: &Function) -> String {
        self.as_ref().map_or_else(String::new, |inner| inner.show(function))
    }
}

impl<T: Immediate> Immediate for Box<[T]> {
    fn vector_len(&self) -> u32 {
        self.len() as u32
    }

    fn show(&self, function: &Function) -> String {
        let items: Vec<String> = self.iter().map(|item| item.show(function)).collect();
        format!("[{}]", items.join(", "))
    }
}

/// The properties of an opcode that its operands don't imply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    /// Control never reaches the next instruction from this one.
    pub const NO_FALL_THROUGH: Self = Self(1);
    /// No profile-guided region goes on past it.
    pub const ENDS_REGION: Self = Self(1 << 1);
    /// It runs PHP code in a frame of its own as a matter of course, so it ends a profiling block.
    pub const CALLS: Self = Self(1 << 2);
    /// It replaces its [`Use::Local`]s without reading them, unless they are references.
    pub const OVERWRITES: Self = Self(1 << 3);
    /// It is a step of a member chain.
    pub const MEMBER: Self = Self(1 << 4);
    /// It advances an iterator. A tracelet stops before it.
    pub const ITERATES: Self = Self(1 << 5);
    /// It does nothing when it runs, and costs nothing to inline.
    pub const FREE: Self = Self(1 << 6);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Declares [`Op`] from rows of the form `Name { immediates } [pops => pushes] FLAGS;`.
///
/// `pops` counts the cells taken besides [`Src::Pop`] operands, which lie above them. Both counts
/// may use the immediates, by reference.
macro_rules! opcodes {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident $({ $($field:ident: $type:ty),* })? [$pops:expr => $pushes:expr] $($flag:ident)*;
    )*) => {
        /// An instruction.
        #[derive(Clone, Debug)]
        pub enum Op {
            $($(#[doc = $doc])+ $name $({ $($field: $type),* })?,)*
        }

        #[allow(unused_variables, reason = "a row's counts use only some of its immediates")]
        impl Op {
            /// Every opcode's [name](Self::name).
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            /// What the instruction does, in the table's words.
            pub fn description(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => concat!($($doc),+).trim_ascii_start(),)*
                }
            }

            pub fn flags(&self) -> Flags {
                match self {
                    $(Self::$name { .. } => Flags::NONE$(.or(Flags::$flag))*,)*
                }
            }

            /// How many cells the instruction pushes.
            #[inline]
            pub fn pushes(&self) -> u32 {
                match self {
                    $(Self::$name $({ $($field),* })? => $pushes,)*
                }
            }

            /// How many cells it pops besides its [`Src::Pop`] operands.
            pub fn implicit_pops(&self) -> u32 {
                match self {
                    $(Self::$name $({ $($field),* })? => $pops,)*
                }
            }

            /// Visits what the immediates refer to, in order.
            pub fn uses(&self, mut visit: impl FnMut(Use)) {
                match self {
                    $(Self::$name $({ $($field),* })? => { $($($field.uses(&mut visit);)*)? })*
                }
            }

            /// Visits the jump targets, to patch them.
            pub fn targets_mut(&mut self, mut visit: impl FnMut(&mut Target)) {
                match self {
                    $(Self::$name $({ $($field),* })? => { $($($field.targets_mut(&mut visit);)*)? })*
                }
            }

            /// The length of the instruction's immediate vector, or 0.
            pub fn vector_len(&self) -> u32 {
                match self {
                    $(Self::$name $({ $($field),* })? => 0 $($(+ $field.vector_len())*)?,)*
                }
            }

            pub(crate) fn shown_immediates(&self, function: &Function) -> Vec<String> {
                match self {
                    $(Self::$name $({ $($field),* })? => {
                        vec![$($($field.show_field(stringify!($field), function)),*)?]
                    })*
                }
            }
        }
    };
}

pub(crate) use opcodes;

impl Op {
    pub fn has(&self, flags: Flags) -> bool {
        self.flags().0 & flags.0 != 0
    }

    /// How many cells the instruction pops in all.
    pub fn pops(&self) -> u32 {
        let mut pops = self.implicit_pops();
        self.uses(|used| pops += u32::from(matches!(used, Use::Src(Src::Pop))));
        pops
    }

    pub fn falls_through(&self) -> bool {
        !self.has(Flags::NO_FALL_THROUGH)
    }

    /// Where control can go from this instruction at `pc`, exceptions aside. Falling through is last.
    pub fn successors(&self, pc: Pc) -> Vec<Pc> {
        let mut successors = Vec::new();
        self.uses(|used| {
            if let Use::Target(target) = used {
                successors.push(target);
            }
        });
        successors.extend(self.falls_through().then_some(pc + 1));
        successors
    }

    /// Whether `next` is one of its [successors](Self::successors).
    pub fn leads_to(&self, pc: Pc, next: Pc) -> bool {
        let mut leads = next == pc + 1 && self.falls_through();
        if !leads {
            self.uses(|used| leads |= matches!(used, Use::Target(target) if target == next));
        }
        leads
    }

    /// Whether it makes a call that earlier instructions have set up.
    pub fn is_call(&self) -> bool {
        matches!(self, Self::Call { .. } | Self::CallWith { .. })
    }

    /// Whether control can go anywhere but the next instruction.
    pub fn ends_block(&self) -> bool {
        let mut branches = false;
        self.uses(|used| branches |= matches!(used, Use::Target(_)));
        branches || !self.falls_through()
    }

    pub fn ends_profiling_block(&self) -> bool {
        self.ends_block() || self.has(Flags::CALLS.or(Flags::ENDS_REGION))
    }
}

impl Op {
    /// The step that a [`Flags::MEMBER`] instruction takes.
    pub fn member(&self) -> Option<&crate::Member> {
        match self {
            Self::Dim { member, .. }
            | Self::Get { member, .. }
            | Self::Isset { member, .. }
            | Self::Empty { member, .. }
            | Self::Set { member, .. }
            | Self::Modify { member, .. }
            | Self::Step { member, .. }
            | Self::Unset { member, .. }
            | Self::RefMember { member, .. }
            | Self::BindMember { member, .. } => Some(member),
            _ => None,
        }
    }
}
