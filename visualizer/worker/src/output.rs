//! A script's output, on its way to the page.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};

use crate::Listener;
use crate::host::nanos;

/// Output is sent at most this often, so that a script which prints without end can't flood the page.
const INTERVAL_NANOS: u64 = 30_000_000;
/// The page keeps all output in memory. Past this much, a script ends as it does when its pipe closes.
const MAX_BYTES: usize = 32 << 20;
/// The first few writes go at once, so that they are seen even if the script then gets stuck.
const PROMPT_WRITES: usize = 16;

pub struct Output {
    listener: Listener,
    /// In the order that they were written, each with whether it is for standard error.
    unsent: RefCell<Vec<(Vec<u8>, bool)>>,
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
        self.keep(&bytes[..bytes.len().min(room)], is_error);
        if bytes.len() > room {
            let notice = format!("\nThe script was ended, as its output passed {} MiB.\n", MAX_BYTES >> 20);
            self.keep(notice.as_bytes(), true);
            return Err(ErrorKind::BrokenPipe.into());
        }
        if self.writes.replace(self.writes.get().saturating_add(1)) < PROMPT_WRITES {
            self.send();
        }
        Ok(())
    }

    fn keep(&self, bytes: &[u8], is_error: bool) {
        let mut unsent = self.unsent.borrow_mut();
        match unsent.last_mut() {
            Some((last, was_error)) if *was_error == is_error => last.extend(bytes),
            _ => unsent.push((bytes.to_vec(), is_error)),
        }
    }

    pub fn send(&self) {
        // A crash may have come in the middle of a write.
        let Ok(mut unsent) = self.unsent.try_borrow_mut() else { return };
        for (bytes, is_error) in unsent.drain(..) {
            self.listener.output(&bytes, is_error);
        }
        self.next_sending.set(nanos() + INTERVAL_NANOS);
    }

    pub fn send_if_due(&self) {
        if !self.unsent.borrow().is_empty() && nanos() >= self.next_sending.get() {
            self.send();
        }
    }
}
