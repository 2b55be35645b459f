//! The `howdah` command. It reaches the engine only through this crate's public API.

mod command;
mod inspect;
mod server;

/// Compiling and serving make many small allocations, which this does faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // This never waits for the compiler's thread.
    std::process::exit(command::main());
}
