//! Opening streams by name.

use std::cell::Cell;
use std::io::SeekFrom;

use howdah_runtime::host::{self, OpenMode};

use super::backend::{Echo, Memory, PlainFile, Standard};
use super::stream::Stream;
use super::wrapper;
use crate::common::*;

/// A stream, or PHP's words for why there is none.
pub type Opened = std::result::Result<Rc<Stream>, String>;

/// Splits `scheme://rest`.
pub fn split_scheme(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let (scheme, rest) =
        path.split_at(path.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count());
    let rest = rest.strip_prefix(b"://").or_else(|| rest.strip_prefix(b":").filter(|_| scheme == b"data"))?;
    (scheme.len() > 1).then_some((scheme, rest))
}

/// A path without `file://`.
pub fn local(path: &[u8]) -> &[u8] {
    split_scheme(path).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"file")).map_or(path, |(_, rest)| rest)
}

fn parse_mode(mode: &[u8]) -> Option<OpenMode> {
    let (kind, both) = (*mode.first().filter(|kind| b"rwaxc".contains(kind))?, mode.contains(&b'+'));
    let [reads, truncate, append, exclusive] = b"rwax".map(|letter| kind == letter);
    Some(OpenMode { read: reads || both, write: !reads || both, append, truncate, create: !reads, exclusive })
}

pub fn memory(kind: (&'static str, &'static str), contents: Str, mode: &[u8]) -> Memory {
    let is_writable = kind.0 == "PHP" && mode.iter().any(|letter| b"waxc+".contains(letter));
    Memory { kind, contents: contents.into(), position: Cell::new(0), is_writable, appends: mode.contains(&b'a') }
}

fn open_special(vm: &mut Vm, path: &[u8], name: &[u8], mode: &[u8]) -> Result<Opened> {
    let in_memory = |kind| {
        let memory = memory(("PHP", kind), Str::empty(), mode);
        let mode = if memory.appends {
            "a+b"
        } else if memory.is_writable {
            "w+b"
        } else {
            "rb"
        };
        Stream::new(memory, mode.as_bytes(), path)
    };
    Ok(Ok(match &name.to_ascii_lowercase()[..] {
        b"stdin" | b"fd/0" => Stream::new(Standard(0), mode, path),
        b"stdout" | b"fd/1" => Stream::new(Standard(1), mode, path),
        b"stderr" | b"fd/2" => Stream::new(Standard(2), mode, path),
        b"output" => Stream::new(Echo, b"wb", path),
        b"input" => Stream::new(memory(("PHP", "Input"), crate::web::request::input(vm)?, b"rb"), b"rb", path),
        b"memory" => in_memory("MEMORY"),
        name if name.starts_with(b"temp") => in_memory("TEMP"),
        name if name.starts_with(b"filter/") || name.starts_with(b"fd/") => {
            return Err(vm.unsupported(format!("the stream {}", lossy(path))));
        }
        _ => return vm.warn_here("Invalid php:// URL specified").map(|()| Err("operation failed".into())),
    }))
}

fn open_data(vm: &mut Vm, path: &[u8], rest: &[u8], mode: &[u8]) -> Result<Opened> {
    let Some(comma) = memchr::memchr(b',', rest) else { return Ok(Err("rfc2397: no comma in URL".into())) };
    let contents = match rest[..comma].ends_with(b";base64") {
        true => crate::string::encode::base64_decode(vm, &rest[comma + 1..], true)?,
        false => Some(crate::url::query::urldecode(&rest[comma + 1..])),
    };
    let stream = |contents: Vec<u8>| Stream::new(memory(("RFC2397", "RFC2397"), contents.into(), mode), mode, path);
    Ok(contents.map(stream).ok_or_else(|| "rfc2397: unable to decode".into()))
}

fn open_plain(vm: &mut Vm, path: &[u8], mode: &[u8]) -> Opened {
    let parsed = parse_mode(mode).ok_or_else(|| format!("`{}' is not a valid mode for fopen", lossy(mode)))?;
    let mut file = vm.host.open(local(path), parsed).map_err(|error| host::describe(&error))?;
    // A pipe has no position to set.
    let _ = file.seek(SeekFrom::Start(0));
    Ok(Stream::new(PlainFile(file.into()), mode, path))
}

/// Opens a stream, or warns.
pub fn open(vm: &mut Vm, path: &[u8], mode: &[u8], use_include_path: bool) -> Result<Option<Rc<Stream>>> {
    if path.is_empty() {
        return Err(vm.throw("ValueError", "Path must not be empty"));
    }
    super::context::default_context(vm);
    let opened = match split_scheme(path) {
        _ if let Some(class) = wrapper::registered_for(vm, path) => wrapper::open(vm, &class, path, mode)?,
        Some((scheme, name)) if scheme.eq_ignore_ascii_case(b"php") => open_special(vm, path, name, mode)?,
        Some((b"data", rest)) => open_data(vm, path, rest, mode)?,
        Some((scheme @ (b"http" | b"https" | b"ftp" | b"phar" | b"glob" | b"compress.zlib"), _)) => {
            return Err(vm.unsupported(format!("{}:// streams", lossy(scheme))));
        }
        Some((scheme, _)) if local(path).len() == path.len() => {
            vm.warn_here(format!(
                "Unable to find the wrapper \"{}\" - did you forget to enable it when you configured PHP?",
                lossy(scheme)
            ))?;
            open_plain(vm, path, mode)
        }
        _ => {
            let resolved = use_include_path.then(|| vm.resolve_include(path)).flatten();
            open_plain(vm, resolved.as_deref().unwrap_or(path), mode)
        }
    };
    opened.map(Some).or_else(|reason| warn_about(vm, path, &format!("Failed to open stream: {reason}")).map(|()| None))
}

/// Warns as `name(subject): problem`.
pub fn warn_about(vm: &mut Vm, subject: &[u8], problem: &str) -> Result<()> {
    vm.warn([vm.builtin_name().as_bytes(), b"(", subject, b"): ", problem.as_bytes()].concat())
}

#[builtin]
fn fopen(
    vm: &mut Vm,
    filename: Path,
    mode: &[u8],
    #[default(false)] use_include_path: bool,
    _context: Option<&Resource>,
) -> Result<Option<Resource>> {
    Ok(open(vm, &filename, mode, use_include_path)?.map(|stream| vm.new_resource(stream)))
}

#[builtin]
pub(crate) fn sys_get_temp_dir(vm: &mut Vm) -> Str {
    let configured = vm
        .ini
        .get("sys_temp_dir")
        .map(Value::from)
        .or_else(|| crate::engine::environment::getenv(vm, Some(&"TMPDIR".into()), false));
    let directory = configured.and_then(|value| value.into_str().ok()).filter(|directory| directory.len() > 1);
    directory.map_or("/tmp".into(), |directory| directory.strip_suffix(b"/").unwrap_or(&directory).into())
}

/// Makes a file with a fresh name in a directory.
fn create_unique(vm: &mut Vm, directory: &[u8], prefix: &[u8]) -> Result<Option<(Vec<u8>, Rc<Stream>)>> {
    let Ok(directory) = vm.host.real_path(directory) else { return Ok(None) };
    let suffix = crate::string::encode::to_hex(&crate::random::functions::random_bytes(vm, 10)?);
    let path = [directory.strip_suffix(b"/").unwrap_or(&directory), b"/", prefix, &suffix[..19]].concat();
    let stream = open_plain(vm, &path, b"x+b")
        .ok()
        .filter(|_| vm.host.change_path(&path, host::PathChange::SetMode(0o600)).is_ok());
    Ok(stream.map(|stream| (path, stream)))
}

#[builtin]
fn tempnam(vm: &mut Vm, directory: Path, prefix: Path) -> Result<Option<Vec<u8>>> {
    let prefix = super::paths::basename(&prefix, b"");
    let prefix = &prefix[..prefix.len().min(63)];
    let mut created = create_unique(vm, &directory, prefix)?;
    if created.is_none() {
        if !directory.is_empty() {
            vm.notice_here("file created in the system's temporary directory")?;
        }
        let fallback = sys_get_temp_dir(vm);
        created = create_unique(vm, &fallback, prefix)?;
    }
    Ok(created.map(|(path, _)| path))
}

/// The file loses its name at once, so that nothing is left behind however the script ends.
#[builtin]
fn tmpfile(vm: &mut Vm) -> Result<Option<Resource>> {
    let directory = sys_get_temp_dir(vm);
    let created = create_unique(vm, &directory, b"php")?
        .filter(|(path, _)| vm.host.change_path(path, host::PathChange::RemoveFile).is_ok());
    Ok(created.map(|(_, stream)| vm.new_resource(stream)))
}
