//! The socket that web servers connect to: TCP, or a Unix socket.

use std::fs::{self, Permissions};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};

use super::user::User;

/// Further connections wait to be accepted.
pub const MAX_CONNECTIONS: usize = 4096;
/// As in php-fpm, a Unix socket is for its owner and its group.
const SOCKET_PERMISSIONS: u32 = 0o660;

pub trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

impl Listener {
    /// An address is `HOST:PORT`, a port on loopback, or a path. A path has a slash, or starts with `unix:`.
    pub fn bind(address: &str, owner: Option<&User>) -> io::Result<Self> {
        if let Some(path) = address.strip_prefix("unix:").or(address.contains('/').then_some(address)) {
            return Self::bind_unix(Path::new(path), owner);
        }
        let addresses: Vec<SocketAddr> = match address.parse() {
            Ok(port) => vec![(Ipv4Addr::LOCALHOST, port).into()],
            Err(_) => address.to_socket_addrs()?.collect(),
        };
        crate::server::listen(&addresses).map(Self::Tcp)
    }

    fn bind_unix(path: &Path, owner: Option<&User>) -> io::Result<Self> {
        // A server that was killed has left its socket behind.
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        let is_refused = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err_and(is_refused) {
            fs::remove_file(path)?;
        }
        let listener = Self::Unix(UnixListener::bind(path)?, path.to_owned());
        fs::set_permissions(path, Permissions::from_mode(SOCKET_PERMISSIONS))?;
        if let Some(owner) = owner {
            std::os::unix::fs::chown(path, Some(owner.id), Some(owner.group))?;
        }
        Ok(listener)
    }

    pub fn address(&self) -> io::Result<String> {
        match self {
            Self::Tcp(listener) => Ok(listener.local_addr()?.to_string()),
            Self::Unix(_, path) => Ok(format!("unix:{}", path.display())),
        }
    }

    pub async fn accept(&self) -> io::Result<Box<dyn Stream>> {
        Ok(match self {
            Self::Tcp(listener) => Box::new(listener.accept().await?.0),
            Self::Unix(listener, _) => Box::new(listener.accept().await?.0),
        })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            // After dropping to another user this may be refused. The next server then removes it.
            let _ = fs::remove_file(path);
        }
    }
}
