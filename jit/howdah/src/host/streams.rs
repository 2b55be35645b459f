//! Standard input, output and error.
//!
//! Output that is held back is flushed before anything that a person could notice coming out of order: an error,
//! a wait for input, or a sleep.

use std::io::{self, BufWriter, Write};

use howdah_runtime::host::Descriptor;

use super::descriptors::write_all;
use super::outlet::Outlet;
use crate::{Error, ErrorKind};

const BUFFER: usize = 64 << 10;

enum Output {
    Captured(Vec<u8>),
    Writer(BufWriter<Box<dyn Write>>),
    Process(Outlet),
}

enum Errors {
    Dropped,
    Writer(Box<dyn Write>),
    Process,
}

pub struct Streams {
    output: Output,
    pub capture_limit: usize,
    /// Once output has failed, every write fails until the engine's caller has been told.
    failure: Option<io::Error>,
    errors: Errors,
    has_input: bool,
}

impl Default for Streams {
    fn default() -> Self {
        let output = Output::Captured(Vec::new());
        Self { output, capture_limit: 128 << 20, failure: None, errors: Errors::Dropped, has_input: false }
    }
}

impl Streams {
    pub fn of_process() -> Self {
        Self { output: Output::Process(Outlet::new()), errors: Errors::Process, has_input: true, ..Self::default() }
    }

    pub fn send_output_to(&mut self, writer: Box<dyn Write>) {
        self.output = Output::Writer(BufWriter::with_capacity(BUFFER, writer));
    }

    pub fn send_errors_to(&mut self, writer: Box<dyn Write>) {
        self.errors = Errors::Writer(writer);
    }

    /// Whether one of the standard streams is the process's own. `None` for any other descriptor.
    pub fn is_inherited(&self, descriptor: Descriptor) -> Option<bool> {
        match descriptor {
            Descriptor::INPUT => Some(self.has_input),
            Descriptor::OUTPUT => Some(matches!(self.output, Output::Process(_))),
            Descriptor::ERROR => Some(matches!(self.errors, Errors::Process)),
            _ => None,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.status()?;
        let written = match &mut self.output {
            Output::Captured(captured) if captured.len() + bytes.len() > self.capture_limit => {
                Err(io::Error::other("there is more of it than the memory limit"))
            }
            Output::Captured(captured) => captured.write_all(bytes),
            Output::Writer(writer) => writer.write_all(bytes),
            Output::Process(outlet) => outlet.write(bytes),
        };
        self.keep_failure(written)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.status()?;
        let flushed = match &mut self.output {
            Output::Captured(_) => Ok(()),
            Output::Writer(writer) => writer.flush(),
            Output::Process(outlet) => outlet.flush(),
        };
        self.keep_failure(flushed)
    }

    fn keep_failure(&mut self, result: io::Result<()>) -> io::Result<()> {
        self.failure = result.err();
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

    /// Writes the last words of an engine that has ended, even if they pass the limit on what is captured.
    pub fn write_last(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.capture_limit = usize::MAX;
        // A failure is kept, for `finish` to report.
        let _ = self.write(bytes);
        self.finish()
    }

    pub fn take_captured(&mut self) -> Vec<u8> {
        if let Output::Captured(captured) = &mut self.output { std::mem::take(captured) } else { Vec::new() }
    }

    pub fn write_error(&mut self, bytes: &[u8]) {
        // A failure of the output is kept, and one of standard error has nowhere to be reported.
        let _ = self.flush();
        let _ = match &mut self.errors {
            Errors::Dropped => Ok(()),
            Errors::Writer(writer) => writer.write_all(bytes),
            Errors::Process => write_all(Descriptor::ERROR, bytes),
        };
    }
}
