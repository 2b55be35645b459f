//! Addresses such as `tcp://example.org:80`, and connecting or binding to them.

use std::ffi::OsStr;
use std::io;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use howdah_runtime::host::{self, Interest};
use howdah_stdlib::file::wrappers::Unopened;
use socket2::{SockAddr, Socket, Type};

use super::connection::Connection;
use crate::common::*;
use crate::trust;

pub type Attempt<T> = std::result::Result<T, Unopened>;

pub const TRANSPORTS: [&str; 8] = ["tcp", "udp", "unix", "udg", "ssl", "tls", "tlsv1.2", "tlsv1.3"];

pub fn failure<T>(reason: impl Into<String>) -> Attempt<T> {
    Err(Unopened { reason: reason.into(), number: 0 })
}

#[derive(Clone)]
pub enum Place {
    Host(String, u16),
    Path(Vec<u8>),
}

#[derive(Clone)]
pub struct Address {
    /// One of [`TRANSPORTS`].
    pub transport: &'static str,
    pub place: Place,
}

impl Address {
    pub fn tcp(host: &str, port: u16) -> Self {
        Self { transport: "tcp", place: Place::Host(host.trim_matches(['[', ']']).into(), port) }
    }

    pub fn unix(path: &[u8]) -> Self {
        Self { transport: "unix", place: Place::Path(path.to_vec()) }
    }

    pub fn parse(text: &[u8]) -> Attempt<Self> {
        let scheme_end = text.windows(3).position(|three| three == b"://");
        let (scheme, rest) = scheme_end.map_or((&b"tcp"[..], text), |end| (&text[..end], &text[end + 3..]));
        let Some(transport) = TRANSPORTS.into_iter().find(|known| known.as_bytes() == scheme) else {
            return failure(format!(
                "Unable to find the socket transport \"{}\" - did you forget to enable it when you configured PHP?",
                lossy(scheme)
            ));
        };
        if matches!(transport, "unix" | "udg") {
            return Ok(Self { transport, ..Self::unix(rest) });
        }
        let rest = lossy(rest);
        let host_and_port = rest.split('/').next().and_then(|authority| authority.rsplit_once(':'));
        match host_and_port.and_then(|(host, port)| Some((host, port.parse().ok()?))) {
            Some((host, port)) => Ok(Self { transport, ..Self::tcp(host, port) }),
            None => failure(format!("Failed to parse address \"{rest}\"")),
        }
    }

    pub fn host(&self) -> &str {
        match &self.place {
            Place::Host(host, _) => host,
            Place::Path(_) => "",
        }
    }

    pub fn is_secure(&self) -> bool {
        self.transport == "ssl" || self.transport.starts_with("tls")
    }

    pub fn is_datagram(&self) -> bool {
        matches!(self.transport, "udp" | "udg")
    }

    /// Its `stream_type`.
    pub fn stream_kind(&self) -> &'static str {
        match self.transport {
            "udp" => "udp_socket",
            "unix" => "unix_socket",
            "udg" => "udg_socket",
            _ => "tcp_socket/ssl",
        }
    }

    /// What the system may know it by. Every use of the network starts here, so this is where a sandbox is refused.
    pub fn resolve(&self, vm: &mut Vm) -> Result<Attempt<Vec<SockAddr>>> {
        if !trust::is_trusted(vm) {
            return Ok(failure(trust::NO_NETWORK));
        }
        Ok(match &self.place {
            Place::Host(host, port) => match super::names::addresses_of(vm, host)? {
                Ok(found) => Ok(found.into_iter().map(|ip| SocketAddr::new(ip, *port).into()).collect()),
                Err(error) => {
                    let reason = host::describe(&error).replace("failed to lookup address information: ", "");
                    failure(format!("php_network_getaddresses: getaddrinfo for {host} failed: {reason}"))
                }
            },
            Place::Path(path) => {
                let is_abstract = path.starts_with(b"\0");
                let absolute = howdah_stdlib::file::paths::absolute(vm, path).filter(|_| !is_abstract);
                let address = SockAddr::unix(OsStr::from_bytes(absolute.as_ref().unwrap_or(path)));
                address.map(|address| vec![address]).map_err(Unopened::from)
            }
        })
    }

    /// Gives each of its addresses a new socket, until `prepare` succeeds with one.
    pub fn try_each(
        &self,
        vm: &mut Vm,
        mut prepare: impl FnMut(&mut Vm, &Connection, &SockAddr) -> Result<io::Result<()>>,
    ) -> Result<Attempt<Connection>> {
        let addresses = match self.resolve(vm)? {
            Ok(addresses) => addresses,
            Err(unopened) => return Ok(Err(unopened)),
        };
        let kind = if self.is_datagram() { Type::DGRAM } else { Type::STREAM };
        let mut last = io::ErrorKind::AddrNotAvailable.into();
        for address in addresses {
            last = match Socket::new(address.domain(), kind, None).and_then(|socket| Connection::new(vm, socket)) {
                Ok(connection) => match prepare(vm, &connection, &address)? {
                    Ok(()) => return Ok(Ok(connection)),
                    Err(error) => error,
                },
                Err(error) => error,
            };
        }
        Ok(Err(last.into()))
    }

    pub fn connect(&self, vm: &mut Vm, timeout: Option<Duration>) -> Result<Attempt<Connection>> {
        self.try_each(vm, |vm, connection, address| connect(vm, connection, address, timeout))
    }
}

/// Starts to connect, and doesn't wait.
pub fn begin_connecting(connection: &Connection, address: &SockAddr) -> io::Result<()> {
    match connection.socket.connect(address) {
        Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => Ok(()),
        result => result,
    }
}

pub fn connect(
    vm: &mut Vm,
    connection: &Connection,
    to: &SockAddr,
    timeout: Option<Duration>,
) -> Result<io::Result<()>> {
    if let Err(error) = begin_connecting(connection, to) {
        return Ok(Err(error));
    }
    let waited = connection.wait(vm, Interest::Write, timeout)?;
    Ok(waited.and_then(|()| connection.socket.take_error()?.map_or(Ok(()), Err)))
}

/// An address as PHP shows it.
pub fn spell(address: &SockAddr) -> Vec<u8> {
    match (address.as_socket(), address.as_pathname()) {
        (Some(address), _) => address.to_string().into_bytes(),
        (None, path) => path.map(|path| path.as_os_str().as_bytes().to_vec()).unwrap_or_default(),
    }
}
