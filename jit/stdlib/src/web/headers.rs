//! The response's status and headers, and the state of its connection.

use howdah_runtime::vm::Stop;

use crate::common::*;

constants! { Int: CONNECTION_NORMAL = 0, CONNECTION_ABORTED = 1, CONNECTION_TIMEOUT = 2 }

/// A header's name, and what follows its colon.
pub fn split(header: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = memchr::memchr(b':', header)?;
    Some((&header[..colon], header[colon + 1..].trim_ascii_start()))
}

pub fn starts_with_ignoring_case(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

/// Says where output began, as `file:line`, if any did.
fn output_start(vm: &Vm) -> Option<String> {
    vm.output.started_at.as_ref().map(|(file, line)| format!("{file}:{line}"))
}

/// Whether the headers may still change. It warns if not.
fn may_change(vm: &mut Vm) -> Result<bool> {
    if !vm.output.response.is_head_sent {
        return Ok(true);
    }
    let cause = output_start(vm).map(|place| format!(" by (output started at {place})")).unwrap_or_default();
    vm.warn(format!("Cannot modify header information - headers already sent{cause}"))?;
    Ok(false)
}

fn remove_named(vm: &mut Vm, name: &[u8]) {
    let headers = &mut vm.output.response.head.headers;
    headers.retain(|header| split(header).is_none_or(|(other, _)| !other.eq_ignore_ascii_case(name)));
}

/// The status in a line such as `HTTP/1.1 404 Not Found`.
fn status_in(line: &[u8]) -> i64 {
    let mut words = line.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    words.nth(1).map_or(200, ops::str_to_int)
}

/// The header that a text type without a charset becomes.
fn with_default_charset(vm: &Vm, media_type: &[u8]) -> Option<Vec<u8>> {
    let charset = vm.ini.get("default_charset").unwrap_or_default();
    let lacks_charset = media_type.starts_with(b"text/") && memchr::memmem::find(media_type, b"charset=").is_none();
    (lacks_charset && !charset.is_empty()).then(|| [b"Content-type: ", media_type, b";charset=", charset].concat())
}

/// Adds a header, or warns and gives false. It `replaces` any others of its name.
pub fn add(vm: &mut Vm, header: &[u8], replaces: bool) -> Result<bool> {
    if !may_change(vm)? || header.is_empty() {
        return Ok(false);
    }
    let header = header.trim_ascii_end();
    if let Some(at) = memchr::memchr3(b'\n', b'\r', 0, header) {
        vm.warn(match header[at] {
            0 => "Header may not contain NUL bytes",
            _ => "Header may not contain more than a single header, new line detected",
        })?;
        return Ok(false);
    }
    if starts_with_ignoring_case(header, "HTTP/") {
        let head = &mut vm.output.response.head;
        head.status = Some(status_in(header));
        head.status_line = Some(header.to_vec());
        return Ok(true);
    }
    let mut rewritten = None;
    if let Some((name, value)) = split(header) {
        if name.eq_ignore_ascii_case(b"Content-Type") {
            rewritten = with_default_charset(vm, value);
        }
        apply_side_effects(vm, name, value);
        if replaces {
            remove_named(vm, name);
        }
    }
    // The command line keeps no headers.
    if vm.is_serving() {
        let held: usize = vm.output.response.head.headers.iter().map(|held| held.len() + size_of::<Vec<u8>>()).sum();
        vm.reserve(held + header.len(), 1)?;
        vm.output.response.head.headers.push(rewritten.unwrap_or_else(|| header.to_vec()));
    }
    Ok(true)
}

/// Some headers imply a status, or stand in for a default.
fn apply_side_effects(vm: &mut Vm, name: &[u8], value: &[u8]) {
    let response = &mut vm.output.response;
    if name.eq_ignore_ascii_case(b"Content-Type") {
        response.content_type = Some(value.to_vec());
    } else if name.eq_ignore_ascii_case(b"WWW-Authenticate") {
        response.head.set_status(401);
    } else if name.eq_ignore_ascii_case(b"Location") && !matches!(response.head.status, Some(201 | 300..=399)) {
        response.head.set_status(302);
    }
}

#[builtin]
fn header(vm: &mut Vm, header: &[u8], #[default(true)] replace: bool, #[default(0)] response_code: i64) -> Result<()> {
    if add(vm, header, replace)? && response_code != 0 {
        let head = &mut vm.output.response.head;
        if starts_with_ignoring_case(header, "HTTP/") {
            head.status = Some(response_code);
        } else {
            head.set_status(response_code);
        }
    }
    Ok(())
}

#[builtin]
fn header_remove(vm: &mut Vm, name: Option<&[u8]>) -> Result<()> {
    if !may_change(vm)? {
        return Ok(());
    }
    match name {
        None => vm.output.response.head.headers.clear(),
        Some(name) if name.contains(&b':') => vm.warn("Header to delete may not contain colon.")?,
        Some(name) => remove_named(vm, name.trim_ascii_end()),
    }
    Ok(())
}

#[builtin]
fn header_register_callback(vm: &mut Vm, callback: Callable) -> bool {
    if !vm.output.response.is_head_sent {
        vm.output.response.before_head = Some(callback);
    }
    true
}

#[builtin]
fn headers_list(vm: &mut Vm) -> Array {
    vm.output.response.head.headers.iter().map(|header| Value::from(&header[..])).collect()
}

#[builtin]
fn headers_sent(vm: &mut Vm, filename: Option<&Ref>, line: Option<&Ref>) -> Result<bool> {
    let is_sent = vm.output.response.is_head_sent;
    let place = vm.output.started_at.clone().filter(|_| is_sent);
    vm.give_back(filename, place.as_ref().map_or(Str::empty(), |(file, _)| file.into()))?;
    vm.give_back(line, place.as_ref().map_or(0, |(_, line)| *line))?;
    Ok(is_sent)
}

#[builtin]
fn http_response_code(vm: &mut Vm, #[default(0)] response_code: i64) -> Result<Option<Value>> {
    if response_code == 0 {
        return Ok(vm.output.response.head.status.map(Value::from));
    }
    if vm.output.response.is_head_sent {
        let cause = output_start(vm).map(|place| format!(" (output started at {place})")).unwrap_or_default();
        return vm.fail_with(format!("Cannot set response code - headers already sent{cause}"));
    }
    if vm.output.response.head.status_line.is_some() {
        vm.warn_here("Calling http_response_code() after header('HTTP/...') has no effect")?;
    }
    let earlier = vm.output.response.head.status.replace(response_code);
    Ok(Some(earlier.map_or(Value::TRUE, Value::from)))
}

#[builtin]
fn connection_aborted(vm: &mut Vm) -> i64 {
    if vm.output.response.is_aborted { CONNECTION_ABORTED } else { CONNECTION_NORMAL }
}

#[builtin]
fn connection_status(vm: &mut Vm) -> i64 {
    let timeout = if vm.limits.reached == Some(Stop::Time) { CONNECTION_TIMEOUT } else { CONNECTION_NORMAL };
    connection_aborted(vm) | timeout
}

#[builtin]
fn ignore_user_abort(vm: &mut Vm, enable: Option<bool>) -> i64 {
    let old = vm.ini.flag("ignore_user_abort");
    if let Some(enable) = enable {
        vm.set_ini(b"ignore_user_abort", if enable { b"1" } else { b"0" });
    }
    old.into()
}
