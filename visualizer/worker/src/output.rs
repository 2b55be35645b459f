//! A script's output, on its way to the page.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};

use crate::Listener;
use crate::host::nanos;

/// Output is sent at most this often, so that a script which prints without end can't flood the page.
const INTERVAL_NANOS: u64 = 30_000_000;
/// The page keeps all output in memory. Past this much, a script ends as it does when its pipe closes.
const MAX_BYTES: usize = 32 << 20;
/// The first few writes go at once, so that they are seen even if the engine then crashes.
const PROMPT_WRITES: usize = 16;

pub struct Output {
    listener: Listener,
    /// For standard output, and for standard error.
    unsent: RefCell<[Vec<u8>; 2]>,
    next_sending: Cell<u64>,
    writes: Cell<usize>,
    /// It is `None` once a write hasn't fitted.
    room: Cell<Option<usize>>,
}

impl Output {
    pub fn new(listener: Listener) -> Self {
        let room = Cell::new(Some(MAX_BYTES));
        Self { listener, unsent: RefCell::default(), next_sending: Cell::new(0), writes: Cell::new(0), room }
    }

    pub fn write(&self, bytes: &[u8], is_error: bool) -> io::Result<()> {
        let room = self.room.get().ok_or(ErrorKind::BrokenPipe)?;
        self.room.set(room.checked_sub(bytes.len()));
        self.unsent.borrow_mut()[usize::from(is_error)].extend(&bytes[..bytes.len().min(room)]);
        if bytes.len() > room {
            let notice = format!("\nThe script was ended, as its output passed {} MiB.\n", MAX_BYTES >> 20);
            self.unsent.borrow_mut()[1].extend(notice.bytes());
            return Err(ErrorKind::BrokenPipe.into());
        }
        if self.writes.replace(self.writes.get().saturating_add(1)) < PROMPT_WRITES {
            self.send();
        }
        Ok(())
    }

    pub fn send(&self) {
        for (bytes, is_error) in self.unsent.take().iter().zip([false, true]).filter(|(bytes, _)| !bytes.is_empty()) {
            self.listener.output(bytes, is_error);
        }
        self.next_sending.set(nanos() + INTERVAL_NANOS);
    }

    pub fn send_if_due(&self) {
        if self.unsent.borrow().iter().any(|bytes| !bytes.is_empty()) && nanos() >= self.next_sending.get() {
            self.send();
        }
    }
}
