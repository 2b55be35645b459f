//! Finding and reading the code that `include` names.

use howdah_runtime::builtin::Included;
use smallvec::SmallVec;

use super::backends::StreamOption;
use super::basedir;
use super::context::default_context_if_made;
use super::open::{open_resolved, warn_unopened};
use super::stream::{CHUNK, Stream};
use super::wrappers::registry::{locate, scheme_of};
use super::wrappers::{FOR_INCLUDE, Opening, STREAM_URL_STAT_QUIET, STREAM_USE_PATH};
use crate::common::*;

/// The options that PHP gives a wrapper for code, one of which is only for its own use.
const OPTIONS: i64 = STREAM_USE_PATH | FOR_INCLUDE | 0x10000;

/// The folders in `include_path`, where a colon may also be part of a URL.
fn folders(mut list: &[u8]) -> SmallVec<[&[u8]; 8]> {
    let mut folders = SmallVec::new();
    while !list.is_empty() {
        let skipped = scheme_of(list).filter(|scheme| *scheme != b"..").map_or(0, |scheme| scheme.len() + 1);
        let end = memchr::memchr(b':', &list[skipped..]).map_or(list.len(), |at| skipped + at);
        folders.extend(Some(&list[..end]).filter(|folder| !folder.is_empty()));
        list = list.get(end + 1..).unwrap_or_default();
    }
    folders
}

/// The real path of a plain file, or the URL of something that its wrapper knows of.
fn try_path(vm: &mut Vm, path: &[u8]) -> Result<Option<Vec<u8>>> {
    if scheme_of(path).is_none() {
        return Ok(vm.cached_real_path(path));
    }
    let Some(located) = locate(vm, path, FOR_INCLUDE)? else { return Ok(None) };
    if located.is_plain() {
        return Ok(vm.cached_real_path(located.path));
    }
    Ok(located.wrapper.status(vm, path, STREAM_URL_STAT_QUIET, None)?.map(|_| path.to_vec()))
}

/// Looks for a file by `include_path`, and then beside the running script.
pub fn resolve(vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
    if name.contains(&0) {
        return Ok(None);
    }
    if let Some(scheme) = scheme_of(name) {
        return if scheme.eq_ignore_ascii_case(b"file") { try_path(vm, name) } else { Ok(None) };
    }
    if [&b"/"[..], b"./", b"../"].iter().any(|prefix| name.starts_with(prefix)) {
        return Ok(vm.cached_real_path(name));
    }
    let (script, _) = vm.location();
    let beside = memchr::memrchr(b'/', &script).map(|slash| &script[..slash]);
    let include_path = Str::from(vm.ini.get("include_path").unwrap_or_default());
    let mut were_missing = SmallVec::<[Str; 8]>::new();
    for folder in folders(&include_path).into_iter().chain(beside) {
        let path = Str::concat(&[folder, b"/", name]);
        if vm.was_missing(&path) {
            were_missing.push(path);
        } else if let Some(found) = try_path(vm, &path)? {
            return Ok(Some(found));
        }
    }
    // Another process may have made one of them since the request began.
    vm.host.look_for_changes();
    were_missing.retain(|path| !vm.was_missing(path));
    Ok(were_missing.iter().find_map(|path| vm.cached_real_path(path)))
}

/// See [`howdah_runtime::Library::open_include`].
pub fn open(vm: &mut Vm, name: &[u8], path: &[u8]) -> Result<Included> {
    if name.contains(&0) {
        return vm.warn_here("Filename cannot contain null bytes").map(|()| Included::Nothing);
    }
    if scheme_of(path).is_none() && locate(vm, path, 0)?.is_some_and(|located| located.is_plain()) {
        if basedir::allows(vm, path)? {
            return Ok(Included::File(path.to_vec()));
        }
        warn_unopened(vm, name, &howdah_runtime::host::describe(&basedir::refusal(path)))?;
        return Ok(Included::Nothing);
    }
    let resolved = Some(path).filter(|path| *path != name || path.starts_with(b"/"));
    Ok(read(vm, name, resolved)?.map_or(Included::Nothing, |(path, source)| Included::Text { path, source }))
}

/// Reads code or settings through a stream. Gives the path that they go by, and the text.
pub fn read(vm: &mut Vm, name: &[u8], resolved: Option<&[u8]>) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    let context = default_context_if_made(vm);
    let opening = Opening { path: name, mode: b"rb", options: OPTIONS, context: context.as_ref() };
    let Some(stream) = open_resolved(vm, opening, resolved)? else { return Ok(None) };
    stream.backend.set_option(vm, StreamOption::ReadBuffer(0))?;
    // As in PHP, a wrapper that has thrown is not called again.
    let source = read_whole(vm, &stream).inspect_err(|_| stream.resource().iter().for_each(Resource::close))?;
    stream.close(vm)?;
    let opened_path = stream.origin.borrow_mut().opened_path.take();
    Ok(source.map(|source| (opened_path.unwrap_or_else(|| resolved.unwrap_or(name).to_vec()), source)))
}

/// As in PHP, a stream that states its size is read only that far.
fn read_whole(vm: &mut Vm, stream: &Stream) -> Result<Option<Vec<u8>>> {
    let status = if stream.read_filters.is_empty() { stream.backend.metadata(vm)? } else { None };
    let size = status.map(|status| span::to_size(status.size)).filter(|&size| size > 0).unwrap_or(usize::MAX);
    let mut source = Vec::new();
    while source.len() < size {
        match stream.read(vm, CHUNK.min(size - source.len()))? {
            None => return Ok(None),
            Some(more) if more.is_empty() => break,
            Some(more) => source.extend(more),
        }
        vm.pace_output(&source)?;
    }
    Ok(Some(source))
}

#[builtin]
fn stream_resolve_include_path(vm: &mut Vm, filename: Path) -> Result<Option<Vec<u8>>> {
    resolve(vm, &filename)
}
