//! The `howdah` command. It reaches the engine only through this crate's public API.

mod allocator;
mod body_limit;
mod command;
mod fastcgi;
mod inspect;
mod server;

fn main() {
    // This never waits for the compiler's thread.
    std::process::exit(command::main());
}
