//! FastCGI's records, whole and damaged.

use std::io::{Read, Write};
use std::net::Shutdown;

use crate::client::*;

const ABORT_REQUEST: u8 = 2;
const GET_VALUES: u8 = 9;
const ECHO: [(&str, &str); 1] =
    [("a.php", "<?php echo strrev(file_get_contents('php://input')), $_SERVER['LONG'] ?? '';")];

#[test]
fn a_kept_connection_carries_long_requests_in_any_pieces() {
    let pool = Pool::of(&ECHO, &[]);
    let mut connection = pool.connect();
    let (body, long) = ("ab".repeat(200_000), "c".repeat(100_000));
    connection.write_all(&pool.request("/a.php", &[("LONG", &long)], body.as_bytes())).unwrap();
    assert_eq!(read_answer(&mut connection).unwrap().body, "ba".repeat(200_000) + &long);

    connection.set_nodelay(true).unwrap();
    for byte in pool.request("/a.php", &[], b"xy") {
        connection.write_all(&[byte]).unwrap();
    }
    assert_eq!(read_answer(&mut connection).unwrap().body, "yx");
}

#[test]
fn a_connection_that_is_not_to_be_kept_is_closed() {
    let pool = Pool::of(&ECHO, &[]);
    let mut request = pool.request("/a.php", &[], b"xy");
    request[10] = 0;
    let mut connection = pool.connect();
    connection.write_all(&request).unwrap();
    assert_eq!(read_answer(&mut connection).unwrap().body, "yx");
    assert_eq!(connection.read(&mut [0]).unwrap(), 0);
}

#[test]
fn what_it_does_not_do_is_refused_as_the_specification_says() {
    let pool = Pool::of(&ECHO, &[]);
    let mut connection = pool.connect();
    let mut exchange = |records: Vec<u8>| {
        connection.write_all(&records).unwrap();
        read_record(&mut connection).unwrap()
    };
    let begin = |request, role| record(BEGIN_REQUEST, request, &[0, role, 1, 0, 0, 0, 0, 0]);
    let end = |request, status| (END_REQUEST, request, vec![0, 0, 0, 0, status, 0, 0, 0]);
    let asked = pairs(&[("FCGI_MPXS_CONNS", ""), ("OTHER", "")]);
    assert_eq!(exchange(record(GET_VALUES, 0, &asked)), (10, 0, pairs(&[("FCGI_MPXS_CONNS", "0")])));
    assert_eq!(exchange(record(77, 0, b"")), (11, 0, vec![77, 0, 0, 0, 0, 0, 0, 0]));
    assert_eq!(exchange(begin(5, 2)), end(5, 3));
    assert_eq!(exchange([begin(6, 1), begin(7, 1)].concat()), end(7, 1));
    assert_eq!(exchange(record(ABORT_REQUEST, 6, b"")), end(6, 0));
}

#[test]
fn a_request_past_a_limit_is_refused() {
    let pool = Pool::of(&ECHO, &[]);
    assert_eq!(pool.ask("/a.php", &[], &vec![0; (64 << 20) + 1]).status, 413);
    let mut connection = pool.connect();
    // The server may close the connection before it has all of this.
    let _ = connection.write_all(&pool.request("/a.php", &[("LONG", &"a".repeat(2 << 20))], b""));
    pool.wait_for_log("Invalid request (its parameters take more than 1 MiB)");
}

#[test]
fn damaged_requests_and_forms_harm_nothing() {
    let pool = Pool::of(&[("a.php", "<?php echo 'ran ', count($_POST, COUNT_RECURSIVE) + count($_FILES);")], &["-q"]);
    let multipart = "--b\r\nContent-Disposition: form-data; name=\"a[x][]\"\r\n\r\n1\r\n--b\r\n\
        Content-Disposition: form-data; name=\"f[]\"; filename=\"c:\\\\a.txt\"\r\nContent-Type: text/plain\r\n\r\nab\r\n--b--\r\n";
    let forms = [
        ("application/x-www-form-urlencoded", "a[b][]=1&c.d=%zz+%41&[e=2&f"),
        ("multipart/form-data; boundary=\"b\"", multipart),
    ];
    let seeds = std::env::var("SEEDS").map_or(0..1500, |range| {
        let (from, to) = range.split_once("..").expect("SEEDS is a range");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let mut outcomes = [0; 2];
    for seed in seeds {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (content_type, form) = forms[random.usize(..forms.len())];
        let request = match random.u8(..3) {
            0 => crate::mutate::mutate(
                random,
                &[pool.request("/a.php", &[("CONTENT_TYPE", content_type)], form.as_bytes())],
            ),
            1 => pool.request("/a.php", &[("CONTENT_TYPE", content_type)], &crate::mutate::mutate(random, &[form])),
            _ => {
                let content_type =
                    String::from_utf8_lossy(&crate::mutate::mutate(random, &[content_type])).into_owned();
                pool.request("/a.php", &[("CONTENT_TYPE", &content_type)], form.as_bytes())
            }
        };
        let mut connection = pool.connect();
        // The server may close the connection at any point.
        let _ = connection.write_all(&request).and_then(|()| connection.shutdown(Shutdown::Write));
        let mut reply = Vec::new();
        let _ = connection.read_to_end(&mut reply);
        let has = |text: &str| reply.windows(text.len()).any(|part| part == text.as_bytes());
        assert!(!has("Status: 50"), "seed {seed}: {}", reply.escape_ascii());
        outcomes[usize::from(has("ran "))] += 1;
    }
    assert!(!outcomes.contains(&0), "refused and run: {outcomes:?}");
    assert_eq!(pool.metric("howdah_workers_lost_total"), 0.0);
    assert!(!pool.log().contains("panicked"), "{}", pool.log());
}
