//! What a built-in may ask of the VM if it is to be called without a frame.
//!
//! A frame is only needed to raise, to throw and to run PHP, which most calls of most built-ins never do. A built-in
//! that takes a [`Leaf`] in place of the VM, or takes neither, is first called **frameless**. If it then asks for what
//! takes a frame, it **declines**: it fails with nothing thrown, and its caller makes the call again in the usual way.
//! So it must change nothing that a program can see until it is past the last thing that may decline.

use std::time::Duration;

use crate::heap::{self, Interrupts, globals};
use crate::ini::{Derived, Settings};
use crate::{FuncId, Ref, Result, Str, Tag, Thrown, Value, Vm, ops};

pub struct Leaf<'a> {
    /// Without a frame, its position is out of date.
    vm: &'a mut Vm,
    has_frame: bool,
}

impl Vm {
    /// The VM as a [`Leaf`] that never declines, for a built-in that has a frame.
    #[inline(always)]
    pub fn leaf(&mut self) -> Leaf<'_> {
        Leaf { vm: self, has_frame: true }
    }

    /// Calls a function without a frame, on arguments that it takes as they lie. Gives an undefined value if it is
    /// not a built-in that can be called so, or if it declines.
    #[inline(always)]
    pub fn call_frameless(&mut self, func: FuncId, args: &[Value]) -> Value {
        match self.program.builtins[func.0 as usize].frameless {
            Some(call) => call(Leaf { vm: self, has_frame: false }, args),
            None => Value::UNINIT,
        }
    }
}

impl Leaf<'_> {
    /// The whole VM. This is where a call without a frame declines.
    #[inline(always)]
    pub fn framed(&mut self) -> Result<&mut Vm> {
        if self.has_frame { Ok(self.vm) } else { Err(Thrown(())) }
    }

    #[inline(always)]
    pub fn ini(&self) -> &Settings {
        &self.vm.ini
    }

    /// See [`Vm::extension`].
    #[inline(always)]
    pub fn extension<T: Default + 'static>(&mut self) -> &mut T {
        self.vm.extension()
    }

    /// See [`crate::program::Program::extension`].
    pub fn lasting_extension<T: Default + 'static>(&mut self) -> &mut T {
        self.vm.program.extension()
    }

    // Each of the rest does what the VM's method of the same name does.

    #[inline]
    pub fn derived<T: Derived>(&mut self) -> T {
        self.vm.derived()
    }

    #[inline(always)]
    pub fn has_deadline(&self) -> bool {
        self.vm.has_deadline()
    }

    pub fn patience(&self) -> Option<Duration> {
        self.vm.patience()
    }

    #[cold]
    pub fn check_clock(&mut self) -> Result<()> {
        if self.has_frame || self.vm.is_out_of_time() {
            return self.framed()?.check_clock();
        }
        globals().restart_countdown();
        Ok(())
    }

    #[inline]
    pub fn pace(&mut self, steps: usize) -> Result<()> {
        if globals().count_down(steps) { self.check_limits() } else { Ok(()) }
    }

    #[cold]
    fn check_limits(&mut self) -> Result<()> {
        // The alarm may be for the slow log, which wants a backtrace.
        if self.has_frame || Interrupts::MEMORY.is_raised() || Interrupts::CLOCK.is_raised() {
            return self.framed()?.check_limits();
        }
        self.check_clock()
    }

    #[inline]
    pub fn pace_bytes(&mut self, bytes: usize) -> Result<()> {
        self.pace(super::limits::steps_to_scan(bytes))
    }

    #[inline]
    pub fn pace_unbounded(&mut self) -> Result<()> {
        self.pace(self.vm.steps_of_unbounded())
    }

    #[inline]
    pub fn pace_value(&mut self, value: &Value) -> Result<()> {
        self.pace(super::limits::steps_to_compare(value))
    }

    #[inline]
    pub fn pace_output(&mut self, out: &[u8]) -> Result<()> {
        if (out.len() as u64) < super::memory::SMALL_REQUEST { self.pace(1) } else { self.framed()?.pace_output(out) }
    }

    #[inline]
    pub fn reserve(&mut self, count: usize, size: usize) -> Result<()> {
        let is_small = (count as u64).saturating_mul(size as u64) < super::memory::SMALL_REQUEST;
        if is_small { Ok(()) } else { self.framed()?.reserve(count, size) }
    }

    pub fn out_of_memory(&mut self) -> Thrown {
        self.framed().map_or_else(|declined| declined, |vm| vm.out_of_memory(heap::limit()))
    }

    #[inline]
    pub fn to_str(&mut self, value: &Value) -> Result<Str> {
        match value.tag() {
            Tag::Null | Tag::Bool | Tag::Int | Tag::Str => self.vm.to_str(value),
            _ => self.framed()?.to_str(value),
        }
    }

    #[inline]
    pub fn loose_equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        match (left.as_str(), right.as_str()) {
            (Some(left), Some(right)) => Ok(ops::loose_equal_strs(left, right)),
            _ if is_plain_scalar(left) && is_plain_scalar(right) => self.vm.loose_equals(left, right),
            _ => self.framed()?.loose_equals(left, right),
        }
    }

    #[inline]
    pub fn strict_equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        let may_nest = |value: &Value| matches!(value.tag(), Tag::Array | Tag::Ref);
        if may_nest(left) && may_nest(right) {
            return self.framed()?.strict_equals(left, right);
        }
        self.vm.strict_equals(left, right)
    }

    #[inline]
    pub fn assign_ref(&mut self, reference: &Ref, value: Value) -> Result<()> {
        if reference.constraints().get() != 0 {
            return self.framed()?.assign_ref(reference, value, false);
        }
        reference.set_unchecked(value);
        Ok(())
    }
}

/// Whether it is compared with another such without a warning.
#[inline(always)]
fn is_plain_scalar(value: &Value) -> bool {
    matches!(value.tag(), Tag::Null | Tag::Bool | Tag::Int | Tag::Str)
}
