//! The error log.

use howdah_runtime::host::{OpenMode, PathChange};

use crate::common::*;
use crate::file::basedir;

/// The check of the setting `error_log`.
pub fn is_allowed_log(vm: &mut Vm, path: &[u8]) -> Result<bool> {
    if path == b"syslog" {
        let message = howdah_runtime::ini::unsupported_message(b"error_log", path);
        return vm.warn(message).map(|()| false);
    }
    Ok(path.is_empty() || vm.ini.is_starting() || basedir::allows(vm, path)?)
}

/// Adds a line to the file that `error_log` names, with the time. Failing that, it goes to standard error.
pub fn log(vm: &mut Vm, message: &[u8]) {
    if append_to_file(vm, message).is_none() {
        vm.host.write_error(&[message, b"\n"].concat());
    }
}

fn append_to_file(vm: &mut Vm, message: &[u8]) -> Option<()> {
    let path = vm.ini.text("error_log")?.to_vec();
    // These are often the same open file as the output, which a second opening would write over.
    let mut file = if matches!(&path[..], b"/dev/stderr" | b"/dev/stdout") {
        None
    } else {
        let is_new = vm.host.metadata(&path, true).is_err();
        let mode = OpenMode { write: true, append: true, create: true, ..OpenMode::default() };
        let file = vm.host.open(&path, mode).ok()?;
        if is_new {
            let permissions = permissions(vm);
            // The line matters more than who may read it.
            let _ = vm.host.change_path(&path, PathChange::SetMode(permissions));
        }
        Some(file)
    };
    let time = crate::date::functions::format_now(vm, b"d-M-Y H:i:s e");
    let line = [b"[", &time[..], b"] ", message, b"\n"].concat();
    match &mut file {
        Some(file) => file.write(&line).ok(),
        None if path == b"/dev/stdout" => vm.host.write_output(&line).ok(),
        None => {
            vm.host.write_error(&line);
            Some(())
        }
    }
}

fn permissions(vm: &mut Vm) -> u32 {
    let wanted = u32::try_from(vm.ini.int("error_log_mode")).ok().filter(|mode| (1..=0o777).contains(mode));
    wanted.unwrap_or(0o644) & !crate::file::changes::current_umask(vm)
}

#[builtin]
fn error_log(
    vm: &mut Vm,
    message: &[u8],
    #[default(0)] message_type: i64,
    destination: Option<Path>,
    additional_headers: Option<&[u8]>,
) -> Result<bool> {
    match message_type {
        1 => {
            let to = destination.as_deref().unwrap_or_default();
            let args = [to, b"PHP error_log message", message, additional_headers.unwrap_or_default()];
            return Ok(super::functions::call_by_name(vm, "mail", args.map(Value::from))?.to_bool());
        }
        2 => return Err(vm.throw("ValueError", "TCP/IP option is not available for error logging")),
        3 => {
            let stream = crate::file::open::open(vm, destination.as_deref().unwrap_or_default(), b"a", false, None)?;
            let Some(stream) = stream else { return Ok(false) };
            let written = stream.write(vm, message)?;
            return stream.close(vm).map(|()| written.is_some());
        }
        4 => vm.host.write_error(&[message, b"\n"].concat()),
        _ => log(vm, message),
    }
    Ok(true)
}
