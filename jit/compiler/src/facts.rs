//! What the compiler may know of the program, and on what terms.
//!
//! Compiled code outlives the request that it was made in. What a class or a function is never changes, so
//! those facts are free. What a name means can change from one request to the next, so such a fact comes with
//! its [`Premise`]s, each of which is either tested by the code or has the code thrown away when it fails.
//! The only values that code can embed are [`Lasting`] ones.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Function, Pc};
use howdah_runtime::class::{Prop, Sequence};
use howdah_runtime::heap::{Addr, Cell, Lasting, RequestSlot};
use howdah_runtime::object::{Access, PlainSlot};
use howdah_runtime::program::{Assumption, Name, NameKind};
use howdah_runtime::types::TypeCheck;
use howdah_runtime::{Class, ClassId, Func, FuncId, Str, Vm};

use crate::types::Type;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    vm: &'a Vm,
}

/// Something that is true as long as its premises hold.
pub(crate) struct Fact<T> {
    pub value: T,
    pub premises: Vec<Premise>,
}

#[derive(Clone, Copy)]
pub(crate) enum Premise {
    /// The request has put a value of this type in a slot, which stays there. Code tests for it.
    Bound(Addr, Type),
    /// Whether the instruction has fallen back to a global name in this request. Code tests its mark.
    FallenBack(Addr, bool),
    /// The instruction falls back now, so code sets its mark.
    FallsBack(Addr),
    /// Code doesn't test it, and is thrown away if it stops holding.
    Assumed(Assumption),
}

/// Where code gets a value from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Lasting(Lasting),
    /// A slot that each request fills once, and what it is likely to hold.
    Slot {
        address: Addr,
        likely: Likely,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Likely {
    Value(Lasting),
    Type(Type),
}

/// How to tell the instances of a class that is named.
pub(crate) enum InstanceTest<'a> {
    Class(&'a Class),
    /// By the names of an object's class and its supertypes, whichever classes have those in a request.
    ByName,
}

impl<T> Fact<T> {
    fn given(value: T, premises: impl IntoIterator<Item = Premise>) -> Self {
        Self { value, premises: premises.into_iter().collect() }
    }
}

impl Premise {
    pub fn is_set(slot: RequestSlot) -> Self {
        Self::Bound(slot.cell().addr(), Type::MIXED)
    }
}

impl Source {
    /// A slot that is likely to hold in later requests what it holds now.
    fn slot(cell: Cell) -> Self {
        let value = cell.get();
        let likely = match Lasting::of(&value) {
            _ if value.is_uninit() => Likely::Type(Type::ANY),
            Some(lasting) => Likely::Value(lasting),
            None => Likely::Type(Type::of(&value)),
        };
        Self::Slot { address: cell.addr(), likely }
    }

    fn of_name(name: &Name) -> Option<Self> {
        let address = name.cell().addr();
        match name.latest() {
            // A deprecated constant is left to the interpreter.
            Some(Lasting::UNINIT) => None,
            Some(lasting) if name.is_permanent => Some(Self::Lasting(lasting)),
            Some(_) if name.has_varied() => Some(Self::Slot { address, likely: Likely::Type(Type::ANY) }),
            Some(lasting) => Some(Self::Slot { address, likely: Likely::Value(lasting) }),
            None => name.has_been_bound().then(|| Self::slot(name.cell())),
        }
    }
}

/// Facts that never change.
impl<'a> Facts<'a> {
    pub fn of(vm: &'a Vm) -> Self {
        Self { vm }
    }

    pub(crate) fn func(self, id: FuncId) -> &'a Func {
        self.vm.func(id)
    }

    pub(crate) fn class(self, id: ClassId) -> &'a Class {
        self.vm.class(id)
    }

    pub(crate) fn closure_class(self) -> Option<ClassId> {
        self.vm.closure_class()
    }

    pub(crate) fn generator_class(self) -> Option<ClassId> {
        self.vm.generator_class()
    }

    pub(crate) fn traversable(self) -> Option<ClassId> {
        self.vm.declared_class(b"Traversable").map(|class| class.id)
    }

    /// The function of the closures that a scope makes from a declaration, once it has made one.
    pub(crate) fn closure_func(self, decl: &Arc<Function>, scope: Option<ClassId>) -> Option<FuncId> {
        self.vm.known_func_of(decl, scope).map(|func| func.id)
    }

    /// See [`Vm::plain_method`].
    pub(crate) fn plain_method(self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<FuncId> {
        self.vm.plain_method(class, name, scope)
    }

    /// See [`Vm::method_trampoline`].
    pub(crate) fn method_trampoline(self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<FuncId> {
        self.vm.method_trampoline(class, name, scope)
    }

    /// See [`Vm::static_trampoline`].
    pub(crate) fn static_trampoline(self, class: &Class, name: &[u8], user: &Func) -> Option<Rc<Func>> {
        self.vm.static_trampoline(class, name, user)
    }

    /// The name that a trampoline passes on, if it keeps that for good.
    pub(crate) fn pinned_name(self, trampoline: &Func) -> Option<Lasting> {
        Lasting::of(&self.vm.is_pinned(trampoline.id).then(|| Str::lasting(&trampoline.name))?.into())
    }

    /// See [`Vm::cell_of_own_constant`].
    pub(crate) fn own_constant(self, name: &[u8]) -> Option<Addr> {
        self.vm.cell_of_own_constant(name).map(|cell| cell.addr())
    }

    /// See [`Vm::sequence`].
    pub(crate) fn sequence(self, class: &Class, sequence: Sequence) -> Option<&'a Func> {
        self.vm.sequence(class.id, sequence).filter(|_| !class.is_lazy_twin()).map(Rc::as_ref)
    }

    /// See [`Vm::is_undeclared`].
    pub(crate) fn is_undeclared(self, class: &Class, name: &[u8], scope: Option<ClassId>) -> bool {
        self.vm.is_undeclared(class, name, scope)
    }

    pub(crate) fn can_call(self, method: &Func, scope: Option<ClassId>) -> bool {
        self.vm.can_call(method, scope)
    }

    /// See [`Vm::plain_slot`].
    pub(crate) fn plain_slot(self, class: &Class, name: &[u8], access: &Access, writing: bool) -> Option<PlainSlot> {
        self.vm.plain_slot(class, name, access, writing)
    }

    /// See [`Vm::known_hook`].
    pub(crate) fn hook(self, class: &Class, name: &[u8], user: &Func, writing: bool) -> Option<FuncId> {
        self.vm.known_hook(class, name, user, writing)
    }

    /// See [`Vm::global_slot`].
    pub(crate) fn global_slot(self, name: &Str) -> Addr {
        self.vm.global_slot(name).cell().addr()
    }

    /// Whether a subclass that has been linked so far has hooks or `__set`. It is only good for a guess.
    pub(crate) fn has_intercepting_subclass(self, class: &Class) -> bool {
        self.vm.program.classes().iter().any(|other| other.intercepts() && other.is_a(class.id))
    }

    /// See [`Vm::plain_static_method`].
    pub(crate) fn static_method(self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<Rc<Func>> {
        self.vm.plain_static_method(class, name, scope)
    }

    /// See [`Vm::type_classes`].
    pub(crate) fn type_classes(self, check: &TypeCheck, scope: Option<ClassId>) -> Vec<ClassId> {
        self.vm.type_classes(check, scope)
    }
}

/// Facts that depend on the request.
impl<'a> Facts<'a> {
    /// The function or the constant that an instruction names, if it has ever named one.
    pub(crate) fn global(self, user: &Func, pc: Pc) -> Option<Fact<Source>> {
        let site = self.vm.global_site(user, pc)?;
        if let Some(own) = site.own.latest()
            && own.get().as_func().is_some_and(|func| user.is_sure_of(self.func(func)))
        {
            return Some(Fact::given(Source::Lasting(own), []));
        }
        let Some((global, mark)) = &site.fallback else { return Some(Fact::given(Source::of_name(&site.own)?, [])) };
        let mark = mark.cell().addr();
        Some(if !site.own.has_been_bound() {
            let has_no_own = Premise::Assumed(Assumption::NeverBound(site.own.cell().addr()));
            Fact::given(Source::of_name(global)?, [has_no_own, Premise::FallsBack(mark)])
        } else if site.has_fallen_back() {
            Fact::given(Source::of_name(global)?, [Premise::FallenBack(mark, true)])
        } else {
            Fact::given(Source::of_name(&site.own)?, [Premise::FallenBack(mark, false)])
        })
    }

    /// The class that a name has meant last. If `is_wary`, only one that it has always meant.
    pub(crate) fn named_class(self, user: &Func, spelled: &[u8], is_wary: bool) -> Option<Fact<&'a Class>> {
        let name = self.vm.known_name(NameKind::Class, spelled).filter(|name| !(is_wary && name.has_varied()))?;
        let binding = name.latest()?.get();
        let class = self.class(binding.as_class()?);
        // A class is declared whenever the code of one of its subtypes runs.
        let is_supertype = user.scope.is_some_and(|scope| self.class(scope).is_a(class.id));
        if name.is_permanent || is_supertype && class.name.eq_ignore_ascii_case(spelled) {
            return Some(Fact::given(class, []));
        }
        Some(Fact::given(class, [Premise::Bound(name.cell().addr(), Type::of(&binding))]))
    }

    /// That every object is truthy, which holds until the one class whose objects may not be is loaded.
    pub(crate) fn objects_are_truthy(self) -> Option<Fact<()>> {
        let name = self.vm.name(NameKind::Class, b"SimpleXMLElement");
        let is_absent = Premise::Assumed(Assumption::NeverBound(name.cell().addr()));
        (!name.has_been_bound()).then(|| Fact::given((), [is_absent]))
    }

    /// What `instanceof` means by a name. A class that isn't declared has no instances, so that needs no test.
    pub(crate) fn instance_test(self, user: &Func, spelled: &[u8], is_wary: bool) -> Option<Fact<InstanceTest<'a>>> {
        let name = self.vm.name(NameKind::Class, spelled);
        if name.has_been_alias() {
            let Fact { value, premises } = self.named_class(user, spelled, is_wary)?;
            return Some(Fact { value: InstanceTest::Class(value), premises });
        }
        Some(Fact::given(InstanceTest::ByName, [Premise::Assumed(Assumption::NeverAlias(name.cell().addr()))]))
    }

    pub(crate) fn class_constant(self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<Fact<Source>> {
        let constant = self.vm.plain_class_constant(class, name, scope)?;
        let lasting = Lasting::of(&constant.cell().get()).filter(|&value| value != Lasting::UNINIT);
        let source = if constant.is_literal() { Source::Lasting(lasting?) } else { Source::slot(constant.cell()) };
        Some(Fact::given(source, class.checks_cases().then(|| Premise::is_set(class.initialized))))
    }

    /// A static property. One that has a default shows by being undefined that its class is not yet initialized.
    pub(crate) fn static_prop(
        self,
        class: &Class,
        name: &[u8],
        access: &Access,
        writing: bool,
    ) -> Option<Fact<Rc<Prop>>> {
        let prop = self.vm.known_static_prop(class, name, access, writing)?;
        let is_initialized = (!prop.has_default()).then(|| Premise::is_set(class.initialized));
        Some(Fact::given(prop, is_initialized))
    }

    /// What each slot of a new object starts as, once there has been one.
    pub(crate) fn defaults(self, class: &Class) -> Option<Fact<Vec<Source>>> {
        let defaults = class.defaults.get()?;
        let source = |(prop, slot): (&Rc<Prop>, u32)| match prop.lasting_default() {
            Some(lasting) => Source::Lasting(lasting),
            None => Source::Slot { address: defaults.cell(slot).addr(), likely: Likely::Type(Type::ANY) },
        };
        Some(Fact::given(class.slots.iter().zip(0..).map(source).collect(), defaults.ready.map(Premise::is_set)))
    }
}
