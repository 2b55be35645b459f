//! `howdah -S`, on loopback.

mod client;
mod lifetime;
mod protocol;
