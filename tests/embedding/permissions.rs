//! What PHP can and can't reach. Each test makes its own folders.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use howdah::{Builder, Engine};
use tempfile::TempDir;

use crate::{failure, loaded, output};

/// `read` and `write` are granted, but `secret` and `readme` are not. Each has a `file`.
fn folders() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for name in ["read", "readme", "write", "secret"] {
        fs::create_dir(root.path().join(name)).unwrap();
        fs::write(root.path().join(name).join("file"), name).unwrap();
    }
    for granted in ["read", "write"].map(|name| root.path().join(name)) {
        symlink("../secret", granted.join("out")).unwrap();
        symlink(root.path().join("secret/file"), granted.join("absolute")).unwrap();
        symlink("../secret/new", granted.join("dangling")).unwrap();
        symlink(root.path().join("read/file"), granted.join("in")).unwrap();
        symlink("loop", granted.join("loop")).unwrap();
    }
    root
}

fn engine_in(root: &TempDir, builder: Builder) -> Engine {
    let mut engine = loaded(builder, "function attempt($code, $p) { return (bool) eval(\"return $code;\"); }");
    engine.call::<bool>("define", ("ROOT", root.path().canonicalize().unwrap())).unwrap();
    engine
}

fn granted(root: &TempDir) -> Engine {
    engine_in(root, Engine::builder().allow_read(root.path().join("read")).allow_write(root.path().join("write")))
}

fn works(engine: &mut Engine, code: &str, path: &Path) -> bool {
    engine.call("attempt", (code, path)).unwrap_or(false)
}

/// Every name, mode, time and content under a folder.
fn snapshot(folder: &Path) -> Vec<String> {
    let describe = |path: &Path| {
        let metadata = path.symlink_metadata().unwrap();
        format!("{path:?} {:?} {:?} {:?}", metadata.permissions(), metadata.modified(), fs::read(path).ok())
    };
    let mut lines: Vec<_> = folder.read_dir().unwrap().map(|entry| describe(&entry.unwrap().path())).collect();
    lines.sort();
    lines
}

const READS: [&str; 14] = [
    "file_get_contents($p)",
    "file_get_contents(\"file://$p\")",
    "include $p",
    "require_once $p",
    "fopen($p, 'r')",
    "new SplFileObject($p)",
    "md5_file($p)",
    "file_exists($p)",
    "is_readable($p)",
    "stat($p)",
    "realpath($p)",
    "array_filter(glob($p), 'is_file')",
    "copy($p, ROOT . '/write/copy')",
    "set_include_path(dirname($p)) && include basename($p)",
];

const WRITES: [&str; 9] = [
    "is_writable($p)",
    "file_put_contents($p, 'changed')",
    "fopen($p, 'r+')",
    "error_log('changed', 3, $p)",
    "touch($p, 5)",
    "chmod($p, 0o600)",
    "copy(ROOT . '/write/file', $p)",
    "link($p, ROOT . '/write/link')",
    "unlink($p)",
];

#[test]
fn nothing_is_granted_at_first() {
    let root = folders();
    let (mut engine, before) = (engine_in(&root, Engine::builder()), snapshot(&root.path().join("read")));
    for code in READS.iter().chain(&WRITES) {
        assert!(!works(&mut engine, code, &root.path().join("read/file")), "{code}");
    }
    assert_eq!(snapshot(&root.path().join("read")), before);
    assert!(
        !engine.eval::<bool>("return getenv() || $_ENV || isset($_SERVER['PATH']) || getcwd() || tmpfile();").unwrap()
    );
}

#[test]
fn the_environment_is_what_was_granted() {
    let mut engine = loaded(Engine::builder().env("MODE", "test"), "");
    assert_eq!(engine.eval::<String>("return json_encode(getenv());").unwrap(), r#"{"MODE":"test"}"#);
    let mut trusted = loaded(Engine::builder().trusted(), "");
    assert_eq!(trusted.call::<String>("getenv", ("PATH",)).unwrap(), std::env::var("PATH").unwrap());
}

#[test]
fn a_denial_is_an_ordinary_warning_or_error() {
    let root = folders();
    let mut engine = granted(&root);
    for name in ["file", "missing"] {
        assert!(!works(&mut engine, "file_get_contents($p)", &root.path().join("secret").join(name)));
        let printed = output(&mut engine);
        assert!(
            printed.starts_with("\nWarning: file_get_contents(") && printed.contains("Permission denied"),
            "{printed}"
        );
    }
    assert_eq!(failure(&mut engine, "require ROOT . '/secret/file';").class(), Some("Error"));
}

#[test]
fn what_is_granted_can_be_reached() {
    let root = folders();
    let mut engine = granted(&root);
    for (code, path) in
        READS.iter().flat_map(|code| ["read/file", "write/../read/./file", "write/in"].map(|path| (code, path)))
    {
        assert!(works(&mut engine, code, &root.path().join(path)), "{code} on {path}: {}", output(&mut engine));
    }
    for code in WRITES {
        assert!(works(&mut engine, code, &root.path().join("write/copy")), "{code}");
    }
    let code = "chdir(ROOT . '/write') && mkdir('a/b', recursive: true) && rename('file', 'a/b/moved') or exit(1);
        return [getcwd() == ROOT . '/write', scandir('a/b')[2], is_file(tempnam('a', 'x'))];";
    let directory = std::env::current_dir().unwrap();
    assert_eq!(engine.eval::<(bool, String, bool)>(code).unwrap(), (true, "moved".to_owned(), true));
    assert_eq!(std::env::current_dir().unwrap(), directory);
}

#[test]
fn no_path_leads_out() {
    let root = folders();
    let (mut engine, before) = (granted(&root), snapshot(&root.path().join("secret")));
    let paths = ["../secret/file", "../readme/file", "out/file", "out/../secret/file", "absolute", "dangling", "loop"];
    for path in paths.iter().flat_map(|path| ["read", "write"].map(|start| root.path().join(start).join(path))) {
        // Removing a link inside the folder is allowed, and leaves its target alone.
        for code in READS.iter().chain(&WRITES).filter(|code| !(code.starts_with("unlink") && path.is_symlink())) {
            assert!(!works(&mut engine, code, &path), "{code} on {path:?}");
        }
    }
    let escapes = [
        "scandir(\"$p/..\")",
        "scandir(\"$p/out\")",
        "glob(\"$p/../*\")",
        "chdir(\"$p/..\")",
        "mkdir(\"$p/out/made\")",
        "rename(\"$p/file\", \"$p/../secret/moved\")",
        "rename(\"$p/../secret/file\", \"$p/moved\")",
        "rename($p, \"$p/../moved\")",
        "chmod($p, 0)",
        "symlink('../secret', \"$p/new\")",
    ];
    for code in escapes {
        assert!(!works(&mut engine, code, &root.path().join("write")), "{code}");
    }
    assert_eq!(snapshot(&root.path().join("secret")), before);
}

#[test]
fn a_readable_folder_cannot_be_changed() {
    let root = folders();
    let (mut engine, before) = (granted(&root), snapshot(&root.path().join("read")));
    for code in WRITES.iter().chain(&["rename($p, ROOT . '/write/taken')", "mkdir(\"$p-new\")", "touch(\"$p-new\")"]) {
        assert!(!works(&mut engine, code, &root.path().join("read/file")), "{code}");
    }
    assert!(!works(&mut engine, "file_put_contents($p, 'changed')", &root.path().join("write/in")));
    assert_eq!(snapshot(&root.path().join("read")), before);
}

#[test]
fn a_folder_can_be_granted_through_a_link() {
    let root = folders();
    symlink("read", root.path().join("current")).unwrap();
    let mut engine = engine_in(&root, Engine::builder().allow_read(root.path().join("current")));
    assert!(["current/file", "read/file"].iter().all(|path| works(&mut engine, READS[0], &root.path().join(path))));
}

#[test]
fn php_cannot_use_up_the_processs_descriptors_or_wait_on_a_pipe() {
    let root = folders();
    let mut engine = granted(&root);
    let code = "while ($file = @fopen(ROOT . '/read/file', 'r')) $open[] = $file; $count = count($open); $open = [];
        return [$count, file_get_contents(ROOT . '/read/file')];";
    assert_eq!(engine.eval::<(usize, String)>(code).unwrap(), (256, "read".to_owned()));
    let pipe = root.path().join("read/pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert!(!works(&mut engine, "fopen($p, 'r')", &pipe));
}

#[test]
fn no_process_or_socket_can_be_made() {
    let root = folders();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (address, port) = (listener.local_addr().unwrap(), listener.local_addr().unwrap().port());
    let mark = root.path().join("write/mark");
    let attempts = [
        "exec(\"touch $p\") !== false".to_owned(),
        "shell_exec(\"touch $p\") !== false".to_owned(),
        "popen(\"touch $p\", 'r')".to_owned(),
        "proc_open(['touch', $p], [], $pipes)".to_owned(),
        "mail('a@example.org', '', '')".to_owned(),
        "posix_kill(getmypid(), 0)".to_owned(),
        "posix_mkfifo($p, 0600)".to_owned(),
        "pcntl_signal(SIGUSR1, SIG_IGN)".to_owned(),
        "stream_socket_server('tcp://127.0.0.1:0')".to_owned(),
        "stream_socket_server(\"unix://$p\")".to_owned(),
        format!("fsockopen('{address}')"),
        format!("fopen('http://{address}/', 'r')"),
        format!("simplexml_load_file('http://{address}/')"),
        format!("new PDO('mysql:host=127.0.0.1;port={port}')"),
        format!("new PDO('pgsql:host=127.0.0.1;port={port};user=a')"),
        format!("new mysqli('127.0.0.1', port: {port})"),
    ];
    let mut engine = granted(&root);
    for code in attempts {
        assert!(!works(&mut engine, &code, &mark), "{code}");
    }
    assert!(listener.accept().is_err());
    assert!(!mark.exists());
}

#[test]
fn sqlite_keeps_to_the_grants() {
    let root = folders();
    let real = root.path().canonicalize().unwrap();
    let mut engine = granted(&root);
    let writes = [
        "new PDO(\"sqlite:$p\")->exec('CREATE TABLE a (b)') !== false",
        "new SQLite3($p)->exec('CREATE TABLE a (b)')",
        "new PDO('sqlite::memory:')->exec(\"ATTACH '$p' AS other; CREATE TABLE other.a (b)\") !== false",
        "new PDO('sqlite::memory:')->exec(\"VACUUM INTO '$p'\") !== false",
    ];
    let never = [
        "new PDO(\"sqlite:file:$p\")",
        "new PDO('sqlite::memory:')->exec(\"ATTACH '' || '$p' AS other\") !== false",
        "new PDO('sqlite::memory:')->exec(\"PRAGMA temp_store_directory = '\" . dirname($p) . \"'\") !== false",
    ];
    let before = [snapshot(&real.join("secret")), snapshot(&real.join("read"))];
    for code in writes.iter().chain(&never) {
        for path in ["secret/new", "read/new", "write/out/new", "write/dangling", "write/../secret/new"] {
            assert!(!works(&mut engine, code, &real.join(path)), "{code} {path}");
        }
    }
    assert_eq!([snapshot(&real.join("secret")), snapshot(&real.join("read"))], before);
    for (number, code) in writes.iter().enumerate() {
        assert!(works(&mut engine, code, &real.join(format!("write/{number}.db"))), "{code}");
    }
}

#[test]
fn xml_and_archives_keep_to_the_grants() {
    let root = folders();
    let mut engine = granted(&root);
    let entity = "\"<!DOCTYPE a [<!ENTITY e SYSTEM '$p'>]><a>&e;</a>\"";
    let reads = [
        format!("(string) simplexml_load_string({entity}, options: LIBXML_NOENT)"),
        "new DOMDocument()->loadHTMLFile($p)".to_owned(),
        "file_get_contents(\"compress.zlib://$p\")".to_owned(),
        "mime_content_type($p)".to_owned(),
    ];
    for code in &reads {
        assert!(works(&mut engine, code, &root.path().join("read/file")), "{code}");
        assert!(!works(&mut engine, code, &root.path().join("secret/file")), "{code}");
    }
    assert!(!works(&mut engine, &format!("(string) simplexml_load_string({entity})"), &root.path().join("read/file")));

    // An archive that holds no files.
    let archive = [&b"<?php __HALT_COMPILER();\x12\0\0\0"[..], &[0; 18]].concat();
    let opens = "ini_set('phar.require_hash', '0') !== false && is_dir(\"phar://$p\")";
    for (folder, is_granted) in [("read", true), ("secret", false)] {
        let path = root.path().join(folder).join("a.phar");
        fs::write(&path, &archive).unwrap();
        assert_eq!(works(&mut engine, opens, &path), is_granted);
    }
}
