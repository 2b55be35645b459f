//! Which heap a thread has entered. Every access to a value reads this, so it must cost next to nothing.

use std::cell::Cell;

use super::{Addr, State};

/// All zeros while the thread has entered none.
#[derive(Clone, Copy)]
pub(super) struct Current {
    pub base: *mut u8,
    pub globals: Addr,
    pub state: *const State,
}

/// In a library, the compiler takes each use of a `thread_local!` for a call to the dynamic linker, and
/// saves its registers around that. So this asks for the initial-exec model itself, which needs no call.
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#[inline(always)]
fn address() -> *const Cell<Current> {
    mod storage {
        /// Only its mangled name is used, which no other version of this crate shares.
        pub static NAME: () = ();

        std::arch::global_asm!(
            ".pushsection .tbss, \"awT\", @nobits",
            ".globl {name}.current",
            ".balign 8",
            "{name}.current: .zero {size}",
            ".popsection",
            name = sym NAME,
            size = const size_of::<super::Current>(),
        );
    }
    let address;
    // SAFETY: this only adds the variable's offset to the thread's pointer. Neither ever changes.
    unsafe {
        std::arch::asm!(
            "mov {address}, qword ptr fs:[0]",
            "add {address}, qword ptr [rip + {name}.current@GOTTPOFF]",
            address = out(reg) address,
            name = sym storage::NAME,
            options(pure, nomem, nostack),
        );
    }
    address
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
#[inline(always)]
fn address() -> *const Cell<Current> {
    thread_local! {
        static CURRENT: Cell<Current> =
            const { Cell::new(Current { base: std::ptr::null_mut(), globals: 0, state: std::ptr::null() }) };
    }
    CURRENT.with(std::ptr::from_ref)
}

#[inline(always)]
pub(super) fn current<'a>() -> &'a Cell<Current> {
    // SAFETY: it has no destructor, so it lasts as long as its thread, which a `Cell` can't leave.
    unsafe { &*address() }
}
