//! `parse_url`, which takes apart whatever it plausibly can rather than following a standard.

use crate::common::*;

constants! {
    Int: PHP_URL_SCHEME = 0, PHP_URL_HOST = 1, PHP_URL_PORT = 2, PHP_URL_USER = 3, PHP_URL_PASS = 4, PHP_URL_PATH = 5,
    PHP_URL_QUERY = 6, PHP_URL_FRAGMENT = 7,
}

/// By the value of each `PHP_URL_*`.
const NAMES: [&str; 8] = ["scheme", "host", "port", "user", "pass", "path", "query", "fragment"];

#[derive(Default)]
struct Parts([Value; 8]);

fn split_at_first(text: &[u8], byte: u8) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(byte, text).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl Parts {
    fn set(&mut self, part: i64, text: Option<&[u8]>) {
        let printable = |&byte: &u8| if byte.is_ascii_control() { b'_' } else { byte };
        self.0[part as usize] = text.map(|text| text.iter().map(printable).collect::<Vec<u8>>()).into();
    }

    fn set_port(&mut self, text: &[u8]) -> Option<()> {
        let (port, length) = crate::var::types::parse_int_prefix(text, 10);
        let is_valid = text.len() <= 5 && text[..length].iter().any(u8::is_ascii_digit) && (0..=65535).contains(&port);
        is_valid.then(|| self.0[PHP_URL_PORT as usize] = port.into())
    }

    fn read(&mut self, url: &[u8]) -> Option<()> {
        let network_path = url.strip_prefix(b"//");
        let (scheme, Some(rest)) = split_at_first(url, b':') else { return self.read_reference(url) };
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_port = |longest| (1..=longest).contains(&digits) && matches!(rest.get(digits), None | Some(b'/'));
        let is_scheme =
            !scheme.is_empty() && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(byte));
        if is_scheme && !is_port(5) {
            self.set(PHP_URL_SCHEME, Some(scheme));
            return match rest {
                [] => Some(()),
                [b'/', b'/', b'/', _, b':', ..] if scheme.eq_ignore_ascii_case(b"file") => self.read_path(&rest[3..]),
                [b'/', b'/', b'/', ..] if scheme.eq_ignore_ascii_case(b"file") => self.read_path(&rest[2..]),
                _ => self.read_reference(rest),
            };
        }
        if is_port(5) && !scheme.iter().any(|byte| b"?#".contains(byte)) {
            self.set_port(&rest[..digits])?;
            return self.read_authority(network_path.unwrap_or(url));
        }
        if url == b":" { None } else { self.read_reference(url) }
    }

    fn read_reference(&mut self, text: &[u8]) -> Option<()> {
        match text.strip_prefix(b"//") {
            Some(rest) => self.read_authority(rest),
            None => self.read_path(text),
        }
    }

    fn read_authority(&mut self, text: &[u8]) -> Option<()> {
        let (mut host, rest) = text.split_at(memchr::memchr3(b'/', b'?', b'#', text).unwrap_or(text.len()));
        if let Some(at) = memchr::memrchr(b'@', host) {
            let (user, password) = split_at_first(&host[..at], b':');
            self.set(PHP_URL_USER, Some(user));
            self.set(PHP_URL_PASS, password);
            host = &host[at + 1..];
        }
        if let Some(at) = memchr::memrchr(b':', host).filter(|_| !matches!(host, [b'[', .., b']'])) {
            if self.0[PHP_URL_PORT as usize].is_null() && at + 1 < host.len() {
                self.set_port(&host[at + 1..])?;
            }
            host = &host[..at];
        }
        self.set(PHP_URL_HOST, Some(Some(host).filter(|host| !host.is_empty())?));
        if rest.is_empty() { Some(()) } else { self.read_path(rest) }
    }

    fn read_path(&mut self, text: &[u8]) -> Option<()> {
        let (rest, fragment) = split_at_first(text, b'#');
        let (path, query) = split_at_first(rest, b'?');
        self.set(PHP_URL_PATH, Some(path).filter(|path| !path.is_empty() || text.is_empty()));
        self.set(PHP_URL_QUERY, query);
        self.set(PHP_URL_FRAGMENT, fragment);
        Some(())
    }
}

#[builtin]
pub fn parse_url(vm: &mut Vm, url: &[u8], #[default(-1)] component: i64) -> Result<Option<Value>> {
    let mut parts = Parts::default();
    if parts.read(url).is_none() {
        return Ok(None);
    }
    if component >= 0 {
        let part = parts.0.get(span::to_size(component)).cloned();
        return part
            .map(Some)
            .ok_or_else(|| vm.invalid(2, format!("must be a valid URL component identifier, {component} given")));
    }
    let present = NAMES.into_iter().zip(parts.0).filter(|(_, part)| !part.is_null());
    Ok(Some(present.map(|(name, part)| (KeyBuf::Str(name.into()), part)).collect::<Array>().into()))
}
