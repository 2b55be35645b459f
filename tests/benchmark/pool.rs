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
/// A shared machine's speed changes from second to second, and so many turns let each pool meet the same.
const TURNS: usize = 10;
const SECONDS_PER_TURN: u32 = 5;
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
    slow_milliseconds: f64,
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
        let figures: Vec<f64> = output.lines().last().unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
        let [requests, failures, micros, slow_micros] = figures[..] else { panic!("wrk said {output}") };
        assert_eq!(failures, 0.0, "{} has failed", site.name);
        Load { requests, seconds: micros / 1e6, slow_milliseconds: slow_micros / 1e3 }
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
    println!("\n| Site | Pool | Requests a second | 99th percentile, ms | Memory, MB |\n|---|---|---:|---:|---:|");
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
        let turns: Vec<_> =
            (0..TURNS).map(|_| stacks.each_ref().map(|(_, it)| it.load(site, SECONDS_PER_TURN))).collect();
        for (which, (name, stack)) in stacks.iter().enumerate() {
            let sum = |figure: fn(&Load) -> f64| turns.iter().map(|turn| figure(&turn[which])).sum::<f64>();
            let rate = sum(|load| load.requests) / sum(|load| load.seconds);
            let slow = sum(|load| load.slow_milliseconds) / TURNS as f64;
            println!("| {} | {name} | {rate:.1} | {slow:.0} | {:.0} |", site.name, stack.pool.megabytes());
        }
    }
    println!("\n| Site | Seconds of compiling, with one worker | With four |\n|---|---:|---:|");
    for site in &listed_sites() {
        let [one, four] = [1, 4].map(|workers| compile_seconds(howdah, site, workers, warm));
        println!("| {} | {one:.1} | {four:.1} |", site.name);
    }
}
