//! The queue of requests, and a task for each worker that takes requests from it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use howdah::web::sum_stats;
use tokio::sync::{Notify, mpsc};
use tokio::task::spawn_local;
use tokio::time::timeout;

use super::intake::Request;
use super::process::{Process, kill};
use super::record::{Kind, Record};
use super::roster::{Duty, REPORT_INTERVAL, Roster, WorkerId};
use super::{Limits, link, log};
use crate::inspect::{Journal, Question, Scribe};

/// How many records of a response wait for a slow client before its worker has to. Each has up to 64 KiB.
const BUFFERED_RECORDS: usize = 1024;
/// How long a worker then waits, before it takes the client to have gone.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);

struct Job {
    request: Rc<Request>,
    /// It gets `STDOUT`, `STDERR` and at last [`link::ANSWERED`]. Without that, the worker has failed.
    reply: mpsc::Sender<Record>,
}

enum Task {
    Duty(Duty),
    Job(Job),
    Question(Question),
}

pub struct Pool {
    pub limits: Limits,
    pub roster: RefCell<Roster>,
    queue: RefCell<VecDeque<Job>>,
    /// The workers that are waiting for something to do, the latest last.
    idle: RefCell<Vec<(WorkerId, Rc<Notify>)>>,
    /// How many workers have crashed, hung or been killed.
    pub lost: Cell<u64>,
    /// The sum of the statistics of the workers that have left.
    past_stats: RefCell<Option<String>>,
    /// As the newest worker has it.
    pub max_post_size: Cell<Option<u64>>,
    /// Set under `--explore`.
    journal: Option<Arc<Journal>>,
}

impl Pool {
    pub fn new(limits: Limits, journal: Option<Arc<Journal>>) -> Self {
        // A fork would repeat its parent's samples, and lose its own each time that it is replaced.
        let uses_forks = journal.is_none();
        Self {
            roster: RefCell::new(Roster::new(limits.workers, uses_forks)),
            journal,
            limits,
            queue: RefCell::default(),
            idle: RefCell::default(),
            lost: Cell::new(0),
            past_stats: RefCell::default(),
            max_post_size: Cell::new(None),
        }
    }

    pub fn queued(&self) -> usize {
        self.queue.borrow().len()
    }

    /// Gives the way by which the response will come, unless the queue is full.
    pub fn submit(&self, request: Rc<Request>) -> Option<mpsc::Receiver<Record>> {
        let free = self.roster.borrow().members().filter(|member| !member.is_busy).count();
        if self.queued() >= self.limits.max_queue + free {
            return None;
        }
        let (reply, response) = mpsc::channel(BUFFERED_RECORDS);
        self.queue.borrow_mut().push_back(Job { request, reply });
        self.wake_one();
        Some(response)
    }

    /// The leader is preferred, as what it runs gets compiled. After that, the one whose caches are warmest.
    fn wake_one(&self) {
        let idle = &mut *self.idle.borrow_mut();
        let leader = self.roster.borrow().leader();
        if let Some(position) = idle.iter().position(|&(id, _)| Some(id) == leader).or(idle.len().checked_sub(1)) {
            idle.remove(position).1.notify_one();
        }
    }

    /// Has every idle worker look for a duty.
    fn wake_all(&self) {
        for (_, bell) in self.idle.take() {
            bell.notify_one();
        }
    }

    pub fn retire_all(&self) {
        self.roster.borrow_mut().retire_all();
        self.wake_all();
    }

    /// Fails the requests that are waiting.
    pub fn drop_queue(&self) {
        self.queue.take();
    }

    pub fn kill_all(&self) {
        for member in self.roster.borrow().members() {
            kill(member.report.pid);
        }
    }

    /// What all workers have done, as of their last reports.
    pub fn stats_json(&self) -> String {
        let roster = self.roster.borrow();
        sum_stats(self.past_stats.borrow().iter().chain(roster.members().map(|member| &member.report.stats)))
    }

    /// Puts a worker to work.
    pub fn enrol(self: &Rc<Self>, mut process: Process) -> WorkerId {
        let id = self.roster.borrow_mut().add(process.report.clone(), Instant::now());
        self.max_post_size.set(process.report.max_post_size);
        let pool = self.clone();
        spawn_local(async move {
            if let Err(error) = pool.attend(id, &mut process).await {
                kill(process.report.pid);
                pool.lost.update(|lost| lost + 1);
                log::lost_worker(process.report.pid, &error);
            }
            pool.roster.borrow_mut().remove(id);
            let past = pool.past_stats.take();
            pool.past_stats.replace(Some(sum_stats(past.iter().chain([&process.report.stats]))));
            pool.wake_all();
        });
        id
    }

    /// Keeps a worker busy until it retires, or fails.
    async fn attend(self: &Rc<Self>, id: WorkerId, process: &mut Process) -> io::Result<()> {
        let bell = Rc::new(Notify::new());
        let mut scribe = self.journal.clone().map(Scribe::new);
        loop {
            match self.next_task(id, &bell, &mut scribe).await {
                Task::Job(job) => {
                    self.roster.borrow_mut().set_busy(id, true);
                    let patience = self.limits.request_timeout.unwrap_or(Duration::MAX);
                    timeout(patience, self.serve(process, job, &mut scribe)).await??;
                    self.roster.borrow_mut().set_busy(id, false);
                }
                Task::Question(question) => {
                    self.pass_on_waking();
                    let trace = process.trace(question.topic, question.wants_regions).await?;
                    question.answer(trace);
                }
                Task::Duty(Duty::Retire) => return process.update_report().await,
                Task::Duty(Duty::Lead) => process.order(link::LEAD).await?,
                Task::Duty(Duty::Report) => {
                    process.update_report().await?;
                    self.roster.borrow_mut().note_report(id, process.report.clone(), Instant::now());
                }
                Task::Duty(Duty::Fork(replaced)) => {
                    let child = async { Process::greet(process.fork().await?).await }.await;
                    let child = child.inspect_err(log::failed_fork).ok().map(|child| self.enrol(child));
                    self.roster.borrow_mut().end_fork(id, child, replaced, Instant::now());
                    self.wake_all();
                }
            }
        }
    }

    /// A worker that turns to something else may have been woken for a request, which another can take meanwhile.
    fn pass_on_waking(&self) {
        if self.queued() > 0 {
            self.wake_one();
        }
    }

    async fn next_task(&self, id: WorkerId, bell: &Rc<Notify>, scribe: &mut Option<Scribe>) -> Task {
        loop {
            let duty = self.roster.borrow_mut().take_duty(id, Instant::now());
            if let Some(duty) = duty {
                self.pass_on_waking();
                return Task::Duty(duty);
            }
            if let Some(question) = scribe.as_mut().and_then(Scribe::waiting_question) {
                return Task::Question(question);
            }
            if let Some(job) = self.queue.borrow_mut().pop_front() {
                return Task::Job(job);
            }
            if let Some(question) = self.rest(id, bell, scribe).await {
                return Task::Question(question);
            }
        }
    }

    /// Waits until a worker is woken, is asked a question, or should report.
    async fn rest(&self, id: WorkerId, bell: &Rc<Notify>, scribe: &mut Option<Scribe>) -> Option<Question> {
        self.idle.borrow_mut().push((id, bell.clone()));
        let mut ringing = std::pin::pin!(bell.notified());
        let waking = std::future::poll_fn(|context| match scribe.as_mut().map(|it| it.poll_question(context)) {
            Some(Poll::Ready(question)) => Poll::Ready(Some(question)),
            _ => ringing.as_mut().poll(context).map(|()| None),
        });
        let question = timeout(REPORT_INTERVAL, waking).await.ok().flatten();
        self.idle.borrow_mut().retain(|&(other, _)| other != id);
        question
    }

    /// Has a worker run a request, and passes on what it says.
    async fn serve(&self, process: &mut Process, job: Job, scribe: &mut Option<Scribe>) -> io::Result<()> {
        let first = async {
            if let Some(scribe) = scribe {
                let topic = scribe.begin(&log::request_line(&job.request));
                process.order_with(link::TOPIC, &topic.to_string()).await?;
            }
            process.send_request(&job.request.params, &job.request.body).await?;
            process.read().await
        };
        let mut record = match first.await {
            Ok(record) => record,
            // These say that it died without reading all of the request, which has therefore not run.
            Err(error) if matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {
                self.queue.borrow_mut().push_front(job);
                return Err(error);
            }
            Err(error) => return Err(error),
        };
        let mut reply = Some(job.reply);
        while record.kind != link::DONE {
            if let (link::ANSWERED, Some(scribe), &[high, low]) = (record.kind, &mut *scribe, &record.content[..]) {
                scribe.end(u16::from_be_bytes([high, low]));
            }
            if record.kind == link::SLOW {
                log::slow(process.report.pid, &job.request, &record.content);
            } else if let Some(client) = &reply
                && client.send_timeout(record, CLIENT_TIMEOUT).await.is_err()
            {
                reply = None;
                process.order(Kind::ABORT_REQUEST).await?;
            }
            record = process.read().await?;
        }
        let has_new_engine = !record.content.is_empty();
        if has_new_engine && let Some(scribe) = scribe {
            scribe.forget_engine();
        }
        Ok(())
    }
}
