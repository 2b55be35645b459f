//! Sockets. The system's socket never blocks: the VM does any waiting, so that a limit can cut it short.

pub mod address;
pub mod connection;
pub(crate) mod functions;
pub(crate) mod names;
pub mod stream;
pub mod tls;
