//! Temporary files.

use howdah_runtime::host::{File, OpenMode, PathChange};

use super::backends::file::PlainFile;
use super::basedir;
use super::stream::Stream;
use crate::common::*;
use crate::web::uploads::open_with_permissions;

type Created = (Vec<u8>, Box<dyn File>);

#[builtin]
pub(crate) fn sys_get_temp_dir(vm: &mut Vm) -> Str {
    let configured = vm.ini.text("sys_temp_dir").filter(|directory| *directory != b"/").map(<[u8]>::to_vec);
    let directory = configured.or_else(|| crate::engine::environment::variable(vm, b"TMPDIR"));
    match directory.as_deref() {
        None | Some([]) => "/tmp".into(),
        Some([directory @ .., b'/'] | directory) => directory.into(),
    }
}

/// Makes a file with a fresh name in a directory, which only its owner may use.
fn create_unique(vm: &mut Vm, directory: &[u8], prefix: &[u8]) -> Result<Option<Created>> {
    let Ok(directory) = vm.host.real_path(directory) else { return Ok(None) };
    let suffix = crate::string::encode::to_hex(&crate::random::functions::random_bytes(vm, 10)?);
    let path = [directory.strip_suffix(b"/").unwrap_or(&directory), b"/", prefix, &suffix[..19]].concat();
    let mode = OpenMode { read: true, write: true, create: true, exclusive: true, ..OpenMode::default() };
    Ok(open_with_permissions(vm, &path, mode, 0o600).ok().map(|file| (path, file)))
}

fn create_in_default_directory(vm: &mut Vm) -> Result<Option<Created>> {
    let directory = sys_get_temp_dir(vm);
    create_unique(vm, &directory, b"php")
}

/// A file that has lost its name already, so that nothing is left behind however the script ends.
pub fn nameless_file(vm: &mut Vm) -> Result<Option<Box<dyn File>>> {
    let Some((path, file)) = create_in_default_directory(vm)? else { return Ok(None) };
    Ok(vm.host.change_path(&path, PathChange::RemoveFile).ok().map(|()| file))
}

/// Removes one of the files of `tmpfile`, unless the script has.
pub fn remove(vm: &mut Vm, path: &[u8]) {
    let _ = vm.host.change_path(path, PathChange::RemoveFile);
    super::status::forget_status(vm);
}

#[builtin]
fn tempnam(vm: &mut Vm, directory: Path, prefix: Path) -> Result<Option<Vec<u8>>> {
    let prefix = super::paths::basename(&prefix, b"");
    let prefix = &prefix[..prefix.len().min(63)];
    if !directory.is_empty() {
        if !basedir::allows(vm, &directory)? {
            return Ok(None);
        }
        if let Some((path, _)) = create_unique(vm, &directory, prefix)? {
            return Ok(Some(path));
        }
    }
    let fallback = sys_get_temp_dir(vm);
    if !directory.is_empty() {
        vm.notice_here("file created in the system's temporary directory")?;
    }
    if !basedir::allows(vm, &fallback)? {
        return Ok(None);
    }
    Ok(create_unique(vm, &fallback, prefix)?.map(|(path, _)| path))
}

#[builtin]
fn tmpfile(vm: &mut Vm) -> Result<Option<Resource>> {
    let Some((path, file)) = create_in_default_directory(vm)? else { return Ok(None) };
    let stream = Stream::open(vm, PlainFile::temporary(file, path.clone()), b"r+b");
    stream.set_origin(super::wrappers::plain::LABEL, Some(&path), false);
    Ok(Some(stream.into_resource()))
}
