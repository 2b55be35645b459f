//! `howdah -S`: an HTTP server on hyper, in front of [`howdah::web::Worker`]s.
//!
//! There is a thread for each worker, and none for input and output. All connections are tasks of one
//! single-threaded runtime, which is driven by whichever worker has no PHP to run. So with one worker a request
//! never changes threads, and with several, any that is idle takes the next request.

mod body;
mod connection;
mod listener;
pub mod log;
mod socket;
mod worker;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use howdah::web::{Site, sum_stats};
use howdah::{Engine, Error};

use crate::inspect::Journal;
use listener::Listener;
pub use listener::listen;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use worker::{Pool, Report};

/// How long a request may go on once the server is told to stop, and how long it has again once it is interrupted.
const GRACE: Duration = Duration::from_secs(2);

pub struct Server {
    /// `host:port`
    pub address: String,
    pub workers: usize,
    pub site: Site,
    /// Whether to leave requests out of the log.
    pub is_quiet: bool,
    pub make_engine: Box<dyn Fn() -> Result<Engine, Error> + Send + Sync>,
    /// Set under `--explore`.
    pub journal: Option<Arc<Journal>>,
}

impl Server {
    /// Serves until the process is told to stop, and calls `started` once it listens. Gives the workers' statistics,
    /// as JSON.
    pub fn run(self, started: impl FnOnce() -> Result<(), String>) -> Result<String, String> {
        let count = self.workers;
        let cannot_start = |error: io::Error| format!("can't start the server: {error}");
        let mut signals = Signals::new([SIGINT, SIGTERM]).map_err(cannot_start)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
        let (host, addresses) = resolve(&self.address)?;
        let listener = runtime.block_on(async { Listener::new(listen(&addresses)?) });
        let listener = listener.map_err(|error| format!("can't listen on {}: {error}", self.address))?;
        let port = listener.port().map_err(cannot_start)?;

        let pool = Arc::new(Pool::new(runtime, self));
        let (reporter, reports) = mpsc::channel();
        for _ in 0..count {
            pool.start_worker(reporter.clone()).map_err(cannot_start)?;
        }
        let mut max_post_size = None;
        for report in reports.iter().take(count) {
            match report {
                Report::Ready(size) => max_post_size = size,
                Report::Failed(error) => return Err(error.to_string()),
                Report::Stopped(_) => unreachable!("no worker stops before it is told to"),
            }
        }
        log::started(&host, port);
        started()?;
        let listening = connection::Listening { host, port, max_post_size, pool: pool.clone() };
        pool.runtime.spawn(connection::accept_all(listener, Arc::new(listening)));

        signals.forever().next();
        Ok(stop(&pool, &reports, count))
    }
}

/// Ends the workers, and adds up their statistics. One that can't even be interrupted is left out.
fn stop(pool: &Pool, reports: &mpsc::Receiver<Report>, count: usize) -> String {
    let mut stats = Vec::new();
    let mut collect = || {
        let deadline = Instant::now() + GRACE;
        while stats.len() < count
            && let Ok(Report::Stopped(json)) = reports.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            stats.push(json);
        }
    };
    pool.stop(count);
    collect();
    pool.interrupt();
    collect();
    sum_stats(stats)
}

/// The host in `host:port`, and the addresses that the whole stands for.
fn resolve(address: &str) -> Result<(String, Vec<SocketAddr>), String> {
    let invalid = || format!("invalid address {address}: -S takes HOST:PORT");
    let (host, port) = address.rsplit_once(':').ok_or_else(invalid)?;
    let port: u16 = port.parse().map_err(|_| invalid())?;
    let host = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    let addresses = (host, port).to_socket_addrs().map_err(|error| format!("can't listen on {address}: {error}"))?;
    Ok((host.to_owned(), addresses.collect()))
}
