//! Testing and changing the types of values.

use howdah_bytecode::CastKind;

use howdah_bytecode::TypeMask;

use crate::common::*;

const SCALARS: TypeMask = TypeMask::BOOL.or(TypeMask::INT).or(TypeMask::FLOAT).or(TypeMask::STRING);
use crate::math::bases::without_base_prefix;

#[builtin]
pub fn gettype(value: &Value) -> &'static str {
    match value.view() {
        View::Null | View::Ref(_) => "NULL",
        View::Bool(_) => "boolean",
        View::Int(_) => "integer",
        View::Float(_) => "double",
        View::Str(_) => "string",
        View::Array(_) => "array",
        View::Object(_) => "object",
        View::Resource(resource) if resource.kind().is_some() => "resource",
        View::Resource(_) => "resource (closed)",
    }
}

#[builtin]
fn get_debug_type(vm: &mut Vm, value: &Value) -> String {
    match value.as_resource() {
        Some(resource) => format!("resource ({})", resource.kind().unwrap_or("closed")),
        None => vm.debug_type(value),
    }
}

/// How the prelude's type errors describe what was given.
#[builtin("Howdah\\type_name")]
fn type_name(vm: &mut Vm, value: &Value) -> String {
    vm.type_name(value)
}

#[builtin]
fn settype(vm: &mut Vm, #[typed("mixed")] var: &Ref, r#type: &[u8]) -> Result<bool> {
    let kind = match &r#type.to_ascii_lowercase()[..] {
        b"int" | b"integer" => CastKind::Int,
        b"float" | b"double" => CastKind::Float,
        b"bool" | b"boolean" => CastKind::Bool,
        b"string" => CastKind::Str,
        b"array" => CastKind::Array,
        b"object" => CastKind::Object,
        b"null" => {
            if var.get().as_float().is_some_and(f64::is_nan) {
                vm.warn("unexpected NAN value was coerced to null")?;
            }
            return vm.give_back(Some(var), ()).map(|()| true);
        }
        b"resource" => return Err(vm.throw("ValueError", "Cannot convert to resource type")),
        _ => return Err(vm.invalid(2, "must be a valid type")),
    };
    let mut converted = vm.cast(kind, &var.get())?;
    // Wrapping NAN warns first, and the handler may change the variable.
    if kind == CastKind::Array
        && var.get().as_array().is_none()
        && var.get().as_object().is_none()
        && !converted.as_array().is_some_and(Array::is_empty)
    {
        converted = list![var.get()].into();
    }
    vm.give_back(Some(var), converted).map(|()| true)
}

/// Reads as much of an integer as there is, as C's `strtol` does. Base 0 goes by the prefix.
pub fn parse_int_prefix(text: &[u8], base: u32) -> (i64, usize) {
    let trimmed = text.trim_ascii_start();
    let (sign, unsigned) = match trimmed {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let base = match (base, unsigned) {
        (0, [b'0', b'x' | b'X', ..]) => 16,
        (0, [b'0', b'b' | b'B', ..]) => 2,
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        _ => base,
    };
    let rest = without_base_prefix(unsigned, base);
    let digits = rest.iter().map_while(|&byte| char::from(byte).to_digit(base));
    let int =
        digits.clone().fold(0i64, |int, digit| int.saturating_mul(base.into()).saturating_add(sign * i64::from(digit)));
    (int, text.len() - rest.len() + digits.count())
}

#[builtin]
fn intval(vm: &mut Vm, value: &Value, #[default(10)] base: i64) -> Result<i64> {
    match (value.as_str(), base) {
        (None, _) | (_, 10) => vm.to_int(value),
        (Some(text), 0 | 2..=36) => Ok(parse_int_prefix(text, base as u32).0),
        _ => Ok(0),
    }
}

#[builtin("floatval", "doubleval")]
fn floatval(vm: &mut Vm, value: &Value) -> Result<f64> {
    vm.to_float(value)
}

#[builtin]
fn boolval(vm: &mut Vm, value: &Value) -> Result<bool> {
    vm.to_bool(value)
}

#[builtin]
fn strval(vm: &mut Vm, value: &Value) -> Result<Str> {
    vm.to_str(value)
}

#[builtin("is_int", "is_integer", "is_long")]
#[intrinsic(TypeTest(TypeMask::INT))]
fn is_int(value: &Value) -> bool {
    value.tag() == Tag::Int
}

#[builtin("is_float", "is_double")]
#[intrinsic(TypeTest(TypeMask::FLOAT))]
fn is_float(value: &Value) -> bool {
    value.tag() == Tag::Float
}

#[builtin]
#[intrinsic(TypeTest(TypeMask::NULL))]
fn is_null(value: &Value) -> bool {
    value.is_null()
}

#[builtin]
#[intrinsic(TypeTest(TypeMask::BOOL))]
fn is_bool(value: &Value) -> bool {
    value.tag() == Tag::Bool
}

#[builtin]
#[intrinsic(TypeTest(TypeMask::STRING))]
fn is_string(value: &Value) -> bool {
    value.tag() == Tag::Str
}

#[builtin]
#[intrinsic(TypeTest(TypeMask::ARRAY))]
fn is_array(value: &Value) -> bool {
    value.tag() == Tag::Array
}

#[builtin]
#[intrinsic(TypeTest(TypeMask::OBJECT))]
fn is_object(value: &Value) -> bool {
    value.tag() == Tag::Object
}

#[builtin]
#[intrinsic(TypeTest(SCALARS))]
fn is_scalar(value: &Value) -> bool {
    matches!(value.tag(), Tag::Bool | Tag::Int | Tag::Float | Tag::Str)
}

#[builtin]
fn is_resource(value: &Value) -> bool {
    value.as_resource().and_then(Resource::kind).is_some()
}

#[builtin]
fn is_numeric(value: &Value) -> bool {
    Number::of(value).or_else(|| ops::parse_numeric(value.as_str()?).whole()).is_some()
}

#[builtin]
fn is_iterable(vm: &mut Vm, value: &Value) -> bool {
    is_array(value) || value.as_object().is_some_and(|object| vm.class_of(object).is_traversable())
}

#[builtin]
fn is_countable(vm: &mut Vm, value: &Value) -> bool {
    is_array(value) || value.as_object().is_some_and(|object| vm.class_of(object).is_countable())
}

#[builtin]
fn get_resources(vm: &mut Vm, r#type: Option<&[u8]>) -> Result<Array> {
    const KINDS: [&str; 6] =
        ["Unknown", "stream", "stream-context", "stream filter", "userfilter.bucket", "userfilter.bucket brigade"];
    vm.require(r#type.is_none_or(|kind| KINDS.contains(&&*lossy(kind))), 1, "must be a valid resource type")?;
    let is_wanted = |resource: &Resource| r#type.is_none_or(|kind| get_resource_type(resource).as_bytes() == kind);
    Ok(Resource::all().into_iter().filter(is_wanted).map(|it| (KeyBuf::Int(it.id().into()), it.into())).collect())
}

#[builtin]
fn get_resource_type(resource: &Resource) -> &'static str {
    resource.kind().unwrap_or("Unknown")
}

#[builtin]
fn get_resource_id(resource: &Resource) -> u32 {
    resource.id()
}
