//! The headers that a session adds to a response: its cookie, and those that limit caching.

use super::{abort, is_in_time, setting, state};
use crate::common::*;
use crate::date::format::http_date;
use crate::web::cookies::Attributes;
use crate::web::headers;

/// The date that PHP gives a response which has expired already.
const EXPIRED: &[u8] = b"Expires: Thu, 19 Nov 1981 08:52:00 GMT";

/// Tells the client the session's id, unless it knows.
pub fn send_cookie(vm: &mut Vm) -> Result<()> {
    let is_needed = std::mem::take(&mut state(vm).needs_cookie) && vm.ini.flag("session.use_cookies");
    if !is_needed || !is_in_time(vm, "Session cookie cannot be sent")? {
        return Ok(());
    }
    let lifetime = vm.ini.int("session.cookie_lifetime");
    let attributes = Attributes {
        expires: if lifetime > 0 { lifetime.saturating_add(vm.host.now().as_secs() as i64) } else { 0 },
        path: setting(vm, "session.cookie_path"),
        domain: setting(vm, "session.cookie_domain"),
        is_secure: vm.ini.flag("session.cookie_secure"),
        is_http_only: vm.ini.flag("session.cookie_httponly"),
        same_site: setting(vm, "session.cookie_samesite"),
        is_partitioned: vm.ini.flag("session.cookie_partitioned"),
    };
    if attributes.is_partitioned && !attributes.is_secure {
        return vm.warn_here("Partitioned session cookie cannot be used without also configuring it as secure");
    }
    let name = setting(vm, "session.name");
    let id = state(vm).id.clone().unwrap_or_default();
    let value = crate::url::query::urlencode(vm, &id)?;
    let earlier = [b"Set-Cookie: ", &name[..], b"="].concat();
    vm.output.response.head.headers.retain(|header| !header.starts_with(&earlier));
    let header = attributes.header(vm, &name, &value);
    headers::add(vm, &header, false).map(drop)
}

/// Sends what `session.cache_limiter` asks for. If it is too late, the session is given up.
pub fn send_cache_limiter(vm: &mut Vm) -> Result<bool> {
    let limiter = setting(vm, "session.cache_limiter").to_ascii_lowercase();
    if limiter.is_empty() {
        return Ok(true);
    }
    if !state(vm).is_active {
        return Ok(false);
    }
    if vm.output.response.is_head_sent {
        abort(vm)?;
        return is_in_time(vm, "Session cache limiter cannot be sent");
    }
    let seconds = vm.ini.int("session.cache_expire").saturating_mul(60);
    let cacheable = |scope: &str| format!("Cache-Control: {scope}, max-age={seconds}").into_bytes();
    let mut lines = match &limiter[..] {
        b"nocache" => {
            vec![
                EXPIRED.into(),
                b"Cache-Control: no-store, no-cache, must-revalidate".into(),
                b"Pragma: no-cache".into(),
            ]
        }
        b"public" => {
            let expires = http_date(seconds.saturating_add(vm.host.now().as_secs() as i64));
            vec![[b"Expires: ", &expires[..]].concat(), cacheable("public")]
        }
        b"private" => vec![EXPIRED.into(), cacheable("private")],
        b"private_no_expire" => vec![cacheable("private")],
        _ => return Ok(true),
    };
    if limiter != b"nocache" {
        lines.extend(last_modified(vm));
    }
    for line in lines {
        headers::add(vm, &line, true)?;
    }
    Ok(true)
}

/// A page counts as changed when its script does.
fn last_modified(vm: &mut Vm) -> Option<Vec<u8>> {
    let script = vm.included_files().next()?.to_vec();
    let modified = vm.host.metadata(&script, true).ok()?.modified;
    Some([b"Last-Modified: ", &http_date(modified)[..]].concat())
}
