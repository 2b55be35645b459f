//! A response's body, as hyper pulls it.

use std::fs::File;
use std::io::{self, Read, Take};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use http::Response;
use http::header::CONTENT_LENGTH;
use hyper::body::{Bytes, Frame, SizeHint};
use tokio::sync::{mpsc, oneshot};

/// How much of a file is read at a time.
const FILE_CHUNK: u64 = 64 << 10;

/// What a running script sends to its body.
pub enum Piece {
    Data(Bytes),
    End,
}

enum Source {
    Bytes(Bytes),
    File(Take<File>),
    Stream(mpsc::Receiver<Piece>),
}

pub struct Body {
    source: Source,
    /// Dropped when hyper first asks for the body, or drops it unread.
    untaken: Option<oneshot::Sender<()>>,
}

impl Body {
    fn new(source: Source) -> Self {
        Self { source, untaken: None }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self::new(Source::Bytes(bytes.into()))
    }

    pub fn of_file(response: Response<File>) -> Response<Self> {
        let length = response.headers().get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
        response.map(|file| Self::new(Source::File(file.take(length.unwrap_or(0)))))
    }

    pub fn of_stream(pieces: mpsc::Receiver<Piece>) -> Self {
        Self::new(Source::Stream(pieces))
    }

    /// Gives a future that ends once hyper has dealt with the response's head.
    pub fn when_taken(&mut self) -> impl Future + use<> {
        let (sender, receiver) = oneshot::channel();
        self.untaken = Some(sender);
        receiver
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.untaken = None;
        let data = match &mut self.source {
            Source::Bytes(bytes) => std::mem::take(bytes),
            Source::File(file) => {
                let mut chunk = Vec::with_capacity(file.limit().min(FILE_CHUNK) as usize);
                file.take(FILE_CHUNK).read_to_end(&mut chunk)?;
                chunk.into()
            }
            Source::Stream(pieces) => match ready!(pieces.poll_recv(context)) {
                Some(Piece::Data(bytes)) => bytes,
                Some(Piece::End) => Bytes::new(),
                // The connection is closed, so that the client can tell that the body is incomplete.
                None => return Poll::Ready(Some(Err(io::ErrorKind::UnexpectedEof.into()))),
            },
        };
        Poll::Ready(if data.is_empty() { None } else { Some(Ok(Frame::data(data))) })
    }

    fn is_end_stream(&self) -> bool {
        self.size_hint().exact() == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        match &self.source {
            Source::Bytes(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Source::File(file) => SizeHint::with_exact(file.limit()),
            Source::Stream(_) => SizeHint::new(),
        }
    }
}
