//! The server's log, on standard error. Its lines have the shape of PHP's, which tools read.

use std::fmt::{Arguments, Display};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::SystemTime;

use howdah::Error;
use http::{Method, Uri};

pub const SOFTWARE: &str = "PHP/8.5.0 (Development Server)";

pub fn write_line(text: Arguments) {
    // HTTP's date, such as `Sun, 06 Nov 1994 08:49:37 GMT`, has its fields at fixed places.
    let date = httpdate::fmt_http_date(SystemTime::now());
    let [weekday, day, month, year, time] = [0..3, 5..7, 8..11, 12..16, 17..25].map(|field| &date[field]);
    let line = format!("[{weekday} {month} {:>2} {time} {year}] {text}\n", day.trim_start_matches('0'));
    // A log that can't be written is no reason to stop serving.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// A message may quote the client, who is not to write lines of the log or steer a terminal.
pub fn tame(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn started(host: &str, port: u16) {
    let host = if host.contains(':') { format!("[{host}]") } else { host.to_owned() };
    write_line(format_args!("PHP 8.5.0 Development Server (http://{host}:{port}) started"));
}

pub fn answered(client: SocketAddr, status: u16, method: &Method, uri: &Uri, error: Option<&Error>) {
    let cause = error.map(|error| format!(" - {error}")).unwrap_or_default();
    write_line(format_args!("{client} [{status}]: {method} {}", tame(&format!("{uri}{cause}"))));
}

pub fn refused(client: SocketAddr, reason: &dyn Display) {
    write_line(format_args!("{client} Invalid request ({reason})"));
}
