//! The server's log, on standard error. Its lines have the shape of PHP's, which tools read.

use std::cell::RefCell;
use std::fmt::{Arguments, Display};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::SystemTime;

use howdah::Error;
use http::{Method, Uri};

pub const SOFTWARE: &str = "PHP/8.5.0 (Development Server)";

/// Room for most lines, so that writing one needn't grow it.
const USUAL_LINE: usize = 160;

pub fn write_line(text: Arguments) {
    let mut line = Vec::with_capacity(USUAL_LINE);
    put_time(&mut line);
    // A log that can't be written is no reason to stop serving.
    let _ = writeln!(line, "{text}").and_then(|()| io::stderr().write_all(&line));
}

/// A busy server writes many lines in a second, so the last second's text is kept.
fn put_time(line: &mut Vec<u8>) {
    thread_local! {
        static LAST: RefCell<Option<(u64, String)>> = const { RefCell::new(None) };
    }
    let now = SystemTime::now();
    let second = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    LAST.with_borrow_mut(|last| {
        last.take_if(|(earlier, _)| *earlier != second);
        let (_, text) = last.get_or_insert_with(|| (second, spell_time(now)));
        line.extend_from_slice(text.as_bytes());
    });
}

fn spell_time(time: SystemTime) -> String {
    // HTTP's date, such as `Sun, 06 Nov 1994 08:49:37 GMT`, has its fields at fixed places.
    let date = httpdate::fmt_http_date(time);
    let [weekday, day, month, year, time] = [0..3, 5..7, 8..11, 12..16, 17..25].map(|field| &date[field]);
    format!("[{weekday} {month} {:>2} {time} {year}] ", day.trim_start_matches('0'))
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
