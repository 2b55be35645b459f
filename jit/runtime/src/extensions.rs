//! State that the parts of the library keep, each under its own type.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Extensions(FxHashMap<TypeId, Box<dyn Any>>);

impl Extensions {
    #[inline]
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        let state = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("each entry has the type of its key")
    }
}
