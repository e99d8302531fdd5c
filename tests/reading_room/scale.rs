//! The journal at 100,000 studies. The times are printed, never asserted: see them with
//! `--nocapture`.

use std::time::Instant;

use overread::domain::Context;
use overread::journal::{Entry, Time};
use serde_json::json;

use crate::common::{Server, picture};
use crate::studies::*;

const STUDIES: u32 = 100_000;
const BATCH: u32 = 1_000;

#[test]
#[ignore = "slow: stores 100,000 studies"]
fn the_worklist_and_monitoring_serve_100_000_studies() {
    let dir = tempfile::tempdir().unwrap();
    let journal = open(dir.path());
    let (now, context, film, template) =
        (Time::now(), Context::default(), film(0), result("", false));
    for batch in 0..STUDIES / BATCH {
        let numbered = |n: u32| {
            let mut correction = template.clone();
            // Accessions do not arrive in order.
            correction.identifiers.accession = Some(format!("A{:06}", n * 7_919 % STUDIES));
            correction.priority.urgent = n.is_multiple_of(100);
            (
                now.days_before((STUDIES - 1 - n) * 360 / STUDIES),
                correction,
            )
        };
        let studies: Vec<_> = (batch * BATCH..(batch + 1) * BATCH).map(numbered).collect();
        let entries = studies.iter().map(|(received, correction)| {
            let entry = Entry {
                draft: DRAFT,
                context: &context,
                correction,
                film: &film,
            };
            (*received, entry)
        });
        let last = journal.record_all(entries).unwrap();
        journal.review(last, review()).unwrap();
    }
    drop(journal);

    let server = Server::start(&["--data-dir", dir.path().to_str().unwrap()]);
    let timed = |name: &str, request: &dyn Fn() -> serde_json::Value| {
        let time = |_| {
            let start = Instant::now();
            request();
            start.elapsed()
        };
        let mut times: Vec<_> = (0..21).map(time).collect();
        times.sort();
        println!(
            "{name}: median {:.1?}, longest {:.1?}",
            times[10], times[20]
        );
        request()
    };
    let get = |path| timed(path, &|| server.get(path).ok());
    let first = get("/v1/studies");
    assert_eq!(
        first["counts"],
        json!({"urgent": 1_000, "routine": 98_900, "read": 100})
    );
    assert_eq!(first["studies"][49]["urgent"], true);
    assert_eq!(
        get("/v1/studies?accession=a")["studies"][0]["accession"],
        "A000000"
    );
    assert_eq!(get("/v1/studies?accession=A007919")["studies"][0]["id"], 2);
    assert_eq!(get("/v1/studies?offset=99950")["next"], json!(null));
    assert_eq!(get("/v1/studies/50000")["draft"], DRAFT);
    assert_eq!(get("/v1/monitoring?days=365")["totals"]["studies"], STUDIES);
    timed("/v1/correct, 1 px", &|| {
        server.correct(&picture(1, 1), "No effusion.").ok()
    });
}
