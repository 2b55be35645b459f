//! The functions that start, change and end a session.

use super::storage::Storage;
use super::*;

#[builtin]
fn session_status(vm: &mut Vm) -> i64 {
    match Storage::configured(vm) {
        None => PHP_SESSION_DISABLED,
        Some(_) if state(vm).is_active => PHP_SESSION_ACTIVE,
        Some(_) => PHP_SESSION_NONE,
    }
}

/// The storage of the active session, if there is one.
fn active_storage(vm: &mut Vm) -> Option<Storage> {
    Storage::configured(vm).filter(|_| state(vm).is_active)
}

#[builtin]
fn session_start(vm: &mut Vm, #[default([])] options: &Array) -> Result<bool> {
    if state(vm).is_active {
        let message = with_origin(vm, "Ignoring session_start() because a session is already active");
        return vm.notice_here(message).map(|()| true);
    }
    if vm.ini.flag("session.use_cookies") && !is_in_time(vm, "Session cannot be started")? {
        return Ok(false);
    }
    let closes_at_once = apply_options(vm, options)?;
    start(vm)?;
    if !state(vm).is_active {
        clear_variables(vm);
        return Ok(false);
    }
    if closes_at_once {
        abort(vm)?;
    }
    Ok(true)
}

/// Changes the settings that the options name. Gives `read_and_close`, which is not one.
fn apply_options(vm: &mut Vm, options: &Array) -> Result<bool> {
    let mut closes_at_once = false;
    for (key, value) in options {
        let Key::Str(name) = key else { return Err(vm.invalid(1, "must be of type array with keys as string")) };
        let value = value.read();
        if !matches!(value.view(), View::Str(_) | View::Int(_) | View::Bool(_)) {
            let problem = format!("Option \"{name}\" must be of type string|int|bool, {} given", vm.type_name(&value));
            return Err(vm.throw_here("TypeError", &problem));
        }
        let text = vm.to_str(&value)?;
        if name[..] == *b"read_and_close" {
            if value.tag() == Tag::Str && !matches!(ops::parse_numeric(&text).whole(), Some(Number::Int(_))) {
                let problem = format!("Option \"{name}\" value must be of type compatible with int, \"{text}\" given");
                return Err(vm.throw_here("TypeError", &problem));
            }
            closes_at_once = ops::str_to_int(&text) != 0;
        } else if !vm.change_ini(&[b"session.", &name[..]].concat(), &text)? {
            vm.warn_here(format!("Setting option \"{name}\" failed"))?;
        }
    }
    Ok(closes_at_once)
}

#[builtin]
fn session_id(vm: &mut Vm, id: Option<&Str>) -> Result<Option<Str>> {
    let old = state(vm).id.as_ref().map_or(Str::empty(), |old| crate::var::dump::until_nul(old).into());
    if let Some(id) = id {
        let needs_headers = vm.ini.flag("session.use_cookies");
        if !is_idle(vm, "ID")? || needs_headers && !is_in_time(vm, "Session ID cannot be changed")? {
            return Ok(None);
        }
        state(vm).id = Some(id.clone());
    }
    Ok(Some(old))
}

#[builtin]
fn session_create_id(vm: &mut Vm, #[default("")] prefix: &[u8]) -> Result<Option<Str>> {
    vm.require(!prefix.contains(&0), 1, "must not contain any null bytes")?;
    vm.require(prefix.len() <= id::MAX_LENGTH, 1, "cannot be longer than 256 characters")?;
    if !prefix.is_empty() && !id::is_valid(prefix) {
        return vm.fail_with(
            "Prefix cannot contain special characters. Only the A-Z, a-z, 0-9, \"-\", and \",\" characters are allowed",
        );
    }
    let id = match active_storage(vm).filter(|_| !handler::is_running(vm)) {
        Some(storage) => storage.create_unused_id(vm)?,
        None => Some(id::generate(vm)?),
    };
    match id {
        Some(id) => Ok(Some(Str::concat(&[prefix, &id]))),
        None => vm.fail_with("Failed to create new ID"),
    }
}

#[builtin]
fn session_regenerate_id(vm: &mut Vm, #[default(false)] delete_old_session: bool) -> Result<bool> {
    let Some(storage) = active_storage(vm) else {
        let message = with_origin(vm, "Session ID cannot be regenerated when there is no active session");
        return vm.fail_with(message);
    };
    if !is_in_time(vm, "Session ID cannot be regenerated")? {
        return Ok(false);
    }
    let regenerated = regenerate(vm, storage, delete_old_session);
    state(vm).is_active = matches!(regenerated, Ok(true));
    regenerated
}

fn regenerate(vm: &mut Vm, storage: Storage, deletes_old: bool) -> Result<bool> {
    let old = state(vm).id.clone().unwrap_or_default();
    let is_settled = if deletes_old {
        storage.destroy(vm, &old)?
    } else {
        let data = session_encode(vm)?.unwrap_or_default();
        storage.write(vm, &old, &data)?
    };
    storage.close(vm)?;
    if !is_settled {
        let problem = if deletes_old { "Session object destruction failed. ID" } else { "Session write failed. ID" };
        return vm.fail_with(storage.failure(vm, problem));
    }
    state(vm).original = None;
    state(vm).id = None;
    if !storage.open(vm)? {
        return Err(vm.error(storage.failure(vm, "Failed to open session")));
    }
    let id = if vm.ini.flag("session.use_strict_mode") { storage.create_unused_id(vm)? } else { None };
    let id = id.map_or_else(|| storage.create_id(vm), Ok)?;
    state(vm).id = Some(id.clone());
    // Reading is what makes the new session, and locks it.
    if storage.read(vm, &id)?.is_none() {
        storage.close(vm)?;
        return Err(vm.error(storage.failure(vm, "Failed to create(read) session ID")));
    }
    state(vm).needs_cookie = true;
    headers::send_cookie(vm).map(|()| true)
}

#[builtin]
fn session_encode(vm: &mut Vm) -> Result<Option<Str>> {
    match variables(vm) {
        Some(variables) => encoding::encode(vm, &variables),
        None => vm.fail_with("Cannot encode non-existent session"),
    }
}

#[builtin]
fn session_decode(vm: &mut Vm, data: &[u8]) -> Result<bool> {
    if !state(vm).is_active {
        return vm.fail_with("Session data cannot be decoded when there is no active session");
    }
    decode(vm, data)
}

#[builtin]
fn session_destroy(vm: &mut Vm) -> Result<bool> {
    destroy(vm)
}

#[builtin]
fn session_unset(vm: &mut Vm) -> bool {
    if state(vm).is_active {
        clear_variables(vm);
    }
    state(vm).is_active
}

#[builtin]
fn session_gc(vm: &mut Vm) -> Result<Option<i64>> {
    match active_storage(vm) {
        Some(storage) => storage.collect_garbage(vm),
        None => vm.fail_with("Session cannot be garbage collected when there is no active session"),
    }
}

#[builtin("session_write_close", "session_commit")]
fn session_write_close(vm: &mut Vm) -> Result<bool> {
    close(vm, true)
}

#[builtin]
fn session_abort(vm: &mut Vm) -> Result<bool> {
    abort(vm)
}

#[builtin]
fn session_reset(vm: &mut Vm) -> Result<bool> {
    match active_storage(vm) {
        Some(storage) => load(vm, storage).map(|_| true),
        None => Ok(false),
    }
}

/// As a shutdown function itself, this puts the closing of the session after all the others.
#[builtin]
fn session_register_shutdown(vm: &mut Vm) -> Result<()> {
    let close = vm.dynamic_callee(&"session_write_close".into())?;
    vm.callbacks.shutdown.push((close, Vec::new()));
    Ok(())
}
