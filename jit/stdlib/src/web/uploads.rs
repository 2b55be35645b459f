//! Uploaded files. Each is kept in a temporary file until the request ends, unless the script moves it.

use std::io;

use howdah_runtime::host::{File, OpenMode, PathChange};

use super::form::Form;
use super::multipart::Part;
use crate::common::*;
use crate::file::open::open;
use crate::file::temporary::sys_get_temp_dir;
use crate::random::functions::random_bytes;
use crate::string::encode::to_hex;

constants! {
    Int: UPLOAD_ERR_OK = 0, UPLOAD_ERR_INI_SIZE = 1, UPLOAD_ERR_FORM_SIZE = 2, UPLOAD_ERR_PARTIAL = 3,
    UPLOAD_ERR_NO_FILE = 4, UPLOAD_ERR_NO_TMP_DIR = 6, UPLOAD_ERR_CANT_WRITE = 7, UPLOAD_ERR_EXTENSION = 8,
}

/// The paths of the temporary files.
#[derive(Default)]
struct Uploads(Vec<Vec<u8>>);

/// Opens a file. If it has to be made, it gets at most these permissions, from its first moment.
pub fn open_with_permissions(vm: &mut Vm, path: &[u8], mode: OpenMode, permissions: u32) -> io::Result<Box<dyn File>> {
    let umask = vm.host.replace_umask(!permissions & 0o777);
    let file = vm.host.open(path, mode);
    vm.host.replace_umask(umask);
    file
}

/// Whether a field's name is a variable's, with only whole `[keys]` after it. Others could overwrite `tmp_name`.
fn is_well_formed(name: &[u8]) -> bool {
    let mut is_in_key = false;
    for (at, byte) in name.iter().enumerate() {
        match byte {
            b'[' if !is_in_key => is_in_key = true,
            b']' if is_in_key && matches!(name.get(at + 1), None | Some(b'[')) => is_in_key = false,
            b'[' | b']' => return false,
            _ => {}
        }
    }
    !is_in_key
}

/// Stores a part's contents, and describes it among the form's files.
pub fn receive(vm: &mut Vm, form: &mut Form, file_name: &[u8], part: &Part) -> Result<()> {
    let field = part.name.clone().unwrap_or_else(|| {
        form.unnamed_count += 1;
        (form.unnamed_count - 1).to_string().into_bytes()
    });
    if !is_well_formed(&field) {
        return Ok(());
    }
    let size = part.contents.len() as i64;
    let exceeds = |limit: i64| limit > 0 && size > limit;
    let stored = if file_name.is_empty() {
        Err(UPLOAD_ERR_NO_FILE)
    } else if exceeds(form.limits.upload_max_filesize) {
        Err(UPLOAD_ERR_INI_SIZE)
    } else if exceeds(form.max_file_size) {
        Err(UPLOAD_ERR_FORM_SIZE)
    } else if part.is_cut_short {
        Err(UPLOAD_ERR_PARTIAL)
    } else {
        store(vm, part.contents)?
    };
    if stored == Err(UPLOAD_ERR_NO_TMP_DIR) {
        form.complaints.push("File upload error - unable to create a temporary file".to_owned());
    }
    let base_name = file_name.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
    let media_type = part.content_type.split(|&byte| byte == b';').next().filter(|_| stored.is_ok());
    let facts: [(&str, Value); 6] = [
        ("name", base_name.into()),
        ("full_path", file_name.into()),
        ("type", media_type.unwrap_or_default().into()),
        ("tmp_name", stored.as_deref().unwrap_or_default().into()),
        ("error", stored.as_ref().err().copied().unwrap_or(UPLOAD_ERR_OK).into()),
        ("size", if stored.is_ok() { size } else { 0 }.into()),
    ];
    // Each fact's name comes between the variable and its keys: `docs[size][]`.
    let (variable, keys) = field.split_at(memchr::memchr(b'[', &field).unwrap_or(field.len()));
    for (fact, value) in facts {
        form.files.set(&[variable, b"[", fact.as_bytes(), b"]", keys].concat(), value);
    }
    Ok(())
}

/// Writes a temporary file, and gives its path or an `UPLOAD_ERR_*`.
fn store(vm: &mut Vm, contents: &[u8]) -> Result<std::result::Result<Vec<u8>, i64>> {
    let name = to_hex(&random_bytes(vm, 10)?);
    let configured = vm.ini.text("upload_tmp_dir").map(Str::from);
    let mode = OpenMode { write: true, create: true, exclusive: true, ..OpenMode::default() };
    for folder in configured.into_iter().chain([sys_get_temp_dir(vm)]) {
        let Ok(folder) = vm.host.real_path(&folder) else { continue };
        let path = [&folder[..], b"/php", &name].concat();
        let Ok(mut file) = open_with_permissions(vm, &path, mode, 0o600) else { continue };
        if vm.extension::<Uploads>().0.is_empty() {
            vm.callbacks.at_end.push(|vm| {
                remove_all(vm);
                Ok(())
            });
        }
        vm.extension::<Uploads>().0.push(path.clone());
        return Ok(file.write(contents).map(|()| path).map_err(|_| UPLOAD_ERR_CANT_WRITE));
    }
    Ok(Err(UPLOAD_ERR_NO_TMP_DIR))
}

pub fn remove_all(vm: &mut Vm) {
    for path in std::mem::take(&mut vm.extension::<Uploads>().0) {
        // The script may have removed it.
        let _ = vm.host.change_path(&path, PathChange::RemoveFile);
    }
}

#[builtin]
fn is_uploaded_file(vm: &mut Vm, filename: Path) -> bool {
    vm.extension::<Uploads>().0.iter().any(|path| path[..] == filename[..])
}

#[builtin]
fn move_uploaded_file(vm: &mut Vm, from: &[u8], to: Path) -> Result<bool> {
    if !vm.extension::<Uploads>().0.iter().any(|path| path == from) || !crate::file::basedir::allows(vm, &to)? {
        return Ok(false);
    }
    crate::file::status::forget_status(vm);
    if vm.host.change_path(from, PathChange::Rename { to: &to }).is_ok() {
        let umask = vm.host.replace_umask(0o077);
        vm.host.replace_umask(umask);
        // It has been moved, whether or not others can be let in.
        let _ = vm.host.change_path(&to, PathChange::SetMode(0o666 & !umask));
    } else if copy(vm, from, &to)? {
        let _ = vm.host.change_path(from, PathChange::RemoveFile);
    } else {
        return vm.fail_with(format!("Unable to move \"{}\" to \"{}\"", lossy(from), lossy(&to)));
    }
    vm.extension::<Uploads>().0.retain(|path| path != from);
    Ok(true)
}

/// Copies to any stream, for a destination that renaming can't reach.
fn copy(vm: &mut Vm, from: &[u8], to: &[u8]) -> Result<bool> {
    let Ok(mut source) = vm.host.open(from, OpenMode { read: true, ..OpenMode::default() }) else { return Ok(false) };
    let Some(target) = open(vm, to, b"wb", false, None)? else { return Ok(false) };
    let mut buffer = vec![0; 64 << 10];
    loop {
        let Ok(length) = source.read(&mut buffer) else { return Ok(false) };
        if length == 0 {
            return target.close(vm).map(|()| true);
        }
        if target.write(vm, &buffer[..length])? != Some(length) {
            return Ok(false);
        }
    }
}
