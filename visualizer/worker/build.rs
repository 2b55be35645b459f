//! Link options for the worker.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        // Rust calls generated code through a slot that it adds to its own table.
        println!("cargo::rustc-link-arg=--growable-table");
        // The parser recurses without checks, so Rust's own stack must outlast the browser's.
        println!("cargo::rustc-link-arg=-zstack-size={}", 16 << 20);
    }
}
