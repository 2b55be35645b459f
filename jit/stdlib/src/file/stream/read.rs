//! Reading from a stream: by count, by line, or to the end.
//!
//! A wrapper or a filter that is written in PHP sees each call to the backend, so these make the calls that PHP makes.

use super::Stream;
use crate::common::*;
use crate::file::filters::{Buckets, Flush, Verdict};
use crate::string::search::find;

/// The most that is asked of a backend at once, between two looks at the limits.
const LARGEST_READ: usize = 1 << 20;

impl Stream {
    /// Whether there is nothing more to read, as `feof` says.
    pub fn is_at_end(&self, vm: &mut Vm) -> Result<bool> {
        if self.unread_len() > 0 {
            return Ok(false);
        }
        if !self.has_ended.get() && self.backend.has_ended(vm)? {
            self.has_ended.set(true);
        }
        Ok(self.has_ended.get())
    }

    /// Reads once from the backend. `None` if that fails.
    fn fetch(&self, vm: &mut Vm, count: usize) -> Result<Option<Vec<u8>>> {
        let count = count.min(LARGEST_READ);
        vm.reserve(self.unread_len(), 1)?;
        vm.pace_bytes(count)?;
        let chunk = self.backend.read(vm, count).inspect_err(|_| self.has_ended.set(true))?;
        if chunk.is_last || !chunk.bytes.is_empty() {
            self.has_ended.set(chunk.is_last);
        }
        Ok(Some(chunk.bytes).filter(|_| !chunk.has_failed))
    }

    /// Adds to the buffer, in the hope of having `wanted` bytes there. Gives false if reading fails.
    fn fill(&self, vm: &mut Vm, wanted: usize) -> Result<bool> {
        if !self.read_filters.is_empty() {
            return self.fill_through_filters(vm, wanted.min(self.unread_len() + self.chunk_size.get()));
        }
        let bytes = self.fetch(vm, self.chunk_size.get())?;
        Ok(bytes.map(|bytes| self.unread.borrow_mut().append(bytes)).is_some())
    }

    fn fill_through_filters(&self, vm: &mut Vm, wanted: usize) -> Result<bool> {
        while !self.has_ended.get() && self.unread_len() < wanted {
            let bytes = self.fetch(vm, self.chunk_size.get())?;
            if bytes.is_none() && self.unread_len() == 0 {
                return Ok(false);
            }
            let bytes = bytes.unwrap_or_default();
            let is_idle = bytes.is_empty();
            let flush = match (self.has_ended.get(), is_idle) {
                (true, _) => Flush::Closing,
                (false, true) => Flush::Pending,
                (false, false) => Flush::No,
            };
            let input = if is_idle { Buckets::new() } else { [bytes.into()].into() };
            match self.read_filters.run(vm, self, input, flush)?.0 {
                Verdict::PassOn(output) => self.add_unread(&output),
                Verdict::FeedMe => {}
                Verdict::Fatal => {
                    self.has_ended.set(true);
                    return Ok(false);
                }
            }
            if is_idle {
                break;
            }
        }
        Ok(true)
    }

    /// Adds what a filter has passed on to the end of the buffer.
    pub fn add_unread(&self, buckets: &Buckets) {
        for bucket in buckets {
            self.unread.borrow_mut().append(bucket.to_vec());
        }
    }

    /// A copy of the buffer, for a new filter to go through.
    pub fn peek_unread(&self) -> Str {
        self.unread.borrow()[..].into()
    }

    pub fn discard_unread(&self) {
        self.unread.take();
    }

    pub(super) fn take(&self, count: usize) -> Vec<u8> {
        let taken = self.unread.borrow_mut().take(count);
        self.position.update(|position| position.saturating_add(taken.len() as u64));
        taken
    }

    /// Reads once, after the buffer has been emptied. A long read from a file needs no buffer.
    fn read_more(&self, vm: &mut Vm, count: usize) -> Result<Option<Vec<u8>>> {
        let is_long = self.backend.reads_fully() && count > 2 * self.chunk_size.get();
        if !self.read_filters.is_empty() || self.is_buffered.get() && self.chunk_size.get() > 1 && !is_long {
            return Ok(self.fill(vm, count)?.then(|| self.take(count)));
        }
        let bytes = self.fetch(vm, count)?;
        Ok(bytes.inspect(|bytes| self.position.update(|position| position.saturating_add(bytes.len() as u64))))
    }

    /// Up to `count` bytes, or `None` if reading fails at once.
    pub fn read(&self, vm: &mut Vm, count: usize) -> Result<Option<Vec<u8>>> {
        let mut bytes = self.take(count);
        // What a pipe or a socket has already given is not held up by a wait for more.
        let is_enough = !bytes.is_empty() && !self.backend.reads_fully() && !self.backend.is_written_in_php();
        while bytes.len() < count && !is_enough {
            match self.read_more(vm, count - bytes.len())? {
                None if bytes.is_empty() => return Ok(None),
                Some(more) if !more.is_empty() => append(vm, &mut bytes, more)?,
                _ => break,
            }
            if !self.backend.reads_fully() {
                break;
            }
        }
        Ok(Some(bytes))
    }

    /// All that is left, up to a limit.
    pub fn read_rest(&self, vm: &mut Vm, limit: usize) -> Result<Vec<u8>> {
        let is_short = limit < 4 * super::CHUNK;
        let mut step = super::CHUNK;
        if !is_short && let Some(status) = self.backend.metadata(vm)? {
            step += span::to_size(status.size.saturating_sub_unsigned(self.position())).min(usize::MAX / 2);
        }
        let mut all = Vec::new();
        while all.len() < limit && !(is_short && self.is_at_end(vm)?) {
            let wanted = if is_short { limit } else { step }.min(limit - all.len());
            let Some(more) = self.read(vm, wanted)?.filter(|more| !more.is_empty()) else { break };
            append(vm, &mut all, more)?;
            step = super::CHUNK;
            if self.backend.reads_fully() && self.has_ended.get() && self.unread_len() == 0 {
                break;
            }
        }
        Ok(all)
    }

    /// Where the first line in some text ends. The first that is seen decides what ends a line, if that is open.
    pub fn find_line_end(&self, text: &[u8]) -> Option<usize> {
        if self.line_end.get().is_none() {
            let at = memchr::memchr2(b'\r', b'\n', text)?;
            self.line_end.set(Some(if text[at..].starts_with(b"\r\n") { b'\n' } else { text[at] }));
        }
        memchr::memchr(self.line_end.get()?, text)
    }

    /// A line with its end, but no more than `limit` bytes. `None` if there are none.
    pub fn read_line_within(&self, vm: &mut Vm, limit: usize) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while line.len() < limit {
            if self.unread_len() == 0 {
                if !self.has_ended.get() {
                    self.fill(vm, limit - line.len())?;
                }
                if self.unread_len() == 0 {
                    break;
                }
            }
            let end = self.find_line_end(&self.unread.borrow());
            let piece = self.take(end.map_or(usize::MAX, |end| end + 1).min(limit - line.len()));
            append(vm, &mut line, piece)?;
            if end.is_some() {
                break;
            }
        }
        Ok(Some(line).filter(|line| !line.is_empty()))
    }

    pub fn read_line(&self, vm: &mut Vm) -> Result<Option<Vec<u8>>> {
        self.read_line_within(vm, usize::MAX)
    }

    /// The bytes before a delimiter, which is dropped. `None` if it has yet to come, or there is nothing left.
    pub fn read_record(&self, vm: &mut Vm, delimiter: &[u8], limit: usize) -> Result<Option<Vec<u8>>> {
        let mut searched = 0;
        loop {
            let available = self.unread_len().min(limit);
            let start = available.min(searched);
            if let Some(at) = find(&self.unread.borrow()[start..available], delimiter).filter(|_| !delimiter.is_empty())
            {
                searched = start + at;
                break;
            }
            if available < limit {
                self.fill(vm, limit)?;
            }
            if available == limit || self.unread_len() <= available {
                let is_whole = available == limit || available > 0 && self.has_ended.get();
                return Ok(is_whole.then(|| self.take(limit)));
            }
            searched = available.saturating_sub(delimiter.len());
        }
        let record = self.take(searched);
        self.take(delimiter.len());
        Ok(Some(record))
    }
}

/// Adds to bytes that are outside the heap, provided that they would fit in it.
fn append(vm: &mut Vm, bytes: &mut Vec<u8>, more: Vec<u8>) -> Result<()> {
    if bytes.is_empty() {
        *bytes = more;
    } else {
        bytes.extend(more);
    }
    vm.pace_output(bytes)
}
