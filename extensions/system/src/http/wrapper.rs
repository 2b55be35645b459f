//! Fetching a URL, through any redirections, and reading its body as a stream.

use std::cell::{Cell, RefCell};

use howdah_runtime::host::{self, Descriptor};
use howdah_stdlib::file::backends::{Backend, Cast, Chunk, StreamOption};
use howdah_stdlib::file::context::{context_or_default, notification_of, options_of};
use howdah_stdlib::file::filters::chunked::Dechunker;
use howdah_stdlib::file::filters::converter::Converter;
use howdah_stdlib::file::stream::{CHUNK, Stream};
use howdah_stdlib::file::wrappers::{Opened, Opening, Wrapper, WrapperKind, refuse};

use super::request::{Request, Target};
use crate::common::*;
use crate::net::address::{Address, Attempt, failure};
use crate::net::connection::{Connection, default_timeout, timeout_of};
use crate::net::functions::connect;
use crate::net::stream::SocketStream;
use crate::net::tls;

pub const WRAPPERS: &[WrapperKind] = &[("http", || Rc::new(Http)), ("https", || Rc::new(Http))];

const MAX_HEAD_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: i64 = 20;
/// Among the options for opening: any status will do.
const ONLY_HEADERS: i64 = 512;

/// What a context's `notification` is told of. The numbers are those of `STREAM_NOTIFY_CONNECT` and its kin.
#[derive(Clone, Copy)]
enum Event {
    Connected = 2,
    MimeType = 4,
    Size = 5,
    Redirected = 6,
    Progress = 7,
    Completed = 8,
    Failure = 9,
}

#[derive(Default)]
struct Observer {
    callback: Option<Value>,
    received: Cell<usize>,
    expected: Cell<i64>,
}

impl Observer {
    fn tell(&self, vm: &mut Vm, event: Event, message: Option<&str>, code: i64) -> Result<()> {
        let Some(callback) = &self.callback else { return Ok(()) };
        let severity = if matches!(event, Event::Failure) { 2 } else { 0 };
        let callee = vm.dynamic_callee(callback)?;
        let args = list![event as i64, severity, message, code, self.received.get(), self.expected.get()];
        vm.call(&callee, args.values()).map(drop)
    }
}

/// The lines of a response before its body. The first has the status.
struct Head(Vec<Vec<u8>>);

impl Head {
    /// Also gives what has been read of the body.
    fn read(vm: &mut Vm, connection: &Connection) -> Result<Option<(Self, Vec<u8>)>> {
        let (mut lines, mut unread, mut total) = (Vec::<Vec<u8>>::new(), Vec::new(), 0);
        while total < MAX_HEAD_BYTES {
            let Some(end) = unread.iter().position(|&byte| byte == b'\n') else {
                let mut buffer = [0; CHUNK];
                let Ok(count @ 1..) = connection.read(vm, &mut buffer)? else { break };
                unread.extend(&buffer[..count]);
                total += count;
                continue;
            };
            let line: Vec<u8> = unread.drain(..=end).collect();
            match (line.trim_ascii_end(), lines.last_mut()) {
                ([], _) => match Self(std::mem::take(&mut lines)) {
                    // An interim response is followed by the real one.
                    head if matches!(head.status(), 100 | 102..200) => {}
                    head => return Ok(Some((head, unread))),
                },
                (folded @ [b' ' | b'\t', ..], Some(last)) => last.extend([b" ", folded.trim_ascii()].concat()),
                (line, _) => lines.push(line.to_vec()),
            }
        }
        Ok((!lines.is_empty() && total < MAX_HEAD_BYTES).then_some((Self(lines), unread)))
    }

    fn status_line(&self) -> String {
        self.0.first().map(|line| lossy(line).into_owned()).unwrap_or_default()
    }

    fn status(&self) -> i64 {
        self.status_line().split(' ').nth(1).and_then(|code| code.parse().ok()).unwrap_or(0)
    }

    fn get(&self, name: &str) -> Option<String> {
        let mut headers = self.0.iter().filter_map(|line| howdah_stdlib::web::headers::split(line));
        let (_, value) = headers.rfind(|(own, _)| own.eq_ignore_ascii_case(name.as_bytes()))?;
        Some(lossy(value).trim().to_owned())
    }
}

struct Body {
    socket: SocketStream,
    /// What came with the head.
    early: RefCell<Vec<u8>>,
    dechunker: Option<RefCell<Dechunker>>,
    headers: Array,
    observer: Observer,
}

impl Backend for Body {
    fn kind(&self) -> &'static str {
        self.socket.kind()
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        loop {
            let early: Vec<u8> = {
                let mut early = self.early.borrow_mut();
                let count = count.min(early.len());
                early.drain(..count).collect()
            };
            let mut chunk = if early.is_empty() { self.socket.read(vm, count)? } else { Chunk::of(early) };
            if chunk.bytes.is_empty() {
                return if chunk.is_last { self.observer.tell(vm, Event::Completed, None, 0) } else { Ok(()) }
                    .map(|()| chunk);
            }
            self.observer.received.update(|received| received + chunk.bytes.len());
            self.observer.tell(vm, Event::Progress, None, 0)?;
            if let Some(dechunker) = &self.dechunker {
                let framed = std::mem::take(&mut chunk.bytes);
                chunk.has_failed = dechunker.borrow_mut().convert(&framed, &mut chunk.bytes).is_err();
            }
            if !chunk.bytes.is_empty() || chunk.has_failed {
                return Ok(chunk);
            }
        }
    }

    fn has_pending(&self) -> bool {
        !self.early.borrow().is_empty() || self.socket.has_pending()
    }

    fn has_ended(&self, vm: &mut Vm) -> Result<bool> {
        Ok(!self.has_pending() && self.socket.has_ended(vm)?)
    }

    fn set_option(&self, vm: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        self.socket.set_option(vm, option)
    }

    fn describe(&self, vm: &mut Vm) -> Option<Array> {
        self.socket.describe(vm)
    }

    fn wrapper_data(&self) -> Option<Value> {
        Some((&self.headers).into())
    }

    fn descriptor(&self, vm: &mut Vm, cast: Cast, reports: bool) -> Result<Option<Descriptor>> {
        self.socket.descriptor(vm, cast, reports)
    }
}

/// Has a proxy pass TLS through to the target.
fn tunnel(vm: &mut Vm, proxy: &Connection, target: &Target, header: &[u8], context: Option<&Resource>) -> Result<bool> {
    let (host, port) = target.host_and_port();
    let text = [format!("CONNECT {host}:{port} HTTP/1.0\r\n").as_bytes(), header, b"\r\n"].concat();
    if proxy.write_all(vm, &text)?.is_err() || Head::read(vm, proxy)?.is_none_or(|(head, _)| head.status() != 200) {
        return Ok(false);
    }
    let options = tls::Options::of(context);
    let secured = options.secure(vm, proxy, target.address().host(), options.method("ssl", true))?;
    secured.map_or_else(|error| tls::warn_of_failure(vm, &error).map(|()| false), |()| Ok(true))
}

/// Connects, and sends a request.
fn send(
    vm: &mut Vm,
    request: &mut Request,
    target: &Target,
    context: Option<&Resource>,
) -> Result<Attempt<Connection>> {
    let proxy = request.options.get_named("proxy").and_then(Value::as_str).filter(|proxy| !proxy.is_empty()).cloned();
    let address = match proxy.as_ref().map_or_else(|| Ok(target.address()), |proxy| Address::parse(proxy)) {
        Ok(address) => address,
        Err(unopened) => return Ok(Err(unopened)),
    };
    let timeout = match request.options.get_named("timeout") {
        Some(seconds) => timeout_of(vm.to_float(seconds)?),
        None => default_timeout(vm),
    };
    let connection = match connect(vm, &address, timeout, true, context)? {
        Ok(connection) => connection,
        Err(unopened) if unopened.reason.is_empty() => return Ok(failure("operation failed")),
        Err(unopened) => return Ok(Err(unopened)),
    };
    connection.timeout.set(timeout);
    if proxy.is_some() && target.is_secure && !tunnel(vm, &connection, target, &request.take_proxy_header(), context)? {
        return Ok(failure("Cannot connect to HTTPS server through proxy"));
    }
    let text = request.text(vm, target)?;
    Ok(connection.write_all(vm, &text)?.map_or_else(|error| failure(host::describe(&error)), |()| Ok(connection)))
}

/// The headers of the latest response, with those of the redirections before it.
#[derive(Default)]
struct LastHeaders(Option<Array>);

/// Follows redirections, and adds the lines of each head to `headers`.
fn fetch(vm: &mut Vm, opening: Opening<'_>, headers: &mut Array) -> Result<Opened> {
    let mut request = Request::new(options_of(opening.context, "http"));
    let observer = Observer { callback: notification_of(opening.context), ..Observer::default() };
    let takes_any_status = request.flag("ignore_errors") == Some(true) || opening.options & ONLY_HEADERS != 0;
    let mut tries = request.options.get_named("max_redirects").map_or(Ok(MAX_REDIRECTS), |most| vm.to_int(most))?;
    let mut url = opening.path.to_vec();
    loop {
        let Some(target) = Target::parse(&url) else { return refuse(format!("Invalid URL! {}", lossy(&url))) };
        let connection = match send(vm, &mut request, &target, opening.context)? {
            Ok(connection) => connection,
            Err(unopened) => return Ok(Err(unopened)),
        };
        observer.tell(vm, Event::Connected, None, 0)?;
        let Some((head, early)) = Head::read(vm, &connection)? else { return refuse("HTTP request failed!") };
        let is_chunked = request.flag("auto_decode") != Some(false)
            && head.get("Transfer-Encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("chunked"));
        let is_decoded = |line: &&Vec<u8>| is_chunked && line.to_ascii_lowercase().starts_with(b"transfer-encoding:");
        head.0.iter().filter(|line| !is_decoded(line)).for_each(|line| headers.push(&line[..]));

        let status = head.status();
        let follows = request.flag("follow_location").unwrap_or(matches!(status, 300..=303 | 307 | 308));
        tries -= 1;
        if let Some(location) = head.get("Location").filter(|_| follows && (tries > 0 || !takes_any_status)) {
            observer.tell(vm, Event::Redirected, Some(&location), 0)?;
            if tries <= 0 {
                return refuse("Redirection limit reached, aborting");
            }
            if !matches!(status, 307 | 308) {
                request.drop_content();
            }
            url = target.follow(&location).into_bytes();
            continue;
        }
        if !matches!(status, 101 | 200..400) {
            observer.tell(vm, Event::Failure, Some(&head.status_line()), status)?;
            if !takes_any_status {
                return refuse(format!("HTTP request failed! {}\r\n", head.status_line()));
            }
        }
        if let Some(kind) = head.get("Content-Type") {
            observer.tell(vm, Event::MimeType, Some(&kind), 0)?;
        }
        if let Some(length) = head.get("Content-Length") {
            observer.expected.set(length.parse().unwrap_or(0));
            observer.tell(vm, Event::Size, Some(&format!("Content-Length: {length}")), 0)?;
        }
        let socket = SocketStream::at(connection, &target.address());
        let dechunker = is_chunked.then(RefCell::default);
        let body = Body { socket, early: early.into(), dechunker, headers: headers.clone(), observer };
        return Ok(Ok(Stream::open(vm, body, opening.mode)));
    }
}

struct Http;

impl Wrapper for Http {
    fn label(&self) -> &'static str {
        "http"
    }

    fn is_url(&self) -> bool {
        true
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        if opening.mode.iter().any(|letter| b"awx+".contains(letter)) {
            return refuse("HTTP wrapper does not support writeable connections");
        }
        let mut headers = Array::new();
        let opened = fetch(vm, opening, &mut headers)?;
        vm.extension::<LastHeaders>().0 = Some(headers.clone()).filter(|headers| !headers.is_empty());
        if !headers.is_empty() {
            vm.set_callers_variable(&"http_response_header".into(), headers.into())?;
        }
        Ok(opened)
    }
}

#[builtin]
fn http_get_last_response_headers(vm: &mut Vm) -> Nullable<Array> {
    Nullable(vm.extension::<LastHeaders>().0.clone())
}

#[builtin]
fn http_clear_last_response_headers(vm: &mut Vm) {
    vm.extension::<LastHeaders>().0 = None;
}

#[builtin]
fn get_headers(
    vm: &mut Vm,
    url: Path,
    #[default(false)] associative: bool,
    context: Option<&Resource>,
) -> Result<Option<Array>> {
    if Target::parse(&url).is_none() {
        return vm.fail_with("This function may only be used against URLs");
    }
    let context = context_or_default(vm, context)?;
    let opening = Opening { options: ONLY_HEADERS, context: Some(&context), ..Opening::new(&url, b"r") };
    let stream = howdah_stdlib::file::open::open_with(vm, opening)?;
    let lines = stream.and_then(|stream| stream.backend.wrapper_data()?.into_array().ok());
    Ok(if associative { lines.map(|lines| by_name(&lines)) } else { lines })
}

/// A name that comes again has a list.
fn by_name(lines: &Array) -> Array {
    let mut headers = Array::new();
    for line in lines.values() {
        let Some((name, value)) = line.as_str().and_then(|line| howdah_stdlib::web::headers::split(line)) else {
            headers.push(line.clone());
            continue;
        };
        headers.update(&Str::from(name), |entry| {
            let value = Value::from(value.trim_ascii_start());
            match entry.as_array_mut() {
                Some(values) => values.push(value),
                None => *entry = if entry.tag() == Tag::Str { list![entry.clone(), value].into() } else { value },
            }
        });
    }
    headers
}
