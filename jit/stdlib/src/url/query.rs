//! Percent-encoding, and query strings.

use crate::array::Ancestors;
use crate::common::*;
use crate::string::encode::{hex_byte, upper_hex};

constants! { Int: PHP_QUERY_RFC1738 = 1, PHP_QUERY_RFC3986 = 2 }

fn encode(vm: &mut Vm, text: &[u8], is_raw: bool) -> Result<Vec<u8>> {
    paced::convert(vm, text, None, |piece| encode_piece(piece, is_raw))
}

fn encode_piece(text: &[u8], is_raw: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        match byte {
            b' ' if !is_raw => out.push(b'+'),
            _ if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) || byte == b'~' && is_raw => out.push(byte),
            _ => out.extend([b'%'].into_iter().chain(upper_hex(byte))),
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
fn urlencode(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    encode(vm, string, false)
}

#[builtin]
fn rawurlencode(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    encode(vm, string, true)
}

#[builtin]
pub fn urldecode(string: &[u8]) -> Vec<u8> {
    decode(string, false)
}

#[builtin]
fn rawurldecode(string: &[u8]) -> Vec<u8> {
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

/// The keys in a name such as `a.b[c][]`, where an empty one appends.
fn key_path(name: &[u8]) -> Vec<Str> {
    let name = crate::var::dump::until_nul(name);
    let name = &name[name.iter().take_while(|&&byte| byte == b' ').count()..];
    let open = memchr::memchr(b'[', name).filter(|&open| open == 0 || name[open..].contains(&b']'));
    let (variable, mut rest) = name.split_at(open.unwrap_or(name.len()));
    let mut keys =
        vec![variable.iter().map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte }).collect::<Vec<u8>>().into()];
    while let (Some(b'['), Some(close)) = (rest.first(), memchr::memchr(b']', rest)) {
        keys.push(if matches!(rest[1..close], [b' ']) { Str::empty() } else { rest[1..close].into() });
        rest = &rest[close + 1..];
    }
    keys
}

pub fn assign_path(target: &mut Value, keys: &[Str], value: Value) {
    let Some((key, rest)) = keys.split_first() else { return *target = value };
    let mut array = std::mem::take(target).into_array().unwrap_or_default();
    if let Some(key) = if key.is_empty() { array.next_index().map(Key::Int) } else { Some(key.into()) } {
        array.update(key, |element| assign_path(element, rest, value));
    }
    *target = array.into();
}

#[builtin]
fn parse_str(vm: &mut Vm, string: &[u8], result: &Ref) -> Result<()> {
    let separators = vm.ini.get("arg_separator.input").unwrap_or(b"&").to_vec();
    let (most_vars, most_levels) = (vm.ini.int("max_input_vars"), vm.ini.int("max_input_nesting_level").min(1000));
    let mut variables = Value::from(Array::new());
    let pairs =
        crate::var::dump::until_nul(string).split(|byte| separators.contains(byte)).filter(|pair| !pair.is_empty());
    for (pair, number) in pairs.zip(1..) {
        if number > most_vars {
            vm.warn(format!(
                "Input variables exceeded {most_vars}. To increase the limit change max_input_vars in php.ini."
            ))?;
            break;
        }
        let mut halves = pair.splitn(2, |&byte| byte == b'=').map(urldecode);
        let keys = key_path(&halves.next().unwrap_or_default());
        if !keys[0].is_empty() && keys.len() as i64 <= most_levels + 1 {
            assign_path(&mut variables, &keys, halves.next().unwrap_or_default().into());
        }
    }
    vm.give_back(Some(result), variables)
}
