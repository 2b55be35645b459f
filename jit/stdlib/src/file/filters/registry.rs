//! Which filter has which name.

use super::chunked::Dechunker;
use super::converter::{EachByte, filter_of};
use super::{Filter, encodings, user, zlib};
use crate::common::*;

/// Makes a filter from its full name and its parameters, unless one of those is wrong.
pub type Factory = fn(&mut Vm, &[u8], Option<&Value>) -> Result<Option<Rc<dyn Filter>>>;

/// A built-in filter. A name that ends in `.*` stands for all that start so. A module lists its own in a constant
/// named `FILTERS`.
pub type FilterKind = (&'static str, Factory);

pub const FILTERS: &[FilterKind] = &[
    ("zlib.*", zlib::create),
    ("string.rot13", |_, name, _| Ok(Some(filter_of(name, EachByte(rotate))))),
    ("string.toupper", |_, name, _| Ok(Some(filter_of(name, EachByte(|byte| byte.to_ascii_uppercase()))))),
    ("string.tolower", |_, name, _| Ok(Some(filter_of(name, EachByte(|byte| byte.to_ascii_lowercase()))))),
    ("convert.*", encodings::create),
    ("consumed", |_, name, _| Ok(Some(filter_of(name, EachByte(|byte| byte))))),
    ("dechunk", |_, name, _| Ok(Some(filter_of(name, Dechunker::default())))),
];

/// Those that PHP has and Howdah lacks.
const MISSING: [&str; 2] = ["convert.iconv.*", "bzip2.*"];

/// The names of the program's filters, and of their classes.
#[derive(Default)]
struct Registered(Array);

fn rotate(byte: u8) -> u8 {
    match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    }
}

fn all_built_in(vm: &Vm) -> impl Iterator<Item = &'static FilterKind> + use<> {
    crate::StandardLibrary::of(vm).catalogs().flat_map(|catalog| catalog.filters).copied().flatten()
}

fn built_in(vm: &Vm, name: &[u8]) -> Option<Factory> {
    all_built_in(vm).find(|(known, _)| known.as_bytes() == name).map(|(_, factory)| *factory)
}

/// Makes a filter, or warns.
pub fn create(vm: &mut Vm, name: &[u8], params: Option<&Value>) -> Result<Option<Rc<dyn Filter>>> {
    let wildcards = memchr::memrchr_iter(b'.', name).map(|dot| [&name[..dot], b".*"].concat());
    let mut attempt = "locate";
    for pattern in std::iter::once(name.to_vec()).chain(wildcards) {
        vm.pace_bytes(pattern.len())?;
        let class = vm.extension::<Registered>().0.get(&Str::from(&pattern[..])).and_then(Value::as_str).cloned();
        let filter = match (class, built_in(vm, &pattern)) {
            (Some(class), _) => user::create(vm, &class, name, params).map_err(|thrown| {
                vm.warn_despite(thrown, &format!("Unable to create or locate filter \"{}\"", lossy(name)))
            })?,
            (None, Some(factory)) => factory(vm, name, params)?,
            _ if MISSING.contains(&&*lossy(&pattern)) => {
                return Err(vm.unsupported(format!("the filter {}", lossy(name))));
            }
            _ => continue,
        };
        if filter.is_some() {
            return Ok(filter);
        }
        attempt = "create or locate";
        break;
    }
    vm.fail_with(format!("Unable to {attempt} filter \"{}\"", lossy(name)))
}

#[builtin]
fn stream_filter_register(vm: &mut Vm, filter_name: &Str, class: &Str) -> Result<bool> {
    vm.require(!filter_name.is_empty(), 1, "must be a non-empty string")?;
    vm.require(!class.is_empty(), 2, "must be a non-empty string")?;
    let is_built_in = built_in(vm, filter_name).is_some();
    let Registered(registered) = vm.extension();
    let is_new = !is_built_in && !registered.contains_key(filter_name);
    if is_new {
        registered.insert(filter_name, class);
    }
    Ok(is_new)
}

#[builtin]
pub fn stream_get_filters(vm: &mut Vm) -> Array {
    let built_in = all_built_in(vm);
    let registered = vm.extension::<Registered>().0.keys().map(|name| Value::from(name.to_str()));
    built_in.map(|(name, _)| Value::from(*name)).chain(registered).collect()
}
