//! The memory budget under load. With `--nocapture`, these print what they measured.

use std::time::Duration;

use crate::admission::{answer, begin, gauge, study};
use crate::common::{Server, picture};
use crate::{Folder, film, sample};

const MIB: u64 = 1 << 20;

fn peak_bytes(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    let mut peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace();
    peak.next().unwrap().parse::<u64>().unwrap() * 1024
}

#[test]
#[ignore = "a load test"]
fn ninety_six_clients_with_full_size_films_stay_within_the_budget() {
    let body = study(&film(4_300).file());
    let folder = Folder::new();
    let server = Server::start(&["--data-dir", &folder.path("journal")]);
    let answers: Vec<String> = std::thread::scope(|scope| {
        let client = || answer(begin(&server, body.len(), &body));
        let clients: Vec<_> = (0..96).map(|_| scope.spawn(client)).collect();
        while clients.iter().any(|client| !client.is_finished()) {
            server.get("/health/ready").ok();
            std::thread::sleep(Duration::from_millis(100));
        }
        clients.into_iter().map(|c| c.join().unwrap()).collect()
    });
    let (served, refused): (Vec<_>, Vec<_>) =
        (answers.iter()).partition(|text| text.starts_with("HTTP/1.1 200"));
    let peak = peak_bytes(&server);
    println!(
        "{} served, {} refused, peak {} MiB",
        served.len(),
        refused.len(),
        peak / MIB
    );
    assert!(served.len() >= 8);
    assert!(served.iter().all(|text| text.contains(r#""checked":true"#)));
    assert!(
        refused.iter().all(|text| text.contains("retry-after")),
        "{refused:?}"
    );
    assert!(peak < 384 * MIB);
}

#[test]
#[ignore = "a load test"]
fn memory_is_flat_over_five_thousand_requests() {
    let folder = Folder::new();
    let server = Server::start(&["--data-dir", &folder.path("journal")]);
    let ((chest, draft), other) = (sample(), picture(64, 48));
    let client = || {
        for turn in 0..250 {
            let (image, status) = match turn % 10 {
                0 => (&chest[..], 200),
                1 | 2 => (&other[..], 200),
                3..=6 => (&chest[..chest.len() / 2], 422),
                _ => (&chest[1..], 415),
            };
            assert_eq!(server.correct(image, &draft).status, status);
        }
    };
    let after_each_thousand = [(); 5].map(|()| {
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(client))));
        gauge(&server, "memory_resident_bytes") / MIB
    });
    println!("resident MiB after each 1,000 requests: {after_each_thousand:?}");
    assert!(after_each_thousand[4] <= after_each_thousand[1] + 8);
    assert_eq!(gauge(&server, "memory_reserved_bytes"), 0);
}
