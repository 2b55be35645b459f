//! The ciphers, digests and signatures of `openssl`. OpenSSL itself is not used.

pub mod certificates;
pub mod ciphers;
pub mod digests;
pub mod keys;
pub mod signatures;

use std::collections::VecDeque;

use crate::common::*;

constants! { Int: OPENSSL_VERSION_NUMBER = 0x3000_0000, OPENSSL_TLSEXT_SERVER_NAME = 1 }
constants! { Text: OPENSSL_VERSION_TEXT = "OpenSSL 3.0.0 (compatible; RustCrypto and rustls)" }

const KEPT_ERRORS: usize = 15;

#[derive(Default)]
struct Errors(VecDeque<String>);

/// Notes an error for `openssl_error_string`, and gives the result that stands for failure.
fn fail<T: Default>(vm: &mut Vm, reason: impl std::fmt::Display) -> T {
    let Errors(errors) = vm.extension();
    if errors.len() == KEPT_ERRORS {
        errors.pop_front();
    }
    errors.push_back(format!("error:{reason}"));
    T::default()
}

#[builtin]
fn openssl_error_string(vm: &mut Vm) -> Option<String> {
    vm.extension::<Errors>().0.pop_front()
}

#[builtin]
fn openssl_random_pseudo_bytes(vm: &mut Vm, length: i64, strong_result: Option<&Ref>) -> Result<Value> {
    vm.positive(1, length)?;
    vm.give_back(strong_result, true)?;
    let random_bytes = vm.dynamic_callee(&"random_bytes".into())?;
    vm.call(&random_bytes, [length.into()])
}
