//! A client's socket, with two things that hyper doesn't do: remembering how headers were spelled, and lingering.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use howdah::web::HeaderSpellings;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// How much of the start of a request is kept. Headers past that lose only their spelling.
const TRANSCRIPT_LIMIT: usize = 16 << 10;
/// How long a refused client may go on sending.
const LINGER: Duration = Duration::from_secs(5);

/// The first bytes of the request that is being read.
#[derive(Default)]
pub struct Transcript(Mutex<Vec<u8>>);

impl Transcript {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets a request that has been read in full.
    pub fn restart(&self) {
        self.bytes().clear();
    }

    /// Hyper has done the real parsing. These are only looked up by the names that it found.
    pub fn header_spellings(&self) -> HeaderSpellings {
        let bytes = self.bytes();
        let lines = bytes.split(|&byte| byte == b'\n').skip(1).take_while(|line| !line.trim_ascii().is_empty());
        let names = lines.filter_map(|line| str::from_utf8(line.split(|&byte| byte == b':').next()?).ok());
        HeaderSpellings(names.map(str::to_owned).collect())
    }
}

pub struct Socket<'t> {
    pub stream: TcpStream,
    pub transcript: &'t Transcript,
}

impl Socket<'_> {
    /// Discards what the client sends, for a while. To close with data unread would reset the connection, and
    /// the client might never see the response.
    pub async fn linger(mut self) {
        let discard = async {
            poll_fn(|context| Pin::new(&mut self.stream).poll_shutdown(context)).await?;
            let mut space = vec![0; 64 << 10];
            loop {
                let mut buffer = ReadBuf::new(&mut space);
                poll_fn(|context| Pin::new(&mut self.stream).poll_read(context, &mut buffer)).await?;
                if buffer.filled().is_empty() {
                    return io::Result::Ok(());
                }
            }
        };
        // The socket is closed however that ends.
        let _ = tokio::time::timeout(LINGER, discard).await;
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        let read = &buffer.filled()[before..];
        let mut transcript = self.transcript.bytes();
        let room = TRANSCRIPT_LIMIT - transcript.len();
        transcript.extend_from_slice(&read[..read.len().min(room)]);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket<'_> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    /// Closing the socket, which follows, does all that is needed.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
