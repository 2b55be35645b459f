//! An engine that answers one request after another.

use std::cell::RefCell;
use std::io::{self, Read};
use std::rc::Rc;

use howdah_stdlib::web::Outcome;
use http::request::Parts;
use http::{Method, Request, Response, StatusCode};
use serde_json::Value;

use super::outbox::Outbox;
use super::pages::{error_page, static_file};
use super::site::Target;
use super::{Part, Site, request};
use crate::{Engine, Error};

/// The longest body that [`Worker::handle`] gathers.
const MAX_GATHERED: usize = 256 << 20;
/// How much IR and WebAssembly a running server's trace has, so that it is quick to make and to open.
const MAX_LISTED_CODE: usize = 4 << 20;

/// Answers requests to a [`Site`], one at a time. Compiled code lasts from one to the next, and nothing else does.
///
/// It stays on the thread that made it. A server that wants several requests at once makes one on each of its threads.
pub struct Worker {
    site: Site,
    make_engine: Box<dyn FnMut() -> Result<Engine, Error>>,
    /// `None` from when an engine has failed until a request needs another.
    engine: Option<Engine>,
    max_post_size: Option<u64>,
    /// The sum of the statistics of the engines that have been replaced.
    retired_stats: Option<String>,
    observer: Option<Box<dyn Observer>>,
}

/// Hears of the requests that run PHP, for the command's `--explore`. It is no part of the stable API.
#[doc(hidden)]
pub trait Observer {
    /// Gives the topic that the request's time is to be sampled under.
    fn begin(&mut self, head: &Parts) -> u32;

    /// The request has been answered.
    fn end(&mut self, topic: u32);
}

impl Worker {
    /// `make_engine` is called now, and again whenever an engine has to be replaced. The engine must be allowed to
    /// read the site's scripts. Uploads and sessions also need it to write to a temporary folder.
    pub fn new(site: Site, make_engine: impl FnMut() -> Result<Engine, Error> + 'static) -> Result<Self, Error> {
        let make_engine = Box::new(make_engine);
        let mut worker =
            Self { site, make_engine, engine: None, max_post_size: None, retired_stats: None, observer: None };
        worker.max_post_size = worker.engine()?.max_post_size()?;
        Ok(worker)
    }

    /// Answers a request. A failure of any kind is a response too, and so is a body of over 256 MiB.
    pub fn handle(&mut self, request: Request<Vec<u8>>) -> Response<Vec<u8>> {
        let is_head_request = request.method() == Method::HEAD;
        let gathered = Rc::new(RefCell::new(Gathered::default()));
        let shared = gathered.clone();
        // What PHP had to say of an error is in the response, or in its log.
        let _ = self.stream(request, move |part| shared.borrow_mut().add(part));
        let Gathered { mut response, is_complete } = gathered.take();
        if !is_complete {
            response = error_page(StatusCode::INTERNAL_SERVER_ERROR);
        }
        if is_head_request {
            response.body_mut().clear();
        }
        response
    }

    /// Answers a request, and delivers the response while the script makes it. If `deliver` fails, PHP takes it
    /// that the client has gone.
    ///
    /// An error says what ended the script early, for a log. The request has been answered even so, and the worker
    /// can go on.
    pub fn stream(
        &mut self,
        request: Request<Vec<u8>>,
        deliver: impl FnMut(Part) -> io::Result<()> + 'static,
    ) -> Result<(), Error> {
        let (mut head, body) = request.into_parts();
        let outbox = Outbox::new(head.method == Method::HEAD, Box::new(deliver));
        // Nothing more can be done for a client that has gone, so failures to deliver are passed over.
        let _ = match self.site.locate(head.uri.path()) {
            None => outbox.replace(Part::Whole(error_page(StatusCode::BAD_REQUEST))),
            Some(target) if target.script().is_none() && self.site.router.is_none() => {
                outbox.replace(static_file(&head.method, target.file.as_deref()))
            }
            Some(target) => return self.run_scripts(&mut head, body, &target, &outbox),
        };
        Ok(())
    }

    fn run_scripts(&mut self, head: &mut Parts, body: Vec<u8>, target: &Target, outbox: &Outbox) -> Result<(), Error> {
        let request = request::translate(head, body, &self.site, target);
        let topic = self.observer.as_mut().map(|observer| observer.begin(head));
        let served = self.engine().and_then(|engine| {
            engine.sample_under(topic.unwrap_or(0));
            engine.serve(request, Box::new(outbox.clone()))
        });
        let _ = match served {
            Ok((Outcome::Answered, _)) => outbox.finish(),
            Ok((Outcome::Declined, _)) => outbox.replace(static_file(&head.method, target.file.as_deref())),
            Err(_) => outbox.replace(Part::Whole(error_page(StatusCode::INTERNAL_SERVER_ERROR))),
        };
        if let Some((observer, topic)) = self.observer.as_mut().zip(topic) {
            observer.end(topic);
        }
        // The client has its answer, so it doesn't wait for this.
        self.end_request();
        served?.1.map_or(Ok(()), Err)
    }

    /// Readies the engine for the next request, or else gives it up.
    pub(super) fn end_request(&mut self) {
        if self.engine.as_mut().is_some_and(|engine| engine.reset().is_err()) {
            self.retired_stats = Some(self.stats_json());
            self.engine = None;
        }
    }

    pub(super) fn engine(&mut self) -> Result<&mut Engine, Error> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => (self.make_engine)()?.for_serving()?,
        };
        Ok(self.engine.insert(engine))
    }

    /// The longest body of a `POST` that PHP will look at. A server can leave a longer one unread: given its
    /// `Content-Length`, PHP warns as it would have.
    pub fn max_post_size(&self) -> Option<u64> {
        self.max_post_size
    }

    #[doc(hidden)]
    pub fn set_observer(&mut self, observer: Box<dyn Observer>) {
        self.observer = Some(observer);
    }

    /// What its present engine has recorded so far, with the time of one topic or of all.
    #[doc(hidden)]
    pub fn trace(&mut self, topic: Option<u32>, wants_regions: bool) -> Option<howdah_trace::Trace> {
        let extent = howdah_engine::Extent { topic, max_code_bytes: wants_regions.then_some(MAX_LISTED_CODE) };
        self.engine().ok()?.trace_so_far(extent)
    }

    /// What the worker's engines have done so far, as the JSON that `--stats` writes.
    pub fn stats_json(&mut self) -> String {
        let current = self.engine.as_mut().map(Engine::stats_json);
        sum_stats(self.retired_stats.iter().chain(&current))
    }
}

impl std::fmt::Debug for Worker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Worker").field("site", &self.site).finish_non_exhaustive()
    }
}

/// Adds up the [statistics](Worker::stats_json) of several workers.
pub fn sum_stats(reports: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut total = Value::Null;
    for report in reports {
        add_numbers(&mut total, serde_json::from_str(report.as_ref()).unwrap_or_default());
    }
    format!("{total:#}\n")
}

fn add_numbers(total: &mut Value, more: Value) {
    match (&mut *total, more) {
        (Value::Object(totals), Value::Object(more)) => {
            for (key, value) in more {
                add_numbers(totals.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Number(sum), Value::Number(more)) => {
            *total = match (sum.as_u64(), more.as_u64()) {
                (Some(sum), Some(more)) => sum.saturating_add(more).into(),
                _ => (sum.as_f64().unwrap_or_default() + more.as_f64().unwrap_or_default()).into(),
            }
        }
        (Value::Array(totals), Value::Array(more)) => add_rankings(totals, more),
        (Value::Null, more) => *total = more,
        _ => {}
    }
}

pub(super) fn is_same_fallback(one: &Value, other: &Value) -> bool {
    ["instruction", "reason"].iter().all(|&key| one[key] == other[key])
}

/// Merges two lists of fallbacks, which have the most frequent first.
fn add_rankings(totals: &mut Vec<Value>, more: Vec<Value>) {
    for fallback in more {
        match totals.iter_mut().find(|known| is_same_fallback(known, &fallback)) {
            Some(known) => add_numbers(known, fallback),
            None => totals.push(fallback),
        }
    }
    totals.sort_by_key(|fallback| std::cmp::Reverse(fallback["count"].as_u64()));
}

/// A response that is being put together from its parts.
#[derive(Default)]
struct Gathered {
    response: Response<Vec<u8>>,
    is_complete: bool,
}

impl Gathered {
    fn add(&mut self, part: Part) -> io::Result<()> {
        let is_last = !matches!(part, Part::Head(_) | Part::Chunk(_));
        match part {
            Part::Whole(response) => self.response = response,
            Part::File(response) => {
                let (head, file) = response.into_parts();
                self.response = Response::from_parts(head, Vec::new());
                file.take(MAX_GATHERED as u64 + 1).read_to_end(self.response.body_mut())?;
            }
            Part::Head(head) => self.response = head.map(|()| Vec::new()),
            Part::Chunk(chunk) => self.response.body_mut().extend(chunk),
            Part::End => {}
        }
        if self.response.body().len() > MAX_GATHERED {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.is_complete = is_last;
        Ok(())
    }
}
