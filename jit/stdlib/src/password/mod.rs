//! Password hashing, and the older schemes of `crypt`.
//!
//! A script chooses how many rounds a scheme takes, and a limit must be able to end them. So the rounds are
//! run here, and only the ciphers and hashes under them come from other crates.

mod argon2;
mod bcrypt;
mod des;
mod digests;
pub(crate) mod functions;

/// The digits of base 64 in the order that DES and the digest schemes have.
const DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
