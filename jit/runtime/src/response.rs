//! The response that a script's output is the body of: its status and headers, and where it goes.
//!
//! The command line has a response too, which nobody receives. Its body goes to the [`Host`](crate::Host).

use std::io;
use std::time::Duration;

use howdah_bytecode::FunctionKind;

use crate::vm::Activation;
use crate::{Callable, Result, Vm};

/// Takes a response from the engine. A front end, such as an HTTP server, gives one with each request.
pub trait ResponseSink {
    /// Takes the status and headers. It is called once, before any of the body.
    fn start(&mut self, head: &Head);

    /// Takes more of the body. It may hold that back until a flush. A failure means that the client has gone.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Sends on all that it has been given.
    fn flush(&mut self) -> io::Result<()>;

    /// Itself, if a web server stands between it and the client.
    fn as_gateway(&self) -> Option<&dyn GatewaySink> {
        None
    }
}

/// What more a sink can do behind a web server, as php-fpm's does.
pub trait GatewaySink {
    /// Ends the response before the script has, unless that has been done.
    fn finish(&self) -> bool;

    /// How long a request may run before it counts as slow.
    fn slow_after(&self) -> Option<Duration>;

    /// Takes the calls that a slow request is in, one to a line, innermost first.
    fn report_slow(&self, calls: &str);
}

/// What precedes a response's body.
#[derive(Default)]
pub struct Head {
    /// `None` only on the command line, until a script sets one.
    pub status: Option<i64>,
    /// The whole status line, if a script gave one: `HTTP/1.1 404 Gone Fishing`.
    pub status_line: Option<Vec<u8>>,
    /// Each is `Name: value`, and has no line break.
    pub headers: Vec<Vec<u8>>,
}

impl Head {
    /// Changes the status. A status line that named another no longer applies.
    pub fn set_status(&mut self, status: i64) {
        if self.status.replace(status) != Some(status) {
            self.status_line = None;
        }
    }
}

#[derive(Default)]
pub struct Response {
    pub head: Head,
    /// `None` on the command line.
    pub sink: Option<Box<dyn ResponseSink>>,
    /// Whether the head has been sent, and can no longer change.
    pub is_head_sent: bool,
    /// The `Content-Type` that the script chose, so that `default_mimetype` doesn't apply.
    pub content_type: Option<Vec<u8>>,
    /// From `header_register_callback`.
    pub before_head: Option<Callable>,
    /// Whether each write is flushed, as `implicit_flush` asks.
    pub flushes_each_write: bool,
    /// Whether the client has gone. Further output is dropped.
    pub is_aborted: bool,
}

/// How many calls the report of a slow request shows.
const SLOW_CALLS: usize = 50;

/// The exit status of a script whose output has nowhere to go.
const OUTPUT_CLOSED: i32 = 255;

impl Vm {
    /// Whether the script is answering a request, rather than running as a command.
    pub fn is_serving(&self) -> bool {
        self.output.response.sink.is_some()
    }

    pub fn gateway(&self) -> Option<&dyn GatewaySink> {
        self.output.response.sink.as_ref()?.as_gateway()
    }

    /// Tells the gateway where the script is: each function that is running, and the line that it is at.
    #[cold]
    pub(crate) fn report_slow_request(&self) {
        let describe = |call: Activation<'_>| {
            let name = match call.func.decl.kind {
                FunctionKind::Script => "{main}".to_owned(),
                _ => self.func_name(call.func) + "()",
            };
            call.place().map_or(name.clone(), |(file, line)| format!("{name} {file}:{line}"))
        };
        let shown = self.activations().filter(|call| !call.func.is_hidden()).take(SLOW_CALLS);
        if let Some(gateway) = self.gateway() {
            gateway.report_slow(&shown.map(describe).collect::<Vec<_>>().join("\n"));
        }
    }

    /// Sends the status and headers, unless they have gone already.
    pub fn send_head(&mut self) -> Result<()> {
        if self.output.response.is_head_sent {
            return Ok(());
        }
        self.add_default_content_type();
        let mut called = Ok(());
        if let Some(callback) = self.output.response.before_head.take() {
            called = self.call(&callback, []).map(drop);
        }
        // The callback's own output may have sent the head.
        let response = &mut self.output.response;
        if !std::mem::replace(&mut response.is_head_sent, true)
            && let Some(sink) = &mut response.sink
        {
            sink.start(&response.head);
        }
        called
    }

    fn add_default_content_type(&mut self) {
        const NOT_MODIFIED: i64 = 304;
        let response = &mut self.output.response;
        let media_type = self.ini.get("default_mimetype").unwrap_or_default();
        let is_wanted = response.sink.is_some() && response.content_type.is_none() && !media_type.is_empty();
        if !is_wanted || response.head.status == Some(NOT_MODIFIED) {
            return;
        }
        let mut header = [b"Content-type: ", media_type].concat();
        let charset = self.ini.get("default_charset").unwrap_or_default();
        if !charset.is_empty() && media_type.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"text/")) {
            header.extend([b"; charset=", charset].concat());
        }
        response.head.headers.push(header);
        response.content_type.get_or_insert_default();
    }

    /// Writes output that has passed all the output buffers.
    pub(crate) fn write_body(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.output.last_byte = bytes.last().copied();
        if !self.output.response.is_head_sent {
            if self.output.started_at.is_none() {
                self.output.started_at = Some(self.location());
            }
            self.send_head()?;
        }
        let response = &mut self.output.response;
        let written = match &mut response.sink {
            None => return self.host.write_output(bytes).map_err(|_| self.exit(OUTPUT_CLOSED)),
            Some(_) if response.is_aborted => return Ok(()),
            Some(sink) if response.flushes_each_write => sink.write(bytes).and_then(|()| sink.flush()),
            Some(sink) => sink.write(bytes),
        };
        written.or_else(|_| self.lose_client())
    }

    /// Sends on what has passed the output buffers, as `flush` does.
    pub fn flush_response(&mut self) -> Result<()> {
        if !self.is_serving() {
            return self.host.flush_output().map_err(|_| self.exit(OUTPUT_CLOSED));
        }
        self.send_head()?;
        self.flush_body()
    }

    /// Lets the client have the output so far, if there is any. PHP's server holds none back, so a wait calls this.
    pub(crate) fn flush_body(&mut self) -> Result<()> {
        let response = &mut self.output.response;
        match &mut response.sink {
            Some(sink) if response.is_head_sent && !response.is_aborted => sink.flush().or_else(|_| self.lose_client()),
            _ => Ok(()),
        }
    }

    fn lose_client(&mut self) -> Result<()> {
        self.output.response.is_aborted = true;
        if self.ini.flag("ignore_user_abort") { Ok(()) } else { Err(self.exit(OUTPUT_CLOSED)) }
    }

    /// Makes the status say that the script has failed, unless the error is shown or the script chose a status.
    pub(crate) fn mark_response_failed(&mut self) {
        let is_error_shown = self.displays_errors();
        let response = &mut self.output.response;
        if !is_error_shown && !response.is_head_sent && response.head.status == Some(200) {
            response.head.set_status(500);
        }
    }
}
