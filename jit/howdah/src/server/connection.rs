//! Accepting connections, and reading their requests within the server's limits.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use howdah::web::ServerVariables;
use http::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use http::{Method, Request, Response, StatusCode};
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::body::Body;
use super::listener::Listener;
use super::log;
use super::socket::{Socket, Transcript};
use super::worker::{Job, Pool};
use crate::body_limit::body_limit;

const MAX_CONNECTIONS: usize = 4096;
/// The most that a request's line and headers may take together, as in PHP's server.
const MAX_HEAD: usize = 80 << 10;
/// How long a client may take over a request's head, or pause in its body.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait after a failure to accept, which mostly means that there are no descriptors left.
const ACCEPT_RETRY: Duration = Duration::from_millis(20);

/// The methods that PHP's server knows.
const METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT COPY LOCK MKCOL MOVE MKCALENDAR PROPFIND \
    PROPPATCH SEARCH UNLOCK REPORT MKACTIVITY CHECKOUT MERGE M-SEARCH NOTIFY SUBSCRIBE UNSUBSCRIBE";

/// What all connections share.
pub struct Listening {
    pub host: String,
    pub port: u16,
    pub max_post_size: Option<u64>,
    pub pool: Arc<Pool>,
}

struct Connection {
    listening: Arc<Listening>,
    client: SocketAddr,
    transcript: Transcript,
    /// Whether the client may still be sending a body that will never be read.
    has_unread_body: AtomicBool,
}

pub async fn accept_all(listener: Listener, listening: Arc<Listening>) {
    let vacancies = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(vacancy) = vacancies.clone().acquire_owned().await {
        let Ok((stream, client)) = listener.accept().await else {
            sleep(ACCEPT_RETRY).await;
            continue;
        };
        let listening = listening.clone();
        let connection =
            Connection { listening, client, transcript: Transcript::default(), has_unread_body: false.into() };
        tokio::spawn(async move {
            connection.serve(stream).await;
            drop(vacancy);
        });
    }
}

impl Connection {
    async fn serve(&self, stream: TcpStream) {
        let mut socket = Socket { stream, transcript: &self.transcript };
        let served = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(READ_TIMEOUT)
            .max_buf_size(MAX_HEAD)
            .half_close(true)
            .title_case_headers(true)
            .serve_connection(TokioIo::new(&mut socket), service_fn(|request| self.answer(request)))
            .await;
        let malformed = served.err().filter(hyper::Error::is_parse);
        if let Some(error) = &malformed {
            log::refused(self.client, error);
        }
        if malformed.is_some() || self.has_unread_body.load(Ordering::Relaxed) {
            socket.linger().await;
        }
    }

    /// It fails, which closes the connection, only if the server is stopping.
    async fn answer(&self, request: Request<Incoming>) -> Result<Response<Body>, oneshot::error::RecvError> {
        let (mut head, body) = request.into_parts();
        head.extensions.insert(self.transcript.header_spellings());
        head.extensions.insert(self.variables());
        let mut response = match self.read_body(&head.method, body).await {
            Ok(body) => {
                self.transcript.restart();
                let (reply, response) = oneshot::channel();
                let request = Request::from_parts(head, body);
                self.listening.pool.submit(Job { request, client: self.client, reply });
                response.await?
            }
            Err(status) => self.refuse(status),
        };
        if self.has_unread_body.load(Ordering::Relaxed) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }

    fn variables(&self) -> ServerVariables {
        ServerVariables(vec![
            ("REMOTE_ADDR".to_owned(), self.client.ip().to_string()),
            ("REMOTE_PORT".to_owned(), self.client.port().to_string()),
            ("SERVER_SOFTWARE".to_owned(), log::SOFTWARE.to_owned()),
            ("SERVER_NAME".to_owned(), self.listening.host.clone()),
            ("SERVER_PORT".to_owned(), self.listening.port.to_string()),
        ])
    }

    /// Gives the body, or the status to refuse the request with.
    async fn read_body(&self, method: &Method, mut body: Incoming) -> Result<Vec<u8>, StatusCode> {
        if !METHODS.split(' ').any(|known| known == method.as_str()) {
            return Err(StatusCode::NOT_IMPLEMENTED);
        }
        let max_post_size = self.listening.max_post_size;
        if method == Method::POST && max_post_size.is_some_and(|most| body.size_hint().lower() > most) {
            // PHP needs only the length to give its own warning.
            self.has_unread_body.store(true, Ordering::Relaxed);
            return Ok(Vec::new());
        }
        let limit = body_limit(max_post_size);
        let mut bytes = Vec::new();
        loop {
            if body.size_hint().lower().saturating_add(bytes.len() as u64) > limit {
                return Err(StatusCode::PAYLOAD_TOO_LARGE);
            }
            if body.is_end_stream() {
                return Ok(bytes);
            }
            match timeout(READ_TIMEOUT, poll_fn(|context| Pin::new(&mut body).poll_frame(context))).await {
                Ok(Some(Ok(frame))) => bytes.extend_from_slice(&frame.into_data().unwrap_or_default()),
                Ok(None) => return Ok(bytes),
                Ok(Some(Err(_))) => return Err(StatusCode::BAD_REQUEST),
                Err(_) => return Err(StatusCode::REQUEST_TIMEOUT),
            }
        }
    }

    fn refuse(&self, status: StatusCode) -> Response<Body> {
        log::refused(self.client, &status);
        self.has_unread_body.store(true, Ordering::Relaxed);
        let mut response = Response::new(Body::of_bytes(format!("{status}\n").into_bytes()));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
        response
    }
}
