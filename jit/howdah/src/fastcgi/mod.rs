//! `howdah --fastcgi`: a pool of workers behind a web server, as php-fpm is.
//!
//! The **supervisor** is one thread that runs no PHP. It talks to the web server, queues requests, and looks after the
//! workers. Each **worker** is a process with one engine, so nothing that a request does can harm another.
//!
//! ```text
//! web server <--> connection --> pool's queue --> process <-- link --> worker
//!                 (intake)       (roster)
//! ```

mod connection;
mod intake;
mod link;
mod listener;
mod log;
mod metrics;
mod pages;
mod pool;
mod process;
mod record;
mod roster;
mod user;
pub mod worker;

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use connection::Service;
use listener::{Listener, MAX_CONNECTIONS};
use metrics::Metrics;
use pool::Pool;
pub use process::Launcher;
use rustix::process::{Resource, Rlimit, WaitOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR2};
use signal_hook::iterator::Signals;
use tokio::sync::Semaphore;
use tokio::task::{LocalSet, spawn_local};
use tokio::time::sleep;
use user::User;

use crate::inspect::Journal;

/// How often the supervisor looks for signals, and for workers to reap or to start.
const TICK: Duration = Duration::from_millis(50);
/// How long it waits after failing to start a worker.
const RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Limits {
    pub workers: usize,
    /// How many requests may wait for a worker.
    pub max_queue: usize,
    /// How long a worker may have a request before it is killed.
    pub request_timeout: Option<Duration>,
}

pub struct Supervisor {
    pub address: String,
    pub user: Option<String>,
    pub limits: Limits,
    /// Whether to leave requests out of the log.
    pub is_quiet: bool,
    pub launcher: Launcher,
    /// Set under `--explore`.
    pub journal: Option<Arc<Journal>>,
}

impl Supervisor {
    /// Serves until the process is told to stop. Gives the workers' statistics, as JSON. `started` is called once
    /// it is serving, as its user.
    pub fn run(self, started: impl FnOnce() -> Result<(), String>) -> Result<String, String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
        LocalSet::new().block_on(&runtime, self.serve(started))
    }

    async fn serve(self, started: impl FnOnce() -> Result<(), String>) -> Result<String, String> {
        let find_user = |name: &String| User::named(name).ok_or_else(|| format!("there is no user {name}"));
        let user = self.user.as_ref().map(find_user).transpose()?;
        let listener = Listener::bind(&self.address, user.as_ref());
        let listener = listener.map_err(|error| format!("can't listen on {}: {error}", self.address))?;
        if let Some((user, name)) = user.zip(self.user.as_ref()) {
            user.assume().map_err(|error| format!("can't become the user {name}: {error}"))?;
        }
        prepare_process().map_err(cannot_start)?;
        let mut signals = Signals::new([SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR2]).map_err(cannot_start)?;

        let pool = Rc::new(Pool::new(self.limits, self.journal.clone()));
        // A worker that can't start has said why.
        pool.enrol(self.launcher.launch().await.map_err(|error| format!("can't start a worker: {error}"))?);
        let service = Rc::new(Service {
            pool: pool.clone(),
            metrics: RefCell::new(Metrics::new()),
            is_quiet: self.is_quiet,
            is_stopping: Cell::new(false),
            in_progress: Cell::new(0),
            body_bytes: Cell::new(0),
        });
        let address = listener.address().map_err(cannot_start)?;
        log::notice(&format!("FastCGI server ({address}) started, with {} workers", self.limits.workers));
        started()?;
        let accepting = spawn_local(accept_all(listener, service.clone()));

        while !service.is_stopping.get() || service.in_progress.get() > 0 {
            match signals.pending().next() {
                Some(SIGHUP | SIGUSR2) => self.reload(&pool).await,
                Some(_) if service.is_stopping.replace(true) => {
                    pool.kill_all();
                    break;
                }
                Some(_) => {
                    log::notice("Stopping, once the requests in progress are answered");
                    accepting.abort();
                }
                None if pool.roster.borrow().needs_launch() => self.restart(&pool).await,
                None => {}
            }
            reap_and_wait().await;
        }
        // A worker may still be running what follows `fastcgi_finish_request`.
        while pool.roster.borrow().members().next().is_some() {
            pool.retire_all();
            if signals.pending().any(|signal| !matches!(signal, SIGHUP | SIGUSR2)) {
                pool.kill_all();
            }
            reap_and_wait().await;
        }
        Ok(pool.stats_json())
    }

    /// Replaces the workers by ones that have read the settings afresh. If those are bad, the old ones go on.
    async fn reload(&self, pool: &Rc<Pool>) {
        match self.launcher.launch().await {
            Ok(process) => {
                pool.retire_all();
                pool.enrol(process);
                log::notice("Reloaded");
            }
            Err(error) => log::notice(&format!("Can't reload, so the old workers go on: {error}")),
        }
    }

    /// Starts a worker from nothing, as none can be forked.
    async fn restart(&self, pool: &Rc<Pool>) {
        match self.launcher.launch().await {
            Ok(process) => drop(pool.enrol(process)),
            Err(error) => {
                log::notice(&format!("Can't start a worker: {error}"));
                if pool.roster.borrow().staying() == 0 {
                    pool.drop_queue();
                }
                sleep(RETRY).await;
            }
        }
    }
}

fn cannot_start(error: io::Error) -> String {
    format!("can't start the server: {error}")
}

fn prepare_process() -> io::Result<()> {
    // Forks then become the supervisor's children, as its first worker is.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    // Each connection takes a descriptor. If the system refuses more, connections wait for one.
    let Rlimit { current, maximum } = rustix::process::getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(2 * MAX_CONNECTIONS as u64);
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: current.map(|it| it.max(wanted)), maximum });
    Ok(())
}

async fn reap_and_wait() {
    while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
    sleep(TICK).await;
}

async fn accept_all(listener: Listener, service: Rc<Service>) {
    let vacancies = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(vacancy) = vacancies.clone().acquire_owned().await {
        // A failure mostly means that there are no descriptors left.
        let Ok(stream) = listener.accept().await else {
            sleep(TICK).await;
            continue;
        };
        let served = connection::serve(service.clone(), stream);
        spawn_local(async move {
            served.await;
            drop(vacancy);
        });
    }
}
