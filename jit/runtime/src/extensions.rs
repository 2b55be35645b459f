//! State that the parts of the library keep, each under its own type.

use std::any::{Any, TypeId};

#[derive(Default)]
pub(crate) struct Extensions(Vec<(TypeId, Box<dyn Any>)>);

impl Extensions {
    #[inline]
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        // There are only a few, so searching beats hashing.
        let index = self.0.iter().position(|(id, _)| *id == TypeId::of::<T>()).unwrap_or_else(|| {
            self.0.push((TypeId::of::<T>(), Box::new(T::default())));
            self.0.len() - 1
        });
        self.0[index].1.downcast_mut().expect("each entry has the type of its key")
    }
}
