//! The `howdah` command. It reaches the engine only through this crate's public API.

mod body_limit;
mod command;
mod fastcgi;
mod inspect;
mod server;

/// It holds what isn't a PHP value: paths, linked classes, the compiler's graphs and a server's buffers.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // This never waits for the compiler's thread.
    std::process::exit(command::main());
}
