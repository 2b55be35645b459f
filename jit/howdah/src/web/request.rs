//! Turning an HTTP request into the plain value that the engine is handed.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use howdah_stdlib::web::Request;
use http::header::{COOKIE, HeaderName};
use http::request::Parts;
use http::uri::PathAndQuery;

use super::site::{Site, Target};

/// A request's extension that adds entries to `$_SERVER`, or replaces them. A server uses it for what only it knows,
/// such as `REMOTE_ADDR`, `SERVER_NAME`, `SERVER_PORT` and `HTTPS`.
#[derive(Clone, Debug, Default)]
pub struct ServerVariables(pub Vec<(String, String)>);

/// A request's extension that says how the client spelled its headers' names, for `getallheaders`.
/// A name that isn't here gets a capital at the start of each word.
#[derive(Clone, Debug, Default)]
pub struct HeaderSpellings(pub Vec<String>);

fn spell(name: &HeaderName, spellings: Option<&HeaderSpellings>) -> Vec<u8> {
    let known = spellings.and_then(|known| known.0.iter().find(|it| it.eq_ignore_ascii_case(name.as_str())));
    if let Some(spelling) = known {
        return spelling.clone().into_bytes();
    }
    capitalized(name.as_str().into())
}

/// A header's name with a capital at the start of each word.
pub(super) fn capitalized(mut spelling: Vec<u8>) -> Vec<u8> {
    for word in spelling.split_mut(|&byte| byte == b'-') {
        if let Some(initial) = word.first_mut() {
            initial.make_ascii_uppercase();
        }
    }
    spelling
}

fn headers(head: &Parts) -> Vec<(Vec<u8>, Vec<u8>)> {
    let joined = |name: &HeaderName| {
        let values: Vec<&[u8]> = head.headers.get_all(name).iter().map(|value| value.as_bytes()).collect();
        values.join(if name == COOKIE { &b"; "[..] } else { b", " })
    };
    head.headers.keys().map(|name| (spell(name, head.extensions.get()), joined(name))).collect()
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn variables(head: &mut Parts, site: &Site, target: &Target) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut variables = Vec::with_capacity(16);
    let mut add = |name: &str, value: &[u8]| variables.push((name.as_bytes().to_vec(), value.to_vec()));
    add("DOCUMENT_ROOT", bytes(&target.root));
    add("SERVER_PROTOCOL", format!("{:?}", head.version).as_bytes());
    add("REQUEST_URI", head.uri.path_and_query().map_or("/", PathAndQuery::as_str).as_bytes());
    add("REQUEST_METHOD", head.method.as_str().as_bytes());
    add("SCRIPT_NAME", &target.name);
    if let Some(file) = target.file.as_ref().or(site.router.as_ref()) {
        add("SCRIPT_FILENAME", bytes(file));
    }
    if !target.rest.is_empty() {
        add("PATH_INFO", &target.rest);
    }
    add("PHP_SELF", &[&target.name[..], &target.rest].concat());
    if let Some(query) = head.uri.query().filter(|query| !query.is_empty()) {
        add("QUERY_STRING", query.as_bytes());
    }
    let ServerVariables(given) = head.extensions.remove().unwrap_or_default();
    variables.extend(given.into_iter().map(|(name, value)| (name.into_bytes(), value.into_bytes())));
    variables
}

pub(super) fn translate(head: &mut Parts, body: Vec<u8>, site: &Site, target: &Target) -> Request {
    Request {
        method: head.method.as_str().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers: headers(head),
        body,
        variables: variables(head, site, target),
        real_root: bytes(&target.root).to_vec(),
        router: site.router.as_deref().map(|router| bytes(router).to_vec()),
        script: target.script().map(|script| bytes(script).to_vec()),
    }
}
