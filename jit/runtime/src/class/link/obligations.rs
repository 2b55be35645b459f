//! The checks on a class's members that wait until it is declared, and the errors for those that fail.

use std::rc::Rc;

use howdah_bytecode::Bytes;

use super::variance::{Judge, Verdict, has_tentative_return_type};
use crate::class::{Constant, Prop, Storage, find_attribute};
use crate::{Class, Func, Level, Result, Vm};

/// Something to check once a class is declared.
pub(super) enum Obligation {
    Method {
        own: Rc<Func>,
        inherited: Rc<Func>,
    },
    Hook {
        own: Rc<Func>,
        inherited: Rc<Func>,
    },
    Prop {
        own: Rc<Prop>,
        inherited: Rc<Prop>,
    },
    Constant {
        own: Rc<Constant>,
        inherited: Rc<Constant>,
    },
    /// A `set` hook must accept whatever its property holds.
    SetHook(Rc<Prop>),
    /// A property without a `set` hook must accept whatever an inherited one does.
    SetType {
        own: Rc<Prop>,
        inherited: Rc<Func>,
    },
    /// An interface's hook that the class's property doesn't provide.
    MissingHook(Rc<Func>),
}

pub(super) struct Deprecation {
    message: String,
    file: Bytes,
    line: u32,
}

impl Deprecation {
    pub fn raise(&self, vm: &mut Vm) -> Result<()> {
        vm.raise_at(Level::DEPRECATED, self.message.as_bytes(), &self.file, self.line)
    }
}

impl Vm {
    /// Judges an obligation, loading the classes that it turns out to depend on.
    fn decide(&mut self, class: &Class, obligation: &Obligation, autoload: bool) -> Result<Verdict> {
        loop {
            match (Judge { vm: self, class, consulted: None }).judge(obligation) {
                Verdict::Unknown(name) if self.find_class(&name, autoload)?.is_some() => {}
                verdict => return Ok(verdict),
            }
        }
    }

    /// Whether every obligation can be judged without an autoloader.
    pub(super) fn can_decide(&mut self, class: &Class, obligations: &[Obligation]) -> Result<bool> {
        for obligation in obligations {
            if let Verdict::Unknown(_) = self.decide(class, obligation, false)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn check_obligations(&mut self, class: &Class, obligations: &[Obligation]) -> Result<()> {
        obligations.iter().try_for_each(|obligation| self.check_obligation(class, obligation))?;
        let missing_hooks =
            obligations.iter().filter_map(|it| if let Obligation::MissingHook(hook) = it { Some(hook) } else { None });
        self.check_abstract_methods(class, missing_hooks)
    }

    pub(super) fn check_obligation(&mut self, class: &Class, obligation: &Obligation) -> Result<()> {
        let verdict = self.decide(class, obligation, true)?;
        let message = match obligation {
            _ if verdict == Verdict::Yes => return Ok(()),
            Obligation::Method { own, inherited } | Obligation::Hook { own, inherited } => {
                return self.report_method(class, own, inherited, verdict);
            }
            Obligation::Prop { own, inherited } => self.prop_mismatch(own, inherited),
            Obligation::Constant { own, inherited } => {
                let (name, first) = (&own.decl.name, self.class(inherited.owner));
                let wanted = inherited.decl.type_decl.as_ref().map(|decl| self.resolved_type(decl, Some(first.id)));
                format!(
                    "Type of {class}::{name} must be compatible with {first}::{name} of type {}",
                    wanted.unwrap_or_default()
                )
            }
            Obligation::SetHook(prop) => {
                let param =
                    prop.decl.set_hook.as_ref().and_then(|hook| hook.params.first()).map(|param| param.name.clone());
                let (param, name) = (param.unwrap_or_default(), self.prop_name(prop));
                format!("Type of parameter ${param} of hook {name}::set must be compatible with property type")
            }
            Obligation::SetType { own, inherited } => {
                let (name, first) = (self.prop_name(own), self.class(inherited.scope.unwrap_or(class.id)));
                let wanted = inherited
                    .param_types
                    .iter()
                    .flatten()
                    .map(|check| self.type_text(check, inherited.scope))
                    .collect::<String>();
                format!("Set type of {name} must be supertype of {wanted} (as in {} {first})", first.kind_name())
            }
            Obligation::MissingHook(_) => return Ok(()),
        };
        Err(self.link_error(&class.decl.origin, message))
    }

    fn prop_mismatch(&self, own: &Prop, inherited: &Prop) -> String {
        let (name, first) = (self.prop_name(own), self.class(inherited.owner));
        let Some(check) = &inherited.type_check else {
            return format!("Type of {name} must be omitted to match the parent definition in class {first}");
        };
        let relation = match (inherited.storage, &inherited.get_hook, &inherited.set_hook) {
            (Storage::Virtual, Some(_), None) => "subtype of ",
            (Storage::Virtual, None, Some(_)) => "supertype of ",
            _ => "",
        };
        format!("Type of {name} must be {relation}{} (as in class {first})", self.type_text(check, Some(first.id)))
    }

    fn report_method(&mut self, class: &Class, own: &Func, inherited: &Func, verdict: Verdict) -> Result<()> {
        let judge = Judge { vm: self, class, consulted: None };
        let is_tentative = has_tentative_return_type(inherited, self.class(judge.scope_of(inherited)));
        if verdict == Verdict::No && is_tentative && judge.params_fit(own, inherited) != Verdict::No {
            return self.return_type_deprecation(class, own, inherited).map_or(Ok(()), |it| it.raise(self));
        }
        let [ours, theirs] = self.signatures(class, [own, inherited]);
        let message = match verdict {
            Verdict::Unknown(name) => {
                format!(
                    "Could not check compatibility between {ours} and {theirs}, because class {name} is not available"
                )
            }
            _ => format!("Declaration of {ours} must be compatible with {theirs}"),
        };
        Err(self.link_error(if own.is_internal() { &class.decl.origin } else { &own.decl.origin }, message))
    }

    /// What is said of a method whose only fault is that it doesn't keep to a tentative return type.
    pub(super) fn return_type_deprecation(&self, class: &Class, own: &Func, inherited: &Func) -> Option<Deprecation> {
        let origin = &own.decl.origin;
        if own.is_internal() || find_attribute(&origin.attributes, "ReturnTypeWillChange").is_some() {
            return None;
        }
        let [ours, theirs] = self.signatures(class, [own, inherited]);
        let message = format!(
            "Return type of {ours} should either be compatible with {theirs}, \
             or the #[\\ReturnTypeWillChange] attribute should be used to temporarily suppress the notice"
        );
        Some(Deprecation { message, file: origin.file.clone(), line: origin.first_line })
    }

    fn signatures(&self, class: &Class, methods: [&Func; 2]) -> [String; 2] {
        let judge = Judge { vm: self, class, consulted: None };
        methods.map(|method| self.signature(method, Some(judge.scope_of(method))))
    }
}
