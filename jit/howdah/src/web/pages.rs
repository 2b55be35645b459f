//! The responses that no script makes: static files, and pages for errors.

use std::fs::File;
use std::io;
use std::path::Path;

use http::header::{ALLOW, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use http::{Method, Response, StatusCode};

use super::Part;

/// A page that gives only the status, and so nothing that came from the client.
pub(super) fn error_page(status: StatusCode) -> Response<Vec<u8>> {
    let mut response = Response::new(format!("<!doctype html><title>{status}</title><h1>{status}</h1>\n").into_bytes());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=UTF-8"));
    response
}

/// The response to a request that names this file, or none.
pub(super) fn static_file(method: &Method, file: Option<&Path>) -> Part {
    if matches!(*method, Method::PUT | Method::PATCH | Method::DELETE) {
        let mut response = error_page(StatusCode::METHOD_NOT_ALLOWED);
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD, POST"));
        return Part::Whole(response);
    }
    match file.map(open) {
        Some(Ok(response)) => Part::File(response),
        _ => Part::Whole(error_page(StatusCode::NOT_FOUND)),
    }
}

fn open(path: &Path) -> io::Result<Response<File>> {
    let mut response = Response::new(File::open(path)?);
    let length = response.body().metadata()?.len();
    if let Some(content_type) = content_type(path) {
        response.headers_mut().insert(CONTENT_TYPE, content_type);
    }
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    Ok(response)
}

fn content_type(path: &Path) -> Option<HeaderValue> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    let media_type = match &*extension {
        // PHP's choices, where they are not the table's.
        "js" | "mjs" => "application/javascript",
        "ico" => "image/vnd.microsoft.icon",
        "map" => "application/json",
        "woff" => "font/woff",
        "xml" => "application/xml",
        other => mime_guess::from_ext(other).first_raw()?,
    };
    if media_type.starts_with("text/") {
        return format!("{media_type}; charset=UTF-8").try_into().ok();
    }
    Some(HeaderValue::from_static(media_type))
}
