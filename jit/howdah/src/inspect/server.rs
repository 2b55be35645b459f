//! Serving the explorer, which is built into the binary, on loopback.

use std::io::IsTerminal;
use std::net::Ipv4Addr;
use std::process::{Command, Stdio};

use howdah_trace::Trace;
use tiny_http::{Header, Method, Request, Response};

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

    pub fn serve(self, trace: &Trace) -> Result<(), String> {
        let (address, trace) = (format!("http://{}/", self.0.server_addr()), trace.to_json());
        super::say(&format!("\nThe explorer is at {address} (Ctrl+C stops it)\n"))?;
        open_browser(&address);
        // The page asks for a trace only where it is told that there is one.
        let page = ASSETS.iter().find(|(path, _)| *path == "index.html").map_or(&[][..], |(_, page)| page);
        let page = String::from_utf8_lossy(page).replacen("<body", "<body data-trace=\"trace.json\"", 1);
        let own = [("index.html", page.as_bytes()), ("trace.json", trace.as_bytes())];
        std::thread::scope(|scope| {
            for request in self.0.incoming_requests() {
                // A reader that stalls then holds up no other.
                let _ = std::thread::Builder::new().spawn_scoped(scope, || respond(request, &own));
            }
        });
        Ok(())
    }
}

/// A trace holds source code. A page elsewhere could read it by pointing a name of its own at loopback.
fn is_addressed_to_loopback(request: &Request) -> bool {
    request.headers().iter().filter(|header| header.field.equiv("Host")).all(|host| {
        let name = host.value.as_str().rsplit_once(':').map_or(host.value.as_str(), |(name, _)| name);
        name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")
    })
}

fn respond(request: Request, own: &[(&str, &[u8])]) {
    let path = match request.url().split('?').next().unwrap_or_default().trim_start_matches('/') {
        "" => "index.html",
        path => path,
    };
    let (status, path, body): (u16, &str, &[u8]) = match own.iter().chain(ASSETS).find(|(known, _)| *known == path) {
        _ if !is_addressed_to_loopback(&request) => {
            (403, "", b"The explorer answers only as 127.0.0.1 or localhost.\n")
        }
        _ if !matches!(request.method(), Method::Get | Method::Head) => (405, "", b"The explorer only serves files.\n"),
        Some(&(path, body)) => (200, path, body),
        None => (404, "", b"The explorer has no such file.\n"),
    };
    let media_type = MEDIA_TYPES.iter().find(|(suffix, _)| path.ends_with(suffix));
    let headers = [
        ("Content-Type", media_type.map_or("text/plain; charset=utf-8", |(_, media_type)| media_type)),
        ("Cache-Control", "no-cache"),
        ("X-Content-Type-Options", "nosniff"),
    ];
    let headers = headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok()).collect();
    let response = Response::new(status.into(), headers, body, Some(body.len()), None);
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
