//! `php://`: the standard streams, descriptors, memory, the request's body and filters.

use std::io::SeekFrom;

use howdah_runtime::host::{self, Descriptor};

use super::{FOR_INCLUDE, Opened, Opening, Wrapper, refuse};
use crate::common::*;
use crate::file::backends::file::PlainFile;
use crate::file::backends::memory::{Memory, Temporary, Writing};
use crate::file::backends::standard::{Echo, Standard};
use crate::file::filters::{self, STREAM_FILTER_READ, STREAM_FILTER_WRITE};
use crate::file::open::open_with;
use crate::file::stream::Stream;
use crate::url::query::urldecode;

/// How much `php://temp` keeps in memory, unless its URL says.
const TEMP_MEMORY: usize = 2 << 20;
const FAILED: &str = "operation failed";

pub struct Php;

impl Wrapper for Php {
    fn label(&self) -> &'static str {
        "PHP"
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        let Opening { path, mode, options, .. } = opening;
        let name = path["php://".len()..].to_ascii_lowercase();
        if name.starts_with(b"filter/") {
            return open_filtered(vm, opening);
        }
        let is_from_outside = matches!(&name[..], b"input" | b"stdin") || name.starts_with(b"fd/");
        if options & FOR_INCLUDE != 0 && is_from_outside && !vm.ini.flag("allow_url_include") {
            return refuse(FAILED);
        }
        let writing = Writing::of_mode(mode);
        Ok(Ok(match &name[..] {
            b"stdin" => Stream::open(vm, Standard::new(Descriptor::INPUT), mode),
            b"stdout" => Stream::open(vm, Standard::new(Descriptor::OUTPUT), mode),
            b"stderr" => Stream::open(vm, Standard::new(Descriptor::ERROR), mode),
            b"output" => Stream::open(vm, Echo, b"wb"),
            b"input" => {
                let body = crate::web::request::input(vm)?;
                Stream::open(vm, Memory::new("Input", body, Writing::Refused), b"rb")
            }
            b"memory" => Stream::open(vm, Memory::new("MEMORY", Str::empty(), writing), writing.mode()),
            _ if let Some(rest) = name.strip_prefix(b"temp") => {
                let limit = rest.strip_prefix(b"/maxmemory:").map(|limit| vm.non_negative(2, ops::str_to_int(limit)));
                let temporary = Temporary::new(limit.transpose()?.unwrap_or(TEMP_MEMORY), writing);
                let stream = Stream::open(vm, temporary, writing.mode());
                // PHP has a second stream inside this one.
                vm.skip_resource_id();
                stream
            }
            _ if let Some(number) = name.strip_prefix(b"fd/") => return open_descriptor(vm, number, mode),
            _ => return vm.warn_here("Invalid php:// URL specified").and_then(|()| refuse(FAILED)),
        }))
    }
}

fn open_descriptor(vm: &mut Vm, number: &[u8], mode: &[u8]) -> Result<Opened> {
    // A server's descriptors are other people's connections.
    if vm.is_serving() {
        return refuse(FAILED);
    }
    let Some(number) = str::from_utf8(number).ok().and_then(|digits| digits.parse::<i64>().ok()) else {
        return refuse("php://fd/ stream must be specified in the form php://fd/<orig fd>");
    };
    let Some(descriptor) = i32::try_from(number).ok().filter(|&number| number >= 0).map(Descriptor) else {
        return refuse(format!("The file descriptors must be non-negative numbers smaller than {}", i32::MAX));
    };
    if matches!(descriptor, Descriptor::INPUT | Descriptor::OUTPUT | Descriptor::ERROR) {
        return Ok(Ok(Stream::open(vm, Standard::new(descriptor), mode)));
    }
    match vm.host.open_descriptor(descriptor) {
        Ok(file) => {
            let stream = Stream::open(vm, PlainFile::new(file), mode);
            stream.locate(vm, SeekFrom::Current(0)).map(|()| Ok(stream))
        }
        Err(error) => {
            let cause = format!("[{}]: {}", error.raw_os_error().unwrap_or(0), host::describe(&error));
            refuse(format!("Error duping file descriptor {number}; possibly it doesn't exist: {cause}"))
        }
    }
}

/// `php://filter/read=a|b/write=c/resource=path`
fn open_filtered(vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
    const RESOURCE: &[u8] = b"/resource=";
    let rest = &opening.path["php://filter".len()..];
    let Some(at) = memchr::memmem::find(rest, RESOURCE) else { return Err(vm.error("No URL resource specified")) };
    vm.check_native_stack()?;
    let Some(stream) = open_with(vm, Opening { path: &rest[at + RESOURCE.len()..], ..opening })? else {
        return refuse(FAILED);
    };
    for part in rest[..at].split(|&byte| byte == b'/') {
        let starts_with = |prefix: &[u8]| part.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
        let (directions, names) = if starts_with(b"read=") {
            (STREAM_FILTER_READ, &part["read=".len()..])
        } else if starts_with(b"write=") {
            (STREAM_FILTER_WRITE, &part["write=".len()..])
        } else {
            (filters::directions_of_mode(opening.mode), part)
        };
        for name in names.split(|&byte| byte == b'|').filter(|name| !name.is_empty()).map(urldecode) {
            for direction in [STREAM_FILTER_READ, STREAM_FILTER_WRITE].into_iter().filter(|it| directions & it != 0) {
                let complaint = format!("Unable to create filter ({})", lossy(&name));
                match filters::registry::create(vm, &name, None) {
                    Ok(Some(filter)) => _ = filters::attach(vm, &stream, filter, direction, filters::End::Back)?,
                    Ok(None) => vm.warn_here(complaint)?,
                    Err(thrown) => return Err(vm.warn_despite(thrown, &complaint)),
                }
            }
        }
    }
    Ok(Ok(stream))
}
