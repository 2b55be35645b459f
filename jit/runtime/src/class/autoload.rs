//! Asking the autoloaders for a class.

use std::rc::Rc;

use crate::program::{Name, NameKind};
use crate::{Array, Callable, Class, Ref, Result, Str, Tag, Value, Vm};

/// With this many autoloaders left to ask, a loop in the prelude asks them. Compiled code calls each of them in a
/// fraction of the time that Rust takes.
const LONG_CHAIN: usize = 4;

#[derive(Default)]
pub struct Autoloaders {
    /// Each as it was given, and as resolved.
    list: Vec<(Value, Callable)>,
    /// The same for the prelude's loop, with null for each that only Rust may call. It is made when it is needed.
    closures: Option<Array>,
    /// It counts the events that end the prelude's loop: a class has been declared, or the list has changed.
    events: Option<Ref>,
}

/// Whether a loader is a closure that takes a name without any message, which would say where the call was made.
fn suits_prelude(Callable { func, .. }: &Callable) -> bool {
    let declared = func.param_types.first().and_then(Option::as_ref);
    let takes_string = declared.is_none_or(|check| check.tags().contains(Tag::Str));
    func.is_closure() && !func.is_internal() && func.by_ref == 0 && func.required <= 1 && takes_string
}

impl Autoloaders {
    pub fn list(&self) -> &[(Value, Callable)] {
        &self.list
    }

    pub fn list_mut(&mut self) -> &mut Vec<(Value, Callable)> {
        self.closures = None;
        self.count_event();
        &mut self.list
    }

    #[inline]
    pub(super) fn count_event(&self) {
        if let Some(events) = &self.events {
            events.set_unchecked((events.get().as_int().unwrap_or(0) + 1).into());
        }
    }

    fn closures(&mut self) -> Array {
        let closure = |(_, loader): &(Value, Callable)| match suits_prelude(loader) {
            true => loader.context.clone(),
            false => Value::NULL,
        };
        self.closures.get_or_insert_with(|| self.list.iter().map(closure).collect()).clone()
    }

    /// Where to go on after a loader that was at `position` when it was called.
    fn position_after(&self, loader: &Callable, position: usize) -> usize {
        let is_this = |&at: &usize| self.list.get(at).is_some_and(|(_, other)| other.is_same(loader));
        std::iter::once(position).chain(0..self.list.len()).find(is_this).map_or(position, |now_at| now_at + 1)
    }
}

impl Vm {
    /// Calls the autoloaders until one has declared a class. They may add and remove autoloaders.
    pub fn run_autoloaders(&mut self, name: &[u8]) -> Result<Option<Rc<Class>>> {
        self.run_autoloaders_for(self.known_name(NameKind::Class, name), &name.into())
    }

    /// [`Self::run_autoloaders`], where the name has been looked up already.
    pub(super) fn run_autoloaders_for(&mut self, mut known: Option<Rc<Name>>, name: &Str) -> Result<Option<Rc<Class>>> {
        let mut position = 0;
        while position < self.callbacks.autoloaders.list.len() {
            let declared = self.classes.declared.len();
            position = self.ask_autoloaders_from(position, name)?;
            if known.is_none() && self.classes.declared.len() != declared {
                known = self.known_name(NameKind::Class, name);
            }
            if let Some(class) = known.as_ref().and_then(|name| name.class()) {
                return Ok(Some(self.class(class).clone()));
            }
        }
        Ok(None)
    }

    /// Calls the loader at a position, and perhaps those after it until one does something. Gives the next to call.
    fn ask_autoloaders_from(&mut self, position: usize, name: &Str) -> Result<usize> {
        let loaders = &mut self.callbacks.autoloaders;
        let loader = loaders.list[position].1.clone();
        if loaders.list.len() - position < LONG_CHAIN || !suits_prelude(&loader) {
            self.call_with(&loader, [name.into()])?;
            return Ok(self.callbacks.autoloaders.position_after(&loader, position));
        }
        let closures = loaders.closures();
        let events = loaders.events.get_or_insert_with(|| Ref::new(0.into())).clone();
        let ask = Callable::function(self.prelude_function("Howdah\\ask_autoloaders")?);
        let last = self.call(&ask, [(&closures).into(), position.into(), name.into(), events.into()])?;
        let last = last.as_int().unwrap_or(0);
        let called = closures.get(last).and_then(Value::as_object).and_then(|closure| self.closure_callable(closure));
        Ok(self.callbacks.autoloaders.position_after(&called.unwrap_or(loader), last as usize))
    }
}
