//! `data:` URLs, by RFC 2397.

use super::{Opened, Opening, Wrapper, refuse};
use crate::common::*;
use crate::file::backends::memory::Temporary;
use crate::file::stream::Stream;

pub struct Data;

/// Reads `type/subtype;name=value;base64`, all of which is optional.
fn describe(header: &[u8]) -> std::result::Result<Array, &'static str> {
    let mut description = Array::new();
    let mut parts = header.split(|&byte| byte == b';').peekable();
    let media_type = parts.next().unwrap_or_default();
    if media_type.contains(&b'/') {
        description.insert_named("mediatype", media_type);
    } else if !header.is_empty() && header != b";base64" {
        return Err("illegal media type");
    }
    let mut is_base64 = false;
    while let Some(part) = parts.next() {
        match memchr::memchr(b'=', part).map(|at| (&part[..at], &part[at + 1..])) {
            Some((b"mediatype", _)) => {}
            Some((name, value)) => description.insert(&Str::from(name), value),
            None if part == b"base64" && parts.peek().is_none() => is_base64 = true,
            None => return Err("illegal parameter"),
        }
    }
    description.insert_named("base64", is_base64);
    Ok(description)
}

impl Wrapper for Data {
    fn label(&self) -> &'static str {
        "RFC2397"
    }

    fn is_url(&self) -> bool {
        true
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        let rest = &opening.path["data:".len()..];
        let rest = rest.strip_prefix(b"//").unwrap_or(rest);
        let Some(comma) = memchr::memchr(b',', rest) else { return refuse("rfc2397: no comma in URL") };
        let description = match describe(&rest[..comma]) {
            Ok(description) => description,
            Err(problem) => return refuse(format!("rfc2397: {problem}")),
        };
        let contents = match description.get_named("base64").is_some_and(Value::to_bool) {
            true => crate::string::encode::base64_decode(vm, &rest[comma + 1..], true)?.map(|bytes| bytes.to_vec()),
            false => Some(crate::url::query::urldecode(&rest[comma + 1..])),
        };
        let Some(contents) = contents else { return refuse("rfc2397: unable to decode") };
        let stream = Stream::open(vm, Temporary::of_data(contents.into(), description), opening.mode);
        // PHP has a second stream inside this one.
        vm.skip_resource_id();
        Ok(Ok(stream))
    }
}
