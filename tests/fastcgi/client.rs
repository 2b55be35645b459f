//! A pool on a folder of its own, and just enough of a FastCGI client.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub const BEGIN_REQUEST: u8 = 1;
pub const END_REQUEST: u8 = 3;
pub const PARAMS: u8 = 4;
pub const STDIN: u8 = 5;
pub const STDOUT: u8 = 6;
pub const STDERR: u8 = 7;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pool {
    pub folder: Arc<TempDir>,
    pub address: String,
    child: Child,
    log: Arc<Mutex<String>>,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
    pub errors: String,
}

pub fn folder_with(files: &[(&str, &str)]) -> Arc<TempDir> {
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder.into()
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(pid: i32, signal: Signal) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

pub fn record(kind: u8, request: u16, content: &[u8]) -> Vec<u8> {
    let length = u16::try_from(content.len()).unwrap();
    [&[1, kind][..], &request.to_be_bytes(), &length.to_be_bytes(), &[3, 0], content, b"pad"].concat()
}

pub fn pairs(pairs: &[(&str, &str)]) -> Vec<u8> {
    let length = |text: &str| match text.len() {
        short @ ..128 => vec![short as u8],
        long => (long as u32 | 1 << 31).to_be_bytes().to_vec(),
    };
    pairs
        .iter()
        .flat_map(|(name, value)| [length(name), length(value), (*name).into(), (*value).into()])
        .flatten()
        .collect()
}

pub fn stream(kind: u8, request: u16, content: &[u8]) -> Vec<u8> {
    content.chunks(60_000).chain([&[][..]]).flat_map(|piece| record(kind, request, piece)).collect()
}

/// A record's kind, its request and its content.
pub fn read_record(connection: &mut impl Read) -> io::Result<(u8, u16, Vec<u8>)> {
    let mut header = [0; 8];
    connection.read_exact(&mut header)?;
    let length = usize::from(u16::from_be_bytes([header[4], header[5]]));
    let mut content = vec![0; length + usize::from(header[6])];
    connection.read_exact(&mut content)?;
    content.truncate(length);
    Ok((header[1], u16::from_be_bytes([header[2], header[3]]), content))
}

pub fn read_answer(connection: &mut impl Read) -> io::Result<Answer> {
    let mut output = Vec::new();
    let mut errors = String::new();
    loop {
        match read_record(connection)? {
            (STDOUT, _, content) => output.extend(content),
            (STDERR, _, content) => errors += &String::from_utf8_lossy(&content),
            (END_REQUEST, ..) => break,
            other => panic!("{other:?} is no part of an answer"),
        }
    }
    let output = String::from_utf8_lossy(&output);
    let (head, body) = output.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no head in {output:?}"));
    let status = head.strip_prefix("Status: ").map_or(200, |status| status[..3].parse().unwrap());
    Ok(Answer { status, head: head.to_owned(), body: body.to_owned(), errors })
}

pub fn command(folder: &Path, address: &str, options: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
    command.args(["--fastcgi", address]).args(options).current_dir(folder).env("TMPDIR", folder);
    command.stdin(Stdio::null()).stderr(Stdio::piped());
    command
}

impl Pool {
    pub fn of(files: &[(&str, &str)], options: &[&str]) -> Self {
        Self::start(folder_with(files), "127.0.0.1:0", options)
    }

    /// The folder is the server's working directory. It has one worker, unless the options say otherwise.
    pub fn start(folder: Arc<TempDir>, address: &str, options: &[&str]) -> Self {
        let mut child = command(folder.path(), address, &[&["--workers", "1"], options].concat()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let first = lines.next().unwrap();
        let address = first.split(['(', ')']).nth(1).unwrap_or_else(|| panic!("the server said {first}")).to_owned();
        let log = Arc::<Mutex<String>>::default();
        let shared = log.clone();
        std::thread::spawn(move || lines.for_each(|line| *shared.lock().unwrap() += &(line + "\n")));
        Self { folder, address, child, log }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_until(|| self.log().contains(text));
    }

    pub fn signal(&self, which: Signal) {
        signal(self.child.id() as i32, which);
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    pub fn connect(&self) -> TcpStream {
        let connection = TcpStream::connect(&self.address).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        connection
    }

    /// The records of a request on a kept connection, as nginx would describe it. `params` add to that, or replace.
    pub fn request(&self, target: &str, params: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
        let (name, query) = target.split_once('?').unwrap_or((target, ""));
        let root = self.folder.path().to_str().unwrap();
        let usual = [
            ("REQUEST_METHOD", if body.is_empty() { "GET" } else { "POST" }),
            ("REQUEST_URI", target),
            ("SCRIPT_NAME", name),
            ("QUERY_STRING", query),
            ("DOCUMENT_ROOT", root),
            ("SCRIPT_FILENAME", &format!("{root}{name}")),
            ("CONTENT_LENGTH", &body.len().to_string()),
        ];
        let params = pairs(&[&usual[..], params].concat());
        [record(BEGIN_REQUEST, 1, &[0, 1, 1, 0, 0, 0, 0, 0]), stream(PARAMS, 1, &params), stream(STDIN, 1, body)]
            .concat()
    }

    /// Sends a request, and gives the connection on which its answer will come.
    pub fn send(&self, target: &str, params: &[(&str, &str)], body: &[u8]) -> TcpStream {
        let mut connection = self.connect();
        connection.write_all(&self.request(target, params, body)).unwrap();
        connection
    }

    pub fn ask(&self, target: &str, params: &[(&str, &str)], body: &[u8]) -> Answer {
        read_answer(&mut self.send(target, params, body)).unwrap()
    }

    pub fn get(&self, target: &str) -> Answer {
        self.ask(target, &[], b"")
    }

    /// A sample from `/metrics`, by its name and labels.
    pub fn metric(&self, name: &str) -> f64 {
        let page = self.get("/metrics").body;
        page.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()).unwrap_or(0.0)
    }

    pub fn worker_pids(&self) -> Vec<i32> {
        let page = self.get("/metrics").body;
        page.lines().filter_map(|line| line.split_once("{pid=\"")?.1.split('"').next()?.parse().ok()).collect()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // The first signal waits for requests, and a second of another kind doesn't.
        if self.child.try_wait().unwrap().is_none() {
            self.signal(Signal::TERM);
            self.signal(Signal::INT);
            self.child.wait().unwrap();
        }
    }
}
