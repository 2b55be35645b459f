//! A worker's process: it does what the supervisor orders, until the link closes.

use std::cell::RefCell;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use howdah::Builder;
use howdah::web::{Event, Gateway};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::link::{self, Report, figure};
use super::record::{Kind, Record, malformed, parse_pairs, put_record, put_stream, put_whole_stream};

/// Output is held back until there is this much, so that a short response takes one write.
const BUFFER: usize = 64 << 10;

/// The worker's end of the link. The engine's standard error shares it.
#[derive(Clone)]
struct Link(Rc<RefCell<LinkState>>);

struct LinkState {
    socket: UnixStream,
    unsent: Vec<u8>,
    /// Output that is in no record yet. The supervisor pays for each record, and a page may have thousands of echoes.
    output: Vec<u8>,
    /// Outside a request, errors go to the server's own log.
    is_in_request: bool,
    /// Whether an engine has been made that the supervisor hasn't heard of.
    has_new_engine: bool,
}

impl LinkState {
    /// Where the next record goes, which is after the output so far.
    fn records(&mut self) -> &mut Vec<u8> {
        put_stream(&mut self.unsent, Kind::STDOUT, 0, &self.output);
        self.output.clear();
        &mut self.unsent
    }

    fn flush(&mut self) -> io::Result<()> {
        self.records();
        let sent = self.socket.write_all(&self.unsent);
        self.unsent.clear();
        sent
    }

    /// While a request runs, the supervisor sends nothing but the news that its client has gone.
    fn check_client(&self) -> io::Result<()> {
        match rustix::io::ioctl_fionread(&self.socket)? {
            0 => Ok(()),
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    fn deliver(&mut self, event: Event<'_>) -> io::Result<()> {
        match event {
            Event::Output(bytes) => {
                self.output.extend_from_slice(bytes);
                if self.output.len() < BUFFER {
                    return Ok(());
                }
            }
            Event::Flush => {}
            Event::Answered(status) => {
                self.is_in_request = false;
                put_record(self.records(), link::ANSWERED, 0, &status.to_be_bytes());
                return self.flush();
            }
            Event::Slow(backtrace) => put_stream(self.records(), link::SLOW, 0, backtrace.as_bytes()),
        }
        self.flush()?;
        self.check_client()
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let state = &mut *self.0.borrow_mut();
        if !state.is_in_request {
            return io::stderr().write(bytes);
        }
        put_stream(state.records(), Kind::STDERR, 0, bytes);
        state.flush().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Worker {
    gateway: Gateway,
    link: Link,
    /// The version of the code that it was forked with.
    inherited_version: u64,
    /// `None` once a request has made it out of date.
    report: Option<Report>,
}

/// Runs the first worker of a pool. Its link is its standard input.
pub fn run(builder: impl Fn() -> Builder + 'static, slow_after: Option<Duration>) -> Result<(), String> {
    // Otherwise `ps` would call it `exe`. Where there is no such file, it has the right name already.
    let _ = std::fs::write("/proc/self/comm", "howdah");
    let socket = take_standard_input().map_err(|error| format!("a worker has no link: {error}"))?;
    let state =
        LinkState { socket, unsent: Vec::new(), output: Vec::new(), is_in_request: false, has_new_engine: false };
    let link = Link(Rc::new(RefCell::new(state)));
    let engines_link = link.clone();
    let make_engine = move || {
        engines_link.0.borrow_mut().has_new_engine = true;
        builder().output(io::stderr()).error_output(engines_link.clone()).build()
    };
    let gateway = Gateway::new(make_engine, slow_after).map_err(|error| error.to_string())?;
    link.0.borrow_mut().has_new_engine = false;
    let mut worker = Worker { gateway, link, inherited_version: 0, report: None };
    match worker.send_report().and_then(|()| worker.obey()) {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(format!("a worker got a bad order: {error}")),
        // The supervisor has let it go. The process is about to end, so there is no point in freeing the engine.
        _ => {
            std::mem::forget(worker);
            Ok(())
        }
    }
}

/// Neither scripts nor the programs that they start may have the link.
fn take_standard_input() -> io::Result<UnixStream> {
    let link = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    Ok(link.into())
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

impl Worker {
    fn obey(&mut self) -> io::Result<()> {
        let mut params = Vec::new();
        let mut body = Vec::new();
        loop {
            let order = Record::read_blocking(&mut self.link.0.borrow_mut().socket)?;
            match order.kind {
                Kind::PARAMS => params.extend(order.content),
                Kind::STDIN if !order.content.is_empty() => body.extend(order.content),
                Kind::STDIN => self.answer(&std::mem::take(&mut params), std::mem::take(&mut body))?,
                // That request is over already.
                Kind::ABORT_REQUEST => {}
                link::REPORT => self.send_report()?,
                link::LEAD => self.gateway.set_leading(true),
                link::FORK => self.fork()?,
                link::TOPIC => self.gateway.sample_under(serde_json::from_slice(&order.content)?),
                link::TRACE => self.send_trace(serde_json::from_slice(&order.content)?)?,
                _ => return Err(malformed("its kind is unknown")),
            }
        }
    }

    fn answer(&mut self, params: &[u8], body: Vec<u8>) -> io::Result<()> {
        self.report = None;
        self.link.0.borrow_mut().is_in_request = true;
        let link = self.link.clone();
        self.gateway.answer(parse_pairs(params)?, body, move |event| link.0.borrow_mut().deliver(event));
        let link = &mut *self.link.0.borrow_mut();
        let news: &[u8] = if std::mem::take(&mut link.has_new_engine) { &[1] } else { &[] };
        put_record(link.records(), link::DONE, 0, news);
        link.flush()
    }

    fn send_trace(&mut self, (topic, wants_regions): (Option<u32>, bool)) -> io::Result<()> {
        let json = self.gateway.trace(topic, wants_regions).map(|trace| trace.to_json()).unwrap_or_default();
        let link = &mut *self.link.0.borrow_mut();
        put_whole_stream(link.records(), link::TRACE, 0, json.as_bytes());
        link.flush()
    }

    fn report(&mut self) -> Report {
        let stats = self.gateway.stats_json();
        let figures = serde_json::from_str(&stats).unwrap_or_default();
        let gained: f64 = ["modules", "files_compiled", "classes_linked"].iter().map(|key| figure(&figures, key)).sum();
        Report {
            pid: rustix::process::getpid().as_raw_pid(),
            resident_bytes: resident_bytes().unwrap_or(0),
            max_post_size: self.gateway.max_post_size(),
            code_version: self.inherited_version + gained as u64,
            stats,
        }
    }

    fn send_report(&mut self) -> io::Result<()> {
        let report = self.report.take().unwrap_or_else(|| self.report());
        let link = &mut *self.link.0.borrow_mut();
        put_whole_stream(link.records(), link::REPORT, 0, report.to_json().as_bytes());
        self.report = Some(report);
        link.flush()
    }

    /// If the system refuses, the child's link closes, which tells the supervisor.
    fn fork(&mut self) -> io::Result<()> {
        let childs_link = link::receive_descriptor(&self.link.0.borrow().socket)?;
        self.gateway.end_threads();
        if !fork_orphan() {
            return Ok(());
        }
        self.link.0.borrow_mut().socket = childs_link.into();
        self.inherited_version = self.report().code_version;
        self.report = None;
        self.gateway.start_as_fork();
        self.send_report()
    }
}

/// Forks a process that is not this one's child, so that no worker has to reap another. Says whether this is it.
fn fork_orphan() -> bool {
    // SAFETY: the engine's threads have ended, so no lock is held. The process in between only forks and exits.
    unsafe {
        match libc::fork() {
            0 if libc::fork() == 0 => return true,
            0 => libc::_exit(0),
            between @ 1.. => drop(rustix::io::retry_on_intr(|| waitpid(Pid::from_raw(between), WaitOptions::empty()))),
            _ => {}
        }
    }
    false
}
