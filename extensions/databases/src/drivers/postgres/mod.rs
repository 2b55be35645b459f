//! A client for PostgreSQL. `postgres-protocol` makes and reads the messages.

pub mod client;
mod login;
mod statement;
