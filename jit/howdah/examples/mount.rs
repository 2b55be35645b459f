//! A Rust server that answers `/health` itself, and mounts a PHP application for every other path.
//!
//! `cargo run --example mount` serves a small application, asks it for three pages, and ends.

use std::error::Error;
use std::io::{Read, Write};
use std::net::TcpStream;

use howdah::Engine;
use howdah::web::{Site, Worker, http};

const APPLICATION: &str = "<?php header('Content-Type: text/plain'); echo 'Hello, ', $_GET['name'] ?? 'world';";
const PATHS: [&str; 3] = ["/health", "/", "/?name=Ada"];

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().to_owned();
    std::fs::write(root.join("index.php"), APPLICATION)?;
    // The application can read its own folder, and nothing else.
    let mut worker = Worker::new(Site::new(&root)?, move || Engine::builder().allow_read(&root).build())?;

    let server = tiny_http::Server::http("127.0.0.1:0")?;
    let address = server.server_addr().to_string();
    let visitor = std::thread::spawn(move || PATHS.into_iter().try_for_each(|path| visit(&address, path)));
    for request in server.incoming_requests().take(PATHS.len()) {
        if request.url() == "/health" {
            request.respond(tiny_http::Response::from_string("ok"))?;
        } else {
            pass_to_php(&mut worker, request)?;
        }
    }
    visitor.join().expect("the visitor doesn't panic")
}

/// A server that has the `http` crate's types already, such as hyper or axum, needs only `worker.handle`.
fn pass_to_php(worker: &mut Worker, mut incoming: tiny_http::Request) -> Result<()> {
    let mut request = http::Request::builder().method(incoming.method().as_str()).uri(incoming.url());
    for header in incoming.headers() {
        request = request.header(header.field.as_str().as_str(), header.value.as_str());
    }
    let mut body = Vec::new();
    incoming.as_reader().read_to_end(&mut body)?;

    let (head, body) = worker.handle(request.body(body)?).into_parts();

    let mut response = tiny_http::Response::from_data(body).with_status_code(head.status.as_u16());
    for (name, value) in &head.headers {
        response.add_header(tiny_http::Header::from_bytes(name.as_str(), value.as_bytes()).or(Err("bad header"))?);
    }
    Ok(incoming.respond(response)?)
}

fn visit(address: &str, path: &str) -> Result<()> {
    let mut stream = TcpStream::connect(address)?;
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n")?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    println!("{path}: {}", response.rsplit("\r\n").next().unwrap_or_default());
    Ok(())
}
