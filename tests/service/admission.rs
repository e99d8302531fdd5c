//! The queue, the memory budget, slow and leaving clients, and shutdown.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::DRAFT;
use crate::common::{BOUNDARY, Server, multipart, picture};

pub fn study(image: &[u8]) -> Vec<u8> {
    multipart(&[("image", image), ("report", DRAFT.as_bytes())])
}

/// Sends the head of a request that declares `length`, and `start` of its body.
pub fn begin(server: &Server, length: usize, start: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    let head = format!(
        "POST /v1/correct HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}\r\n\
         Content-Type: multipart/form-data; boundary={BOUNDARY}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    stream.write_all(start).unwrap();
    stream
}

pub fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream
        .set_read_timeout(Some(Duration::from_secs(300)))
        .unwrap();
    stream.read_to_string(&mut text).unwrap();
    text
}

pub fn gauge(server: &Server, name: &str) -> u64 {
    let metrics = server.get("/metrics").text();
    let prefix = format!("overread_{name} ");
    let value = metrics.lines().find_map(|line| line.strip_prefix(&prefix));
    value.unwrap().parse().unwrap()
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let mut tries = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| holds()), "it never came to hold");
}

#[test]
fn ordinary_clients_are_queued_and_all_served() {
    let server = Server::start(&["--threads", "1"]);
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| server.correct(&picture(64, 48), DRAFT).ok());
        }
    });
}

#[test]
fn a_full_queue_refuses_a_client_that_is_still_uploading_and_leavers_free_it() {
    let server = Server::start(&[]);
    let places = gauge(&server, "places");
    let holders: Vec<_> = (0..places).map(|_| begin(&server, 1000, b"")).collect();
    eventually(|| gauge(&server, "places_taken") == places);

    // This client sends everything before it reads anything.
    let refusal = server.correct(&vec![0; 37_000_000], DRAFT);
    refusal.refused(429, "full");
    assert_eq!(refusal.header("retry-after"), "2");
    server.get("/health/ready").ok();

    drop(holders);
    eventually(|| gauge(&server, "places_taken") == 0);
    server.correct(&picture(64, 48), DRAFT).ok();
}

#[test]
fn a_declared_size_past_the_limit_is_refused_unread() {
    let server = Server::start(&[]);
    let text = answer(begin(&server, 1 << 40, b""));
    assert!(text.starts_with("HTTP/1.1 413"), "{text}");
}

#[test]
fn a_client_that_leaves_mid_upload_frees_its_memory() {
    let server = Server::start(&[]);
    let body = study(&vec![0; 30 << 20]);
    let leaver = begin(&server, body.len(), &body[..1 << 20]);
    eventually(|| gauge(&server, "memory_reserved_bytes") >= 30 << 20);
    drop(leaver);
    eventually(|| gauge(&server, "memory_reserved_bytes") == 0);
}

#[test]
fn stalled_clients_are_dropped_and_hold_nobody_up() {
    let server = Server::start(&[]);
    let silent = TcpStream::connect(server.address()).unwrap();
    let stalled = [(); 4].map(|()| begin(&server, 100 << 20, b"--"));
    eventually(|| gauge(&server, "places_taken") == 4);
    assert_eq!(gauge(&server, "memory_reserved_bytes"), 0);
    for stream in stalled {
        let text = answer(stream);
        assert!(text.starts_with("HTTP/1.1 408"), "{text}");
    }
    assert_eq!(answer(silent), "");
    assert_eq!(gauge(&server, "places_taken"), 0);
}

#[test]
fn sigterm_finishes_what_was_accepted_and_refuses_the_rest() {
    let server = Server::start(&[]);
    let body = study(&picture(64, 48));
    let mut accepted = begin(&server, body.len(), &body[..100]);
    let _idle = TcpStream::connect(server.address()).unwrap();
    eventually(|| gauge(&server, "places_taken") == 1);

    server.terminate();
    eventually(|| server.get("/health/ready").status == 503);
    server
        .correct(&picture(64, 48), DRAFT)
        .refused(503, "stopping");
    accepted.write_all(&body[100..]).unwrap();
    let text = answer(accepted);
    assert!(
        text.starts_with("HTTP/1.1 200") && text.contains(DRAFT),
        "{text}"
    );
    let (status, log) = server.stop();
    assert!(status.success() && log.contains(r#""stopped""#), "{log}");
}
