//! Opening streams by name.

use super::context::context_or_default;
use super::stream::Handle;
use super::wrappers::registry::locate;
use super::wrappers::{Opening, STREAM_REPORT_ERRORS, STREAM_USE_PATH};
use crate::common::*;

pub const NO_WRAPPER: &str = "no suitable wrapper could be found";
/// Among the options for opening: the path has been resolved already.
pub const IS_RESOLVED: i64 = 0x4000;

/// Opens a stream, or warns.
pub fn open_with(vm: &mut Vm, opening: Opening<'_>) -> Result<Option<Handle>> {
    if opening.path.is_empty() {
        return Err(vm.throw("ValueError", "Path must not be empty"));
    }
    let resolved = match opening.options & STREAM_USE_PATH {
        0 => None,
        _ => super::include::resolve(vm, opening.path)?,
    };
    open_resolved(vm, opening, resolved.as_deref())
}

/// Opens a stream for a name that may have been found on the `include_path`, or warns.
pub fn open_resolved(vm: &mut Vm, opening: Opening<'_>, resolved: Option<&[u8]>) -> Result<Option<Handle>> {
    let path = resolved.unwrap_or(opening.path);
    let options = if resolved.is_some() { opening.options & !STREAM_USE_PATH | IS_RESOLVED } else { opening.options };
    let Some(located) = locate(vm, path, options | STREAM_REPORT_ERRORS)? else {
        return warn_unopened(vm, path, NO_WRAPPER).map(|()| None);
    };
    match located.wrapper.open(vm, Opening { path: located.path, options, ..opening })? {
        Ok(stream) => {
            stream.set_origin(located.wrapper.label(), Some(path), located.wrapper.is_url());
            if !located.is_plain() {
                stream.context.replace(opening.context.cloned());
            }
            Ok(Some(stream))
        }
        Err(unopened) => warn_unopened(vm, path, &unopened.reason).map(|()| None),
    }
}

/// Opens a stream as the functions that take a context do, or warns.
pub fn open(
    vm: &mut Vm,
    path: &[u8],
    mode: &[u8],
    use_include_path: bool,
    context: Option<&Resource>,
) -> Result<Option<Handle>> {
    let context = context_or_default(vm, context)?;
    let options = if use_include_path { STREAM_USE_PATH } else { 0 };
    open_with(vm, Opening { path, mode, options, context: Some(&context) })
}

pub fn warn_unopened(vm: &mut Vm, path: &[u8], reason: &str) -> Result<()> {
    warn_about(vm, path, &format!("Failed to open stream: {reason}"))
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
    context: Option<&Resource>,
) -> Result<Option<Resource>> {
    Ok(open(vm, &filename, mode, use_include_path, context)?.map(Handle::into_resource))
}
