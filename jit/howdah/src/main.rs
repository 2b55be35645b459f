//! The `howdah` command's entry point.

mod backend;
mod command;
mod host;
mod inspect;
mod watchdog;

/// PHP recurses on the VM's own stack, but compiled code, destructors and error handlers use this one.
/// Only the pages that are touched cost anything.
const THREAD_STACK: usize = 256 << 20;
/// What is left of it after the thread's own start-up, with room to spare.
const ENGINE_STACK: usize = 64 << 20;

fn main() {
    let thread = std::thread::Builder::new().name("php".to_owned()).stack_size(THREAD_STACK);
    // The process ends from that thread, so that it never waits for the compiler's.
    let spawned = thread.spawn(|| std::process::exit(command::main(ENGINE_STACK)));
    match spawned {
        Ok(thread) => drop(thread.join()),
        Err(error) => eprintln!("howdah: can't start a thread: {error}"),
    }
    std::process::exit(255);
}
