//! Percent-encoding, and query strings.

use crate::array::Ancestors;
use crate::common::*;
use crate::string::byte_set::ByteSet;
use crate::string::encode::{hex_byte, upper_hex};

constants! { Int: PHP_QUERY_RFC1738 = 1, PHP_QUERY_RFC3986 = 2 }

fn encode(vm: &mut Vm, text: &[u8], is_raw: bool) -> Result<Vec<u8>> {
    paced::convert(vm, text, None, |piece| encode_piece(piece, is_raw))
}

fn encode_piece(text: &[u8], is_raw: bool) -> Vec<u8> {
    const PLAIN: ByteSet = ByteSet::of(b"-_.0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    let mut out = Vec::with_capacity(text.len() * 3);
    for &byte in text {
        match byte {
            _ if PLAIN.contains(byte) => out.push(byte),
            b'~' if is_raw => out.push(byte),
            b' ' if !is_raw => out.push(b'+'),
            _ => {
                let [high, low] = upper_hex(byte);
                out.extend_from_slice(&[b'%', high, low]);
            }
        }
    }
    out
}

fn decode(mut text: &[u8], is_raw: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some(&byte) = text.split_off_first() {
        match byte {
            b'%' if let Some(escaped) = hex_byte(text) => {
                out.push(escaped);
                text = &text[2..];
            }
            b'+' if !is_raw => out.push(b' '),
            _ => out.push(byte),
        }
    }
    out
}

#[builtin]
pub fn urlencode(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    encode(vm, string, false)
}

#[builtin]
pub fn rawurlencode(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    encode(vm, string, true)
}

#[builtin]
pub fn urldecode(string: &[u8]) -> Vec<u8> {
    decode(string, false)
}

#[builtin]
pub fn rawurldecode(string: &[u8]) -> Vec<u8> {
    decode(string, true)
}

const ORDINARY_LEVELS: usize = 64;

struct QueryBuilder<'a> {
    out: Vec<u8>,
    separator: &'a [u8],
    numeric_prefix: &'a [u8],
    is_raw: bool,
}

impl QueryBuilder<'_> {
    fn add_members(
        &mut self,
        vm: &mut Vm,
        container: &Value,
        outer: Option<&[u8]>,
        path: &mut Ancestors,
    ) -> Result<()> {
        let members = match container.as_object() {
            Some(object) => vm.visible_props(object, vm.scope())?,
            None => vm.to_array(container)?,
        };
        let add_all = |vm: &mut Vm, path: &mut Ancestors| {
            members.iter().try_for_each(|(key, value)| {
                path.pace_printing(vm, &self.out)?;
                // Each level that encloses this one holds a name too.
                vm.reserve(outer.map_or(0, <[u8]>::len), path.depth().min(ORDINARY_LEVELS))?;
                let own = encode(vm, &key.to_str(), self.is_raw)?;
                let name = match (outer, key) {
                    (Some(outer), _) => [outer, b"%5B", &own, b"%5D"].concat(),
                    (None, Key::Int(_)) => [self.numeric_prefix, &own].concat(),
                    (None, Key::Str(_)) => own,
                };
                self.add(vm, &name, value.read(), path)
            })
        };
        path.within(vm, container.payload() as u32, add_all).map(drop)
    }

    fn add(&mut self, vm: &mut Vm, name: &[u8], value: Value, path: &mut Ancestors) -> Result<()> {
        let text = match value.view() {
            View::Null | View::Resource(_) => return Ok(()),
            View::Object(case) if vm.class_of(case).is_enum() => match case.slot_value(1) {
                backing if !backing.is_uninit() => vm.to_str(&backing)?,
                _ => {
                    return Err(vm.throw(
                        "ValueError",
                        format!("Unbacked enum {} cannot be converted to a string", vm.class_of(case)),
                    ));
                }
            },
            View::Array(_) | View::Object(_) => return self.add_members(vm, &value, Some(name), path),
            View::Bool(false) => "0".into(),
            _ => vm.to_str(&value)?,
        };
        let separator = if self.out.is_empty() { b"" } else { self.separator };
        self.out.extend([separator, name, b"=", &encode(vm, &text, self.is_raw)?].concat());
        Ok(())
    }
}

#[builtin]
fn http_build_query(
    vm: &mut Vm,
    #[typed("array|object")] data: &Value,
    #[default("")] numeric_prefix: &[u8],
    arg_separator: Option<&[u8]>,
    #[default(PHP_QUERY_RFC1738)] encoding_type: i64,
) -> Result<Vec<u8>> {
    let separator = &Str::from(arg_separator.or(vm.ini.get("arg_separator.output")).unwrap_or(b"&"));
    let mut builder =
        QueryBuilder { out: Vec::new(), separator, numeric_prefix, is_raw: encoding_type == PHP_QUERY_RFC3986 };
    builder.add_members(vm, data, None, &mut Ancestors::default())?;
    Ok(builder.out)
}

pub fn assign_path(target: &mut Value, keys: &[Str], value: Value) {
    let Some((key, rest)) = keys.split_first() else { return *target = value };
    let mut array = std::mem::take(target).into_array().unwrap_or_default();
    if let Some(key) = if key.is_empty() { array.next_index().map(Key::Int) } else { Some(key.into()) } {
        array.update(key, |element| assign_path(element, rest, value));
    }
    *target = array.into();
}
