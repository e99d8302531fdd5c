//! The store, through its library interface and its commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use overread::journal::{Caps, Decision, Journal, JournalError, Query, Queue, Review, Time};
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::common::{repo, run};
use crate::studies::*;

const SMALLEST: Caps = Caps {
    size_bytes: 16 << 20,
    age_days: 30,
};

fn listed(journal: &Journal, query: &Query) -> Vec<u64> {
    let worklist = journal.read(|s| s.worklist(query)).unwrap();
    worklist.studies.iter().map(|row| row.id).collect()
}

fn monitoring(journal: &Journal) -> Value {
    json!(journal.read(|s| s.monitoring(Time(0))).unwrap())
}

fn command(dir: &Path, args: &[&str]) -> crate::common::Run {
    let data_dir = ["--data-dir", dir.to_str().unwrap()];
    run(&[&["journal"], args, &data_dir].concat(), "")
}

#[test]
fn the_worklist_puts_unread_urgent_studies_first_and_finds_accessions() {
    let dir = tempdir().unwrap();
    let journal = open(dir.path());
    for (accession, urgent) in [("AB2", false), ("AB3", true), ("ab1", false), ("C", true)] {
        store(&journal, accession, urgent);
    }
    assert_eq!(listed(&journal, &Query::default()), [4, 2, 3, 1]);
    let search = Query {
        accession: " aB".into(),
        ..Query::default()
    };
    assert_eq!(listed(&journal, &search), [2, 3, 1]);

    journal.review(2, review()).unwrap();
    assert_eq!(listed(&journal, &Query::default()), [4, 3, 1, 2]);
    assert_eq!(listed(&journal, &search), [3, 1, 2]);
    let read = Query {
        queue: Some(Queue::Read),
        ..Query::default()
    };
    assert_eq!(listed(&journal, &read), [2]);
}

#[test]
fn the_counts_follow_the_latest_review_and_earlier_ones_are_kept() {
    let dir = tempdir().unwrap();
    let journal = open(dir.path());
    store(&journal, "A", true);
    let sample = store(&journal, "SYNTHETIC-SAMPLE", false);
    journal.review(sample, review()).unwrap();
    let id = store(&journal, "B", false);
    journal.review(id, review()).unwrap();
    let counts = monitoring(&journal);
    let atelectasis = json!({"claims": 2, "edits": 2, "edits_read": 1, "undone": 1});
    assert_eq!(counts["findings"]["atelectasis"], atelectasis);
    let nodule = json!({"claims": 2, "flags": 2, "flags_read": 1, "dismissed": 1});
    assert_eq!(counts["findings"]["nodule"], nodule);
    assert_eq!(counts["findings"]["cardiomegaly"], json!({"omissions": 2}));
    assert_eq!(counts["totals"]["word_edits"], 2);
    assert_eq!(counts["totals"]["reader_word_edits"], 1);
    assert_eq!(counts["histograms"]["accuracy"], json!({"3": 1}));

    let second = Review {
        final_text: corrected(),
        decisions: vec![Decision::Accepted; 2],
        rating: Default::default(),
        ..review()
    };
    journal.review(id, second).unwrap();
    let counts = monitoring(&journal);
    let atelectasis = json!({"claims": 2, "edits": 2, "edits_read": 1, "accepted": 1});
    assert_eq!(counts["findings"]["atelectasis"], atelectasis);
    assert_eq!(counts["totals"]["read"], 1);
    assert_eq!(counts["totals"]["word_edits"], 3);
    assert_eq!(counts["histograms"]["accuracy"], json!({}));
    assert_eq!(journal.read(|s| s.study(id)).unwrap().reviews.len(), 2);
}

#[test]
fn only_the_owner_can_read_it_and_only_one_process_writes() {
    let parent = tempdir().unwrap();
    let dir = parent.path().join("new");
    let file = dir.join("journal.redb");
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let journal = open(&dir);
    assert_eq!((mode(&dir), mode(&file)), (0o700, 0o600));
    let second = Journal::open(&dir, Caps::default());
    assert!(matches!(second, Err(JournalError::InUse)));

    drop(journal);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    open(&dir);
    assert_eq!(mode(&file), 0o600);
}

#[test]
fn studies_past_the_age_cap_go_and_their_ids_are_not_reused() {
    let dir = tempdir().unwrap();
    let journal = Journal::open(dir.path(), SMALLEST).unwrap();
    let now = Time::now();
    for age in [29, 20, 0] {
        store_at(
            &journal,
            now.days_before(age),
            &result("A", false),
            &film(0),
        );
    }
    journal.review(1, review()).unwrap();
    journal.expire(Time(now.0 + 5 * Time::DAY_MS)).unwrap();
    assert_eq!(listed(&journal, &Query::default()), [3, 2]);
    assert!(matches!(
        journal.read(|s| s.film(1)),
        Err(JournalError::NotFound)
    ));
    assert_eq!(monitoring(&journal)["totals"]["studies"], 2);

    journal.expire(Time(now.0 + 40 * Time::DAY_MS)).unwrap();
    assert_eq!(store(&journal, "A", false), 4);
    assert_eq!(listed(&journal, &Query::default()), [4]);
}

#[test]
fn the_file_stays_under_the_size_cap() {
    let dir = tempdir().unwrap();
    let journal = Journal::open(dir.path(), SMALLEST).unwrap();
    let correction = result("A", false);
    for n in 1..=400 {
        let film = vec![n as u8; 1_000 + n * 7_919 % 300_000];
        let id = store_at(&journal, Time::now(), &correction, &film);
        assert_eq!(journal.read(|s| s.film(id)).unwrap(), film);
        let size = fs::metadata(dir.path().join("journal.redb")).unwrap().len();
        assert!(size <= SMALLEST.size_bytes, "{size} bytes at study {n}");
    }
    let kept = listed(&journal, &Query::default());
    assert!(kept.len() > 20 && kept.iter().rev().copied().eq(401 - kept.len() as u64..=400));
}

/// The fixture is never regenerated: it stands for the journals that sites hold.
#[test]
fn a_journal_in_format_1_opens() {
    let dir = tempdir().unwrap();
    let fixture = repo("tests/reading_room/format-1.redb");
    fs::copy(fixture, dir.path().join("journal.redb")).unwrap();
    let studies = command(dir.path(), &["export"]).ok().lines();
    assert_eq!(studies.len(), 2);
    assert_eq!(studies[0]["received"], "2026-01-01T00:00:00Z");
    assert_eq!(studies[0]["draft"], DRAFT);
    assert_eq!(studies[0]["result"]["corrected"], corrected());
    for (key, value) in review_json().as_object().unwrap() {
        assert_eq!(&studies[0]["reviews"][0][key], value);
    }

    let forever = Caps {
        age_days: u32::MAX,
        ..Caps::default()
    };
    let journal = Journal::open(dir.path(), forever).unwrap();
    let first = &journal
        .read(|s| s.worklist(&Query::default()))
        .unwrap()
        .studies[0];
    assert_eq!((first.id, first.urgent, first.edits), (2, true, 2));
    assert_eq!(first.accession.as_deref(), Some("B2"));
    assert!(
        journal
            .read(|s| s.film(1))
            .unwrap()
            .starts_with(b"\xff\xd8")
    );
    journal.review(1, review()).unwrap();
    assert_eq!(monitoring(&journal)["findings"]["atelectasis"]["undone"], 1);
    assert_eq!(store(&journal, "C3", false), 3);
}

#[test]
fn a_newer_format_or_another_file_is_refused_and_left_alone() {
    let dir = tempdir().unwrap();
    command(dir.path(), &["export"]).fails_with("no journal");
    let file = dir.path().join("journal.redb");
    fs::write(&file, "something else").unwrap();
    assert!(Journal::open(dir.path(), Caps::default()).is_err());
    assert_eq!(fs::read(&file).unwrap(), b"something else");

    fs::remove_file(&file).unwrap();
    let store = redb::Database::create(&file).unwrap();
    let transaction = store.begin_write().unwrap();
    let meta = redb::TableDefinition::<&str, u64>::new("meta");
    (transaction.open_table(meta).unwrap().insert("format", 2)).unwrap();
    transaction.commit().unwrap();
    drop(store);
    let opened = Journal::open(dir.path(), Caps::default());
    assert!(matches!(opened, Err(JournalError::Newer(2))));
    command(dir.path(), &["export"]).fails_with("format 2");
}

#[test]
fn decisions_export_as_a_selected_manifest() {
    let dir = tempdir().unwrap();
    let journal = open(dir.path());
    let out = dir.path().join("sample");
    let manifest = || command(dir.path(), &["manifest", "--out", out.to_str().unwrap()]);
    manifest().fails_with("no reader");

    let mut unchecked = result("E", false);
    unchecked.image.checked = false;
    let typed = "Small left pleural effusion. No nodule. Cardiomegaly.";
    let (accepted, pending) = (Decision::Accepted, Decision::Pending);
    for (correction, seed, text, decisions) in [
        // Sent twice: only the later one counts.
        (result("A", false), 0, DRAFT, [accepted; 2]),
        (
            result("A", false),
            0,
            &review().final_text,
            [accepted, Decision::Undone],
        ),
        // The text outranks the button, and an edit that was only left in is no decision.
        (result("B", false), 1, typed, [accepted, pending]),
        (result("C", false), 2, &corrected(), [pending; 2]),
        (result("SYNTHETIC-SAMPLE", false), 3, DRAFT, [accepted; 2]),
        (unchecked, 4, DRAFT, [accepted; 2]),
    ] {
        let id = store_at(&journal, Time::now(), &correction, &film(seed));
        let review = Review {
            final_text: text.into(),
            decisions: decisions.into(),
            dismissed: Vec::new(),
            ..review()
        };
        journal.review(id, review).unwrap();
    }
    manifest().ok();
    let text = fs::read_to_string(out.join("manifest.jsonl")).unwrap();
    let cases: Vec<Value> = text.lines().map(|l| l.parse().unwrap()).collect();
    let case = |id, labels| {
        json!({
            "version": 1, "id": format!("study-{id}"), "image": format!("study-{id}.jpg"),
            "patient": "patient-1", "view": "PA", "labels": labels, "selected": true,
        })
    };
    let expected = [
        case(2, json!({"pleural_effusion": false, "atelectasis": true})),
        case(
            3,
            json!({"pleural_effusion": true, "nodule": false, "cardiomegaly": true}),
        ),
    ];
    assert_eq!(cases, expected);
    assert_eq!(fs::read(out.join("study-3.jpg")).unwrap(), film(1));
    manifest().fails_with("new folder");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_pages_list_every_match_once_in_queue_order(
        studies in prop::collection::vec(("[aAé🫁]{1,3}", any::<bool>(), any::<bool>()), 0..130),
        prefix in "[aé🫁]?",
    ) {
        let dir = tempdir().unwrap();
        let journal = open(dir.path());
        let mut expected = Vec::new();
        for (accession, urgent, read) in &studies {
            let id = store_at(&journal, Time::now(), &result(accession, *urgent), b"");
            if *read {
                journal.review(id, review()).unwrap();
            }
            let key = accession.to_ascii_lowercase();
            let place = if prefix.is_empty() { (String::new(), !id) } else { (key.clone(), id) };
            if key.starts_with(&prefix) {
                expected.push((*read, !*read && !*urgent, place, id));
            }
        }
        expected.sort();
        let (mut found, mut next) = (Vec::new(), Some(0));
        while let Some(offset) = next {
            let query = Query { accession: prefix.clone(), queue: None, offset };
            let page = journal.read(|s| s.worklist(&query)).unwrap();
            found.extend(page.studies.iter().map(|row| row.id));
            next = page.next;
        }
        prop_assert_eq!(found, expected.iter().map(|e| e.3).collect::<Vec<_>>());
    }
}
