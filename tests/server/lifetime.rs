//! What lasts from one request to the next, and what doesn't.

use std::os::unix::fs::symlink;

use crate::client::{Server, folder_with};

const STATE: &str = "<?php
    class Counter { static $count = 0; }
    function count_calls() { static $count = 0; return ++$count; }
    echo ++Counter::$count, count_calls(), ini_get('precision'), getenv('LEFT'), ob_get_level(), decoct(umask());
    echo $left ?? '', defined('LEFT') ? 'defined' : '', date_default_timezone_get(), basename(getcwd()) === 'other';";

#[test]
fn a_request_starts_afresh_however_the_last_one_ended() {
    let spoil = "<?php require 'state.php'; $left = 1; define('LEFT', 1); ini_set('precision', 3); putenv('LEFT=1');
        umask(0777); chdir('other'); date_default_timezone_set('Asia/Tokyo'); ob_start(); eval($_GET['end']);";
    let server = Server::of(&[("state.php", STATE), ("spoil.php", spoil), ("other/file", "")]);
    let fresh = server.get("/state.php").body;
    assert!(fresh.starts_with("1114"), "{fresh}");
    for (ending, sign) in [
        ("exit('gone');", "gone"),
        ("throw+new+Exception;", "Uncaught Exception"),
        ("for(;;)$a[]=str_repeat('x',1000000);", "Allowed memory size"),
        ("set_time_limit(1);for(;;);", "Maximum execution time"),
        ("(new+Fiber(fn()=>exit('within')))->start();", "within"),
    ] {
        let spoiled = server.get(&format!("/spoil.php?end={}", ending.replace('>', "%3E"))).body;
        assert!(spoiled.contains(sign), "{ending}: {spoiled}");
        assert_eq!(server.get("/state.php").body, fresh, "after {ending}");
    }
}

#[test]
fn an_edit_shows_in_the_next_request() {
    let server = Server::of(&[("index.php", "<?php require 'f.php'; echo f();")]);
    for version in 1..4 {
        std::fs::write(server.path("f.php"), format!("<?php function f() {{ return {version}; }}")).unwrap();
        assert_eq!(server.get("/").body, version.to_string());
    }
}

#[test]
fn a_change_to_a_file_that_has_long_been_in_use_shows_too() {
    let names = ["edited", "replaced", "linked", "folder/moved", "pointed", "removed"];
    let index = format!("<?php foreach ({names:?} as $name) @include $name;");
    let own = "<?php include 'own'; $file = fopen('own', 'a'); include 'edited'; fwrite($file, '+'); include 'own';";
    let folder = folder_with(&[
        ("index.php", &index),
        ("own.php", own),
        ("own", "o"),
        ("edited", "a"),
        ("replaced", "b"),
        ("linked", "c"),
        ("folder/moved", "d"),
        ("target", "e"),
        ("removed", "f"),
        ("next/moved", "D"),
    ]);
    symlink("target", folder.path().join("pointed")).unwrap();
    std::fs::hard_link(folder.path().join("linked"), folder.path().join("alias")).unwrap();
    let server = Server::start(folder, &[], 1);
    // A file that is newer than this is read again whatever its metadata says.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    for _ in 0..3 {
        assert_eq!(server.get("/").body, "abcdef");
    }
    assert_eq!(server.get("/own.php").body, "oao+");

    let write = |name, text| std::fs::write(server.path(name), text).unwrap();
    let rename = |from, to| std::fs::rename(server.path(from), server.path(to)).unwrap();
    write("edited", "A");
    assert_eq!(server.get("/").body, "Abcdef");
    write("new", "B");
    rename("new", "replaced");
    assert_eq!(server.get("/").body, "ABcdef");
    write("alias", "C");
    assert_eq!(server.get("/").body, "ABCdef");
    rename("folder", "old");
    rename("next", "folder");
    assert_eq!(server.get("/").body, "ABCDef");
    symlink("edited", server.path("new")).unwrap();
    rename("new", "pointed");
    assert_eq!(server.get("/").body, "ABCDAf");
    std::fs::remove_file(server.path("removed")).unwrap();
    assert_eq!(server.get("/").body, "ABCDA");
}

#[test]
fn a_file_that_has_long_been_missing_is_found_once_it_is_made() {
    let index = "<?php set_include_path('first:second:last'); include 'part'; @include 'late';";
    let maker = "<?php set_include_path('first:second:last'); include 'part';
        file_put_contents('first/part', 'first'); include 'part';";
    let files = [("index.php", index), ("maker.php", maker), ("first/other", ""), ("last/part", "last")];
    let server = Server::of(&files);
    for _ in 0..3 {
        assert_eq!(server.get("/").body, "last");
    }
    std::fs::create_dir(server.path("second")).unwrap();
    std::fs::write(server.path("second/part"), "second").unwrap();
    assert_eq!(server.get("/").body, "second");
    std::fs::write(server.path("first/late"), ", late").unwrap();
    assert_eq!(server.get("/").body, "second, late");
    assert_eq!(server.get("/maker.php").body, "secondfirst");
}

#[test]
fn a_file_that_another_process_makes_during_a_request_is_found() {
    // It neither sleeps nor writes, either of which would have it look for changes anyway.
    let script = "<?php set_include_path('first:second');
        $until = microtime(true) + $_GET['seconds'];
        do $found = stream_resolve_include_path('deep/late'); while (!$found && microtime(true) < $until);
        echo $found ? 'found' : 'missing';";
    let server = Server::of(&[("index.php", script), ("first/other", ""), ("second/other", "")]);
    for _ in 0..3 {
        assert_eq!(server.get("/?seconds=0").body, "missing");
    }
    let folder = server.path("second/deep");
    let maker = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("late"), "").unwrap();
    });
    assert_eq!(server.get("/?seconds=10").body, "found");
    maker.join().unwrap();
}

#[test]
fn a_class_that_is_linked_once_gives_its_deprecation_in_every_request() {
    let script = "<?php set_error_handler(function ($level, $message) { echo substr($message, 0, 28); });
        include 'class.php';";
    let class = "<?php class Pile implements Countable { function count() { return 0; } }";
    let server = Server::of(&[("index.php", script), ("class.php", class)]);
    for _ in 0..3 {
        assert_eq!(server.get("/").body, "Return type of Pile::count()");
    }
}

#[test]
fn an_edit_waits_for_revalidate_freq() {
    let server = Server::start(folder_with(&[("index.php", "old")]), &["-d", "opcache.revalidate_freq=1000"], 1);
    assert_eq!(server.get("/").body, "old");
    std::fs::write(server.path("index.php"), "new").unwrap();
    assert_eq!(server.get("/").body, "old");
}

#[test]
fn a_script_can_have_an_edit_show_at_once() {
    let files = [("index.php", "old"), ("forget.php", "<?php var_export(opcache_invalidate('index.php'));")];
    let server = Server::start(folder_with(&files), &["-d", "opcache.validate_timestamps=0"], 1);
    assert_eq!(server.get("/").body, "old");
    std::fs::write(server.path("index.php"), "new").unwrap();
    assert_eq!(server.get("/forget.php").body, "true");
    assert_eq!(server.get("/").body, "new");
}

#[test]
fn a_request_leaves_no_transaction_and_no_child() {
    let leave = "<?php $db = new PDO('sqlite:notes.db'); $db->exec('CREATE TABLE notes (text)');
        $db->beginTransaction(); $db->exec('INSERT INTO notes VALUES (1)');
        $child = proc_open(['sleep', '60'], [], $pipes);
        file_put_contents('child', proc_get_status($child)['pid']);
        trigger_error('the end', E_USER_ERROR);";
    let look = "<?php $db = new PDO('sqlite:notes.db', options: [PDO::ATTR_TIMEOUT => 0]);
        echo $db->exec('UPDATE notes SET text = 2'), posix_kill((int) file_get_contents('child'), 0) ? ' alive' : ' gone';";
    let server = Server::of(&[("leave.php", leave), ("look.php", look)]);
    assert!(server.get("/leave.php").body.contains("the end"));
    assert_eq!(server.get("/look.php").body, "0 gone");
}

#[test]
fn a_request_stays_in_one_release() {
    let index = "<?php require '../current/a.php'; touch('waiting'); while (!file_exists('go')) usleep(1000);
        require '../current/b.php';";
    let folder = folder_with(&[
        ("public/index.php", index),
        ("one/a.php", "a1"),
        ("one/b.php", "b1"),
        ("two/a.php", "a2"),
        ("two/b.php", "b2"),
    ]);
    symlink("one", folder.path().join("current")).unwrap();
    let server = Server::start(folder, &["-t", "public"], 1);
    std::thread::scope(|scope| {
        let during = scope.spawn(|| server.get("/").body);
        while !server.path("public/waiting").exists() && !during.is_finished() {
            std::thread::yield_now();
        }
        symlink("two", server.path("next")).unwrap();
        std::fs::rename(server.path("next"), server.path("current")).unwrap();
        std::fs::write(server.path("public/go"), "").unwrap();
        assert_eq!(during.join().unwrap(), "a1b1");
    });
    assert_eq!(server.get("/").body, "a2b2");
}

#[test]
fn statistics_are_written_when_the_server_stops() {
    let folder = folder_with(&[("index.php", "<?php require 'a.php'; new A;"), ("a.php", "<?php class A {}")]);
    let mut server = Server::start(folder, &["--stats", "stats.json"], 1);
    (0..5).for_each(|_| assert_eq!(server.get("/").body, ""));
    assert!(server.terminate());
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(server.path("stats.json")).unwrap()).unwrap();
    assert_eq!(stats["files_compiled"], 2);
}
