//! State that the parts of the library keep, each under its own type.

use std::any::{Any, TypeId};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const HINTS: usize = 128;

pub(crate) struct Extensions {
    states: Vec<(TypeId, Box<dyn Any>)>,
    /// Where a state was last found, by its type's hash. That is a constant, so a lookup takes two loads.
    hints: [u8; HINTS],
}

impl Default for Extensions {
    fn default() -> Self {
        Self { states: Vec::new(), hints: [0; HINTS] }
    }
}

impl Extensions {
    #[inline(always)]
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        let wanted = TypeId::of::<T>();
        let hint = FxBuildHasher.hash_one(wanted) as usize % HINTS;
        let mut position = usize::from(self.hints[hint]);
        if self.states.get(position).is_none_or(|(id, _)| *id != wanted) {
            position = self.find_or_add(wanted, || Box::new(T::default()));
            self.hints[hint] = position as u8;
        }
        self.states[position].1.downcast_mut().expect("each state has the type that it is listed under")
    }

    #[cold]
    fn find_or_add(&mut self, wanted: TypeId, make: fn() -> Box<dyn Any>) -> usize {
        self.states.iter().position(|(id, _)| *id == wanted).unwrap_or_else(|| {
            self.states.push((wanted, make()));
            self.states.len() - 1
        })
    }
}
