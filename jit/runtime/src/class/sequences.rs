//! Instructions that take several calls of an object's methods.
//!
//! A function of the prelude makes those. Each class has its own copy of it, so that the copy meets only one class and
//! compiled code can inline it all.

use std::rc::Rc;

use crate::{Body, Callable, ClassId, Func, Result, Step, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sequence {
    /// What `??` reads from an `ArrayAccess`, given the object and the key.
    QuietOffset,
    /// What `empty` says of an element of one, given the same.
    EmptyOffset,
    /// `clone` on an object whose class [has a plain hook](super::Class::has_plain_clone_hook) for it.
    CloneWithHook,
}

impl Sequence {
    fn function_name(self) -> &'static str {
        match self {
            Self::QuietOffset => "Howdah\\offset_or_null",
            Self::EmptyOffset => "Howdah\\offset_is_empty",
            Self::CloneWithHook => "Howdah\\clone_with_hook",
        }
    }
}

impl Vm {
    /// A class's function for a sequence, once the class has needed it.
    pub fn sequence(&self, class: ClassId, sequence: Sequence) -> Option<&Rc<Func>> {
        self.program.derived.sequences.get(&(class, sequence))
    }

    pub(crate) fn call_sequence(
        &mut self,
        class: ClassId,
        sequence: Sequence,
        args: impl IntoIterator<Item = Value>,
    ) -> Result<Step> {
        let func = match self.sequence(class, sequence) {
            Some(func) => func.clone(),
            None => {
                let decl = self.prelude_function(sequence.function_name())?.decl.clone();
                let func = self.add_func(Func::new(decl, None, Body::Bytecode));
                self.program.derived.sequences.insert((class, sequence), func.clone());
                func
            }
        };
        Ok(Step::call(Callable::function(func), args))
    }
}
