//! Output, and the stack of buffers that `ob_start` puts in its way.

use crate::response::Response;
use crate::{Callable, Result, Str, Value, Vm};

#[derive(Default)]
pub struct Output {
    /// Outermost first.
    pub buffers: Vec<Buffer>,
    /// Whether a buffer's handler is running. Meanwhile, output is dropped.
    pub is_in_handler: bool,
    /// The file and line of the first output that passed all the buffers.
    pub started_at: Option<(howdah_bytecode::Bytes, u32)>,
    /// The end of the output that has passed all the buffers, so that a shell can finish its line.
    pub last_byte: Option<u8>,
    pub response: Response,
}

pub struct Buffer {
    pub contents: Str,
    pub name: Str,
    pub handler: Option<Callable>,
    /// How many bytes make it flush by itself, or 0.
    pub chunk_size: usize,
    /// `PHP_OUTPUT_HANDLER_*` bits: what may be done to it, and what has happened to it.
    pub flags: i64,
}

impl Buffer {
    pub const CLEANABLE: i64 = 0x10;
    pub const FLUSHABLE: i64 = 0x20;
    pub const REMOVABLE: i64 = 0x40;
    pub const STARTED: i64 = 0x1000;
    pub const DISABLED: i64 = 0x2000;
    pub const PROCESSED: i64 = 0x4000;
}

/// Why a buffer is being emptied, in the bits that its handler is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drain {
    Full = 0,
    Clean = 2,
    Flush = 4,
    EndAndFlush = 8,
    EndAndClean = 10,
}

/// The bit that tells a handler of its first call.
const FIRST_CALL: i64 = 1;

impl Output {
    /// Adds a little to the innermost buffer, unless that could have any further effect.
    #[inline]
    pub(crate) fn try_buffer(&mut self, bytes: &[u8]) -> bool {
        let is_plain = |buffer: &&mut Buffer| buffer.chunk_size == 0 && buffer.flags & Buffer::DISABLED == 0;
        let buffer = self.buffers.last_mut().filter(is_plain).filter(|_| !self.is_in_handler && bytes.len() < 1 << 16);
        buffer.map(|buffer| buffer.contents.push(bytes)).is_some()
    }
}

impl Vm {
    #[inline]
    pub fn echo(&mut self, bytes: &[u8]) -> Result<()> {
        if self.output.is_in_handler { Ok(()) } else { self.write_below(self.output.buffers.len(), bytes) }
    }

    /// Writes to whatever lies under the buffer at `level`.
    fn write_below(&mut self, level: usize, bytes: &[u8]) -> Result<()> {
        let Some(level) = self.output.buffers[..level].iter().rposition(|buffer| buffer.flags & Buffer::DISABLED == 0)
        else {
            return self.write_body(bytes);
        };
        self.reserve(bytes.len(), 1)?;
        let buffer = &mut self.output.buffers[level];
        buffer.contents.push(bytes);
        if (1..=buffer.contents.len()).contains(&buffer.chunk_size) {
            // What it passes on may fill the buffer under it, and so on down.
            self.check_native_stack()?;
            self.drain_buffer(level, Drain::Full)
        } else {
            Ok(())
        }
    }

    /// Passes the contents of the buffer at `level` through its handler. Only the innermost may end.
    pub fn drain_buffer(&mut self, level: usize, why: Drain) -> Result<()> {
        let buffer = &mut self.output.buffers[level];
        let mut contents = buffer.contents.clone();
        let phase = why as i64 | if buffer.flags & Buffer::STARTED == 0 { FIRST_CALL } else { 0 };
        let mut outcome = Ok(Value::TRUE);
        if let Some(handler) = buffer.handler.clone().filter(|_| buffer.flags & Buffer::DISABLED == 0) {
            self.output.is_in_handler = true;
            outcome = self.call(&handler, [(&contents).into(), phase.into()]);
            outcome = outcome.and_then(|result| match result.as_bool() {
                Some(false) => Ok(result),
                Some(true) => Ok(Str::empty().into()),
                None => self.to_str(&result).map(Value::from),
            });
            self.output.is_in_handler = false;
        }
        if let Ok(Some(replacement)) = outcome.as_ref().map(Value::as_str) {
            contents = replacement.clone();
        }
        // A handler that misuses the buffers ends the script, and takes them all away.
        let Some(buffer) = self.output.buffers.get_mut(level) else { return outcome.map(drop) };
        let has_failed = outcome.as_ref().map_or(true, |result| result.as_bool() == Some(false));
        buffer.flags |= Buffer::STARTED | if has_failed { Buffer::DISABLED } else { Buffer::PROCESSED };
        buffer.contents = Str::empty();
        if matches!(why, Drain::EndAndFlush | Drain::EndAndClean) {
            self.output.buffers.truncate(level);
        }
        if !matches!(why, Drain::Clean | Drain::EndAndClean) {
            self.write_below(level, &contents)?;
        }
        outcome.map(drop)
    }

    /// Hands the host what the buffers hold, without running PHP, after a run has been abandoned.
    pub fn salvage_output(&mut self) {
        // A response that was abandoned must not pass for a whole one.
        if self.is_serving() {
            return;
        }
        for buffer in std::mem::take(&mut self.output.buffers) {
            // The host keeps its own failures, and there is no script left to end.
            let _ = self.host.write_output(&buffer.contents);
        }
    }

    /// Flushes and removes every buffer, as the script ends.
    pub fn end_output(&mut self) -> Result<()> {
        // A handler that fails must not take the output in the other buffers with it.
        let mut result = Ok(());
        while let Some(level) = self.output.buffers.len().checked_sub(1) {
            if result.is_err() {
                self.output.buffers.iter_mut().for_each(|buffer| buffer.handler = None);
            }
            result = self.drain_buffer(level, Drain::EndAndFlush).and(result);
        }
        if self.is_serving() { result } else { self.flush_response().and(result) }
    }
}
