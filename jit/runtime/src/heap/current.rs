//! Which heap a thread has entered. Every access to a value reads this, so it must cost next to nothing.

use std::cell::Cell;

use super::{Addr, State};

/// All zeros while the thread has entered none.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Current {
    /// It comes first, for [`base`].
    pub base: *mut u8,
    pub globals: Addr,
    pub state: *const State,
}

/// In a library, the compiler takes each use of a `thread_local!` for a call to the dynamic linker, and
/// saves its registers around that. So this asks for the initial-exec model itself, which needs no call.
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
mod storage {
    use std::arch::{asm, global_asm};
    use std::cell::Cell;

    use super::Current;

    /// Only its mangled name is used, which no other version of this crate shares.
    static NAME: () = ();

    global_asm!(
        ".pushsection .tbss, \"awT\", @nobits",
        ".globl {name}.current",
        ".balign 8",
        "{name}.current: .zero {size}",
        ".popsection",
        name = sym NAME,
        size = const size_of::<Current>(),
    );

    #[inline(always)]
    pub fn address() -> *const Cell<Current> {
        let address;
        // SAFETY: this only adds the variable's offset to the thread's pointer. Neither ever changes.
        unsafe {
            asm!(
                "mov {address}, qword ptr fs:[0]",
                "add {address}, qword ptr [rip + {name}.current@GOTTPOFF]",
                address = out(reg) address,
                name = sym NAME,
                options(pure, nomem, nostack),
            );
        }
        address
    }

    /// An ordinary load would be repeated after each store to the heap, which might have been to this variable for
    /// all that the compiler knows. This one is made once in a function.
    #[inline(always)]
    pub fn base() -> *mut u8 {
        let base;
        // SAFETY: it is a constant to any one function, as `with_current` changes it only around a call.
        unsafe {
            asm!(
                "mov {base}, qword ptr [rip + {name}.current@GOTTPOFF]",
                "mov {base}, qword ptr fs:[{base}]",
                base = out(reg) base,
                name = sym NAME,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        base
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
mod storage {
    use std::cell::Cell;

    use super::Current;

    #[inline(always)]
    pub fn address() -> *const Cell<Current> {
        thread_local! {
            static CURRENT: Cell<Current> =
                const { Cell::new(Current { base: std::ptr::null_mut(), globals: 0, state: std::ptr::null() }) };
        }
        CURRENT.with(std::ptr::from_ref)
    }

    #[inline(always)]
    pub fn base() -> *mut u8 {
        super::current().get().base
    }
}

pub(super) use storage::base;

#[inline(always)]
pub(super) fn current<'a>() -> &'a Cell<Current> {
    // SAFETY: it has no destructor, so it lasts as long as its thread, which a `Cell` can't leave.
    unsafe { &*storage::address() }
}

/// Runs `action` in a heap, and then goes back to the one that the thread was in.
pub(super) fn with_current<T>(entered: Current, action: impl FnOnce() -> T) -> T {
    struct Outer(Current);

    impl Drop for Outer {
        fn drop(&mut self) {
            current().set(self.0);
        }
    }

    /// It keeps the code for one heap out of the function that has another's [`base`].
    #[inline(never)]
    fn apart<T>(action: impl FnOnce() -> T) -> T {
        std::hint::black_box(());
        action()
    }

    let _outer = Outer(current().replace(entered));
    apart(action)
}
