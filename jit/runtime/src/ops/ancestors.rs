//! Walking nested values, however deep, wide or circular they are.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::heap::{self, Addr};
use crate::{Result, Vm};

/// This many are searched one by one, which is quicker than hashing.
const OUTERMOST: usize = 16;
const ORDINARY_DEPTH: usize = 256;
const MAX_PRINTED_DEPTH: usize = 4096;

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

    /// Counts a step of printing in which each line is indented, or prefixed, by its depth. That takes room
    /// in proportion to the square of the depth, so a very deep value throws rather than use up the memory.
    pub fn pace_printing(&self, vm: &mut Vm, out: &[u8]) -> Result<()> {
        let would_not_fit = || self.depth() > ORDINARY_DEPTH && !heap::fits(out.len() as u64 * 2);
        if self.depth() > MAX_PRINTED_DEPTH || self.depth().is_multiple_of(16) && would_not_fit() {
            return Err(vm.error("Nesting level too deep to print"));
        }
        vm.pace_output(out)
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
