//! The `ctype` extension, in the C locale. The JIT shares the classes of bytes.

use howdah_runtime::builtin::{byte_class, has_only};

use crate::common::*;

#[inline]
fn all_bytes(vm: &mut Vm, text: &Value, wanted: u128) -> Result<bool> {
    if let Some(text) = text.as_str() {
        return Ok(has_only(text, wanted));
    }
    vm.deprecate_here(format!("Argument of type {} will be interpreted as string in the future", vm.debug_type(text)))?;
    Ok(match text.as_int() {
        Some(code @ -128..=255) => has_only(&[code as u8], wanted),
        Some(int) => has_only(&ops::int_to_str(int), wanted),
        None => false,
    })
}

#[builtin]
fn ctype_alnum(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_alnum").unwrap() })
}

#[builtin]
fn ctype_alpha(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_alpha").unwrap() })
}

#[builtin]
fn ctype_cntrl(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_cntrl").unwrap() })
}

#[builtin]
fn ctype_digit(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_digit").unwrap() })
}

#[builtin]
fn ctype_graph(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_graph").unwrap() })
}

#[builtin]
fn ctype_lower(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_lower").unwrap() })
}

#[builtin]
fn ctype_print(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_print").unwrap() })
}

#[builtin]
fn ctype_punct(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_punct").unwrap() })
}

#[builtin]
fn ctype_space(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_space").unwrap() })
}

#[builtin]
fn ctype_upper(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_upper").unwrap() })
}

#[builtin]
fn ctype_xdigit(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, const { byte_class("ctype_xdigit").unwrap() })
}
