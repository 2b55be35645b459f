//! The operands of instructions, and what each tells the opcode table about itself.

use std::sync::Arc;

use crate::table::{Immediate, Use};
use crate::{ClassDecl, Function, LiteralKey, TypeMask};

/// The index of an instruction in its function.
pub type Pc = u32;

/// A variable of a function. Parameters come first, and unnamed temporaries last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Local(pub u32);

/// An index into [`Function::literals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lit(pub u32);

/// Where an instruction may jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target(pub Pc);

/// Where an instruction finds an input. References are read through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Src {
    /// Taken off the stack. Of an instruction's `Pop` operands, the last is the top cell.
    Pop,
    /// The cell this far below the top, as the stack is before the instruction. It stays there.
    Peek(u32),
    /// Read when the instruction runs, as PHP does: this is why `$a + $a++` sees the new `$a`.
    /// An undefined variable warns and reads as null.
    Local(Local),
    Lit(Lit),
    /// `$this`. Throws where there is none.
    This,
}

/// How an instruction names a class.
#[derive(Clone, Debug)]
pub enum ClassRef {
    /// A fully qualified name, as spelled, without a leading backslash.
    Named(Lit),
    SelfClass,
    Parent,
    Static,
    /// An object or a class name.
    Dynamic(Src),
    /// Declared when first reached.
    Anonymous(Arc<ClassDecl>),
}

/// One step of a member chain, such as `$a[$i]->x`.
///
/// A chain's keys and assigned value are evaluated first. Then come a `Dim` for each step but the
/// last, and one final instruction, with nothing between them. Each `Dim` pushes the **base** for
/// the next step, which names it as `Peek(0)`. Members never use [`Src::Pop`]: their instructions
/// say how many cells to `drop` once done.
#[derive(Clone, Debug)]
pub enum Member {
    /// `base[key]`
    Elem(Src, Src),
    /// `base[]`
    Append(Src),
    /// `base->name`
    Prop(Src, Src),
    /// `Class::$name`
    Static(ClassRef, Src),
    /// `$GLOBALS[name]`, and the superglobals.
    Global(Src),
    /// `$$name`
    Var(Src),
}

impl Member {
    /// The container, for the steps that have one.
    pub fn base(&self) -> Option<Src> {
        match *self {
            Self::Elem(base, _) | Self::Append(base) | Self::Prop(base, _) => Some(base),
            Self::Static(..) | Self::Global(_) | Self::Var(_) => None,
        }
    }
}

/// A function's or constant's name. Inside a namespace, an unqualified one has a global fallback.
#[derive(Clone, Copy, Debug)]
pub struct GlobalName {
    pub name: Lit,
    pub fallback: Option<Lit>,
}

/// The argument being evaluated for a call that is being set up.
#[derive(Clone, Copy, Debug)]
pub struct ArgSite {
    /// How far below the top the callee's cell is, as in [`Src::Peek`].
    pub callee: u32,
    pub position: u32,
    /// A named argument goes by this, not by its position.
    pub name: Option<Lit>,
}

/// One cell of a call with named or unpacked arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgKind {
    Positional,
    Named(Lit),
    /// An array that `Unpack` made.
    Unpacked,
}

/// The cases of a `switch` or `match`, where all are integers or all are strings.
#[derive(Clone, Debug)]
pub struct JumpTable {
    /// Distinct keys. String cases are not normalized: `"7"` stays a string.
    pub cases: Vec<(LiteralKey, Target)>,
    pub default: Target,
}

impl Immediate for Src {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Src(*self));
    }

    fn show(&self, function: &Function) -> String {
        match self {
            Self::Pop => "pop".to_owned(),
            Self::Peek(depth) => format!("top-{depth}"),
            Self::Local(local) => local.show(function),
            Self::Lit(lit) => lit.show(function),
            Self::This => "$this".to_owned(),
        }
    }
}

impl Immediate for Local {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Local(*self));
    }

    fn show(&self, function: &Function) -> String {
        function.local_name(*self)
    }
}

impl Immediate for Lit {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Src(Src::Lit(*self)));
    }

    fn show(&self, function: &Function) -> String {
        function.literal(*self).to_string()
    }
}

impl Immediate for Target {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Target(self.0));
    }

    fn targets_mut(&mut self, visit: &mut dyn FnMut(&mut Target)) {
        visit(self);
    }

    fn show(&self, _: &Function) -> String {
        format!("-> {}", self.0)
    }
}

impl Immediate for ClassRef {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        match self {
            Self::Named(name) => name.uses(visit),
            Self::Dynamic(src) => src.uses(visit),
            Self::Anonymous(class) => class.uses(visit),
            Self::SelfClass | Self::Parent | Self::Static => {}
        }
    }

    fn show(&self, function: &Function) -> String {
        match self {
            Self::Named(name) => function.name_at(*name).to_string(),
            Self::SelfClass => "self".to_owned(),
            Self::Parent => "parent".to_owned(),
            Self::Static => "static".to_owned(),
            Self::Dynamic(src) => src.show(function),
            Self::Anonymous(_) => "class@anonymous".to_owned(),
        }
    }
}

impl Immediate for Member {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        match self {
            Self::Elem(base, key) | Self::Prop(base, key) => {
                base.uses(visit);
                key.uses(visit);
            }
            Self::Static(class, name) => {
                class.uses(visit);
                name.uses(visit);
            }
            Self::Append(src) | Self::Global(src) | Self::Var(src) => src.uses(visit),
        }
    }

    fn show(&self, function: &Function) -> String {
        match self {
            Self::Elem(base, key) => format!("{}[{}]", base.show(function), key.show(function)),
            Self::Append(base) => format!("{}[]", base.show(function)),
            Self::Prop(base, name) => format!("{}->{}", base.show(function), name.show(function)),
            Self::Static(class, name) => format!("{}::{}", class.show(function), name.show(function)),
            Self::Global(name) => format!("$GLOBALS[{}]", name.show(function)),
            Self::Var(name) => format!("${{{}}}", name.show(function)),
        }
    }
}

impl Immediate for GlobalName {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        self.name.uses(visit);
        self.fallback.uses(visit);
    }

    fn show(&self, function: &Function) -> String {
        function.name_at(self.name).to_string()
    }
}

impl Immediate for ArgSite {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Src(Src::Peek(self.callee)));
        self.name.uses(visit);
    }

    fn show(&self, function: &Function) -> String {
        match self.name {
            Some(name) => format!("{}:", function.name_at(name)),
            None => format!("#{}", self.position),
        }
    }
}

impl Immediate for ArgKind {
    fn show(&self, function: &Function) -> String {
        match self {
            Self::Positional => "_".to_owned(),
            Self::Named(name) => format!("{}:", function.name_at(*name)),
            Self::Unpacked => "...".to_owned(),
        }
    }
}

impl Immediate for LiteralKey {
    fn show(&self, _: &Function) -> String {
        self.to_string()
    }
}

impl Immediate for Box<JumpTable> {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        self.cases.iter().for_each(|(_, target)| target.uses(visit));
        self.default.uses(visit);
    }

    fn targets_mut(&mut self, visit: &mut dyn FnMut(&mut Target)) {
        self.cases.iter_mut().for_each(|(_, target)| visit(target));
        visit(&mut self.default);
    }

    fn show(&self, _: &Function) -> String {
        let cases: String = self.cases.iter().map(|(key, target)| format!("{key} -> {}, ", target.0)).collect();
        format!("[{cases}default -> {}]", self.default.0)
    }

    fn vector_len(&self) -> u32 {
        self.cases.len() as u32
    }
}

impl Immediate for Arc<Function> {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Function(self.clone()));
    }

    fn show(&self, _: &Function) -> String {
        self.name.to_string()
    }
}

impl Immediate for Arc<ClassDecl> {
    fn uses(&self, visit: &mut dyn FnMut(Use)) {
        visit(Use::Class(self.clone()));
    }

    fn show(&self, _: &Function) -> String {
        self.name.to_string()
    }
}

impl Immediate for TypeMask {
    fn show(&self, _: &Function) -> String {
        self.to_string()
    }
}

impl Immediate for Arc<crate::Origin> {
    fn show(&self, _: &Function) -> String {
        self.attributes.iter().map(|attribute| format!("#[{}]", attribute.name)).collect()
    }
}
