//! Answering requests that a web server has already routed, and describes in CGI's variables, as php-fpm does.

mod response;
mod script;

use std::io;
use std::time::Duration;

use howdah_stdlib::web::Request;
use http::StatusCode;
use response::CgiResponse;
use script::Variables;
use serde_json::Value;

use super::{Site, Worker};
use crate::{Engine, Error};

/// What becomes of a request, in order.
#[derive(Debug)]
pub enum Event<'a> {
    /// More of a CGI response: its headers, an empty line and its body. It may be held back until a flush.
    Output(&'a [u8]),
    /// The client is to have the output so far.
    Flush,
    /// The response is whole, and has this status. The script may yet run on.
    Answered(u16),
    /// The request has become slow, and is in these calls, one to a line.
    Slow(&'a str),
}

/// An engine that answers one request after another, and whose process may fork between two of them.
#[derive(Debug)]
pub struct Gateway {
    worker: Worker,
    slow_after: Option<Duration>,
    is_leading: bool,
    topic: u32,
    /// What its statistics were when it was forked.
    inherited_stats: Value,
}

impl Gateway {
    /// A request that runs for longer than `slow_after` causes an [`Event::Slow`].
    pub fn new(
        make_engine: impl FnMut() -> Result<Engine, Error> + 'static,
        slow_after: Option<Duration>,
    ) -> Result<Self, Error> {
        // Each request names its own script, so the site is never consulted.
        let worker = Worker::new(Site::new("/")?, make_engine)?;
        Ok(Self { worker, slow_after, is_leading: true, topic: 0, inherited_stats: Value::Null })
    }

    /// Answers a request. If `deliver` fails, PHP takes it that the client has gone.
    pub fn answer(
        &mut self,
        variables: Vec<(Vec<u8>, Vec<u8>)>,
        body: Vec<u8>,
        deliver: impl FnMut(Event<'_>) -> io::Result<()> + 'static,
    ) {
        let mut variables = Variables::new(variables);
        let method = variables.get("REQUEST_METHOD").to_vec();
        let response = CgiResponse::new(method == b"HEAD", self.slow_after, Box::new(deliver));
        let (is_leading, topic) = (self.is_leading, self.topic);
        let engine = match self.worker.engine() {
            Ok(engine) => engine,
            Err(error) => return response.fail(StatusCode::INTERNAL_SERVER_ERROR, &format!("{error}\n")),
        };
        let script = match variables.locate_script() {
            Ok(script) => script,
            Err(refusal) => {
                engine.log(refusal.complaint);
                return response.fail(refusal.status, refusal.page);
            }
        };
        let request = Request {
            method,
            query: variables.get("QUERY_STRING").to_vec(),
            headers: variables.headers(),
            body,
            variables: variables.into_pairs(),
            script: Some(script),
            ..Request::default()
        };
        engine.set_following(!is_leading);
        engine.sample_under(topic);
        match engine.serve(request, Box::new(response.clone())) {
            Ok(_) => response.end(),
            Err(error) => {
                engine.log(&error.to_string());
                response.fail(StatusCode::INTERNAL_SERVER_ERROR, "");
            }
        }
        self.worker.end_request();
    }

    /// Sets the topic that the time of the next requests is sampled under, if the engine is recording.
    pub fn sample_under(&mut self, topic: u32) {
        self.topic = topic;
    }

    /// See [`Worker::trace`].
    pub fn trace(&mut self, topic: Option<u32>, wants_regions: bool) -> Option<howdah_trace::Trace> {
        self.worker.trace(topic, wants_regions)
    }

    /// See [`Worker::max_post_size`].
    pub fn max_post_size(&self) -> Option<u64> {
        self.worker.max_post_size()
    }

    /// Of a worker and its forks, only one should lead. The rest compile nothing but what a very long request needs.
    pub fn set_leading(&mut self, is_leading: bool) {
        self.is_leading = is_leading;
    }

    /// Waits for the engine's threads to end, as they wouldn't survive a fork. They start again when they are needed.
    pub fn end_threads(&mut self) {
        if let Ok(engine) = self.worker.engine() {
            engine.end_threads();
        }
    }

    /// What a fork must do before anything else.
    pub fn start_as_fork(&mut self) {
        self.is_leading = false;
        self.inherited_stats = self.all_stats();
        if let Ok(engine) = self.worker.engine() {
            engine.start_as_fork();
        }
    }

    /// What this process has done itself, as the JSON that `--stats` writes.
    pub fn stats_json(&mut self) -> String {
        let mut stats = self.all_stats();
        subtract(&mut stats, &self.inherited_stats);
        stats.to_string()
    }

    fn all_stats(&mut self) -> Value {
        serde_json::from_str(&self.worker.stats_json()).unwrap_or_default()
    }
}

fn subtract(stats: &mut Value, earlier: &Value) {
    match stats {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| subtract(field, &earlier[key])),
        Value::Array(fallbacks) => {
            for fallback in fallbacks {
                let mut known = earlier.as_array().into_iter().flatten();
                let before = known.find(|known| super::worker::is_same_fallback(known, fallback));
                subtract(fallback, before.unwrap_or(&Value::Null));
            }
        }
        Value::Number(number) => {
            *stats = match number.as_u64() {
                Some(count) => count.saturating_sub(earlier.as_u64().unwrap_or(0)).into(),
                None => (number.as_f64().unwrap_or(0.0) - earlier.as_f64().unwrap_or(0.0)).into(),
            }
        }
        _ => {}
    }
}
