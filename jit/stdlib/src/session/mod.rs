//! The `session` extension. This file has a session's state, and its life from start to close.

pub(crate) mod encoding;
pub(crate) mod files;
pub(crate) mod functions;
pub(crate) mod handler;
pub(crate) mod headers;
pub(crate) mod id;
pub(crate) mod settings;
pub(crate) mod storage;

use howdah_bytecode::Bytes;
use howdah_runtime::vm::Scope;
use storage::Storage;

use crate::common::*;

constants! { Int: PHP_SESSION_DISABLED = 0, PHP_SESSION_NONE = 1, PHP_SESSION_ACTIVE = 2 }

#[derive(Default)]
pub struct Session {
    is_active: bool,
    id: Option<Str>,
    /// What `$_SESSION` was bound to when the session started.
    variables: Option<Ref>,
    /// The data as it was read, so that `session.lazy_write` can tell that it hasn't changed.
    original: Option<Str>,
    /// Whether the client has yet to be told the id.
    needs_cookie: bool,
    /// Whether the id came in a cookie, so that URLs needn't carry it.
    is_id_from_cookie: bool,
    /// The file and line that started it, unless `session.auto_start` did.
    started_at: Option<(Bytes, u32)>,
    /// Whether one has ever been started in this request.
    has_started: bool,
}

fn state(vm: &mut Vm) -> &mut Session {
    vm.extension()
}

fn setting(vm: &Vm, name: &str) -> Str {
    vm.ini.get(name).unwrap_or_default().into()
}

/// Adds to a message where the session was started, if one was.
fn with_origin(vm: &mut Vm, message: &str) -> String {
    match state(vm).started_at.clone() {
        Some((file, line)) => format!("{message} (started from {file} on line {line})"),
        None if vm.ini.flag("session.auto_start") => format!("{message} (session started automatically)"),
        None => message.to_owned(),
    }
}

/// Whether no headers have been sent yet. If they have, it warns that this is too late.
fn is_in_time(vm: &mut Vm, action: &str) -> Result<bool> {
    if !vm.output.response.is_head_sent {
        return Ok(true);
    }
    let place = vm.output.started_at.as_ref().map(|(file, line)| format!(" (sent from {file} on line {line})"));
    vm.fail_with(format!("{action} after headers have already been sent{}", place.unwrap_or_default()))
}

/// Whether no session is active. If one is, it warns that this can't be changed.
fn is_idle(vm: &mut Vm, subject: &str) -> Result<bool> {
    if !state(vm).is_active {
        return Ok(true);
    }
    let message = with_origin(vm, &format!("Session {subject} cannot be changed when a session is active"));
    vm.fail_with(message)
}

/// Whether something that governs sessions may change now. It warns if not.
fn may_change(vm: &mut Vm, subject: &str) -> Result<bool> {
    Ok(is_idle(vm, subject)? && is_in_time(vm, &format!("Session {subject} cannot be changed"))?)
}

/// The contents of `$_SESSION`, if there is a session and the script has left it an array.
fn variables(vm: &mut Vm) -> Option<Array> {
    state(vm).variables.as_ref()?.get().into_array().ok()
}

fn clear_variables(vm: &mut Vm) {
    if let Some(variables) = state(vm).variables.as_ref().filter(|variables| variables.get().tag() == Tag::Array) {
        variables.set_unchecked(Array::new().into());
    }
}

/// Makes `$_SESSION` a new variable with these contents.
fn bind_variables(vm: &mut Vm, contents: Value) {
    let variables = Ref::new(contents);
    vm.bind_variable(Scope::Global, &"_SESSION".into(), variables.clone());
    state(vm).variables = Some(variables);
}

/// Starts a session before the script does, if `session.auto_start` asks for that.
pub fn start_automatically(vm: &mut Vm) -> Result<()> {
    if vm.ini.flag("session.auto_start") { start(vm).map(drop) } else { Ok(()) }
}

fn start(vm: &mut Vm) -> Result<bool> {
    let Some(storage) = Storage::configured(vm) else {
        let name = setting(vm, "session.save_handler");
        return vm.fail_with(format!("Cannot find session save handler \"{name}\" - session startup failed"));
    };
    if !std::mem::replace(&mut state(vm).has_started, true) {
        vm.callbacks.at_end.push(|vm| close(vm, true).map(drop));
    }
    id::adopt_from_request(vm);
    let mut started = load(vm, storage);
    if matches!(started, Ok(true)) {
        started = headers::send_cache_limiter(vm);
    }
    if !matches!(started, Ok(true)) {
        state(vm).is_active = false;
        state(vm).id = None;
    }
    started
}

/// Opens the storage, settles on an id, and reads that session's data.
fn load(vm: &mut Vm, storage: Storage) -> Result<bool> {
    state(vm).is_active = true;
    if !storage.open(vm)? {
        abort(vm)?;
        return vm.fail_with(storage.failure(vm, "Failed to initialize storage module"));
    }
    let id = match state(vm).id.clone().filter(|id| !id.is_empty()) {
        Some(id) if !vm.ini.flag("session.use_strict_mode") || storage.knows(vm, &id)?.unwrap_or(true) => id,
        _ => {
            state(vm).needs_cookie = true;
            storage.create_id(vm)?
        }
    };
    state(vm).id = Some(id.clone());
    headers::send_cookie(vm)?;
    bind_variables(vm, Array::new().into());
    let Some(data) = storage.read(vm, &id)? else {
        abort(vm)?;
        return vm.fail_with(storage.failure(vm, "Failed to read session data"));
    };
    // After reading, so that this session isn't swept away from under its own request.
    if is_time_to_collect(vm)? {
        storage.collect_garbage(vm)?;
    }
    state(vm).original = vm.ini.flag("session.lazy_write").then(|| data.clone());
    let place = vm.location();
    state(vm).started_at = Some(place).filter(|&(_, line)| line > 0);
    decode(vm, &data).map(|_| true)
}

fn is_time_to_collect(vm: &mut Vm) -> Result<bool> {
    let probability = vm.ini.int("session.gc_probability");
    if probability <= 0 {
        return Ok(false);
    }
    let bytes = crate::random::functions::random_bytes(vm, 7)?;
    let draw = bytes.iter().fold(0, |draw, &byte| draw << 8 | i64::from(byte));
    Ok(draw % vm.ini.int("session.gc_divisor").max(1) < probability)
}

/// Adds stored data to `$_SESSION`. Data that can't be read takes its session with it.
fn decode(vm: &mut Vm, data: &[u8]) -> Result<bool> {
    let decoded = encoding::decode(vm, data);
    if !matches!(decoded, Ok(true)) {
        // With an exception on its way, no handler of the script's may run.
        if decoded.is_ok() || Storage::configured(vm) == Some(Storage::Files) {
            destroy(vm)?;
        }
        state(vm).is_active = false;
        bind_variables(vm, Array::new().into());
        decoded?;
        return vm.fail_with("Failed to decode session object. Session has been destroyed");
    }
    decoded
}

/// Ends the active session, if there is one, and perhaps saves it first.
fn close(vm: &mut Vm, saves: bool) -> Result<bool> {
    let Some(storage) = Storage::configured(vm).filter(|_| state(vm).is_active) else { return Ok(false) };
    let saved = if saves { save(vm, storage) } else { Ok(()) };
    let closed = saved.and_then(|()| storage.close(vm));
    state(vm).is_active = false;
    if closed.is_err() {
        files::close(vm);
    }
    closed.map(|_| true)
}

fn abort(vm: &mut Vm) -> Result<bool> {
    close(vm, false)
}

fn save(vm: &mut Vm, storage: Storage) -> Result<()> {
    let Some(variables) = variables(vm) else { return Ok(()) };
    let encoded = encoding::encode(vm, &variables)?;
    let is_unchanged = encoded.is_some() && encoded == state(vm).original && vm.ini.flag("session.lazy_write");
    let id = state(vm).id.clone().unwrap_or_default();
    let data = encoded.unwrap_or_default();
    let is_saved = if is_unchanged { storage.touch(vm, &id, &data)? } else { storage.write(vm, &id, &data)? };
    if is_saved {
        return Ok(());
    }
    let path = setting(vm, "session.save_path");
    let complaint = match storage {
        Storage::Files => format!(
            "Failed to write session data (files). \
             Please verify that the current setting of session.save_path is correct ({path})"
        ),
        Storage::User => format!(
            "Failed to write session data using user defined save handler. (session.save_path: {path}, handler: {})",
            handler::name_of_writer(vm, is_unchanged)
        ),
    };
    vm.warn_here(complaint)
}

fn destroy(vm: &mut Vm) -> Result<bool> {
    let Some(storage) = Storage::configured(vm).filter(|_| state(vm).is_active) else {
        return vm.fail_with("Trying to destroy uninitialized session");
    };
    let id = state(vm).id.clone().unwrap_or_default();
    let outcome = storage.destroy(vm, &id).and_then(|is_destroyed| {
        if !is_destroyed {
            vm.warn_here("Session object destruction failed")?;
        }
        storage.close(vm).map(|_| is_destroyed)
    });
    *state(vm) = Session { has_started: true, ..Session::default() };
    outcome
}
