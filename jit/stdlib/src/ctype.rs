//! The `ctype` extension, in the C locale.

use crate::common::*;

#[inline]
fn all_bytes(vm: &mut Vm, text: &Value, is_wanted: impl Fn(&u8) -> bool) -> Result<bool> {
    if let Some(text) = text.as_str() {
        return Ok(!text.is_empty() && text.iter().all(is_wanted));
    }
    vm.deprecate_here(format!("Argument of type {} will be interpreted as string in the future", vm.debug_type(text)))?;
    Ok(match text.as_int() {
        Some(code @ -128..=255) => is_wanted(&(code as u8)),
        Some(int) => ops::int_to_str(int).iter().all(is_wanted),
        None => false,
    })
}

#[builtin]
fn ctype_alnum(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_alphanumeric)
}

#[builtin]
fn ctype_alpha(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_alphabetic)
}

#[builtin]
fn ctype_cntrl(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_control)
}

#[builtin]
fn ctype_digit(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_digit)
}

#[builtin]
fn ctype_graph(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_graphic)
}

#[builtin]
fn ctype_lower(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_lowercase)
}

#[builtin]
fn ctype_upper(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_uppercase)
}

#[builtin]
fn ctype_punct(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_punctuation)
}

#[builtin]
fn ctype_xdigit(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, u8::is_ascii_hexdigit)
}

#[builtin]
fn ctype_print(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, |byte| (b' '..=b'~').contains(byte))
}

#[builtin]
fn ctype_space(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, |&byte| crate::string::is_space(byte))
}
