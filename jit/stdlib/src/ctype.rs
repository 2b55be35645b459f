//! The `ctype` extension, in the C locale. The JIT shares the classes of bytes.

use howdah_runtime::intrinsic::{ByteClass, has_only};

use crate::common::*;

#[inline]
fn all_bytes(vm: &mut Vm, text: &Value, class: ByteClass) -> Result<bool> {
    let wanted = class.bits();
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
#[intrinsic(HasOnly(ByteClass::Alphanumeric))]
fn ctype_alnum(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Alphanumeric)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Alphabetic))]
fn ctype_alpha(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Alphabetic)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Control))]
fn ctype_cntrl(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Control)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Digit))]
fn ctype_digit(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Digit)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Graphic))]
fn ctype_graph(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Graphic)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Lower))]
fn ctype_lower(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Lower)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Printable))]
fn ctype_print(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Printable)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Punctuation))]
fn ctype_punct(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Punctuation)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Space))]
fn ctype_space(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Space)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::Upper))]
fn ctype_upper(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::Upper)
}

#[builtin]
#[intrinsic(HasOnly(ByteClass::HexDigit))]
fn ctype_xdigit(vm: &mut Vm, text: &Value) -> Result<bool> {
    all_bytes(vm, text, ByteClass::HexDigit)
}
