//! Serves applications with `-S` beside PHP, on loopback.
//!
//! `SITES` lists them, with spaces between. Each is a name, a root folder and some paths to ask for, with commas
//! between, such as `Blog,/srv/blog,/,/?p=1`. `WARM` is how many requests warm a server up.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::variable;

/// How many requests are timed once a server is warm.
const TIMED: usize = 300;

pub struct Site {
    pub name: String,
    pub root: String,
    pub paths: Vec<String>,
}

pub fn listed_sites() -> Vec<Site> {
    let parse = |site: &str| {
        let mut words = site.split(',').map(str::to_owned);
        let (name, root) = words.next().zip(words.next()).unwrap_or_else(|| panic!("{site} has no root"));
        Site { name, root, paths: words.collect() }
    };
    let sites: Vec<Site> = variable("SITES", "").split_whitespace().map(parse).collect();
    if sites.is_empty() {
        println!("\nSet SITES to measure applications.");
    }
    sites
}

/// A process's memory. Pages that it shares with others count in proportion.
pub fn megabytes_of(pid: u32) -> f64 {
    let report = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let kilobytes = report.split_whitespace().skip_while(|&word| word != "Pss:").nth(1).unwrap();
    kilobytes.parse::<f64>().unwrap() / 1024.0
}

struct Server {
    process: Child,
    address: SocketAddr,
}

impl Server {
    fn start(command: &[String], root: &str) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut starting = Command::new(&command[0]);
        starting.args(&command[1..]).args(["-ddisplay_errors=0", "-S", &address.to_string(), "-t", root]);
        let server = Self { process: starting.stderr(Stdio::null()).spawn().unwrap(), address };
        let deadline = Instant::now() + Duration::from_secs(10);
        while TcpStream::connect(address).is_err() {
            assert!(Instant::now() < deadline, "{command:?} didn't start serving {root}");
            std::thread::sleep(Duration::from_millis(10));
        }
        server
    }

    /// Asks for each path, and gives the milliseconds that one took on average.
    fn round(&self, paths: &[String]) -> f64 {
        let started = Instant::now();
        for path in paths {
            let (mut stream, mut response) = (TcpStream::connect(self.address).unwrap(), Vec::new());
            stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").as_bytes()).unwrap();
            stream.read_to_end(&mut response).unwrap();
            assert_eq!(response.split(|&byte| byte == b' ').nth(1), Some(&b"200"[..]), "{path} has failed");
        }
        started.elapsed().as_secs_f64() * 1e3 / paths.len() as f64
    }

    /// What all its threads have used so far.
    fn processor_milliseconds(&self) -> f64 {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap();
        let records = threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
        records.map(|record| record.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6).sum()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// For each server, as they take turns: the milliseconds of a request by the clock, and of the processor's time.
fn take_turns(servers: &[Server; 2], paths: &[String], requests: usize) -> [[f64; 2]; 2] {
    let rounds = requests.div_ceil(paths.len());
    let before = servers.each_ref().map(Server::processor_milliseconds);
    let times: Vec<[f64; 2]> = (0..rounds).map(|_| servers.each_ref().map(|server| server.round(paths))).collect();
    let clock = [0, 1].map(|which| times.iter().map(|round| round[which]).sum::<f64>() / rounds as f64);
    let used = |which: usize| servers[which].processor_milliseconds() - before[which];
    [clock, [0, 1].map(|which| used(which) / (rounds * paths.len()) as f64)]
}

/// The commands are Howdah's and PHP's.
pub fn compare(commands: [Vec<String>; 2]) {
    println!(
        "\n| Site | Warm, ms | Warm, beside PHP's JIT | Warming up, beside it | First request, beside it | Memory |"
    );
    println!("|---|---:|---:|---:|---:|---:|");
    for Site { name, root, paths } in &listed_sites() {
        let servers = commands.each_ref().map(|command| Server::start(command, root));
        let first = take_turns(&servers, &paths[..1], 1);
        let warming = take_turns(&servers, paths, variable("WARM", "1000").parse().unwrap());
        let warm = take_turns(&servers, paths, TIMED);
        let beside = |[clock, processor]: [[f64; 2]; 2]| {
            format!("{:.2} ({:.2})", clock[1] / clock[0], processor[1] / processor[0])
        };
        let memory = megabytes_of(servers[0].process.id()) / megabytes_of(servers[1].process.id());
        let ratios = [warm, warming, first].map(beside).join(" | ");
        println!("| {name} | {:.2} | {ratios} | {memory:.2} |", warm[0][0]);
    }
}
