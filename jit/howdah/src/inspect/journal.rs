//! What a server's `--explore` knows of the requests that have run PHP, and how it asks the workers for their traces.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use howdah_trace::{Listed, Requests, Served, Trace, Visit};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const MAX_RECENT: usize = 100;
/// Further URLs count together.
const MAX_URLS: usize = 1000;
const OTHER_URLS: &str = "(other URLs)";
const MAX_URL_CHARS: usize = 200;
/// A worker answers between two requests. One that takes longer than this to get there is left out.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Journal(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// The newest first, each with the time that it ended.
    recent: VecDeque<(Instant, Visit)>,
    /// Each one's topic is its index plus 1.
    urls: Vec<Listed>,
    topics: HashMap<String, u32>,
    workers: Vec<Contact>,
}

struct Contact {
    questions: UnboundedSender<Question>,
    /// By topic, how many requests its present engine has run, and their time.
    served: HashMap<u32, (u64, f64)>,
    is_busy: bool,
}

/// A request for a worker's trace.
pub struct Question {
    pub topic: Option<u32>,
    pub wants_regions: bool,
    worker: usize,
    deadline: Instant,
    reply: mpsc::Sender<(usize, Option<Trace>)>,
}

impl Question {
    /// Whether the one who asked is still waiting.
    pub(super) fn is_awaited(&self) -> bool {
        Instant::now() < self.deadline
    }

    pub fn answer(self, trace: Option<Trace>) {
        let _ = self.reply.send((self.worker, trace));
    }
}

impl Contact {
    fn totals(&self, topic: Option<u32>) -> (u64, f64) {
        let wanted = self.served.iter().filter(|(own, _)| topic.is_none_or(|topic| topic == **own));
        wanted.fold((0, 0.0), |sum, (_, (requests, ms))| (sum.0 + requests, sum.1 + ms))
    }
}

impl Journal {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives a worker its index, and the questions that will be asked of it.
    pub(super) fn enrol(&self) -> (usize, UnboundedReceiver<Question>) {
        let (questions, receiver) = unbounded_channel();
        let workers = &mut self.entries().workers;
        workers.push(Contact { questions, served: HashMap::new(), is_busy: false });
        (workers.len() - 1, receiver)
    }

    /// Notes that a worker has a new engine, which has none of the last one's samples.
    pub(super) fn forget_engine_of(&self, worker: usize) {
        self.entries().workers[worker].served.clear();
    }

    /// Notes that a worker starts to run PHP for a request, and gives its topic.
    pub(super) fn begin(&self, worker: usize, url: &str) -> u32 {
        let mut entries = self.entries();
        entries.workers[worker].is_busy = true;
        let mut url: String = url.chars().take(MAX_URL_CHARS).collect();
        if entries.urls.len() >= MAX_URLS && !entries.topics.contains_key(&url) {
            url = OTHER_URLS.to_owned();
        }
        let next = entries.urls.len() as u32 + 1;
        let topic = *entries.topics.entry(url.clone()).or_insert(next);
        if topic == next {
            entries.urls.push(Listed { topic, url, ..Listed::default() });
        }
        topic
    }

    pub(super) fn end(&self, worker: usize, topic: u32, status: u16, time: Duration) {
        let ms = time.as_secs_f64() * 1000.0;
        let mut entries = self.entries();
        let contact = &mut entries.workers[worker];
        contact.is_busy = false;
        let served = contact.served.entry(topic).or_default();
        *served = (served.0 + 1, served.1 + ms);
        let listed = &mut entries.urls[topic as usize - 1];
        listed.requests += 1;
        listed.ms += ms;
        listed.slowest_ms = listed.slowest_ms.max(ms);
        entries.recent.truncate(MAX_RECENT - 1);
        entries.recent.push_front((Instant::now(), Visit { topic, status, ms, seconds_ago: 0 }));
    }

    pub fn requests(&self) -> Requests {
        let entries = self.entries();
        let aged = |(ended, visit): &(Instant, Visit)| Visit { seconds_ago: ended.elapsed().as_secs(), ..*visit };
        Requests { urls: entries.urls.clone(), recent: entries.recent.iter().map(aged).collect() }
    }

    /// The time of one topic or of all, from every worker, with the regions of the one that has served it most.
    pub fn trace(&self, topic: Option<u32>) -> Result<Trace, String> {
        let deadline = Instant::now() + PATIENCE;
        let (reply, replies) = mpsc::channel();
        let (leader, asked, url) = {
            let entries = self.entries();
            let listed = |topic: u32| entries.urls.iter().find(|it| it.topic == topic).ok_or("there is no such URL");
            let url = topic.map(listed).transpose()?.map(|listed| listed.url.clone());
            let workers = || entries.workers.iter().enumerate().filter(|(_, it)| !it.questions.is_closed());
            let rank = |it: &Contact| (it.totals(topic).0 > 0, !it.is_busy, it.totals(topic).0);
            let (leader, _) = workers().max_by_key(|(_, contact)| rank(contact)).ok_or("there is no worker")?;
            let mut asked = 0;
            for (index, contact) in workers().filter(|(index, it)| *index == leader || it.totals(topic).0 > 0) {
                let question =
                    Question { topic, wants_regions: index == leader, worker: index, deadline, reply: reply.clone() };
                asked += usize::from(contact.questions.send(question).is_ok());
            }
            (leader, asked, url)
        };
        drop(reply);

        let mut served = Served { url, ..Served::default() };
        let mut traces = Vec::new();
        while let Ok((index, trace)) = replies.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            let (requests, ms) = self.entries().workers[index].totals(topic);
            served.requests += requests;
            served.ms += ms;
            traces.extend(trace.map(|trace| (index, trace)));
        }
        let position = traces.iter().position(|(index, _)| *index == leader);
        let (_, mut trace) = traces.swap_remove(position.ok_or("the server is busy with a long request; try again")?);
        traces.iter().for_each(|(_, other)| trace.add_time_of(other));
        trace.outcome.served = Some(served);
        if !traces.is_empty() {
            let workers = traces.len() + 1;
            trace.left_out.push(format!("The time is that of {workers} workers, and the regions are those of one."));
        }
        if topic.is_some() {
            trace.left_out.push("Regions count the requests for every URL.".to_owned());
        }
        if traces.len() + 1 < asked {
            trace.left_out.push("The time of a worker that was busy is left out.".to_owned());
        }
        Ok(trace)
    }
}
