//! Session ids: making them, and finding the one that a request brings.

use howdah_runtime::vm::Scope;

use super::{setting, state};
use crate::common::*;

pub const MAX_LENGTH: usize = 256;
/// An id with fewer than six bits to a character uses the start of this.
const ALPHABET: &[u8; 64] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,-";

pub fn is_valid(id: &[u8]) -> bool {
    (1..=MAX_LENGTH).contains(&id.len()) && id.iter().all(|byte| ALPHABET.contains(byte))
}

pub fn generate(vm: &mut Vm) -> Result<Str> {
    let choices = 1 << vm.ini.int("session.sid_bits_per_character");
    let random = crate::random::functions::random_bytes(vm, vm.ini.int("session.sid_length"))?;
    Ok(random.iter().map(|&byte| ALPHABET[usize::from(byte) % choices]).collect::<Vec<u8>>().into())
}

fn text_in(vm: &mut Vm, superglobal: &str, name: &Str) -> Option<Str> {
    let variables = vm.variable(Scope::Global, &superglobal.into())?;
    variables.as_array()?.get(name)?.read().into_str().ok()
}

/// Takes the id that the client sent, unless the script has chosen one.
pub fn adopt_from_request(vm: &mut Vm) {
    state(vm).needs_cookie = true;
    state(vm).is_id_from_cookie = false;
    if state(vm).id.is_none() {
        let name = setting(vm, "session.name");
        let mut id = if vm.ini.flag("session.use_cookies") { text_in(vm, "_COOKIE", &name) } else { None };
        state(vm).is_id_from_cookie = id.is_some();
        if !vm.ini.flag("session.use_only_cookies") {
            id = id.or_else(|| text_in(vm, "_GET", &name)).or_else(|| text_in(vm, "_POST", &name));
            id = id.filter(|_| !is_from_elsewhere(vm));
        }
        state(vm).needs_cookie = id.is_none();
        state(vm).id = id;
    }
    // An id may end up in a page.
    state(vm).id.take_if(|id| id.iter().any(|byte| b"\r\n\t <>'\"\\".contains(byte)));
}

/// Whether the request has a `Referer`, which lacks what `session.referer_check` demands.
fn is_from_elsewhere(vm: &mut Vm) -> bool {
    let demanded = setting(vm, "session.referer_check");
    let referer = text_in(vm, "_SERVER", &"HTTP_REFERER".into()).unwrap_or_default();
    !referer.is_empty() && memchr::memmem::find(&referer, &demanded).is_none()
}

/// The constant `SID`, which exists once a session has started: what a URL needs to carry the session.
pub fn sid_constant(vm: &mut Vm) -> Option<Value> {
    let id = state(vm).id.clone().filter(|_| state(vm).has_started)?;
    if vm.ini.flag("session.use_only_cookies") || state(vm).is_id_from_cookie {
        return Some(Str::empty().into());
    }
    Some(Str::concat(&[&setting(vm, "session.name"), b"=", &id]).into())
}
