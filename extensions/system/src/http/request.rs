//! What is sent for a URL, by the `http` options of a context.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;

use crate::common::*;
use crate::net::address::Address;

pub struct Target {
    uri: Uri,
    pub is_secure: bool,
}

impl Target {
    pub fn parse(url: &[u8]) -> Option<Self> {
        let uri = Uri::try_from(lossy(url).replace(' ', "%20")).ok().filter(|uri| uri.host().is_some())?;
        let is_secure = match &*uri.scheme_str()?.to_ascii_lowercase() {
            "http" => false,
            "https" => true,
            _ => return None,
        };
        Some(Self { uri, is_secure })
    }

    fn usual_port(&self) -> u16 {
        if self.is_secure { 443 } else { 80 }
    }

    pub fn host_and_port(&self) -> (&str, u16) {
        (self.uri.host().unwrap_or_default(), self.uri.port_u16().unwrap_or(self.usual_port()))
    }

    pub fn address(&self) -> Address {
        let (host, port) = self.host_and_port();
        Address { transport: if self.is_secure { "ssl" } else { "tcp" }, ..Address::tcp(host, port) }
    }

    fn host_header(&self) -> String {
        match self.host_and_port() {
            (host, port) if port == self.usual_port() => host.to_owned(),
            (host, port) => format!("{host}:{port}"),
        }
    }

    fn credentials(&self) -> Option<Vec<u8>> {
        let (credentials, _) = self.uri.authority()?.as_str().rsplit_once('@')?;
        let colon = if credentials.contains(':') { "" } else { ":" };
        Some(percent_encoding::percent_decode_str(credentials).chain(colon.bytes()).collect())
    }

    /// The URL that a `Location` header leads to.
    pub fn follow(&self, location: &str) -> String {
        let scheme = if self.is_secure { "https" } else { "http" };
        let origin = format!("{scheme}://{}", self.host_header());
        match location.as_bytes() {
            _ if location.split('/').next().is_some_and(|first| first.ends_with(':')) => location.to_owned(),
            [b'/', b'/', ..] => format!("{scheme}:{location}"),
            [b'/', ..] => origin + location,
            _ => format!("{origin}{}/{location}", self.uri.path().rsplit_once('/').unwrap_or_default().0),
        }
    }
}

pub struct Request {
    pub options: Array,
    method: String,
    headers: Vec<Vec<u8>>,
    content: Str,
}

fn is_named(header: &[u8], name: &str) -> bool {
    header.split(|&byte| byte == b':').next().is_some_and(|own| own.eq_ignore_ascii_case(name.as_bytes()))
}

impl Request {
    pub fn new(options: Array) -> Self {
        let text = |name: &str| options.get_named(name).and_then(Value::as_str).cloned().unwrap_or_default();
        let given: Vec<Str> = match options.get_named("header").and_then(Value::as_array) {
            Some(headers) => headers.values().filter_map(|header| header.as_str().cloned()).collect(),
            None => vec![text("header")],
        };
        let lines = given.iter().flat_map(|text| text.split(|&byte| byte == b'\n')).map(<[u8]>::trim_ascii_end);
        let headers = lines.filter(|line| !line.is_empty()).map(Vec::from).collect();
        let method = Some(text("method").to_string()).filter(|method| !method.is_empty()).unwrap_or("GET".into());
        Self { method, headers, content: text("content"), options }
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.options.get_named(name).map(Value::to_bool)
    }

    fn has(&self, name: &str) -> bool {
        self.headers.iter().any(|header| is_named(header, name))
    }

    /// Takes out the header that is meant for a proxy, with its line end.
    pub fn take_proxy_header(&mut self) -> Vec<u8> {
        let taken = self.headers.extract_if(.., |header| is_named(header, "Proxy-Authorization"));
        taken.flat_map(|header| [header, b"\r\n".to_vec()]).flatten().collect()
    }

    /// Makes it the plain request that follows most redirections.
    pub fn drop_content(&mut self) {
        if self.method != "HEAD" {
            self.method = "GET".into();
        }
        self.content = Str::empty();
        self.headers.retain(|header| !is_named(header, "Content-Length") && !is_named(header, "Content-Type"));
    }

    pub fn text(&self, vm: &mut Vm, target: &Target) -> Result<Vec<u8>> {
        let path = match (self.flag("request_fulluri"), target.uri.query()) {
            (Some(true), _) => target.uri.to_string(),
            (_, Some(query)) => format!("{}?{query}", target.uri.path()),
            (_, None) => target.uri.path().to_owned(),
        };
        let version = self.options.get_named("protocol_version").map_or(Ok(1.1), |version| vm.to_float(version))?;
        let mut lines = vec![format!("{} {path} HTTP/{version:.1}", self.method).into_bytes()];

        let setting = |name| vm.ini.text(name).map(|text| lossy(text).into_owned());
        let agent = self.options.get_named("user_agent").and_then(Value::as_str).map(Str::to_string);
        let has_length = !self.content.is_empty() || matches!(&*self.method, "POST" | "PUT" | "PATCH");
        let defaults = [
            ("Authorization", target.credentials().map(|it| format!("Basic {}", BASE64_STANDARD.encode(it)))),
            ("From", setting("from")),
            ("Host", Some(target.host_header())),
            ("Connection", Some("close".into())),
            ("User-Agent", agent.or(setting("user_agent"))),
            ("Content-Length", has_length.then(|| self.content.len().to_string())),
        ];
        for (name, value) in defaults {
            if let Some(value) = value.filter(|value| !value.is_empty() && !self.has(name)) {
                lines.push(format!("{name}: {}", value.replace(['\r', '\n'], " ")).into_bytes());
            }
        }
        lines.extend(self.headers.iter().cloned());
        if !self.content.is_empty() && !self.has("Content-Type") {
            lines.push(b"Content-Type: application/x-www-form-urlencoded".into());
            vm.notice_here("Content-type not specified assuming application/x-www-form-urlencoded")?;
        }
        Ok([&lines.join(&b"\r\n"[..])[..], b"\r\n\r\n", &self.content].concat())
    }
}
