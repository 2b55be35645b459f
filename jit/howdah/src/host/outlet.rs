//! The process's standard output, which must be prompt without costing a system call for each `echo`.
//!
//! Writes go straight out, so that they are seen at once and survive a kill. Only in a flood are they gathered,
//! and then a thread sends on what has waited for [`DELAY`], whatever the script has gone on to do.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use howdah_runtime::host::Descriptor;

use super::descriptors::write_all;

/// A flood is more than `BURST` writes ahead of one in each `INTERVAL`.
const BURST: u32 = 256;
const INTERVAL: Duration = Duration::from_micros(200);
const DELAY: Duration = Duration::from_millis(2);
const BUFFER: usize = 64 << 10;

pub struct Outlet {
    shared: Arc<Shared>,
    /// When the writes so far would have ended, at one in each [`INTERVAL`].
    paced_until: Instant,
    has_thread: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    gathered: Vec<u8>,
    /// What the thread met, for the next write to report.
    failure: Option<io::Error>,
    is_thread_idle: bool,
    is_dismissed: bool,
}

impl State {
    fn send(&mut self) -> io::Result<()> {
        let sent = self.failure.take().map_or_else(|| write_all(Descriptor::OUTPUT, &self.gathered), Err);
        self.gathered.clear();
        sent
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send_stragglers(&self) {
        let mut state = self.state();
        while !state.is_dismissed {
            state.is_thread_idle = state.gathered.is_empty();
            if state.is_thread_idle {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            state = self.changed.wait_timeout(state, DELAY).unwrap_or_else(PoisonError::into_inner).0;
            state.failure = state.send().err();
        }
    }
}

impl Outlet {
    pub fn new() -> Self {
        Self { shared: Arc::default(), paced_until: Instant::now(), has_thread: false }
    }

    /// Counts a write that would go straight out, unless it is part of a flood.
    fn is_flooded(&mut self) -> bool {
        let now = Instant::now();
        if self.paced_until > now + INTERVAL * BURST {
            return true;
        }
        self.paced_until = self.paced_until.max(now) + INTERVAL;
        false
    }

    fn start_thread(&mut self) -> bool {
        if !self.has_thread {
            let shared = self.shared.clone();
            let thread = std::thread::Builder::new().name("output".to_owned()).stack_size(64 << 10);
            self.has_thread = thread.spawn(move || shared.send_stragglers()).is_ok();
        }
        self.has_thread
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.shared.state();
        if !state.gathered.is_empty() && state.gathered.len() + bytes.len() <= BUFFER {
            state.gathered.extend_from_slice(bytes);
            return Ok(());
        }
        state.send()?;
        drop(state);
        // What the rest of the process has printed comes first.
        io::stdout().flush()?;
        if bytes.len() >= BUFFER || !self.is_flooded() || !self.start_thread() {
            return write_all(Descriptor::OUTPUT, bytes);
        }
        let mut state = self.shared.state();
        state.gathered.extend_from_slice(bytes);
        if std::mem::take(&mut state.is_thread_idle) {
            self.shared.changed.notify_one();
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.shared.state().send()
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.shared.state().is_dismissed = true;
        self.shared.changed.notify_one();
    }
}
