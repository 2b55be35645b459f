//! PHP's processes, signals, sockets, TLS and HTTP client. This crate is internal to Howdah and has no stable API.
//!
//! All of it reaches past the [`Host`](howdah_runtime::Host), so all of it first asks [`trust`].

#![allow(non_upper_case_globals, reason = "some of PHP's constants are spelled so")]

mod http;
mod mail;
pub mod net;
mod pcntl;
mod posix;
mod process;
mod syslog;
pub mod trust;

use howdah_stdlib::{common, registry, signature};

/// What this crate declares.
pub static CATALOG: registry::Catalog = include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
