//! Diagnostics as HTML, which `html_errors` asks for.

use crate::Level;
use crate::vm::LastError;

fn replace(text: &[u8], entities: &[(u8, &str)]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        match entities.iter().find(|(special, _)| *special == byte) {
            Some((_, entity)) => out.extend_from_slice(entity.as_bytes()),
            None => out.push(byte),
        }
    }
    out
}

pub fn escape(text: &[u8]) -> Vec<u8> {
    replace(text, &[(b'&', "&amp;"), (b'<', "&lt;"), (b'>', "&gt;"), (b'"', "&quot;")])
}

/// For text that PHP would show as it is, though it may quote a request, as in `Undefined array key "<script>"`.
fn disarm(text: &[u8]) -> Vec<u8> {
    replace(text, &[(b'<', "&lt;")])
}

pub(crate) fn format(error: &LastError, label: &[u8], trace: &[u8]) -> Vec<u8> {
    let message = match error.level {
        Level::ERROR | Level::PARSE => escape(&error.message),
        // Programs put markup in their own messages on purpose.
        Level::USER_ERROR | Level::USER_WARNING | Level::USER_NOTICE | Level::USER_DEPRECATED => error.message.to_vec(),
        _ => disarm(&error.message),
    };
    let line = format!("</b> on line <b>{}</b><br />\n", error.line);
    [b"<br />\n<b>", label, b"</b>:  ", &message, b" in <b>", &disarm(&error.file), line.as_bytes(), &disarm(trace)]
        .concat()
}
