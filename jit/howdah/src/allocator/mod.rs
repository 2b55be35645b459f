//! The command's allocator. It holds what isn't a PHP value: paths, linked classes, the compiler's graphs and a
//! server's buffers.

mod spares;

#[global_allocator]
static ALLOCATOR: spares::WithSpares = spares::WithSpares;

/// This runs once mimalloc has started, and before its first allocation, which Rust makes ahead of `main`.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds pointers to functions, and this one needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
static CONFIGURE: extern "C" fn() = configure;

#[cfg(target_os = "linux")]
extern "C" fn configure() {
    use mimalloc::sys::{mi_option_allow_thp, mi_option_arena_reserve};

    // With huge pages a worker takes 20 to 50 MB more. The crate's `no_thp` would deny them to the whole process, so
    // to PHP's heap too, and to the programs that a script starts.
    mimalloc::option_set_enabled(mi_option_allow_thp, false);
    // It would reserve 1 GiB at a time, which under `ulimit -v` leaves no room for PHP's heap. This is in KiB.
    mimalloc::option_set(mi_option_arena_reserve, 64 << 10);
}
