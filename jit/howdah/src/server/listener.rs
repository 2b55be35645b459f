//! Listening on a TCP port, and accepting each connection for as little work in the kernel as can be.

use std::io;
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

/// How many connections may wait to be accepted.
const BACKLOG: u32 = 1024;

/// Left to itself, Tokio accepts until that fails. Linux makes a socket before it finds that no client is waiting, so
/// a failure costs nearly as much as a success. This has Tokio accept only when there is a client.
pub struct Listener {
    listener: TcpListener,
    /// The same socket, which is ready only while a client is waiting.
    doorbell: AsyncFd<OwnedFd>,
}

impl Listener {
    pub fn new(listener: TcpListener) -> io::Result<Self> {
        let copy = listener.as_fd().try_clone_to_owned()?;
        // SAFETY: an `OwnedFd` keeps its descriptor open, and never changes it.
        let doorbell = unsafe { AsyncFd::register_with_interest(copy, Interest::READABLE) }?;
        Ok(Self { listener, doorbell })
    }

    pub fn port(&self) -> io::Result<u16> {
        Ok(self.listener.local_addr()?.port())
    }

    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        self.doorbell.readable().await?.retain_ready();
        let accepted = self.listener.accept().await;
        // `WouldBlock` silences the bell until the next client comes. After any other answer, it goes on ringing.
        let _ = self.doorbell.try_io(Interest::READABLE, expect_client);
        accepted
    }
}

/// Fails with `WouldBlock` if no client is waiting.
fn expect_client(socket: &OwnedFd) -> io::Result<()> {
    let without_waiting = Timespec::default();
    match poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&without_waiting))? {
        0 => Err(io::ErrorKind::WouldBlock.into()),
        _ => Ok(()),
    }
}

/// Listens on the first address that will do.
pub fn listen(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
    let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
    for &address in addresses {
        outcome = outcome.or_else(|_| {
            let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
            socket.set_reuseaddr(true)?;
            // Connections inherit this, so what a script flushes leaves at once.
            socket.set_nodelay(true)?;
            defer_accepting(&socket);
            socket.bind(address)?;
            socket.listen(BACKLOG)
        });
    }
    outcome
}

/// Has Linux keep a connection to itself until the request arrives, for up to a second. That spares a wake-up.
fn defer_accepting(socket: &TcpSocket) {
    #[cfg(target_os = "linux")]
    {
        let seconds: libc::c_int = 1;
        let (value, size) = ((&raw const seconds).cast(), size_of_val(&seconds) as libc::socklen_t);
        // SAFETY: the option takes an `int`. If the call fails, connections are only accepted sooner.
        unsafe { libc::setsockopt(socket.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_DEFER_ACCEPT, value, size) };
    }
}
