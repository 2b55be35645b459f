//! The supervisor's handle on one worker's process.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use howdah_trace::Trace;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::io::{AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;
use tokio::time::timeout;

use super::link::{self, Report};
use super::record::{Kind, Record, malformed, put_record, put_stream, put_whole_stream};

/// How long a worker may take over any order but a request. To fork, it first waits for what it is compiling.
const ORDER_TIMEOUT: Duration = Duration::from_secs(30);
/// This is the supervisor's own program even if that has since been replaced, or is in a folder that its user can't enter.
const RUNNING_PROGRAM: &str = "/proc/self/exe";
const READ_BUFFER: usize = 128 << 10;

/// The command that starts a worker from nothing.
pub struct Launcher {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

pub struct Process {
    link: BufReader<UnixStream>,
    /// The last that it has sent.
    pub report: Report,
}

/// The supervisor's end of a new link, and the worker's.
fn new_link() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

impl Launcher {
    pub async fn launch(&self) -> io::Result<Process> {
        let (ours, theirs) = new_link()?;
        let program = if cfg!(target_os = "linux") { Path::new(RUNNING_PROGRAM) } else { &self.program };
        // In a group of its own, it is spared a terminal's Ctrl+C, and can finish its request. The supervisor reaps it.
        drop(Command::new(program).arg0(&self.program).args(&self.args).stdin(theirs).process_group(0).spawn()?);
        Process::greet(ours).await
    }
}

impl Process {
    /// Waits for a new worker's first report.
    pub async fn greet(link: UnixStream) -> io::Result<Self> {
        let mut process = Self { link: BufReader::with_capacity(READ_BUFFER, link), report: Report::default() };
        timeout(ORDER_TIMEOUT, process.read_report()).await??;
        Ok(process)
    }

    pub async fn order(&mut self, kind: Kind) -> io::Result<()> {
        self.order_with(kind, "").await
    }

    pub async fn order_with(&mut self, kind: Kind, details: &str) -> io::Result<()> {
        let mut order = Vec::new();
        put_record(&mut order, kind, 0, details.as_bytes());
        self.link.write_all(&order).await
    }

    pub async fn send_request(&mut self, params: &[u8], body: &[u8]) -> io::Result<()> {
        let mut order = Vec::with_capacity(params.len() + body.len() + 64);
        put_stream(&mut order, Kind::PARAMS, 0, params);
        put_whole_stream(&mut order, Kind::STDIN, 0, body);
        self.link.write_all(&order).await
    }

    pub async fn read(&mut self) -> io::Result<Record> {
        Record::read(&mut self.link).await
    }

    pub async fn update_report(&mut self) -> io::Result<()> {
        self.order(link::REPORT).await?;
        timeout(ORDER_TIMEOUT, self.read_report()).await?
    }

    async fn read_report(&mut self) -> io::Result<()> {
        self.report = Report::parse(&self.read_stream(link::REPORT).await?)?;
        Ok(())
    }

    /// What it has recorded so far, with the time of one topic or of all.
    pub async fn trace(&mut self, topic: Option<u32>, wants_regions: bool) -> io::Result<Option<Trace>> {
        self.order_with(link::TRACE, &json!([topic, wants_regions]).to_string()).await?;
        let json = timeout(ORDER_TIMEOUT, self.read_stream(link::TRACE)).await??;
        Ok(Trace::from_json(&json).ok())
    }

    async fn read_stream(&mut self, kind: Kind) -> io::Result<Vec<u8>> {
        let mut stream = Vec::new();
        loop {
            let record = self.read().await?;
            if record.kind != kind {
                return Err(malformed("a worker spoke out of turn"));
            }
            if record.content.is_empty() {
                return Ok(stream);
            }
            stream.extend(record.content);
        }
    }

    /// Has it fork, and gives the link on which the child will [greet](Self::greet).
    pub async fn fork(&mut self) -> io::Result<UnixStream> {
        let (ours, theirs) = new_link()?;
        self.order(link::FORK).await?;
        let link = self.link.get_ref();
        link.async_io(Interest::WRITABLE, || link::send_descriptor(link, theirs.as_fd())).await?;
        Ok(ours)
    }
}

pub fn kill(pid: i32) {
    if let Some(pid) = Pid::from_raw(pid) {
        // It may be gone already.
        let _ = kill_process(pid, Signal::KILL);
    }
}
