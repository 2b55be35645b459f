//! Loads pools of workers behind nginx with `wrk`, on loopback: Howdah's, `php-cgi`'s and php-fpm's.
//!
//! It serves the [`SITES`](super::sites). `PHP_CGI` is a `php-cgi` 8.5, and `PHP_FPM` is any php-fpm.

use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::sites::{Site, listed_sites, megabytes_of};
use super::{PHP_JIT, variable};

const WORKERS: usize = 2;
/// Enough to keep the workers busy.
const CONNECTIONS: usize = 4;
/// A shared machine's speed changes from second to second, and many short turns let each pool meet the same.
const TURNS: usize = 40;
const SECONDS_PER_TURN: u32 = 2;
/// The settings of a production server.
const SETTINGS: [&str; 3] = ["-ddisplay_errors=0", "-derror_reporting=22527", "-dzend.assertions=-1"];

/// A server that is stopped, along with its process group, when this is dropped.
struct Running(Child);

impl Running {
    fn start(command: &mut Command, is_up: impl Fn() -> bool) -> Self {
        let spawned = command.stdin(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn();
        let running = Self(spawned.unwrap_or_else(|error| panic!("can't run {command:?}: {error}")));
        let deadline = Instant::now() + Duration::from_secs(10);
        while !is_up() {
            assert!(Instant::now() < deadline, "{command:?} didn't start");
            std::thread::sleep(Duration::from_millis(10));
        }
        running
    }

    /// Its own, and its children's.
    fn megabytes(&self) -> f64 {
        let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.0.id())).unwrap();
        children.split_whitespace().map(|pid| pid.parse().unwrap()).chain([self.0.id()]).map(megabytes_of).sum()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.0), Signal::TERM).unwrap();
        self.0.wait().unwrap();
    }
}

/// A pool, with an nginx of its own.
struct Stack {
    _nginx: Running,
    pool: Running,
    port: u16,
    folder: TempDir,
}

/// What one run of `wrk` found.
struct Load {
    requests: f64,
    seconds: f64,
    /// How long each request took, in microseconds.
    latencies: Vec<f64>,
}

impl Load {
    fn rate(&self) -> f64 {
        self.requests / self.seconds
    }

    fn total(turns: &[Self]) -> Self {
        Self {
            requests: turns.iter().map(|turn| turn.requests).sum(),
            seconds: turns.iter().map(|turn| turn.seconds).sum(),
            latencies: turns.iter().flat_map(|turn| turn.latencies.clone()).collect(),
        }
    }

    /// The 99th percentile of the latencies.
    fn slow_milliseconds(mut self) -> f64 {
        self.latencies.sort_by(f64::total_cmp);
        self.latencies[self.latencies.len() * 99 / 100] / 1e3
    }
}

/// How many times as fast one pool is as another, and the standard error of that, from their turns in pairs.
fn beside(ours: &[Load], theirs: &[Load]) -> (f64, f64) {
    let their_rate = Load::total(theirs).rate();
    let ratio = Load::total(ours).rate() / their_rate;
    let residuals = ours.iter().zip(theirs).map(|(ours, theirs)| ours.rate() - ratio * theirs.rate());
    let turns = ours.len() as f64;
    let variance = residuals.map(|residual| residual.powi(2)).sum::<f64>() / (turns - 1.0);
    (ratio, (variance / turns).sqrt() / their_rate)
}

impl Stack {
    /// `pool` gives the command that serves FastCGI on a socket.
    fn start(site: &Site, pool: impl FnOnce(&Path) -> Command) -> Self {
        let folder = TempDir::new().unwrap();
        let socket = folder.path().join("php.sock");
        let pool = Running::start(&mut pool(&socket), || UnixStream::connect(&socket).is_ok());
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let configuration = include_str!("nginx.conf")
            .replace("FOLDER", &folder.path().display().to_string())
            .replace("PORT", &port.to_string())
            .replace("ROOT", &site.root);
        std::fs::write(folder.path().join("nginx.conf"), configuration).unwrap();
        let mut nginx = Command::new("/usr/sbin/nginx");
        nginx.args(["-e", "stderr", "-c"]).arg(folder.path().join("nginx.conf"));
        let nginx = Running::start(&mut nginx, || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { _nginx: nginx, pool, port, folder }
    }

    fn load(&self, site: &Site, seconds: u32) -> Load {
        let mut wrk = Command::new("wrk");
        wrk.args(["-t1", &format!("-c{CONNECTIONS}"), &format!("-d{seconds}"), "--timeout=30", "-HHost: localhost"]);
        wrk.arg("-s").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/benchmark/paths.lua"));
        let output =
            wrk.arg(format!("http://127.0.0.1:{}", self.port)).args(&site.paths).output().expect("wrk is installed");
        let output = String::from_utf8(output.stdout).unwrap();
        let figures_of = |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<f64>>();
        let mut last_lines = output.lines().rev().map(figures_of);
        let (latencies, totals) = last_lines.next().zip(last_lines.next()).unwrap();
        let [requests, failures, micros] = totals[..] else { panic!("wrk said {output}") };
        assert_eq!(failures, 0.0, "{} has failed", site.name);
        // The pool may still be on the requests that wrk left unanswered, which would slow the next pool's turn.
        let slowest = latencies.iter().copied().fold(0.0, f64::max);
        std::thread::sleep(Duration::from_micros(slowest as u64));
        Load { requests, seconds: micros / 1e6, latencies }
    }

    fn warm_up(&self, site: &Site, requests: f64) {
        let mut left = requests;
        while left > 0.0 {
            left -= self.load(site, 1).requests;
        }
    }
}

fn howdah_pool(howdah: &[String], socket: &Path, workers: usize) -> Command {
    let mut command = Command::new(&howdah[0]);
    command.args(SETTINGS).arg("--fastcgi").arg(socket).args(["--workers", &workers.to_string()]);
    command.arg("--stats").arg(socket.with_file_name("stats.json"));
    command
}

fn cgi_pool(socket: &Path) -> Command {
    let mut command = Command::new(variable("PHP_CGI", "php-cgi"));
    command.arg("-n").args(SETTINGS).args(PHP_JIT).arg("-b").arg(socket);
    command.env("PHP_FCGI_CHILDREN", WORKERS.to_string()).env("PHP_FCGI_MAX_REQUESTS", "0");
    command
}

/// It has the extensions and the opcache that its package gives it.
fn fpm_pool(socket: &Path) -> Command {
    let file = socket.with_file_name("fpm.conf");
    let pool = format!("[www]\nlisten = {}\npm = static\npm.max_children = {WORKERS}\n", socket.display());
    std::fs::write(&file, format!("[global]\nerror_log = /dev/null\n{pool}")).unwrap();
    let mut command = Command::new(variable("PHP_FPM", "/usr/sbin/php-fpm8.2"));
    command.args(SETTINGS).args(["--nodaemonize", "--allow-to-run-as-root", "--fpm-config"]).arg(file);
    command
}

/// The processor's time that a pool spends on compiling, while it answers so many requests.
fn compile_seconds(howdah: &[String], site: &Site, workers: usize, requests: f64) -> f64 {
    let stack = Stack::start(site, |socket| howdah_pool(howdah, socket, workers));
    stack.warm_up(site, requests);
    let Stack { pool, folder, .. } = stack;
    drop(pool);
    let stats: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("stats.json")).unwrap()).unwrap();
    stats["compile_ms"].as_f64().unwrap() / 1e3
}

pub fn compare(howdah: &[String]) {
    let warm: f64 = variable("WARM", "1000").parse().unwrap();
    println!("\n| Site | Pool | Requests a second | Beside `php-cgi` | 99th percentile, ms | Memory, MB |");
    println!("|---|---|---:|---:|---:|---:|");
    for site in &listed_sites() {
        let stacks = [
            ("Howdah", Stack::start(site, |socket| howdah_pool(howdah, socket, WORKERS))),
            ("`php-cgi`", Stack::start(site, cgi_pool)),
            ("php-fpm", Stack::start(site, fpm_pool)),
        ];
        // PHP has compiled all that it will in far fewer requests.
        for ((_, stack), requests) in stacks.iter().zip([warm * WORKERS as f64, warm / 4.0, warm / 4.0]) {
            stack.warm_up(site, requests);
        }
        let mut turns: [Vec<Load>; 3] = Default::default();
        for _ in 0..TURNS {
            for ((_, stack), loads) in stacks.iter().zip(&mut turns) {
                loads.push(stack.load(site, SECONDS_PER_TURN));
            }
        }
        let [_, cgi_loads, _] = &turns;
        for ((name, stack), loads) in stacks.iter().zip(&turns) {
            let (ratio, error) = beside(loads, cgi_loads);
            let beside =
                if std::ptr::eq(loads, cgi_loads) { String::new() } else { format!("{ratio:.2} ± {error:.2}") };
            let total = Load::total(loads);
            let (rate, slow, memory) = (total.rate(), total.slow_milliseconds(), stack.pool.megabytes());
            println!("| {} | {name} | {rate:.1} | {beside} | {slow:.0} | {memory:.0} |", site.name);
        }
    }
    println!("\n| Site | Seconds of compiling, with one worker | With four |\n|---|---:|---:|");
    for site in &listed_sites() {
        let [one, four] = [1, 4].map(|workers| compile_seconds(howdah, site, workers, warm));
        println!("| {} | {one:.1} | {four:.1} |", site.name);
    }
}
