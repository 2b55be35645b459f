//! What a request brings to a script, and what the client gets back.

use std::io::{Read, Write};

use crate::client::{Server, folder_with};

const FORM: &str = "Content-Type: application/x-www-form-urlencoded";

#[test]
fn a_script_sees_its_request() {
    let script = "<?php echo json_encode([$_GET, $_POST, $_COOKIE, $_SERVER['PATH_INFO'], $_SERVER['HTTP_X_ONE'],
        file_get_contents('php://input'), PHP_SAPI], JSON_UNESCAPED_SLASHES);";
    let server = Server::of(&[("a.php", script)]);
    let answer = server.ask("POST /a.php/more?x[]=1&a.b=2", &[FORM, "Cookie: c=%41; d=", "X-One: 1"], "p[k]=v+w");
    let expected = r#"[{"x":["1"],"a_b":"2"},{"p":{"k":"v w"}},{"c":"A","d":""},"/more","1","p[k]=v+w","cli-server"]"#;
    assert_eq!(answer.body, expected);
}

#[test]
fn a_script_sets_the_status_headers_and_cookies() {
    let script = "<?php header('Location: /next'); setcookie('n', 'a b', ['path' => '/']); header(\"X: a\\r\\nY: b\");";
    let answer = Server::of(&[("index.php", script)]).get("/");
    assert!(answer.body.contains("<b>Warning</b>:  Header may not contain more than a single header"), "{answer:?}");
    assert_eq!(answer.status, 302);
    assert_eq!(answer.header("Location"), Some("/next"));
    assert_eq!(answer.header("Set-Cookie"), Some("n=a%20b; path=/"));
    assert_eq!(answer.header("Y"), None);
}

#[test]
fn an_upload_is_removed_afterwards() {
    let script =
        "<?php $f = $_FILES['f']; echo $f['name'], '|', file_get_contents($f['tmp_name']), '|', $f['tmp_name'];";
    let body = "--B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"../a.txt\"\r\n\r\ntext\r\n--B--\r\n";
    let server = Server::of(&[("index.php", script)]);
    let answer = server.ask("POST /", &["Content-Type: multipart/form-data; boundary=B"], body);
    let stored = answer.body.strip_prefix("a.txt|text|").unwrap_or_else(|| panic!("{answer:?}"));
    assert!(!std::path::Path::new(stored).exists());
}

#[test]
fn a_router_may_leave_a_file_to_the_server() {
    let router = "<?php if ($_SERVER['REQUEST_URI'] === '/site.css') return false; echo 'routed';";
    let server = Server::start(folder_with(&[("router.php", router), ("site.css", "a {}")]), &["router.php"], 1);
    assert_eq!(server.get("/anything").body, "routed");
    let file = server.get("/site.css");
    assert_eq!((file.body.as_str(), file.header("Content-Type")), ("a {}", Some("text/css; charset=UTF-8")));
}

#[test]
fn no_path_leads_out_of_the_root() {
    let folder = folder_with(&[("secret.txt", "secret"), ("public/page.txt", "page")]);
    let server = Server::start(folder, &["-t", "public"], 1);
    assert_eq!(server.get("/a/../page.txt").body, "page");
    for path in ["/../secret.txt", "/%2e%2e/secret.txt", "/..%2fsecret.txt", "//../secret.txt"] {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
    assert_eq!(server.get("/page.txt%00").status, 400);
}

#[test]
fn a_bad_request_is_refused_and_the_next_is_served() {
    let folder = folder_with(&[("index.php", "<?php echo count($_POST);")]);
    let server = Server::start(folder, &["-d", "post_max_size=100", "-d", "max_input_vars=2"], 1);
    assert!(server.exchange("NOT HTTP\r\n\r\n").starts_with("HTTP/1.1 400"));
    assert_eq!(server.ask("GET /", &[&format!("X: {}", "a".repeat(200_000))], "").status, 431);
    assert!(server.exchange("PUT / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n").starts_with("HTTP/1.1 413"));
    let too_long = server.ask("POST /", &[FORM], &"a".repeat(101)).body;
    assert!(too_long.contains("POST Content-Length of 101 bytes exceeds the limit of 100 bytes"), "{too_long}");
    assert!(server.ask("POST /", &[FORM], "a=1&b=2&c=3&d=4").body.contains("Input variables exceeded 2"));
    assert_eq!(server.ask("POST /", &[FORM], "a=1").body, "1");
}

#[test]
fn a_connection_is_kept_alive() {
    let server = Server::of(&[("index.php", "<?php echo 'page ', $_GET['n'];")]);
    let both = server.exchange("GET /?n=1 HTTP/1.1\r\n\r\nGET /?n=2 HTTP/1.1\r\nConnection: close\r\n\r\n");
    assert!(both.contains("page 1HTTP/1.1 200") && both.ends_with("page 2"), "{both}");
}

#[test]
fn a_client_with_many_requests_ready_does_not_keep_another_waiting() {
    let script = "<?php file_put_contents('count', '.', FILE_APPEND); usleep(20000); echo filesize('count');";
    let server = Server::of(&[("index.php", script)]);
    let mut eager = server.connect();
    eager.write_all("GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(250).as_bytes()).unwrap();
    eager.read_exact(&mut [0]).unwrap();
    let place: u32 = server.get("/").body.parse().unwrap();
    assert!(place < 250, "it was answered after all the others");
}

#[test]
fn clients_that_come_together_are_all_accepted() {
    let server = Server::start(folder_with(&[("index.php", "<?php echo $_GET['n'];")]), &[], 3);
    std::thread::scope(|scope| {
        for client in 0..20 {
            let server = &server;
            scope.spawn(move || {
                for n in client * 100..client * 100 + 20 {
                    assert_eq!(server.get(&format!("/?n={n}")).body, n.to_string());
                }
            });
        }
    });
}

#[test]
fn flush_reaches_the_client_while_the_script_runs() {
    let script = "<?php echo 'early'; flush(); while (!file_exists('go')) usleep(1000); echo 'late';";
    let server = Server::of(&[("index.php", script)]);
    let mut stream = server.connect();
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    let mut received = Vec::new();
    while !received.ends_with(b"early") {
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        received.extend(byte);
    }
    std::fs::write(server.path("go"), "").unwrap();
    stream.read_to_end(&mut received).unwrap();
    assert!(received.ends_with(b"earlylate"));
}

#[test]
fn a_session_is_locked_between_workers() {
    let script =
        "<?php session_start(); $seen = $_SESSION['count'] ?? 0; usleep(2000); echo $_SESSION['count'] = $seen + 1;";
    let server = Server::start(folder_with(&[("index.php", script)]), &[], 2);
    let first = server.get("/");
    let cookie = format!("Cookie: {}", first.header("Set-Cookie").unwrap().split(';').next().unwrap());
    let visit = || server.ask("GET /", &[&cookie], "").body;
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| (0..10).for_each(|_| drop(visit())));
        }
    });
    assert_eq!(visit(), "22");
}
