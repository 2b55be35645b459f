//! What lies under a stream.

pub mod file;
pub mod listing;
pub mod memory;
pub mod standard;
pub mod user;

use std::io::SeekFrom;

use howdah_runtime::host::{Descriptor, Lock, Metadata};

use crate::common::*;

/// What one read from a backend brought.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// Whether the stream has now met its end.
    pub is_last: bool,
    pub has_failed: bool,
}

impl Chunk {
    /// What a read gave, where nothing means the end.
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { is_last: bytes.is_empty(), bytes, has_failed: false }
    }

    pub fn failure() -> Self {
        Self { has_failed: true, ..Self::default() }
    }
}

/// Something that a program may ask of a stream.
#[derive(Clone, Copy)]
pub enum StreamOption {
    Blocking(bool),
    Timeout {
        seconds: i64,
        microseconds: i64,
    },
    /// A buffer's size, or 0 for none.
    ReadBuffer(i64),
    WriteBuffer(i64),
}

/// Why a backend is asked for its descriptor. The numbers are those that `stream_cast` is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    ToUse = 0,
    ToSelect = 3,
}

/// What became of asking for a lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locking {
    Done,
    Busy,
    Failed,
}

/// The methods take `&self`, because a backend written in PHP may use its own stream meanwhile.
/// Each reports its own failures, and then gives `None` or false.
pub trait Backend: std::any::Any {
    /// The stream's type, as `stream_get_meta_data` gives it.
    fn kind(&self) -> &'static str;

    /// Reads up to `count` bytes.
    fn read(&self, _vm: &mut Vm, _count: usize) -> Result<Chunk> {
        Ok(Chunk::failure())
    }

    /// Gives how many bytes were taken, which is 0 if a stream that doesn't block has no room.
    fn write(&self, vm: &mut Vm, _bytes: &[u8]) -> Result<Option<usize>> {
        vm.notice_here("Stream is not writable").map(|()| None)
    }

    /// Whether one read should go on until it has all that was asked for, as with a file and unlike a pipe.
    fn reads_fully(&self) -> bool {
        false
    }

    /// Whether the stream should read ahead.
    fn is_buffered(&self) -> bool {
        true
    }

    /// Whether the program sees each call, so that reads and writes must come in the sizes that PHP gives them.
    fn is_written_in_php(&self) -> bool {
        false
    }

    /// Whether it holds bytes that a read would give, though its descriptor isn't ready.
    fn has_pending(&self) -> bool {
        false
    }

    /// Whether it knows that it is at its end, though no read has met that.
    fn has_ended(&self, _vm: &mut Vm) -> Result<bool> {
        Ok(false)
    }

    fn is_seekable(&self, _vm: &mut Vm) -> bool {
        false
    }

    /// Whether `ftell` has an answer before anything has been read or written. A pipe has none.
    fn has_position(&self, _vm: &mut Vm) -> bool {
        true
    }

    /// Gives the new position.
    fn seek(&self, _vm: &mut Vm, _to: SeekFrom) -> Result<Option<u64>> {
        Ok(None)
    }

    fn truncate(&self, vm: &mut Vm, _size: u64) -> Result<bool> {
        vm.fail_with("Can't truncate this stream!")
    }

    fn metadata(&self, _vm: &mut Vm) -> Result<Option<Metadata>> {
        Ok(None)
    }

    fn supports_lock(&self, _vm: &mut Vm) -> Result<bool> {
        Ok(false)
    }

    fn lock(&self, _vm: &mut Vm, _lock: Lock, _waits: bool) -> Result<Locking> {
        Ok(Locking::Failed)
    }

    fn flush(&self, _vm: &mut Vm) -> Result<bool> {
        Ok(true)
    }

    /// Whether closing it writes all that flushing would, so that a flush just before would only add to that.
    fn flushes_by_closing(&self) -> bool {
        false
    }

    fn sync(&self, vm: &mut Vm) -> Result<bool> {
        vm.fail_with("Can't fsync this stream!")
    }

    /// Whether the option was set, or `None` if it means nothing here.
    fn set_option(&self, _vm: &mut Vm, _option: StreamOption) -> Result<Option<bool>> {
        Ok(None)
    }

    fn is_blocking(&self, _vm: &mut Vm) -> bool {
        true
    }

    /// What `stream_get_meta_data` starts with, if that isn't the usual state of a stream.
    fn describe(&self, _vm: &mut Vm) -> Option<Array> {
        None
    }

    /// The `wrapper_data` of `stream_get_meta_data`.
    fn wrapper_data(&self) -> Option<Value> {
        None
    }

    fn descriptor(&self, _vm: &mut Vm, _cast: Cast, _reports: bool) -> Result<Option<Descriptor>> {
        Ok(None)
    }

    fn is_directory(&self) -> bool {
        false
    }

    /// The next name in a directory.
    fn read_entry(&self, _vm: &mut Vm) -> Result<Option<Str>> {
        Ok(None)
    }

    /// Whether it must be [closed](Self::close). If not, dropping it is enough.
    fn needs_closing(&self) -> bool {
        false
    }

    fn close(&self, _vm: &mut Vm) -> Result<()> {
        Ok(())
    }
}
