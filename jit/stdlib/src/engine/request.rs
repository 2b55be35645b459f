//! The response's headers and its connection. On the command line there is nobody to send them to.

use crate::common::*;

constants! { Int: CONNECTION_NORMAL = 0, CONNECTION_ABORTED = 1, CONNECTION_TIMEOUT = 2 }

#[derive(Default)]
struct Response {
    headers: Vec<Str>,
    code: Option<i64>,
}

/// The response, unless it is too late to change it.
fn response(vm: &mut Vm) -> Result<Option<&mut Response>> {
    match vm.output.started_at.clone() {
        Some((file, line)) => vm
            .warn(format!(
                "Cannot modify header information - headers already sent by (output started at {file}:{line})"
            ))
            .map(|()| None),
        None => Ok(Some(vm.extension())),
    }
}

fn header_name(header: &[u8]) -> Vec<u8> {
    header.split(|&byte| byte == b':').next().unwrap_or_default().to_ascii_lowercase()
}

#[builtin]
fn header(vm: &mut Vm, header: &[u8], #[default(true)] replace: bool, #[default(0)] response_code: i64) -> Result<()> {
    let header = header.trim_ascii_end();
    if memchr::memchr2(b'\n', b'\r', header).is_some() {
        return vm.warn("Header may not contain more than a single header, new line detected");
    }
    let count = vm.extension::<Response>().headers.len();
    vm.reserve(count, size_of::<Str>())?;
    let Some(response) = response(vm)?.filter(|_| !header.is_empty()) else { return Ok(()) };
    if header.starts_with(b"HTTP/") {
        response.code = header.split(|&byte| byte == b' ').nth(1).map(ops::str_to_int);
    } else {
        response.headers.retain(|old| !replace || header_name(old) != header_name(header));
        response.headers.push(header.into());
    }
    response.code = Some(response_code).filter(|&code| code != 0).or(response.code);
    Ok(())
}

#[builtin]
fn header_remove(vm: &mut Vm, name: Option<&[u8]>) -> Result<()> {
    if let Some(response) = response(vm)? {
        response.headers.retain(|old| name.is_some_and(|name| header_name(old) != header_name(name)));
    }
    Ok(())
}

#[builtin]
fn headers_list(vm: &mut Vm) -> Array {
    vm.extension::<Response>().headers.iter().map(Value::from).collect()
}

#[builtin]
fn headers_sent(vm: &mut Vm, filename: Option<&Ref>, line: Option<&Ref>) -> Result<bool> {
    let place = vm.output.started_at.clone();
    vm.give_back(filename, place.as_ref().map_or(Str::empty(), |(file, _)| file.into()))?;
    vm.give_back(line, place.as_ref().map_or(0, |(_, line)| *line)).map(|()| place.is_some())
}

#[builtin]
fn http_response_code(vm: &mut Vm, #[default(0)] response_code: i64) -> Option<Value> {
    let code = &mut vm.extension::<Response>().code;
    if response_code == 0 {
        code.map(Value::from)
    } else {
        Some(code.replace(response_code).map_or(Value::TRUE, Value::from))
    }
}

#[builtin("connection_status", "connection_aborted")]
fn connection_status() -> i64 {
    CONNECTION_NORMAL
}

#[builtin]
fn ignore_user_abort(vm: &mut Vm, enable: Option<bool>) -> i64 {
    let old = vm.ini.flag("ignore_user_abort");
    if let Some(enable) = enable {
        vm.set_ini(b"ignore_user_abort", if enable { b"1" } else { b"0" });
    }
    old.into()
}
