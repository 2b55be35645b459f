//! The server's log, on standard error: requests, slow requests, and what happens to workers.

use std::io;
use std::time::Duration;

use super::intake::Request;
use crate::server::log::{tame, write_line};

fn text(bytes: &[u8]) -> String {
    tame(&String::from_utf8_lossy(bytes))
}

/// As in `GET /shop?page=2`.
pub fn request_line(request: &Request) -> String {
    let target = Some(request.param("REQUEST_URI")).filter(|uri| !uri.is_empty());
    let target = target.unwrap_or(request.param("SCRIPT_FILENAME"));
    format!("{} {}", text(request.param("REQUEST_METHOD")), text(target))
}

pub fn notice(message: &str) {
    write_line(format_args!("{message}"));
}

pub fn answered(request: &Request, status: u16, time: Duration) {
    let client = Some(text(request.param("REMOTE_ADDR"))).filter(|address| !address.is_empty());
    let (client, milliseconds) = (client.as_deref().unwrap_or("-"), time.as_secs_f64() * 1e3);
    write_line(format_args!("{client} [{status}]: {} {milliseconds:.1} ms", request_line(request)));
}

pub fn slow(pid: i32, request: &Request, backtrace: &[u8]) {
    let calls: String = backtrace.split(|&byte| byte == b'\n').map(|call| format!("\n    {}", text(call))).collect();
    write_line(format_args!("Slow request in worker {pid}: {}{calls}", request_line(request)));
}

pub fn refused(error: &io::Error) {
    write_line(format_args!("Invalid request ({error})"));
}

pub fn lost_worker(pid: i32, error: &io::Error) {
    let fate = if error.kind() == io::ErrorKind::TimedOut { "took too long, and was killed" } else { "has died" };
    write_line(format_args!("Worker {pid} {fate}"));
}

pub fn failed_fork(error: &io::Error) {
    write_line(format_args!("Can't fork a worker: {error}"));
}
