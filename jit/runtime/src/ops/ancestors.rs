//! Walking nested values, however deep, wide or circular they are.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::heap::Addr;
use crate::{Result, Vm};

/// This many are searched one by one, which is quicker than hashing.
const OUTERMOST: usize = 16;

/// The containers that enclose the one being visited, to notice one that contains itself.
#[derive(Default)]
pub struct Ancestors {
    outermost: SmallVec<[Addr; OUTERMOST]>,
    deeper: FxHashSet<Addr>,
}

impl Ancestors {
    pub fn depth(&self) -> usize {
        self.outermost.len() + self.deeper.len()
    }

    /// Goes inside the array or object at an address, or gives false if it is inside it already. It
    /// throws if the native stack is nearly used up.
    #[inline]
    pub fn enter(&mut self, vm: &mut Vm, container: Addr) -> Result<bool> {
        vm.check_native_stack()?;
        // Shared parts can make a small structure take for ever to walk.
        vm.pace(4)?;
        if self.outermost.contains(&container) {
            return Ok(false);
        }
        if self.outermost.len() == OUTERMOST {
            return Ok(self.deeper.insert(container));
        }
        self.outermost.push(container);
        Ok(true)
    }

    #[inline]
    pub fn leave(&mut self, container: Addr) {
        if self.deeper.is_empty() {
            self.outermost.pop();
        } else {
            self.deeper.remove(&container);
        }
    }

    /// Runs `visit` inside a container, or gives `None` if it is inside it already.
    #[inline]
    pub fn within<T>(
        &mut self,
        vm: &mut Vm,
        container: Addr,
        visit: impl FnOnce(&mut Vm, &mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if !self.enter(vm, container)? {
            return Ok(None);
        }
        let result = visit(vm, self);
        self.leave(container);
        result.map(Some)
    }
}
