//! Writing to a stream, flushing it and moving in it.

use std::io::SeekFrom;

use super::{CHUNK, Stream};
use crate::common::*;
use crate::file::filters::{Buckets, Flush, Verdict};

impl Stream {
    /// Gives how many bytes were taken, or `None` if writing fails at once.
    pub fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        if bytes.is_empty() {
            return Ok(Some(0));
        }
        let written = match self.write_filters.is_empty() {
            true => self.write_unfiltered(vm, bytes)?,
            false => self.write_through_filters(vm, [bytes.into()].into(), Flush::No)?,
        };
        if written != Some(0) {
            self.is_dirty.set(true);
        }
        Ok(written)
    }

    pub fn write_unfiltered(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        if self.unread_len() > 0 && self.backend.is_seekable(vm) {
            self.discard_unread();
            self.backend.seek(vm, SeekFrom::Start(self.position()))?;
        }
        let most = if self.backend.is_written_in_php() { self.chunk_size.get() } else { usize::MAX };
        let mut total = 0;
        while total < bytes.len() {
            let rest = &bytes[total..];
            match self.backend.write(vm, &rest[..rest.len().min(most)])? {
                None if total == 0 => return Ok(None),
                None | Some(0) => break,
                Some(written) => {
                    total += written;
                    self.position.update(|position| position.saturating_add(written as u64));
                }
            }
        }
        Ok(Some(total))
    }

    /// Gives how much the first filter says that it has consumed.
    fn write_through_filters(&self, vm: &mut Vm, input: Buckets, flush: Flush) -> Result<Option<usize>> {
        let (verdict, consumed) = self.write_filters.run(vm, self, input, flush)?;
        let mut result = Some(consumed);
        match verdict {
            Verdict::PassOn(output) => {
                for bucket in output {
                    result = self.write_unfiltered(vm, &bucket)?.and(result);
                }
            }
            Verdict::FeedMe => {}
            Verdict::Fatal => result = None,
        }
        Ok(result)
    }

    pub fn flush(&self, vm: &mut Vm) -> Result<bool> {
        self.flush_as(vm, Flush::Pending)
    }

    pub(super) fn flush_as(&self, vm: &mut Vm, flush: Flush) -> Result<bool> {
        if !self.write_filters.is_empty() {
            self.write_through_filters(vm, Buckets::new(), flush)?;
        }
        self.is_dirty.set(false);
        self.backend.flush(vm)
    }

    /// Copies up to `limit` bytes to another stream. `None` if reading or writing fails.
    pub fn copy_to(&self, vm: &mut Vm, target: &Self, limit: usize) -> Result<Option<usize>> {
        let is_watched = self.backend.is_written_in_php() || !target.write_filters.is_empty();
        let step = if is_watched { CHUNK } else { 32 * CHUNK };
        let mut total = 0;
        while total < limit {
            let Some(bytes) = self.read(vm, step.min(limit - total))? else { return Ok(None) };
            if bytes.is_empty() {
                break;
            }
            if target.write(vm, &bytes)?.is_none_or(|written| written < bytes.len()) {
                return Ok(None);
            }
            total += bytes.len();
        }
        Ok(Some(total))
    }

    /// Takes the backend's word for where it is, as after opening it to append.
    pub fn locate(&self, vm: &mut Vm, by: SeekFrom) -> Result<()> {
        if let Some(position) = self.backend.seek(vm, by)? {
            self.position.set(position);
        }
        Ok(())
    }

    /// A position that is negative as an `i64` is one that only a wrapper written in PHP might accept.
    pub fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<bool> {
        let absolute = match to {
            SeekFrom::Current(offset) => SeekFrom::Start((self.position() as i64).saturating_add(offset) as u64),
            _ => to,
        };
        if let SeekFrom::Start(target) = absolute
            && let Some(ahead) = target.checked_sub(self.position())
            && (1..=self.unread_len() as u64).contains(&ahead)
        {
            self.take(ahead as usize);
            self.has_ended.set(false);
            return Ok(true);
        }
        if self.backend.is_seekable(vm) {
            if !self.write_filters.is_empty() {
                self.flush(vm)?;
            }
            if let Some(position) = self.backend.seek(vm, absolute)? {
                self.discard_unread();
                self.position.set(position);
                self.has_ended.set(false);
                return Ok(true);
            }
            if self.backend.is_seekable(vm) {
                return Ok(false);
            }
        }
        match to {
            SeekFrom::Current(offset @ 1..) => self.skip(vm, span::to_size(offset)),
            _ => vm.fail_with("Stream does not support seeking"),
        }
    }

    /// Moves forward by reading.
    fn skip(&self, vm: &mut Vm, mut count: usize) -> Result<bool> {
        while count > 0 {
            let Some(bytes) = self.read(vm, count.min(CHUNK))?.filter(|bytes| !bytes.is_empty()) else {
                return Ok(false);
            };
            count -= bytes.len();
        }
        self.has_ended.set(false);
        Ok(true)
    }
}
