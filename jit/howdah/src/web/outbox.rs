//! Gathering what a script outputs into the [parts](Part) of an HTTP response.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use howdah_runtime::response::{Head, ResponseSink};
use http::header::{CONTENT_LENGTH, HeaderName, HeaderValue, TRANSFER_ENCODING};
use http::{Response, StatusCode};
use hyper::ext::ReasonPhrase;

use super::Part;

/// How much of a body is held back, in the hope of sending the response whole.
const BUFFER: usize = 64 << 10;

/// It is shared, because the engine writes to it and the worker finishes it.
#[derive(Clone)]
pub(super) struct Outbox(Rc<RefCell<State>>);

struct State {
    deliver: Box<dyn FnMut(Part) -> io::Result<()>>,
    is_for_head_request: bool,
    /// The status and headers, from when the script has fixed them until they are delivered.
    head: Option<Response<()>>,
    is_streaming: bool,
    pending: Vec<u8>,
    /// How many more bytes the body may have. The rest is dropped, or it would pass for the next response.
    room: Option<usize>,
}

impl Outbox {
    pub fn new(is_for_head_request: bool, deliver: Box<dyn FnMut(Part) -> io::Result<()>>) -> Self {
        let state =
            State { deliver, is_for_head_request, head: None, is_streaming: false, pending: Vec::new(), room: None };
        Self(Rc::new(RefCell::new(state)))
    }

    /// Delivers what is left of the script's response.
    pub fn finish(&self) -> io::Result<()> {
        let state = &mut *self.0.borrow_mut();
        let Some(mut head) = state.head.take() else {
            state.deliver_pending()?;
            return (state.deliver)(Part::End);
        };
        if state.room.is_some_and(|room| room > 0) {
            // The script promised more than it wrote, and the client would wait for that.
            head.headers_mut().remove(CONTENT_LENGTH);
        }
        let body = std::mem::take(&mut state.pending);
        (state.deliver)(Part::Whole(head.map(|()| body)))
    }

    /// Delivers another response instead of the script's. If that has begun, it is left cut short.
    pub fn replace(&self, response: Part) -> io::Result<()> {
        let state = &mut *self.0.borrow_mut();
        if state.is_streaming { Ok(()) } else { (state.deliver)(response) }
    }
}

impl State {
    fn deliver_pending(&mut self) -> io::Result<()> {
        if let Some(head) = self.head.take() {
            self.is_streaming = true;
            (self.deliver)(Part::Head(head))?;
        }
        if self.pending.is_empty() {
            return Ok(());
        }
        (self.deliver)(Part::Chunk(std::mem::take(&mut self.pending)))
    }
}

impl ResponseSink for Outbox {
    fn start(&mut self, head: &Head) {
        let state = &mut *self.0.borrow_mut();
        let mut response = translate(head);
        let declared = declared_length(&mut response);
        let has_no_body = matches!(response.status(), StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED);
        state.room = if has_no_body || state.is_for_head_request { Some(0) } else { declared };
        state.head = Some(response);
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let state = &mut *self.0.borrow_mut();
        let bytes = &bytes[..state.room.map_or(bytes.len(), |room| room.min(bytes.len()))];
        state.room = state.room.map(|room| room - bytes.len());
        for piece in bytes.chunks(BUFFER) {
            state.pending.extend_from_slice(piece);
            if state.pending.len() >= BUFFER {
                state.deliver_pending()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().deliver_pending()
    }
}

/// The script's last `Content-Length`, which is left as the only one, if it is a number.
fn declared_length(response: &mut Response<()>) -> Option<usize> {
    let last = response.headers().get_all(CONTENT_LENGTH).iter().next_back()?;
    let length: Option<usize> = last.to_str().ok().and_then(|text| text.parse().ok());
    response.headers_mut().remove(CONTENT_LENGTH);
    response.headers_mut().insert(CONTENT_LENGTH, length?.into());
    length
}

fn translate(head: &Head) -> Response<()> {
    let mut response = Response::new(());
    // A status line that the script gave is what PHP sends, whatever code it set afterwards.
    let mut words = head.status_line.as_deref().unwrap_or_default().splitn(3, |&byte| byte == b' ').skip(1);
    let status = match words.next() {
        Some(code) => StatusCode::from_bytes(code).ok(),
        None => head.status.and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok()),
    };
    let status = status.filter(|status| !status.is_informational());
    *response.status_mut() = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    if let Some(Ok(reason)) = words.next().filter(|_| status.is_some()).map(ReasonPhrase::try_from) {
        response.extensions_mut().insert(reason);
    }
    for (name, value) in head.headers.iter().filter_map(|header| parse_header(header)) {
        // How the body is framed is the server's business. The map holds tens of thousands of names.
        if name != TRANSFER_ENCODING && response.headers_mut().try_append(name, value).is_err() {
            break;
        }
    }
    response
}

/// `None` for a header that HTTP doesn't allow.
fn parse_header(header: &[u8]) -> Option<(HeaderName, HeaderValue)> {
    let colon = header.iter().position(|&byte| byte == b':')?;
    let name = HeaderName::from_bytes(header[..colon].trim_ascii_end()).ok()?;
    Some((name, HeaderValue::from_bytes(header[colon + 1..].trim_ascii()).ok()?))
}
