//! What scripts and web servers expect of php-fpm.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;

use crate::client::{Pool, command, folder_with, read_answer, wait_until};

#[test]
fn a_script_sees_the_request() {
    let script = "<?php echo PHP_SAPI, ' ', $_GET['a'], $_POST['b'], $_COOKIE['c'], getallheaders()['X-Long-Name'],
        getenv('FROM_SERVER'), $_SERVER['PHP_AUTH_USER'], ' ', json_encode(getenv('HTTP_PROXY') === 'client');";
    let pool = Pool::of(&[("a.php", script)], &[]);
    let params = [
        ("CONTENT_TYPE", "application/x-www-form-urlencoded"),
        ("HTTP_COOKIE", "c=3"),
        ("HTTP_X_LONG_NAME", "4"),
        ("FROM_SERVER", "5"),
        ("HTTP_AUTHORIZATION", "Basic Njo3"),
        ("HTTP_PROXY", "client"),
    ];
    assert_eq!(pool.ask("/a.php?a=1", &params, b"b=2").body, "fpm-fcgi 123456 false");
}

#[test]
fn what_follows_the_script_is_path_info() {
    let script = "<?php echo \"$_SERVER[SCRIPT_NAME] $_SERVER[PATH_INFO] $_SERVER[PHP_SELF] \", basename($_SERVER['SCRIPT_FILENAME']);";
    let pool = Pool::of(&[("a.php", script)], &[]);
    let expected = "/a.php /b/c /a.php/b/c a.php";
    assert_eq!(pool.get("/a.php/b/c").body, expected);
    assert_eq!(pool.ask("/a.php", &[("PATH_INFO", "/b/c")], b"").body, expected);
    let from_apache = format!("proxy:fcgi://localhost:9000{}/b/c", pool.path("a.php").display());
    assert_eq!(pool.ask("/a.php/b/c", &[("SCRIPT_FILENAME", &from_apache)], b"").body, expected);
}

#[test]
fn only_php_files_are_run() {
    let pool = Pool::of(&[("photo.jpg", "<?php echo 'ran';"), ("folder.php/a", "")], &[]);
    for target in ["/photo.jpg", "/photo.jpg/a.php"] {
        let answer = pool.get(target);
        assert_eq!((answer.status, &*answer.body), (403, "Access denied.\n"));
    }
    for target in ["/none.php", "/folder.php", "/a\0.php"] {
        let answer = pool.get(target);
        assert_eq!((answer.status, &*answer.errors), (404, "Primary script unknown\n"));
    }
}

#[test]
fn the_status_and_headers_are_cgi_s() {
    let files = [
        ("moved.php", "<?php header('location: /b'); setcookie('a', '1'); setcookie('b', '2'); echo 'body';"),
        ("line.php", "<?php header('HTTP/1.1 404 Gone Fishing');"),
        ("own.php", "<?php header('Status: 418 Teapot');"),
    ];
    let pool = Pool::of(&files, &["-d", "expose_php=0", "-d", "default_mimetype="]);
    let head = "Status: 302 Found\r\nlocation: /b\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2";
    assert_eq!(pool.get("/moved.php").head, head);
    assert_eq!(pool.ask("/moved.php", &[("REQUEST_METHOD", "HEAD")], b"").body, "");
    assert_eq!(pool.get("/line.php").head, "Status: 404 Gone Fishing");
    assert_eq!(pool.get("/own.php").head, "Status: 418 Teapot");
}

#[test]
fn errors_go_to_the_web_server() {
    let pool =
        Pool::of(&[("a.php", "<?php error_log('note'); f();")], &["-d", "log_errors=1", "-d", "display_errors=0"]);
    let answer = pool.get("/a.php");
    assert_eq!(answer.status, 500);
    assert!(answer.errors.starts_with("note\nPHP Fatal error:  Uncaught Error: Call to undefined"), "{answer:?}");
}

#[test]
fn a_script_runs_on_after_finishing_its_request() {
    let script = "<?php ob_start(); echo 'sent'; $first = fastcgi_finish_request(); echo 'dropped';
        while (!file_exists('go')) usleep(1000);
        file_put_contents('result', json_encode([$first, fastcgi_finish_request()]));";
    let pool = Pool::of(&[("a.php", script)], &[]);
    assert_eq!(pool.get("/a.php").body, "sent");
    pool.write("go", "");
    wait_until(|| std::fs::read_to_string(pool.path("result")).is_ok_and(|result| result == "[true,false]"));
}

const SHOW_SETTINGS: &str =
    "<?php echo implode(' ', array_map(ini_get(...), ['precision', 'upload_max_filesize', 'allow_url_fopen']));";

#[test]
fn each_folder_s_user_ini_applies_to_its_own_requests() {
    let files = [
        (".user.ini", "\u{feff}precision = 5\r\nupload_max_filesize = 9M\r\nallow_url_fopen = 0\r\n"),
        ("inner/.user.ini", "precision = 6"),
        ("wide/.user.ini", "p\0r\0e\0c\0"),
        ("a.php", SHOW_SETTINGS),
        ("inner/a.php", SHOW_SETTINGS),
        ("wide/a.php", SHOW_SETTINGS),
    ];
    let pool = Pool::of(&files, &[]);
    assert_eq!(pool.get("/inner/a.php").body, "6 9M 1");
    assert_eq!(pool.get("/a.php").body, "5 9M 1");
    assert_eq!(pool.ask("/inner/a.php", &[("DOCUMENT_ROOT", "/elsewhere")], b"").body, "6 2M 1");
    assert!(pool.get("/wide/a.php").errors.contains("wide/.user.ini is left out, as it has null bytes"));
}

#[test]
fn the_web_server_can_change_and_fix_settings() {
    let script = format!("<?php ini_set('precision', 3); ?>{SHOW_SETTINGS}");
    let pool = Pool::of(&[("a.php", &script)], &[]);
    let params = [("PHP_VALUE", "upload_max_filesize=7M"), ("PHP_ADMIN_VALUE", "precision=8\nallow_url_fopen=0")];
    assert_eq!(pool.ask("/a.php", &params, b"").body, "8 7M 0");
    assert_eq!(pool.get("/a.php").body, "3 2M 1");
    let refused = pool.ask("/a.php", &[("PHP_ADMIN_VALUE", "disable_functions=exec")], b"").errors;
    assert!(refused.contains("does not support the setting disable_functions=exec"), "{refused}");
}

#[test]
fn a_unix_socket_is_taken_over_only_from_a_dead_server() {
    let folder = folder_with(&[("a.php", "<?php echo 'here';")]);
    let path = folder.path().join("php.sock");
    drop(std::os::unix::net::UnixListener::bind(&path).unwrap());
    let pool = Pool::start(folder.clone(), path.to_str().unwrap(), &[]);
    let second = command(folder.path(), path.to_str().unwrap(), &[]).output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("can't listen on"));

    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o660);
    let mut connection = UnixStream::connect(&path).unwrap();
    connection.write_all(&pool.request("/a.php", &[], b"")).unwrap();
    assert_eq!(read_answer(&mut connection).unwrap().body, "here");
    drop(pool);
    assert!(!path.exists());
}

#[test]
fn it_becomes_the_user_that_is_asked_for_or_refuses_to_start() {
    let folder = folder_with(&[("a.php", "<?php echo posix_getpwuid(posix_geteuid())['name'];")]);
    std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
    let complaint = |user| command(folder.path(), "127.0.0.1:0", &["--user", user]).output().unwrap().stderr;
    assert_eq!(complaint("no such user"), b"howdah: there is no user no such user\n");
    if rustix::process::geteuid().is_root() {
        assert_eq!(Pool::start(folder, "127.0.0.1:0", &["--user", "nobody"]).get("/a.php").body, "nobody");
    } else {
        assert!(complaint("nobody").starts_with(b"howdah: can't become the user nobody"));
    }
}

#[test]
fn it_says_how_it_is_doing() {
    let pool = Pool::of(&[("a.php", "<?php http_response_code(201);")], &[]);
    assert_eq!(pool.get("/ping").body, "pong");
    pool.ask("/a.php?line\nbreak", &[("REMOTE_ADDR", "192.0.2.1")], b"");
    pool.wait_for_log("192.0.2.1 [201]: GET /a.php?line break ");
    assert!(pool.get("/status").body.contains("total processes:      1\n"));
    let status: serde_json::Value = serde_json::from_str(&pool.get("/status?json").body).unwrap();
    assert_eq!(status["accepted conn"], 1);
    assert_eq!(pool.metric("howdah_requests_total{code=\"201\"}"), 1.0);
    assert_eq!(pool.metric("howdah_request_duration_seconds_bucket{le=\"+Inf\"}"), 1.0);
    wait_until(|| pool.metric("howdah_files_compiled_total") == 1.0);
}

#[test]
fn a_slow_request_is_logged_with_its_calls() {
    let script = "<?php function dawdle() {\nwhile (!file_exists('go')) usleep(1000);\n}\ndawdle(); echo 'done';";
    let pool = Pool::of(&[("a.php", script)], &["--slow-after", "0.5"]);
    let mut connection = pool.send("/a.php", &[], b"");
    let path = pool.path("a.php").canonicalize().unwrap();
    pool.wait_for_log(&format!("    dawdle() {0}:2\n    {{main}} {0}:4\n", path.display()));
    pool.write("go", "");
    assert_eq!(read_answer(&mut connection).unwrap().body, "done");
}
