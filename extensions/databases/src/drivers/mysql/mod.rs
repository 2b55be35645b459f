//! A client for MySQL and MariaDB.
//!
//! It speaks the protocol itself, over a socket whose waits a limit can end. It also has to switch multiple
//! statements off, as `mysqli_query` does, which the usual crates for MySQL don't allow.

pub mod client;
mod login;
mod packets;
mod rows;
mod statement;
