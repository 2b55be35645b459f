//! Reading and writing documents through streams, and their encodings.

use howdah_stdlib::file::open::open;
use howdah_stdlib::file::stream::Stream;
use howdah_stdlib::file::wrappers::registry::{locate, scheme_of};
use howdah_stdlib::mbstring::encoding::{BAD, Encoding};

use super::errors::{LIBXML_ERR_WARNING, Problem, State, Wording};
use crate::common::*;

const LOAD_ERROR: i64 = 1549;

/// A URL's `%20` and its kin are undone, unless a wrapper other than `file` has it.
fn path_of(url: &[u8]) -> Vec<u8> {
    match scheme_of(url) {
        Some(b"file") => percent_encoding::percent_decode(url).collect(),
        _ => url.to_vec(),
    }
}

/// All of a file, or a warning.
pub fn read(vm: &mut Vm, url: &[u8]) -> Result<Option<Vec<u8>>> {
    let (path, context) = (path_of(url), vm.extension::<State>().context.clone());
    let is_plain = locate(vm, &path, 0)?.filter(|located| located.is_plain()).map(|located| located.path);
    let is_absent = is_plain.is_some_and(|path| vm.host.metadata(path, true).is_err())
        || vm.extension::<State>().is_loader_disabled;
    match if is_absent { None } else { open(vm, &path, b"rb", false, context.as_ref())? } {
        Some(stream) => stream.read_rest(vm, usize::MAX).map(Some),
        None => {
            let message = format!("I/O warning : failed to load external entity \"{}\"", lossy(url));
            Problem { level: LIBXML_ERR_WARNING, ..Problem::error(LOAD_ERROR, message, 0) }
                .report(vm, Wording::Bare)
                .map(|()| None)
        }
    }
}

/// The same, for what a document or a schema refers to. The program's own loader is asked, if it has one.
pub fn read_external(vm: &mut Vm, public_id: Option<&str>, url: &str) -> Result<Option<Vec<u8>>> {
    let Some(loader) = vm.extension::<State>().entity_loader.clone() else { return read(vm, url.as_bytes()) };
    let details = record! { "directory" => Value::NULL, "intSubName" => Value::NULL, "extSubURI" => Value::NULL, "extSubSystem" => Value::NULL };
    let loader = vm.dynamic_callee(&loader)?;
    let found = vm.call(&loader, [public_id.into(), url.into(), details.into()])?;
    match (found.as_str(), found.as_resource().and_then(Resource::native::<Stream>)) {
        (Some(path), _) => read(vm, path),
        (_, stream) => stream.map(|stream| stream.read_rest(vm, usize::MAX)).transpose(),
    }
}

/// Gives how many bytes were written.
pub fn write(vm: &mut Vm, url: &[u8], bytes: &[u8]) -> Result<Option<usize>> {
    let context = vm.extension::<State>().context.clone();
    let Some(stream) = open(vm, &path_of(url), b"wb", false, context.as_ref())? else { return Ok(None) };
    let written = stream.write(vm, bytes)?;
    stream.close(vm).map(|()| written)
}

/// A reference that is relative to a document.
pub fn beside(base: &str, reference: &str) -> String {
    match base.rsplit_once('/') {
        Some((folder, _)) if !reference.starts_with('/') && scheme_of(reference.as_bytes()).is_none() => {
            format!("{folder}/{reference}")
        }
        _ => reference.to_owned(),
    }
}

pub fn encoding_named(vm: &mut Vm, name: &str) -> Result<Option<&'static Encoding>> {
    Ok(Encoding::find(vm, name.as_bytes())?.filter(|encoding| !encoding.mime_name.is_empty()))
}

/// The text up to the first bytes that are not valid, and whether that is all.
pub fn decode(vm: &mut Vm, bytes: &[u8], encoding: &Encoding) -> Result<(String, bool)> {
    if let Some(text) = encoding.as_utf8(bytes) {
        return Ok((text.to_owned(), true));
    }
    let codes = encoding.decode(vm, bytes)?;
    Ok((codes.iter().map_while(|&code| char::from_u32(code)).collect(), !codes.contains(&BAD)))
}

/// The encoding that a byte order mark or an XML declaration names.
pub fn declared_encoding(bytes: &[u8]) -> String {
    let start = lossy(&bytes[..bytes.len().min(200)]);
    let declaration = start.strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16",
        [b'<', 0, ..] => "UTF-16LE",
        [0, b'<', ..] => "UTF-16BE",
        _ => declaration.and_then(|it| super::parser::pseudo_attribute(it, "encoding")).unwrap_or("UTF-8"),
    }
    .to_owned()
}

/// A character that the encoding lacks is written as a reference.
pub fn encode(vm: &mut Vm, text: String, encoding: Option<&str>) -> Result<Vec<u8>> {
    let encoding = encoding.map(|name| encoding_named(vm, name)).transpose()?.flatten();
    let Some(encoding) = encoding.filter(|encoding| !encoding.is_utf8()) else { return Ok(text.into_bytes()) };
    let mut codes = Vec::from_iter((encoding.name == "UTF-16").then_some(0xfeff));
    for code in text.chars().map(u32::from) {
        if encoding.has(code) { codes.push(code) } else { codes.extend(format!("&#{code};").chars().map(u32::from)) }
    }
    encoding.encode(vm, &codes)
}

#[builtin("Howdah\\xml_encode")]
fn encode_for_prelude(vm: &mut Vm, text: &[u8], encoding: &[u8]) -> Result<Option<Vec<u8>>> {
    let name = lossy(encoding);
    encoding_named(vm, &name)?.map(|_| encode(vm, lossy(text).into(), Some(&name))).transpose()
}
