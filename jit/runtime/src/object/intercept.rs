//! Built-in classes that answer for some properties themselves, as `DateInterval` does for `days`.

use crate::class::Prop;
use crate::{Class, Object, Result, Step, Str, Value, Vm};

/// What a program wants of a property.
#[derive(Clone, Copy)]
pub enum PropRequest<'a> {
    /// Its value. If `quiet`, as for `??`, a missing one raises nothing.
    Get {
        quiet: bool,
    },
    /// To assign to it. The answer is the value of the assignment.
    Set(&'a Value),
    /// A reference through which to change it in place. A plain value loses the change.
    Reach,
    /// Whether `+=` or `++` must read it and then assign to it, which any answer affirms.
    Modify,
    /// Whether it is there, even as null.
    Exists,
    /// Whether it is there and not null or, with `check_empty`, truthy.
    Isset {
        check_empty: bool,
    },
    Unset,
}

impl PropRequest<'_> {
    /// The answer for a property that has a value, to a request that doesn't change it.
    pub fn answer_for(self, value: Value) -> Step {
        match self {
            Self::Exists => Step::done(true),
            Self::Isset { check_empty: true } => Step::done(value.to_bool()),
            Self::Isset { check_empty: false } => Step::done(!value.is_null()),
            _ => value.into(),
        }
    }
}

impl Vm {
    /// The answer of the object's class, if it takes the request over.
    #[inline]
    pub(super) fn intercept(&mut self, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
        match self.class_of(object).behavior.intercept {
            Some(intercept) => intercept(self, object, name, request),
            None => Ok(None),
        }
    }

    /// Whether a declared property may be taken over. Those that a program declares never are.
    pub(super) fn is_intercepted(&self, class: &Class, prop: &Prop) -> bool {
        class.behavior.intercept.is_some() && self.class(prop.root).decl.is_prelude && !self.is_hidden_prop(prop)
    }

    /// The object whose properties a listing shows, with all of them in place.
    pub(super) fn ready_to_list(&mut self, object: &Object) -> Result<Object> {
        if let Some(refresh) = self.class_of(object).behavior.refresh {
            refresh(self, object)?;
        }
        self.initialized(object)
    }
}
