//! A socket, with or without TLS.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::time::Duration;

use howdah_runtime::host::{Descriptor, Interest, Watch};
use socket2::Socket;

use crate::common::*;

pub struct Connection {
    pub socket: Socket,
    pub tls: RefCell<Option<rustls::Connection>>,
    /// How long a read or a write may wait.
    pub timeout: Cell<Option<Duration>>,
    /// If not, what would wait fails with [`ErrorKind::WouldBlock`].
    pub is_blocking: Cell<bool>,
}

/// A time in seconds, of which a negative one means for ever.
pub fn timeout_of(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok()
}

pub fn default_timeout(vm: &Vm) -> Option<Duration> {
    timeout_of(vm.ini.int("default_socket_timeout") as f64)
}

/// Sends all that TLS has ready.
fn send_records(tls: &mut rustls::Connection, mut socket: &Socket) -> io::Result<()> {
    while tls.wants_write() {
        tls.write_tls(&mut socket)?;
    }
    Ok(())
}

/// Takes in more of what the peer has sent.
fn receive_records(tls: &mut rustls::Connection, mut socket: &Socket) -> io::Result<usize> {
    let count = tls.read_tls(&mut socket)?;
    if let Err(error) = tls.process_new_packets() {
        // The peer is told why, if it is still listening.
        let _ = send_records(tls, socket);
        return Err(io::Error::other(error));
    }
    Ok(count)
}

impl Connection {
    pub fn new(vm: &Vm, socket: Socket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, tls: RefCell::new(None), timeout: default_timeout(vm).into(), is_blocking: true.into() })
    }

    pub fn descriptor(&self) -> Descriptor {
        Descriptor(self.socket.as_raw_fd())
    }

    pub fn wait(&self, vm: &mut Vm, interest: Interest, timeout: Option<Duration>) -> Result<io::Result<()>> {
        let watch = Watch { descriptor: self.descriptor(), interest, is_ready: false };
        let is_ready = vm.wait_for(&mut [watch], timeout)?;
        Ok(is_ready.and_then(|is_ready| is_ready.then_some(()).ok_or(io::Error::from_raw_os_error(libc::ETIMEDOUT))))
    }

    /// Tries something until it doesn't have to wait.
    pub fn patiently<T>(
        &self,
        vm: &mut Vm,
        interest: Interest,
        mut attempt: impl FnMut() -> io::Result<T>,
    ) -> Result<io::Result<T>> {
        loop {
            match attempt() {
                Err(error) if error.kind() == ErrorKind::WouldBlock && self.is_blocking.get() => {}
                result => return Ok(result),
            }
            if let Err(error) = self.wait(vm, interest, self.timeout.get())? {
                return Ok(Err(error));
            }
        }
    }

    fn try_read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut *self.tls.borrow_mut() else { return (&self.socket).read(buffer) };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => receive_records(tls, &self.socket)?,
                // Many servers just hang up.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(0),
                result => return result,
            };
        }
    }

    /// Gives 0 at the end.
    pub fn read(&self, vm: &mut Vm, buffer: &mut [u8]) -> Result<io::Result<usize>> {
        self.patiently(vm, Interest::Read, || self.try_read(buffer))
    }

    /// Whether TLS holds bytes that a read would give, which the system no longer knows of.
    pub fn has_pending(&self) -> bool {
        let mut tls = self.tls.borrow_mut();
        tls.as_mut().and_then(|tls| tls.process_new_packets().ok()).is_some_and(|it| it.plaintext_bytes_to_read() > 0)
    }

    fn try_flush(&self) -> io::Result<()> {
        self.tls.borrow_mut().as_mut().map_or(Ok(()), |tls| send_records(tls, &self.socket))
    }

    /// Gives how many of the bytes were taken.
    pub fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<io::Result<usize>> {
        let taken = self.tls.borrow_mut().as_mut().map(|tls| tls.writer().write(bytes));
        let Some(taken) = taken else { return self.patiently(vm, Interest::Write, || (&self.socket).write(bytes)) };
        // TLS has taken them for good, so they are sent even by a socket that doesn't block.
        let was_blocking = self.is_blocking.replace(true);
        let flushed = self.patiently(vm, Interest::Write, || self.try_flush());
        self.is_blocking.set(was_blocking);
        Ok(flushed?.and(taken))
    }

    pub fn write_all(&self, vm: &mut Vm, mut bytes: &[u8]) -> Result<io::Result<()>> {
        while !bytes.is_empty() {
            match self.write(vm, bytes)? {
                Ok(count) => bytes = &bytes[count..],
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Ok(()))
    }

    fn try_handshake(&self) -> io::Result<()> {
        let Some(tls) = &mut *self.tls.borrow_mut() else { return Ok(()) };
        send_records(tls, &self.socket)?;
        while tls.is_handshaking() {
            if receive_records(tls, &self.socket)? == 0 {
                return Err(io::Error::from_raw_os_error(libc::ECONNRESET));
            }
            send_records(tls, &self.socket)?;
        }
        Ok(())
    }

    /// Goes on with the handshake of the TLS that it has been given.
    pub fn handshake(&self, vm: &mut Vm) -> Result<io::Result<()>> {
        self.patiently(vm, Interest::Read, || self.try_handshake())
    }

    pub fn end_tls(&self) {
        if let Some(mut tls) = self.tls.take() {
            tls.send_close_notify();
            // The peer may have gone already.
            let _ = send_records(&mut tls, &self.socket);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.end_tls();
    }
}
