//! Streams and directories that are objects of a class which the program has registered.

use std::cell::Cell;
use std::io::SeekFrom;

use howdah_runtime::host::{Descriptor, Lock, Metadata};

use super::{Backend, Cast, Chunk, Locking, StreamOption};
use crate::common::*;
use crate::file::stream::{CHUNK, Stream};
use crate::file::transfer::{LOCK_EX, LOCK_NB, LOCK_SH, LOCK_UN, SEEK_CUR, SEEK_END, SEEK_SET};
use crate::file::wrappers::user::Instance;

constants! {
    Int: STREAM_OPTION_BLOCKING = 1, STREAM_OPTION_READ_BUFFER = 2, STREAM_OPTION_WRITE_BUFFER = 3,
    STREAM_OPTION_READ_TIMEOUT = 4, STREAM_BUFFER_NONE = 0, STREAM_BUFFER_LINE = 1, STREAM_BUFFER_FULL = 2,
    STREAM_CAST_AS_STREAM = Cast::ToUse as i64, STREAM_CAST_FOR_SELECT = Cast::ToSelect as i64,
}

pub struct UserStream {
    instance: Instance,
    /// Until it turns out to have no `stream_seek`.
    is_seekable: Cell<bool>,
}

impl UserStream {
    pub fn new(instance: Instance) -> Self {
        Self { instance, is_seekable: Cell::new(true) }
    }

    fn ask_for_end(&self, vm: &mut Vm) -> Result<bool> {
        match self.instance.try_call(vm, "stream_eof", [])? {
            Some(has_ended) => Ok(has_ended.to_bool()),
            None => self.instance.complain(vm, "stream_eof is not implemented! Assuming EOF").map(|()| true),
        }
    }
}

impl Backend for UserStream {
    fn kind(&self) -> &'static str {
        "user-space"
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        let result = self.instance.try_call(vm, "stream_read", [count.into()])?;
        let Some(result) = result.filter(|result| result.as_bool() != Some(false)) else { return Ok(Chunk::failure()) };
        let bytes = vm.to_str(&result)?;
        let length = bytes.len();
        if length > count {
            let excess = format!("read {} bytes more data than requested", length - count);
            let problem = format!("stream_read - {excess} ({length} read, {count} max) - excess data will be lost");
            self.instance.complain(vm, &problem)?;
        }
        Ok(Chunk { bytes: bytes[..count.min(length)].to_vec(), is_last: self.ask_for_end(vm)?, has_failed: false })
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let result = self.instance.call(vm, "stream_write", [bytes.into()])?;
        if result.as_bool() == Some(false) {
            return Ok(None);
        }
        let Ok(written) = usize::try_from(vm.to_int(&result)?) else { return Ok(None) };
        let length = bytes.len();
        if written > length {
            let excess = format!("wrote {} bytes more data than requested", written - length);
            self.instance.complain(vm, &format!("stream_write {excess} ({written} written, {length} max)"))?;
        }
        Ok(Some(written.min(length)))
    }

    fn is_written_in_php(&self) -> bool {
        true
    }

    fn has_ended(&self, vm: &mut Vm) -> Result<bool> {
        self.ask_for_end(vm)
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        self.is_seekable.get()
    }

    fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        let args = match to {
            SeekFrom::Start(offset) => [offset as i64, SEEK_SET],
            SeekFrom::Current(offset) => [offset, SEEK_CUR],
            SeekFrom::End(offset) => [offset, SEEK_END],
        };
        let moved = self.instance.try_call(vm, "stream_seek", args.map(Value::from))?;
        self.is_seekable.set(moved.is_some());
        if !moved.is_some_and(|moved| moved.to_bool()) {
            return Ok(None);
        }
        Ok(self.instance.call(vm, "stream_tell", [])?.as_int().map(|position| position as u64))
    }

    fn truncate(&self, vm: &mut Vm, size: u64) -> Result<bool> {
        match self.instance.try_call(vm, "stream_truncate", [(size as i64).into()])?.map(|result| result.as_bool()) {
            None => vm.fail_with("Can't truncate this stream!"),
            Some(None) => self.instance.complain(vm, "stream_truncate did not return a boolean!").map(|()| false),
            Some(Some(is_done)) => Ok(is_done),
        }
    }

    fn metadata(&self, vm: &mut Vm) -> Result<Option<Metadata>> {
        let status = self.instance.call(vm, "stream_stat", [])?;
        crate::file::status::from_value(vm, &status)
    }

    fn supports_lock(&self, vm: &mut Vm) -> Result<bool> {
        Ok(self.instance.try_call(vm, "stream_lock", [0.into()])?.is_none_or(|result| result.to_bool()))
    }

    fn lock(&self, vm: &mut Vm, lock: Lock, waits: bool) -> Result<Locking> {
        let operation = match lock {
            Lock::Shared => LOCK_SH,
            Lock::Exclusive => LOCK_EX,
            Lock::Release => LOCK_UN,
        };
        let result = self.instance.call(vm, "stream_lock", [(operation | if waits { 0 } else { LOCK_NB }).into()])?;
        Ok(if result.as_bool() == Some(true) { Locking::Done } else { Locking::Failed })
    }

    fn flush(&self, vm: &mut Vm) -> Result<bool> {
        Ok(self.instance.try_call(vm, "stream_flush", [])?.is_some_and(|flushed| flushed.to_bool()))
    }

    fn set_option(&self, vm: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        let buffer = |option: i64, size: i64| match size {
            0 => [option.into(), STREAM_BUFFER_NONE.into(), CHUNK.into()],
            _ => [option.into(), STREAM_BUFFER_FULL.into(), size.into()],
        };
        let args: [Value; 3] = match option {
            StreamOption::Blocking(blocks) => [STREAM_OPTION_BLOCKING.into(), i64::from(blocks).into(), Value::NULL],
            StreamOption::Timeout { seconds, microseconds } => {
                [STREAM_OPTION_READ_TIMEOUT, seconds, microseconds].map(Value::from)
            }
            StreamOption::ReadBuffer(size) => buffer(STREAM_OPTION_READ_BUFFER, size),
            StreamOption::WriteBuffer(size) => buffer(STREAM_OPTION_WRITE_BUFFER, size),
        };
        Ok(Some(self.instance.call(vm, "stream_set_option", args)?.to_bool()))
    }

    fn wrapper_data(&self) -> Option<Value> {
        Some(self.instance.object().into())
    }

    fn descriptor(&self, vm: &mut Vm, cast: Cast, reports: bool) -> Result<Option<Descriptor>> {
        let problem = match self.instance.try_call(vm, "stream_cast", [(cast as i64).into()])? {
            None => "stream_cast is not implemented!",
            Some(result) if !result.to_bool() => return Ok(None),
            Some(result) => match result.as_resource().and_then(Resource::native::<Stream>) {
                None => "stream_cast must return a stream resource",
                Some(inner) if std::ptr::addr_eq(&*inner.backend, self) => "stream_cast must not return itself",
                Some(inner) => return vm.check_native_stack().and_then(|()| inner.descriptor(vm, cast, reports)),
            },
        };
        if reports {
            self.instance.complain(vm, problem)?;
        }
        Ok(None)
    }

    fn needs_closing(&self) -> bool {
        true
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.instance.try_call(vm, "stream_close", []).map(drop)
    }
}

pub struct UserDirectory(pub Instance);

impl Backend for UserDirectory {
    fn kind(&self) -> &'static str {
        "user-space-dir"
    }

    fn is_directory(&self) -> bool {
        true
    }

    fn read_entry(&self, vm: &mut Vm) -> Result<Option<Str>> {
        let name = self.0.call(vm, "dir_readdir", [])?;
        if name.as_bool().is_some() { Ok(None) } else { vm.to_str(&name).map(Some) }
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        true
    }

    fn seek(&self, vm: &mut Vm, _: SeekFrom) -> Result<Option<u64>> {
        self.0.try_call(vm, "dir_rewinddir", []).map(|_| Some(0))
    }

    fn wrapper_data(&self) -> Option<Value> {
        Some(self.0.object().into())
    }

    fn needs_closing(&self) -> bool {
        true
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.0.try_call(vm, "dir_closedir", []).map(drop)
    }
}
