//! CGI's variables: the script that they name, and the headers that they stand for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use http::StatusCode;

/// What Apache puts before a script's path, along with a host.
const PROXY_PREFIXES: [&[u8]; 2] = [b"proxy:fcgi://", b"proxy:balancer://"];
/// No system takes a longer one.
const MAX_PATH: usize = 4096;

/// Why no script is run. The words are php-fpm's, which people search for.
pub(super) struct Refusal {
    pub status: StatusCode,
    pub page: &'static str,
    pub complaint: &'static str,
}

const NOT_FOUND: Refusal =
    Refusal { status: StatusCode::NOT_FOUND, page: "File not found.\n", complaint: "Primary script unknown" };
const NOT_PHP: Refusal = Refusal {
    status: StatusCode::FORBIDDEN,
    page: "Access denied.\n",
    complaint: "Access to the script has been denied, as its name doesn't end in .php",
};

pub(super) struct Variables(Vec<(Vec<u8>, Vec<u8>)>);

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn without_proxy_prefix(path: &[u8]) -> &[u8] {
    let Some(rest) = PROXY_PREFIXES.iter().find_map(|prefix| path.strip_prefix(*prefix)) else { return path };
    &rest[rest.iter().position(|&byte| byte == b'/').unwrap_or(rest.len())..]
}

/// The file that a path leads to, and what is left of the path after it.
fn split_at_file(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let ends = std::iter::once(path.len()).chain((1..path.len()).rev().filter(|&at| path[at] == b'/'));
    let (end, found) = ends.filter_map(|end| Some((end, path_of(&path[..end]).metadata().ok()?))).next()?;
    found.is_file().then(|| path.split_at(end))
}

impl Variables {
    pub fn new(mut pairs: Vec<(Vec<u8>, Vec<u8>)>) -> Self {
        // A client's `Proxy` header would pass for the environment's choice of a proxy.
        pairs.retain(|(name, _)| name != b"HTTP_PROXY");
        pairs.push((b"FCGI_ROLE".into(), b"RESPONDER".into()));
        Self(pairs)
    }

    pub fn into_pairs(self) -> Vec<(Vec<u8>, Vec<u8>)> {
        self.0
    }

    /// A variable's last value. A missing one is empty.
    pub fn get(&self, name: &str) -> &[u8] {
        self.0.iter().rfind(|(other, _)| other == name.as_bytes()).map_or(&[], |(_, value)| value)
    }

    fn set(&mut self, name: &str, value: Vec<u8>) {
        self.0.push((name.into(), value));
    }

    /// Finds the script. If its path goes on past it, the rest becomes `PATH_INFO`.
    pub fn locate_script(&mut self) -> Result<Vec<u8>, Refusal> {
        let given = without_proxy_prefix(self.get("SCRIPT_FILENAME")).to_vec();
        let is_plausible = given.starts_with(b"/") && given.len() <= MAX_PATH;
        let (script, rest) = is_plausible.then(|| split_at_file(&given)).flatten().ok_or(NOT_FOUND)?;
        if !script.ends_with(b".php") {
            return Err(NOT_PHP);
        }
        self.set("SCRIPT_FILENAME", script.to_vec());
        if !rest.is_empty() {
            let name = self.get("SCRIPT_NAME");
            self.set("SCRIPT_NAME", name.strip_suffix(rest).unwrap_or(name).to_vec());
            self.set("PATH_INFO", rest.to_vec());
        }
        if !self.get("PATH_INFO").is_empty() {
            self.set("PATH_TRANSLATED", [self.get("DOCUMENT_ROOT"), self.get("PATH_INFO")].concat());
        }
        self.set("PHP_SELF", [self.get("SCRIPT_NAME"), self.get("PATH_INFO")].concat());
        Ok(script.to_vec())
    }

    /// The request's headers, with a capital at the start of each word. Of two with one name, the last counts.
    pub fn headers(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        let mut headers = indexmap::IndexMap::new();
        for (name, value) in &self.0 {
            let name = match name.strip_prefix(b"HTTP_") {
                Some(name) => name,
                None if matches!(&name[..], b"CONTENT_TYPE" | b"CONTENT_LENGTH") && !value.is_empty() => name,
                None => continue,
            };
            let mut name = name.to_ascii_lowercase();
            name.iter_mut().filter(|byte| **byte == b'_').for_each(|byte| *byte = b'-');
            headers.insert(crate::web::request::capitalized(name), value.clone());
        }
        headers.into_iter().collect()
    }
}
