//! Serving the explorer, which is built into the binary, on loopback.

use std::borrow::Cow;
use std::io::IsTerminal;
use std::net::Ipv4Addr;
use std::process::{Command, Stdio};
use std::sync::Arc;

use howdah_trace::Trace;
use tiny_http::{Header, Method, Request, Response};

use super::Journal;

/// Each file's path and contents. `build.rs` lists what Trunk has built, if anything.
static ASSETS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/explorer.rs"));

const WITHOUT_ASSETS: &str = "this build has no explorer, which needs Rust's wasm32 target and Trunk.
In a checkout of Howdah, this installs them, builds the explorer into the command, and starts it:
    visualizer/explore script.php
Meanwhile, --explain prints the findings, and --trace FILE records what any copy of the explorer can open.";

const MEDIA_TYPES: [(&str, &str); 6] = [
    (".html", "text/html; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".json", "application/json"),
    (".svg", "image/svg+xml"),
    (".wasm", "application/wasm"),
];

pub struct Server(tiny_http::Server);

/// What the explorer is served with.
enum Subject {
    /// A trace's JSON.
    Recorded(String),
    Live(Arc<Journal>),
}

struct Contents {
    /// What every path starts with.
    base: String,
    subject: Subject,
}

/// A status, and a message for it.
type Refusal = (u16, String);

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(port: u16) -> Result<Self, String> {
        Self::bind_for(ASSETS, port)
    }

    fn bind_for(assets: &[(&str, &[u8])], port: u16) -> Result<Self, String> {
        if assets.is_empty() {
            return Err(WITHOUT_ASSETS.to_owned());
        }
        let server = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port));
        server.map(Self).map_err(|error| format!("can't listen on port {port}: {error}"))
    }

    /// Serves a trace until the process is ended.
    pub fn serve(self, trace: &Trace) -> Result<(), String> {
        let contents = Contents { base: "/".to_owned(), subject: Subject::Recorded(trace.to_json()) };
        self.announce(&contents)?;
        self.answer_all(&contents);
        Ok(())
    }

    /// Serves a running server's requests and traces, from a thread of its own. It may stay up for long, on a machine
    /// that has other users, so its address holds a token.
    pub fn serve_beside(self, journal: Arc<Journal>) -> Result<(), String> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| format!("can't make a token for the explorer: {error}"))?;
        let contents =
            Contents { base: format!("/{:032x}/", u128::from_le_bytes(token)), subject: Subject::Live(journal) };
        self.announce(&contents)?;
        let thread = std::thread::Builder::new().name("explorer".to_owned());
        let started = thread.spawn(move || self.answer_all(&contents));
        started.map(drop).map_err(|error| format!("can't start the explorer: {error}"))
    }

    fn announce(&self, contents: &Contents) -> Result<(), String> {
        let address = format!("http://{}{}", self.0.server_addr(), contents.base);
        super::say(&format!("\nThe explorer is at {address} (Ctrl+C stops it)\n"))?;
        open_browser(&address);
        Ok(())
    }

    fn answer_all(&self, contents: &Contents) {
        std::thread::scope(|scope| {
            for request in self.0.incoming_requests() {
                // A reader that stalls then holds up no other.
                let _ = std::thread::Builder::new().spawn_scoped(scope, || respond(request, contents));
            }
        });
    }
}

impl Contents {
    /// The path under the base, if it has that. This takes as long for any wrong token as for another.
    fn path_of<'a>(&self, url: &'a str) -> Option<&'a str> {
        let (start, path) = url.split_at_checked(self.base.len())?;
        let difference = start.bytes().zip(self.base.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
        (difference == 0).then_some(path)
    }

    fn file(&self, path: &str, query: &str) -> Result<Cow<'_, [u8]>, Refusal> {
        let asset = ASSETS.iter().find(|(known, _)| *known == path).map(|(_, contents)| *contents);
        let json = match (path, &self.subject) {
            // The page asks for a trace, or for requests, only where it is told that there are any.
            ("index.html", subject) => {
                let body = match subject {
                    Subject::Recorded(_) => "<body data-trace=\"trace.json\"",
                    Subject::Live(_) => "<body data-trace=\"trace.json\" data-requests=\"requests.json\"",
                };
                String::from_utf8_lossy(asset.unwrap_or_default()).replacen("<body", body, 1)
            }
            ("trace.json", Subject::Recorded(json)) => return Ok(json.as_bytes().into()),
            ("trace.json", Subject::Live(journal)) => {
                let topic = query.split('&').find_map(|pair| pair.strip_prefix("topic=")).map(str::parse).transpose();
                let topic = topic.map_err(|_| (400, "topic takes a number".to_owned()))?;
                journal.trace(topic).map_err(|problem| (503, problem))?.to_json()
            }
            ("requests.json", Subject::Live(journal)) => journal.requests().to_json(),
            _ => return asset.map(Cow::from).ok_or((404, "The explorer has no such file.".to_owned())),
        };
        Ok(json.into_bytes().into())
    }
}

/// A trace holds source code. A page elsewhere could read it by pointing a name of its own at loopback.
fn is_addressed_to_loopback(request: &Request) -> bool {
    request.headers().iter().filter(|header| header.field.equiv("Host")).all(|host| {
        let name = host.value.as_str().rsplit_once(':').map_or(host.value.as_str(), |(name, _)| name);
        name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")
    })
}

/// The path of the file that a request asks for, and its contents.
fn find<'a>(request: &Request, contents: &'a Contents) -> Result<(String, Cow<'a, [u8]>), Refusal> {
    if !is_addressed_to_loopback(request) {
        return Err((403, "The explorer answers only as 127.0.0.1 or localhost.".to_owned()));
    }
    if !matches!(request.method(), Method::Get | Method::Head) {
        return Err((405, "The explorer only serves files.".to_owned()));
    }
    let (url, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let path = match contents.path_of(url).map(|path| path.trim_start_matches('/')) {
        None => return Err((403, "Use the whole address that the command printed, with its token.".to_owned())),
        Some("") => "index.html",
        Some(path) => path,
    };
    Ok((path.to_owned(), contents.file(path, query)?))
}

fn respond(request: Request, contents: &Contents) {
    let (status, path, body) = match find(&request, contents) {
        Ok((path, body)) => (200, path, body),
        Err((status, message)) => (status, String::new(), (message + "\n").into_bytes().into()),
    };
    let media_type = MEDIA_TYPES.iter().find(|(suffix, _)| path.ends_with(suffix));
    let headers = [
        ("Content-Type", media_type.map_or("text/plain; charset=utf-8", |(_, media_type)| media_type)),
        ("Cache-Control", "no-cache"),
        ("Referrer-Policy", "no-referrer"),
        ("X-Content-Type-Options", "nosniff"),
    ];
    let headers = headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok()).collect();
    let response = Response::new(status.into(), headers, &*body, Some(body.len()), None);
    // A browser that has gone away is no concern of the next one's.
    let _ = request.respond(response.with_chunked_threshold(usize::MAX));
}

/// Opens `$BROWSER`, or the desktop's if the command was typed at one. Failing to is no error.
fn open_browser(address: &str) {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let desktop = match variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")) {
        _ if cfg!(target_os = "macos") => Some("open".into()),
        display => display.map(|_| "xdg-open".into()),
    };
    if let Some(program) = variable("BROWSER").or(desktop.filter(|_| std::io::stdout().is_terminal())) {
        let mut command = Command::new(program);
        command.arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let _ = std::thread::Builder::new().spawn(move || command.status());
    }
}

#[cfg(test)]
mod tests {
    use super::Server;

    #[test]
    fn a_build_without_the_explorer_says_how_to_get_it() {
        assert!(Server::bind_for(&[], 0).is_err_and(|message| message.contains("visualizer/explore")));
    }

    #[test]
    fn it_listens_on_loopback_and_names_a_port_that_is_taken() {
        let first = Server::bind_for(&[("index.html", b"")], 0).unwrap();
        let address = first.0.server_addr().to_ip().unwrap();
        assert!(address.ip().is_loopback());
        let second = Server::bind_for(&[("index.html", b"")], address.port());
        assert!(second.is_err_and(|message| message.contains(&format!("port {}", address.port()))));
    }
}
