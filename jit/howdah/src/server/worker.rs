//! The workers' threads, and the queue by which requests reach them.

use std::cell::{Cell, RefCell};
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use howdah::web::{Observer, Part, Worker};
use howdah::{Error, Interrupter};
use http::{Request, Response};
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};

use super::body::{Body, Piece};
use super::{Server, log};
use crate::inspect::{Question, Scribe};

/// How long a script waits for a client that reads nothing, before it takes the client to have gone.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

/// A request that has arrived in full, and the way back to its connection.
pub struct Job {
    pub request: Request<Vec<u8>>,
    pub client: SocketAddr,
    pub reply: oneshot::Sender<Response<Body>>,
}

/// What a worker is woken for.
enum Task {
    Job(Job),
    Question(Question),
}

/// What a worker tells the main thread.
pub enum Report {
    /// With its [`Worker::max_post_size`].
    Ready(Option<u64>),
    Failed(Error),
    /// With its statistics.
    Stopped(String),
}

/// Where a worker keeps the interrupter of its present engine.
type InterrupterSlot = Arc<Mutex<Option<Interrupter>>>;

pub struct Pool {
    pub runtime: Runtime,
    pub server: Server,
    /// `None` wakes a worker so that it stops. A connection has one job at most, so their limit bounds the queue.
    queue: mpsc::UnboundedSender<Option<Job>>,
    jobs: tokio::sync::Mutex<mpsc::UnboundedReceiver<Option<Job>>>,
    is_stopping: AtomicBool,
    interrupters: Mutex<Vec<InterrupterSlot>>,
}

impl Pool {
    pub fn new(runtime: Runtime, server: Server) -> Self {
        let (queue, jobs) = mpsc::unbounded_channel();
        Self { runtime, server, queue, jobs: jobs.into(), is_stopping: false.into(), interrupters: Mutex::default() }
    }

    pub fn submit(&self, job: Job) {
        // The pool itself holds the other end.
        let _ = self.queue.send(Some(job));
    }

    /// Has each of this many workers stop after its present request.
    pub fn stop(&self, count: usize) {
        self.is_stopping.store(true, Ordering::Relaxed);
        for _ in 0..count {
            let _ = self.queue.send(None);
        }
    }

    /// Ends the requests that are running.
    pub fn interrupt(&self) {
        for slot in self.interrupters.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            if let Some(interrupter) = &*slot.lock().unwrap_or_else(PoisonError::into_inner) {
                interrupter.interrupt();
            }
        }
    }

    pub fn start_worker(self: &Arc<Self>, reporter: std::sync::mpsc::Sender<Report>) -> io::Result<()> {
        let pool = self.clone();
        let work = move || {
            // The main thread only stops listening when the process is about to end.
            let report = |report| drop(reporter.send(report));
            let scribe = pool.server.journal.clone().map(|journal| Rc::new(RefCell::new(Scribe::new(journal))));
            let status = Rc::new(Cell::new(0));
            let mut worker = match pool.new_worker(scribe.clone(), &status) {
                Ok(worker) => worker,
                Err(error) => return report(Report::Failed(error)),
            };
            report(Report::Ready(worker.max_post_size()));
            while let Some(task) = pool.next_task(scribe.as_deref()) {
                match task {
                    Task::Job(job) => pool.answer(&mut worker, job, &status),
                    Task::Question(question) => {
                        let trace = worker.trace(question.topic, question.wants_regions);
                        question.answer(trace);
                    }
                }
            }
            report(Report::Stopped(worker.stats_json()));
        };
        std::thread::Builder::new().name("worker".to_owned()).spawn(work).map(drop)
    }

    fn new_worker(
        self: &Arc<Self>,
        scribe: Option<Rc<RefCell<Scribe>>>,
        status: &Rc<Cell<u16>>,
    ) -> Result<Worker, Error> {
        let slot = InterrupterSlot::default();
        self.interrupters.lock().unwrap_or_else(PoisonError::into_inner).push(slot.clone());
        let pool = self.clone();
        let logbook = scribe.clone().map(|scribe| Logbook { scribe, status: status.clone() });
        let mut worker = Worker::new(self.server.site.clone(), move || {
            if let Some(scribe) = &scribe {
                scribe.borrow().forget_engine();
            }
            let engine = (pool.server.make_engine)()?;
            *slot.lock().unwrap_or_else(PoisonError::into_inner) = Some(engine.patient_interrupter());
            Ok(engine)
        })?;
        if let Some(logbook) = logbook {
            worker.set_observer(Box::new(logbook));
        }
        Ok(worker)
    }

    /// Serves the connections until one of them has a request for this worker, or the explorer has a question.
    fn next_task(&self, scribe: Option<&RefCell<Scribe>>) -> Option<Task> {
        let mut job = std::pin::pin!(async { self.jobs.lock().await.recv().await });
        let task = self.runtime.block_on(std::future::poll_fn(|context| {
            match scribe.map(|scribe| scribe.borrow_mut().poll_question(context)) {
                Some(Poll::Ready(question)) => Poll::Ready(Some(Task::Question(question))),
                _ => job.as_mut().poll(context).map(|job| job.flatten().map(Task::Job)),
            }
        }));
        task.filter(|_| !self.is_stopping.load(Ordering::Relaxed))
    }

    fn answer(self: &Arc<Self>, worker: &mut Worker, Job { request, client, reply }: Job, status: &Rc<Cell<u16>>) {
        let (method, uri) = (request.method().clone(), request.uri().clone());
        status.set(0);
        let mut courier = Courier { pool: self.clone(), reply: Some(reply), pieces: None, status: status.clone() };
        let outcome = worker.stream(request, move |part| courier.deliver(part));
        if !self.server.is_quiet || outcome.is_err() {
            log::answered(client, status.get(), &method, &uri, outcome.err().as_ref());
        }
    }
}

/// Tells a worker's scribe of the requests that run PHP.
struct Logbook {
    scribe: Rc<RefCell<Scribe>>,
    status: Rc<Cell<u16>>,
}

impl Observer for Logbook {
    fn begin(&mut self, head: &http::request::Parts) -> u32 {
        let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
        self.scribe.borrow_mut().begin(&format!("{} {target}", head.method))
    }

    fn end(&mut self, _topic: u32) {
        self.scribe.borrow_mut().end(self.status.get());
    }
}

/// Carries one response from a worker to its connection.
struct Courier {
    pool: Arc<Pool>,
    reply: Option<oneshot::Sender<Response<Body>>>,
    /// The way to a body that is streamed, for as long as the client is reading it.
    pieces: Option<mpsc::Sender<Piece>>,
    status: Rc<Cell<u16>>,
}

impl Courier {
    fn deliver(&mut self, part: Part) -> io::Result<()> {
        match part {
            Part::Whole(response) => self.start(response.map(Body::of_bytes)),
            Part::File(response) => self.start(Body::of_file(response)),
            Part::Head(head) => {
                let (sender, receiver) = mpsc::channel(1);
                self.pieces = Some(sender);
                self.start(head.map(|()| Body::of_stream(receiver)))
            }
            Part::Chunk(chunk) => self.send(Piece::Data(chunk.into())),
            Part::End => self.send(Piece::End),
        }
    }

    fn start(&mut self, mut response: Response<Body>) -> io::Result<()> {
        self.status.set(response.status().as_u16());
        let taken = response.body_mut().when_taken();
        let reply = self.reply.take().ok_or(io::ErrorKind::BrokenPipe)?;
        reply.send(response).map_err(|_| io::ErrorKind::BrokenPipe)?;
        self.drive(taken).map(drop)
    }

    fn send(&mut self, piece: Piece) -> io::Result<()> {
        let pieces = self.pieces.take().ok_or(io::ErrorKind::BrokenPipe)?;
        self.drive(async {
            pieces.send(piece).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
            // There is room again once hyper has taken the piece, or is done with the body.
            let _ = pieces.reserve().await;
            io::Result::Ok(())
        })??;
        self.pieces = Some(pieces);
        Ok(())
    }

    /// Serves the connections until something has happened. Hyper writes what it takes before it yields.
    fn drive<T>(&self, event: impl Future<Output = T>) -> io::Result<T> {
        Ok(self.pool.runtime.block_on(async { tokio::time::timeout(WRITE_TIMEOUT, event).await })?)
    }
}
