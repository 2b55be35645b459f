//! `howdah --fastcgi`, on loopback.

mod client;
mod conventions;
#[path = "../fuzz/mutate.rs"]
#[allow(dead_code, reason = "only bytes are mutated here")]
mod mutate;
mod nginx;
mod protocol;
mod supervision;
