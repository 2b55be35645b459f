//! Writing what a script outputs as a CGI response.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use howdah_runtime::response::{GatewaySink, Head, ResponseSink};
use http::StatusCode;

use super::Event;

type Deliver = Box<dyn FnMut(Event<'_>) -> io::Result<()>>;

/// It is shared, because the engine writes to it and the gateway ends it.
#[derive(Clone)]
pub(super) struct CgiResponse(Rc<RefCell<State>>);

struct State {
    deliver: Deliver,
    is_for_head_request: bool,
    slow_after: Option<Duration>,
    /// Set once the headers have been written.
    status: Option<u16>,
    is_ended: bool,
}

impl CgiResponse {
    pub fn new(is_for_head_request: bool, slow_after: Option<Duration>, deliver: Deliver) -> Self {
        Self(Rc::new(RefCell::new(State { deliver, is_for_head_request, slow_after, status: None, is_ended: false })))
    }

    pub fn end(&self) {
        let state = &mut *self.0.borrow_mut();
        if !std::mem::replace(&mut state.is_ended, true) {
            // Nothing more can be done for a client that has gone.
            let _ = (state.deliver)(Event::Answered(state.status.unwrap_or(0)));
        }
    }

    /// Ends with a page of our own, unless the script's has begun.
    pub fn fail(mut self, status: StatusCode, page: &str) {
        if self.0.borrow().status.is_none() {
            let headers = vec![b"Content-type: text/html; charset=UTF-8".to_vec()];
            self.start(&Head { status: Some(status.as_u16().into()), status_line: None, headers });
            let _ = self.write(page.as_bytes());
        }
        self.end();
    }
}

/// What follows `Status: `, if the response needs that header. A script may have given it itself.
fn status_of(head: &Head) -> Option<Vec<u8>> {
    let is_status = |header: &&Vec<u8>| header.get(..7).is_some_and(|name| name.eq_ignore_ascii_case(b"Status:"));
    if let Some(header) = head.headers.iter().find(is_status) {
        return Some(header[7..].trim_ascii().to_vec());
    }
    if let Some(status) = head.status_line.as_ref().and_then(|line| line.splitn(2, |&byte| byte == b' ').nth(1)) {
        return Some(status.to_vec());
    }
    let code = head.status.filter(|&code| code != 200)?;
    let reason = u16::try_from(code).ok().and_then(|code| StatusCode::from_u16(code).ok()?.canonical_reason());
    Some(reason.map_or_else(|| code.to_string(), |reason| format!("{code} {reason}")).into_bytes())
}

impl ResponseSink for CgiResponse {
    fn start(&mut self, head: &Head) {
        let state = &mut *self.0.borrow_mut();
        let status = status_of(head);
        let code = status.as_ref().and_then(|status| StatusCode::from_bytes(status.get(..3)?).ok());
        state.status = Some(code.unwrap_or(StatusCode::OK).as_u16());

        let status = status.map(|status| [b"Status: ", &status[..]].concat());
        let others = head.headers.iter().filter(|header| !header.to_ascii_lowercase().starts_with(b"status:"));
        let mut text = Vec::new();
        for header in status.iter().chain(others) {
            text.extend(header);
            text.extend(b"\r\n");
        }
        text.extend(b"\r\n");
        // A failure shows again at the next write.
        let _ = (state.deliver)(Event::Output(&text));
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let state = &mut *self.0.borrow_mut();
        if state.is_ended || state.is_for_head_request { Ok(()) } else { (state.deliver)(Event::Output(bytes)) }
    }

    fn flush(&mut self) -> io::Result<()> {
        let state = &mut *self.0.borrow_mut();
        if state.is_ended { Ok(()) } else { (state.deliver)(Event::Flush) }
    }

    fn as_gateway(&self) -> Option<&dyn GatewaySink> {
        Some(self)
    }
}

impl GatewaySink for CgiResponse {
    fn finish(&self) -> bool {
        let was_open = !self.0.borrow().is_ended;
        self.end();
        was_open
    }

    fn slow_after(&self) -> Option<Duration> {
        self.0.borrow().slow_after
    }

    fn report_slow(&self, calls: &str) {
        let _ = (self.0.borrow_mut().deliver)(Event::Slow(calls));
    }
}
