//! A connection as a PHP stream.

use std::cell::Cell;
use std::io::ErrorKind;
use std::mem::MaybeUninit;

use howdah_runtime::host::{Descriptor, Metadata};
use howdah_stdlib::file::backends::file::report_failure;
use howdah_stdlib::file::backends::{Backend, Cast, Chunk, StreamOption};
use howdah_stdlib::file::stream::{Handle, Stream};

use super::address::Address;
use super::connection::{Connection, timeout_of};
use crate::common::*;

pub struct SocketStream {
    pub connection: Connection,
    kind: &'static str,
    /// What it was connected or bound to.
    pub address: Option<Address>,
    has_timed_out: Cell<bool>,
    has_ended: Cell<bool>,
}

impl SocketStream {
    pub fn new(connection: Connection, kind: &'static str) -> Self {
        Self { connection, kind, address: None, has_timed_out: false.into(), has_ended: false.into() }
    }

    pub fn at(connection: Connection, address: &Address) -> Self {
        Self { address: Some(address.clone()), ..Self::new(connection, address.stream_kind()) }
    }

    pub fn open(vm: &mut Vm, connection: Connection, kind: &'static str) -> Handle {
        Stream::open(vm, Self::new(connection, kind), b"r+")
    }
}

impl Backend for SocketStream {
    fn kind(&self) -> &'static str {
        self.kind
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        let mut bytes = vec![0; count];
        let read = self.connection.read(vm, &mut bytes)?;
        self.has_timed_out.set(read.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut));
        let chunk = match read {
            Ok(length) => {
                bytes.truncate(length);
                Chunk::of(bytes)
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => Chunk::default(),
            Err(error) => Chunk { is_last: error.kind() != ErrorKind::TimedOut, ..Chunk::failure() },
        };
        self.has_ended.set(chunk.is_last);
        Ok(chunk)
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        match self.connection.write(vm, bytes)? {
            Ok(length) => Ok(Some(length)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Some(0)),
            Err(error) => {
                self.has_timed_out.set(error.kind() == ErrorKind::TimedOut);
                report_failure(vm, "Send", bytes.len(), &error).map(|()| None)
            }
        }
    }

    fn has_pending(&self) -> bool {
        self.connection.has_pending()
    }

    fn has_ended(&self, _: &mut Vm) -> Result<bool> {
        Ok(!self.has_pending()
            && match self.connection.socket.peek(&mut [MaybeUninit::uninit()]) {
                Ok(length) => length == 0,
                Err(error) => error.kind() == ErrorKind::ConnectionReset,
            })
    }

    fn metadata(&self, vm: &mut Vm) -> Result<Option<Metadata>> {
        Ok(vm.host.open_descriptor(self.connection.descriptor()).and_then(|file| file.metadata()).ok())
    }

    fn set_option(&self, _: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        match option {
            StreamOption::Blocking(is_blocking) => self.connection.is_blocking.set(is_blocking),
            StreamOption::Timeout { seconds, microseconds } => {
                self.connection.timeout.set(timeout_of(seconds as f64 + microseconds as f64 / 1e6));
                self.has_timed_out.set(false);
            }
            _ => return Ok(None),
        }
        Ok(Some(true))
    }

    fn describe(&self, _: &mut Vm) -> Option<Array> {
        let mut data = Array::new();
        if let Some(tls) = &*self.connection.tls.borrow() {
            data.insert_named("crypto", super::tls::describe(tls));
        }
        data.insert_named("timed_out", self.has_timed_out.get());
        data.insert_named("blocked", self.connection.is_blocking.get());
        data.insert_named("eof", self.has_ended.get());
        Some(data)
    }

    fn descriptor(&self, _: &mut Vm, _: Cast, _: bool) -> Result<Option<Descriptor>> {
        Ok(Some(self.connection.descriptor()))
    }
}
