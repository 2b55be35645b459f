//! Standard input, output and error.
//!
//! Output is buffered, unless it goes to a terminal. It is flushed before anything that a person could
//! notice coming out of order: an error, a wait for input, or a sleep.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd};

use howdah_runtime::vm::WAIT_SLICE;

use crate::{Error, ErrorKind};

const BUFFER: usize = 64 << 10;

pub struct Streams {
    /// What hasn't been written yet or, without a writer, all that has been captured.
    pending: Vec<u8>,
    output: Option<Box<dyn Write>>,
    is_interactive: bool,
    pub capture_limit: usize,
    /// Once output has failed, every write fails until the engine's caller has been told.
    failure: Option<io::Error>,
    pub errors: Option<Box<dyn Write>>,
    /// The process's own, without the buffer of `io::stdin`, which would hide what is waiting.
    input: Option<File>,
}

impl Default for Streams {
    fn default() -> Self {
        let (pending, capture_limit) = (Vec::new(), 128 << 20);
        Self { pending, output: None, is_interactive: false, capture_limit, failure: None, errors: None, input: None }
    }
}

impl Streams {
    pub fn of_process() -> Self {
        let input = io::stdin().as_fd().try_clone_to_owned().ok().map(File::from);
        let mut streams = Self { input, errors: Some(Box::new(io::stderr())), ..Self::default() };
        streams.send_output_to(Box::new(io::stdout()), io::stdout().is_terminal());
        streams
    }

    pub fn send_output_to(&mut self, writer: Box<dyn Write>, is_interactive: bool) {
        (self.output, self.is_interactive) = (Some(writer), is_interactive);
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.output.is_some() && (self.is_interactive || self.pending.len() + bytes.len() >= BUFFER) {
            return self.send(bytes);
        }
        if self.output.is_none() && self.pending.len() + bytes.len() > self.capture_limit {
            self.failure.get_or_insert_with(|| io::Error::other("there is more of it than the memory limit"));
        }
        self.status().map(|()| self.pending.extend_from_slice(bytes))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.send(b"")
    }

    /// Writes what is pending, and then `more`.
    fn send(&mut self, more: &[u8]) -> io::Result<()> {
        if let (Some(output), None) = (&mut self.output, &self.failure) {
            let sent = [&self.pending, more].iter().try_for_each(|bytes| output.write_all(bytes));
            self.failure = sent.and_then(|()| output.flush()).err();
            self.pending.clear();
        }
        self.status()
    }

    fn status(&self) -> io::Result<()> {
        let copy = |error: &io::Error| error.raw_os_error().map_or(error.kind().into(), io::Error::from_raw_os_error);
        self.failure.as_ref().map(copy).map_or(Ok(()), Err)
    }

    /// Flushes at the end of a call, and reports any failure during it.
    pub fn finish(&mut self) -> Result<(), Error> {
        // The failure itself is kept.
        let _ = self.flush();
        self.failure.take().map_or(Ok(()), |error| {
            let is_closed = error.kind() == io::ErrorKind::BrokenPipe;
            let kind = if is_closed { ErrorKind::OutputClosed } else { ErrorKind::Output };
            Err(Error::new(kind, format!("can't write the output: {error}")))
        })
    }

    pub fn write_last(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.pending.extend_from_slice(bytes);
        self.finish()
    }

    pub fn take_captured(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.pending)
    }

    pub fn write_error(&mut self, bytes: &[u8]) {
        // A failure of the output is kept, and one of standard error has nowhere to be reported.
        let _ = self.flush();
        let _ = self.errors.as_mut().map(|errors| errors.write_all(bytes));
    }

    /// Gives up after a short wait, so that the VM can check its limits.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let _ = self.flush();
        let Some(input) = &mut self.input else { return Ok(0) };
        let mut wanted = libc::pollfd { fd: input.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: it is given one entry, which outlives the call.
        match unsafe { libc::poll(&raw mut wanted, 1, WAIT_SLICE.as_millis() as i32) } {
            0 => Err(io::ErrorKind::Interrupted.into()),
            _ => input.read(buffer),
        }
    }

    pub fn is_terminal(&self, descriptor: u8) -> bool {
        match descriptor {
            0 => self.input.as_ref().is_some_and(File::is_terminal),
            1 => self.is_interactive,
            _ => self.input.is_some() && io::stderr().is_terminal(),
        }
    }
}
