//! One connection from a web server: reading each request in full, and writing its response at the client's pace.
//!
//! A worker sees neither. So a slow or vanished client doesn't hold one.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use http::StatusCode;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

use super::intake::{Intake, Request, Step, put_end};
use super::listener::{MAX_CONNECTIONS, Stream};
use super::metrics::Metrics;
use super::pool::Pool;
use super::record::{Kind, Record, put_record, put_stream};
use super::{link, log, pages};

/// How long a client may pause within a request.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a client may take over one piece of a response.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
/// Records that have come already are gathered into writes of this size.
const WRITE_BUFFER: usize = 128 << 10;
/// The most that the bodies of all requests in progress may take together, unless one alone may take more.
const MAX_BODY_BYTES: u64 = 2 << 30;

/// What all connections share.
pub struct Service {
    pub pool: Rc<Pool>,
    pub metrics: RefCell<Metrics>,
    /// Whether to leave requests out of the log.
    pub is_quiet: bool,
    pub is_stopping: Cell<bool>,
    /// How many requests have begun to arrive, and have not been answered in full.
    pub in_progress: Cell<usize>,
    pub body_bytes: Cell<u64>,
}

/// Counts a request, and its body, for as long as it is in progress.
struct InProgress<'a> {
    service: &'a Service,
    body_bytes: u64,
}

impl<'a> InProgress<'a> {
    fn new(service: &'a Service) -> Self {
        service.in_progress.update(|count| count + 1);
        Self { service, body_bytes: 0 }
    }

    fn set_body_bytes(&mut self, bytes: u64) {
        let before = std::mem::replace(&mut self.body_bytes, bytes);
        self.service.body_bytes.update(|total| total - before + bytes);
    }
}

impl Drop for InProgress<'_> {
    fn drop(&mut self) {
        self.set_body_bytes(0);
        self.service.in_progress.update(|count| count - 1);
    }
}

struct Connection<'a> {
    service: &'a Service,
    stream: BufReader<Box<dyn Stream>>,
    /// The records that are to be written next.
    out: Vec<u8>,
}

pub async fn serve(service: Rc<Service>, stream: Box<dyn Stream>) {
    let mut connection = Connection { service: &service, stream: BufReader::new(stream), out: Vec::new() };
    // Any other error says only that the client has gone.
    if let Err(error) = connection.serve_all().await
        && matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::OutOfMemory)
    {
        log::refused(&error);
    }
}

impl Connection<'_> {
    async fn serve_all(&mut self) -> io::Result<()> {
        loop {
            let mut progress = InProgress::new(self.service);
            let keeps_connection = match self.read_request(&mut progress).await? {
                Step::Run(request) => {
                    let keeps_connection = request.keeps_connection;
                    self.answer(Rc::new(request)).await?;
                    keeps_connection
                }
                Step::Close(_) => false,
                Step::Reply(_) | Step::ReadOn => true,
            };
            drop(progress);
            // A kept connection may be idle for as long as the web server likes.
            if !keeps_connection || self.stream.fill_buf().await?.is_empty() || self.service.is_stopping.get() {
                return Ok(());
            }
        }
    }

    /// Reads until a request is whole, or no request is open. Gives the last step, whose records have been sent.
    async fn read_request(&mut self, progress: &mut InProgress<'_>) -> io::Result<Step> {
        let max_post_size = self.service.pool.max_post_size.get();
        let mut intake = Intake { max_connections: MAX_CONNECTIONS, max_post_size, current: None };
        loop {
            let record = timeout(READ_TIMEOUT, Record::read(&mut self.stream)).await??;
            let step = intake.take(record)?;
            if let Step::Reply(records) | Step::Close(records) = &step {
                self.out.extend(records);
                self.flush().await?;
            }
            let Some(request) = &intake.current else { return Ok(step) };
            progress.set_body_bytes(request.body.len() as u64);
            if !request.body.is_empty()
                && self.service.body_bytes.get() > MAX_BODY_BYTES.max(max_post_size.unwrap_or(0))
            {
                return Err(io::Error::new(io::ErrorKind::OutOfMemory, "the requests in progress have too much body"));
            }
        }
    }

    async fn answer(&mut self, request: Rc<Request>) -> io::Result<()> {
        if let Some((content_type, page)) = pages::find(self.service, &request) {
            self.put_page(&request, StatusCode::OK, content_type, &page);
            return self.end(&request).await;
        }
        let started = Instant::now();
        let outcome = self.run(&request).await;
        // As in nginx's log, 499 stands for a response that was cut short.
        let status = *outcome.as_ref().unwrap_or(&499);
        self.service.metrics.borrow_mut().count(status, started.elapsed());
        if !self.service.is_quiet {
            log::answered(&request, status, started.elapsed());
        }
        outcome?;
        self.end(&request).await
    }

    /// Has a worker run a request, and passes its response on, but for the end. Gives the status.
    async fn run(&mut self, request: &Rc<Request>) -> io::Result<u16> {
        if request.is_too_large {
            return Ok(self.refuse(request, StatusCode::PAYLOAD_TOO_LARGE));
        }
        let Some(mut response) = self.service.pool.submit(request.clone()) else {
            return Ok(self.refuse(request, StatusCode::SERVICE_UNAVAILABLE));
        };
        let mut has_begun = false;
        while let Some(Record { kind, content, .. }) = response.recv().await {
            if kind == link::ANSWERED {
                return Ok(content.try_into().map_or(0, u16::from_be_bytes));
            }
            has_begun |= kind == Kind::STDOUT;
            put_record(&mut self.out, kind, request.id, &content);
            if response.is_empty() || self.out.len() >= WRITE_BUFFER {
                self.flush().await?;
            }
        }
        // Closing the connection is the only way to say that a response is not whole.
        if has_begun {
            Err(io::ErrorKind::UnexpectedEof.into())
        } else {
            Ok(self.refuse(request, StatusCode::BAD_GATEWAY))
        }
    }

    fn refuse(&mut self, request: &Request, status: StatusCode) -> u16 {
        self.put_page(request, status, "text/plain", &format!("{status}\n"));
        status.as_u16()
    }

    fn put_page(&mut self, request: &Request, status: StatusCode, content_type: &str, body: &str) {
        let page = format!("Status: {status}\r\nContent-Type: {content_type}\r\nCache-Control: no-store\r\n\r\n{body}");
        put_stream(&mut self.out, Kind::STDOUT, request.id, page.as_bytes());
    }

    async fn end(&mut self, request: &Request) -> io::Result<()> {
        put_record(&mut self.out, Kind::STDOUT, request.id, &[]);
        put_end(&mut self.out, request.id);
        self.flush().await
    }

    async fn flush(&mut self) -> io::Result<()> {
        timeout(WRITE_TIMEOUT, self.stream.write_all(&self.out)).await??;
        self.out.clear();
        Ok(())
    }
}
