//! Setting cookies.

use super::headers;
use crate::common::*;
use crate::date::format::http_date;
use crate::url::query::rawurlencode;

/// The bytes that would end a cookie's value or attribute.
const SEPARATORS: &[u8] = b",; \t\r\n\x0b\x0c";
const SEPARATORS_IN_WORDS: &str = r#"",", ";", " ", "\t", "\r", "\n", "\013", or "\014""#;
/// The last second of the year 9999.
const LAST_TIME: i64 = 253_402_300_799;

/// What follows a cookie's name and value.
#[derive(Default)]
pub struct Attributes {
    /// A Unix time, or 0 for the end of the browser's session.
    pub expires: i64,
    pub path: Str,
    pub domain: Str,
    pub is_secure: bool,
    pub is_http_only: bool,
    pub same_site: Str,
    pub is_partitioned: bool,
}

pub fn has_separator(text: &[u8]) -> bool {
    text.iter().any(|byte| SEPARATORS.contains(byte))
}

impl Attributes {
    /// The `Set-Cookie` header for a value that is encoded already. An empty one deletes the cookie.
    pub fn header(&self, vm: &Vm, name: &[u8], value: &[u8]) -> Vec<u8> {
        let shown = if value.is_empty() { &b"deleted"[..] } else { value };
        let mut header = [&b"Set-Cookie: "[..], name, b"=", shown].concat();
        let mut add = |label: &str, value: &[u8]| header.extend([b"; ", label.as_bytes(), value].concat());
        let expires = if value.is_empty() { 1 } else { self.expires };
        if expires > 0 {
            let max_age = (expires - vm.host.now().as_secs() as i64).max(0);
            add("expires=", &http_date(expires));
            add("Max-Age=", max_age.to_string().as_bytes());
        }
        if !self.path.is_empty() {
            add("path=", &self.path);
        }
        if !self.domain.is_empty() {
            add("domain=", &self.domain);
        }
        if self.is_secure {
            add("secure", b"");
        }
        if self.is_http_only {
            add("HttpOnly", b"");
        }
        if !self.same_site.is_empty() {
            add("SameSite=", &self.same_site);
        }
        if self.is_partitioned {
            add("Partitioned", b"");
        }
        header
    }

    fn from_options(vm: &mut Vm, options: &Array) -> Result<Self> {
        let mut attributes = Self::default();
        for (key, value) in options {
            let Key::Str(name) = key else {
                return Err(vm.throw_here("ValueError", "option array cannot have numeric keys"));
            };
            let value = value.read();
            match &name.to_ascii_lowercase()[..] {
                b"expires" => attributes.expires = vm.to_int(&value)?,
                b"path" => attributes.path = vm.to_str(&value)?,
                b"domain" => attributes.domain = vm.to_str(&value)?,
                b"secure" => attributes.is_secure = value.to_bool(),
                b"httponly" => attributes.is_http_only = value.to_bool(),
                b"samesite" => attributes.same_site = vm.to_str(&value)?,
                b"partitioned" => attributes.is_partitioned = value.to_bool(),
                _ => return Err(vm.throw_here("ValueError", &format!("option \"{name}\" is invalid"))),
            }
        }
        Ok(attributes)
    }

    fn check(&self, vm: &mut Vm) -> Result<()> {
        let problem = if has_separator(&self.path) {
            format!("\"path\" option cannot contain {SEPARATORS_IN_WORDS}")
        } else if has_separator(&self.domain) {
            format!("\"domain\" option cannot contain {SEPARATORS_IN_WORDS}")
        } else if self.expires > LAST_TIME {
            "\"expires\" option cannot have a year greater than 9999".to_owned()
        } else if self.is_partitioned && !self.is_secure {
            "\"partitioned\" option cannot be used without \"secure\" option".to_owned()
        } else {
            return Ok(());
        };
        Err(vm.throw_here("ValueError", &problem))
    }
}

/// The one that is `setrawcookie` doesn't encode the value.
#[builtin("setcookie", "setrawcookie")]
#[expect(clippy::too_many_arguments, reason = "it is PHP's signature")]
fn setcookie(
    vm: &mut Vm,
    name: &[u8],
    #[default("")] value: &[u8],
    #[typed("array|int")]
    #[default(0)]
    expires_or_options: &Value,
    #[optional] path: Option<&Str>,
    #[optional] domain: Option<&Str>,
    #[optional] secure: Option<bool>,
    #[optional] httponly: Option<bool>,
) -> Result<bool> {
    let attributes = match expires_or_options.as_array() {
        Some(_) if path.is_some() || domain.is_some() || secure.is_some() || httponly.is_some() => {
            let problem = "Expects exactly 3 arguments when argument #3 ($expires_or_options) is an array";
            return Err(vm.throw_here("ArgumentCountError", problem));
        }
        Some(options) => Attributes::from_options(vm, options)?,
        None => Attributes {
            expires: vm.to_int(expires_or_options)?,
            path: path.cloned().unwrap_or_default(),
            domain: domain.cloned().unwrap_or_default(),
            is_secure: secure.unwrap_or_default(),
            is_http_only: httponly.unwrap_or_default(),
            ..Attributes::default()
        },
    };
    vm.not_empty(1, name)?;
    if name.contains(&b'=') || has_separator(name) {
        return Err(vm.invalid(1, format!("cannot contain \"=\", {SEPARATORS_IN_WORDS}")));
    }
    let value = if vm.builtin_name() == "setrawcookie" { value.to_vec() } else { rawurlencode(vm, value)? };
    if has_separator(&value) {
        return Err(vm.invalid(2, format!("cannot contain {SEPARATORS_IN_WORDS}")));
    }
    attributes.check(vm)?;
    let header = attributes.header(vm, name, &value);
    headers::add(vm, &header, false)
}
