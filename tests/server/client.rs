//! A server on a folder of its own, and just enough of an HTTP client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

pub struct Server {
    folder: TempDir,
    child: Child,
    port: u16,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder
}

impl Server {
    /// Serves a folder of these files.
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self::start(folder_with(files), &[], 1)
    }

    /// The folder is the server's working directory.
    pub fn start(folder: TempDir, options: &[&str], workers: u32) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
        command.args(["-S", "127.0.0.1:0"]).args(options).current_dir(&folder);
        command.env("PHP_CLI_SERVER_WORKERS", workers.to_string()).env("TMPDIR", folder.path());
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let mut line = String::new();
        log.read_line(&mut line).unwrap();
        let port = line.split_once("127.0.0.1:").and_then(|(_, rest)| rest.split_once(')')?.0.parse().ok());
        std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
        Self { folder, child, port: port.unwrap_or_else(|| panic!("the server said {line}")) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream
    }

    /// Sends some bytes, and gives all that comes back until the server closes the connection.
    pub fn exchange(&self, request: &str) -> String {
        let mut stream = self.connect();
        // The server may refuse a request before it has all of it.
        let _ = stream.write_all(request.as_bytes());
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        String::from_utf8_lossy(&response).into_owned()
    }

    /// It speaks HTTP/1.0, so that the body is never in chunks.
    pub fn ask(&self, method_and_path: &str, headers: &[&str], body: &str) -> Answer {
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let request = format!("{method_and_path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        let response = self.exchange(&request);
        let (head, body) = response.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no head in {response:?}"));
        Answer { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.ask(&format!("GET {path}"), &[], "")
    }

    /// Has it stop as a service manager would, and says whether it ended well.
    pub fn terminate(&mut self) -> bool {
        assert!(Command::new("kill").arg(self.child.id().to_string()).status().unwrap().success());
        self.child.wait().unwrap().success()
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
