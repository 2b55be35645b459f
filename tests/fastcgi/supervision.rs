//! Keeping the pool serving while workers die, hang and are replaced.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

use crate::client::*;

/// It says that it has begun, with its worker's id, and waits to be let go.
const HELD: (&str, &str) = (
    "held.php",
    "<?php file_put_contents('pid.tmp', getmypid()); rename('pid.tmp', 'pid');
    while (!file_exists('go')) usleep(1000); echo 'let go';",
);
const HELLO: (&str, &str) = ("a.php", "<?php echo 'hello';");

/// Gives the connection of a request that is running, and its worker's id.
fn hold(pool: &Pool) -> (TcpStream, i32) {
    let connection = pool.send("/held.php", &[], b"");
    wait_until(|| pool.path("pid").exists());
    let pid = std::fs::read_to_string(pool.path("pid")).unwrap().parse().unwrap();
    std::fs::remove_file(pool.path("pid")).unwrap();
    (connection, pid)
}

#[test]
fn a_killed_worker_costs_only_its_own_request() {
    let pool = Pool::of(&[HELD, HELLO], &["--workers", "2"]);
    let (mut doomed, pid) = hold(&pool);
    let (mut spared, _) = hold(&pool);
    let mut waiting = pool.send("/a.php", &[], b"");
    signal(pid, Signal::KILL);
    assert_eq!(read_answer(&mut doomed).unwrap().status, 502);
    pool.write("go", "");
    assert_eq!(read_answer(&mut spared).unwrap().body, "let go");
    assert_eq!(read_answer(&mut waiting).unwrap().body, "hello");
    wait_until(|| pool.worker_pids().len() == 2);
    assert!(!pool.worker_pids().contains(&pid));
}

#[test]
fn an_idle_worker_that_is_killed_costs_nothing() {
    let pool = Pool::of(&[HELLO], &[]);
    let pid = pool.worker_pids()[0];
    signal(pid, Signal::KILL);
    assert_eq!(pool.get("/a.php").body, "hello");
    pool.wait_for_log(&format!("Worker {pid} has died"));
}

#[test]
fn a_worker_that_hangs_is_replaced() {
    let pool = Pool::of(&[HELD, HELLO], &["--request-timeout", "3"]);
    let (mut connection, pid) = hold(&pool);
    signal(pid, Signal::STOP);
    assert_eq!(read_answer(&mut connection).unwrap().status, 502);
    assert_eq!(pool.get("/a.php").body, "hello");
}

#[test]
fn past_the_queue_s_bound_requests_get_503() {
    let pool = Pool::of(&[HELD, HELLO], &["--max-queue", "1"]);
    let _running = hold(&pool);
    let mut waiting = pool.send("/a.php", &[], b"");
    wait_until(|| pool.metric("howdah_queued_requests") == 1.0);
    assert_eq!(pool.get("/a.php").status, 503);
    pool.write("go", "");
    assert_eq!(read_answer(&mut waiting).unwrap().body, "hello");
}

#[test]
fn slow_and_vanished_clients_hold_no_worker() {
    let large = ("large.php", "<?php echo str_repeat('a', 20_000_000);");
    let endless = ("endless.php", "<?php set_time_limit(0); while (true) { echo 'a'; flush(); usleep(1000); }");
    let pool = Pool::of(&[HELLO, large, endless], &[]);
    let mut stalled_sender = pool.connect();
    stalled_sender.write_all(&pool.request("/a.php", &[], b"body")[..100]).unwrap();
    let mut stalled_reader = pool.send("/large.php", &[], b"");
    read_record(&mut pool.send("/endless.php", &[], b"")).unwrap();
    assert_eq!(pool.get("/a.php").body, "hello");
    assert_eq!(read_answer(&mut stalled_reader).unwrap().body.len(), 20_000_000);
}

#[test]
fn stopping_finishes_what_is_running_and_what_is_waiting() {
    let mut pool = Pool::of(&[HELD, HELLO], &["--stats", "stats.json"]);
    let (mut running, _) = hold(&pool);
    let mut waiting = pool.send("/a.php", &[], b"");
    wait_until(|| pool.metric("howdah_queued_requests") == 1.0);
    pool.signal(Signal::TERM);
    wait_until(|| TcpStream::connect(&pool.address).is_err());
    pool.write("go", "");
    assert_eq!(read_answer(&mut running).unwrap().body, "let go");
    assert_eq!(read_answer(&mut waiting).unwrap().body, "hello");
    assert!(pool.wait_for_exit().success());
    assert!(std::fs::read_to_string(pool.path("stats.json")).unwrap().contains("\"files_compiled\": 2"));
}

#[test]
fn a_reload_takes_new_settings_unless_they_are_bad() {
    let pool = Pool::of(
        &[HELD, ("a.php", "<?php echo ini_get('precision');"), ("php.ini", "precision=5")],
        &["-c", "php.ini"],
    );
    let (mut running, _) = hold(&pool);
    pool.write("php.ini", "precision=6");
    pool.signal(Signal::HUP);
    assert_eq!(pool.get("/a.php").body, "6");
    pool.write("go", "");
    assert_eq!(read_answer(&mut running).unwrap().body, "let go");

    std::fs::remove_file(pool.path("php.ini")).unwrap();
    pool.signal(Signal::USR2);
    pool.wait_for_log("Can't reload, so the old workers go on");
    assert_eq!(pool.get("/a.php").body, "6");
}

#[test]
fn forks_get_the_leader_s_code_and_keep_their_time_limit() {
    let hot = ("hot.php", "<?php for ($i = $sum = 0; $i < 300_000; $i++) $sum += $i % 7; echo $sum;");
    let endless = ("endless.php", "<?php set_time_limit(1); while (true) {}");
    let pool = Pool::of(&[HELD, hot, endless], &["--workers", "2", "-d", "jit.sync=1"]);
    wait_until(|| pool.worker_pids().len() == 2);
    let first = pool.worker_pids();
    wait_until(|| pool.get("/hot.php").body == "899997" && pool.metric("howdah_jit_modules_total") > 0.0);
    wait_until(|| matches!(pool.worker_pids()[..], [leader, fork] if leader == first[0] && fork != first[1]));

    // With the leader gone, only the fork's copy of the code is left.
    signal(first[0], Signal::KILL);
    pool.wait_for_log("has died");
    let before = pool.metric("howdah_interpreted_instructions_total");
    assert_eq!(pool.get("/hot.php").body, "899997");
    wait_until(|| pool.metric("howdah_interpreted_instructions_total") > before);
    assert!(pool.metric("howdah_interpreted_instructions_total") - before < 1000.0);
    assert!(pool.get("/endless.php").body.contains("Maximum execution time of 1 second exceeded"));
}

#[test]
fn every_worker_sees_an_edited_file() {
    let pool = Pool::of(
        &[HELD, ("a.php", "<?php echo require __DIR__ . '/b.php';"), ("b.php", "<?php return 1;")],
        &["--workers", "2"],
    );
    wait_until(|| pool.worker_pids().len() == 2);
    let first = pool.worker_pids();
    wait_until(|| pool.get("/a.php").body == "1" && !pool.worker_pids().contains(&first[1]));
    pool.write("b.php", "<?php return 22;");
    assert_eq!(pool.get("/a.php").body, "22");
    let _leader_is_busy = hold(&pool);
    assert_eq!(pool.get("/a.php").body, "22");
}

/// `SOAK=100000` makes more requests.
#[test]
fn under_upheaval_only_killed_workers_requests_fail() {
    let script =
        "<?php session_id($_GET['client']); session_start(); $_SESSION['seen'][$_GET['n'] % 8] = $_GET['client'];
        require __DIR__ . '/edited.php';
        echo file_get_contents($_FILES['f']['tmp_name']), ' ', implode(array_unique($_SESSION['seen']));";
    let pool = Pool::of(&[("a.php", script), ("edited.php", "")], &["--workers", "3", "-q"]);
    let total: usize = std::env::var("SOAK").map_or(2000, |count| count.parse().unwrap());
    let client = |name: &str| {
        let mut failures = 0;
        for n in 0..total / 4 {
            let body =
                format!("--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n{name}{n}\r\n--b--\r\n");
            let params = [("CONTENT_TYPE", "multipart/form-data; boundary=b")];
            match read_answer(&mut pool.send(&format!("/a.php?client={name}&n={n}"), &params, body.as_bytes())) {
                Ok(answer) if answer.status != 502 => assert_eq!(answer.body, format!("{name}{n} {name}")),
                _ => failures += 1,
            }
        }
        failures
    };
    let is_done = AtomicBool::new(false);
    let upheaval = || {
        let mut killed = BTreeSet::new();
        for round in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
            std::thread::sleep(std::time::Duration::from_millis(60));
            pool.write("edited.tmp", format!("<?php return {round};"));
            std::fs::rename(pool.path("edited.tmp"), pool.path("edited.php")).unwrap();
            let pids = pool.worker_pids();
            if round % 5 == 4 {
                pool.signal(Signal::HUP);
            } else if let Some(&pid) = pids.get(round % 3)
                && killed.insert(pid)
            {
                // It may have just retired.
                let _ = rustix::process::kill_process(rustix::process::Pid::from_raw(pid).unwrap(), Signal::KILL);
            }
        }
        killed.len()
    };
    std::thread::scope(|scope| {
        let upheaval = scope.spawn(upheaval);
        let clients = ["w", "x", "y", "z"].map(|name| scope.spawn(move || client(name)));
        let failures = clients.map(|client| client.join());
        is_done.store(true, Ordering::Relaxed);
        let (failures, killed): (usize, _) = (failures.into_iter().map(Result::unwrap).sum(), upheaval.join().unwrap());
        println!("{total} requests: {killed} workers were killed, and {failures} requests failed");
        assert!(failures <= killed && killed > 0);
    });
}
