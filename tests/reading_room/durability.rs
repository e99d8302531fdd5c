//! What was answered is never lost.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::sync::mpsc;

use serde_json::Value;
use tempfile::tempdir;

use crate::common::{BOUNDARY, Server, multipart, overread, picture, run};

/// The id of the stored study, or `None` once the service is gone.
fn try_correct(url: &str, image: &[u8], draft: &str) -> Option<u64> {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    let request = agent.post(format!("{url}/v1/correct"));
    let request = request.content_type(format!("multipart/form-data; boundary={BOUNDARY}"));
    let body = multipart(&[("image", image), ("report", draft.as_bytes())]);
    let answer = match request.send(body) {
        Err(ureq::Error::StatusCode(status)) => panic!("refused with {status}"),
        sent => sent.ok()?.body_mut().read_to_vec().ok()?,
    };
    let answer: Value = serde_json::from_slice(&answer).unwrap();
    Some(answer["journal_id"].as_u64().unwrap())
}

fn stored(data_dir: &str) -> BTreeMap<u64, String> {
    let export = run(&["journal", "export", "--data-dir", data_dir], "").ok();
    let pair = |s: &Value| {
        (
            s["id"].as_u64().unwrap(),
            s["draft"].as_str().unwrap().into(),
        )
    };
    export.lines().iter().map(pair).collect()
}

#[test]
fn every_answered_study_survives_twenty_kills_under_load() {
    let dir = tempdir().unwrap();
    let data_dir = dir.path().to_str().unwrap();
    // A blank image is quick to refuse, so the service spends its time in the journal.
    let image = picture(1, 1);
    let mut answered = BTreeMap::new();
    for round in 0..20 {
        let mut server = Server::start(&["--data-dir", data_dir]);
        let (answers, received) = mpsc::channel();
        std::thread::scope(|scope| {
            for client in 0..8 {
                let (url, image, answers) = (server.url.clone(), &image, answers.clone());
                let post = move |n| {
                    let draft = format!("No effusion. Case {round}-{client}-{n}.");
                    answers
                        .send((try_correct(&url, image, &draft)?, draft))
                        .ok()
                };
                scope.spawn(|| (0..).map_while(post).count());
            }
            drop(answers);
            let mut note = |(id, draft)| assert_eq!(answered.insert(id, draft), None);
            received.iter().take(10 + round).for_each(&mut note);
            // The kill then falls at a different point of a commit each round.
            std::thread::sleep(std::time::Duration::from_micros(370 * round as u64));
            server.child.kill().unwrap();
            received.iter().for_each(note);
        });
        drop(server);
        // In the other rounds it is the next service that recovers the file.
        if round % 2 == 1 {
            let stored = stored(data_dir);
            for (id, draft) in &answered {
                assert_eq!(stored.get(id), Some(draft), "round {round}");
            }
        }
    }
    assert!(answered.len() >= 390);
    println!(
        "{} answered, {} stored",
        answered.len(),
        stored(data_dir).len()
    );
}

/// A limit on the size of files stands in for the disk: both fail the write.
#[test]
fn a_full_disk_is_a_clear_error_and_the_journal_recovers_when_there_is_room() {
    let dir = tempdir().unwrap();
    let data_dir = dir.path().to_str().unwrap();
    let limit = |bytes| libc::rlimit {
        rlim_cur: bytes,
        rlim_max: libc::RLIM_INFINITY,
    };
    let mut command = overread(&["serve", "--listen", "127.0.0.1:0", "--data-dir", data_dir]);
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit(1 << 20));
            Ok(())
        })
    };
    let server = Server::spawn(&mut command);
    let (image, draft) = (picture(1, 1), "Unremarkable. ".repeat(900));
    let replies = (0..500).map(|_| server.correct(&image, &draft));
    let (answered, refusal) = replies.enumerate().find(|(_, r)| r.status != 200).unwrap();
    refusal.refused(507, "disk is full");
    server.correct(&image, &draft).refused(507, "disk is full");
    assert!(answered > 0);
    assert_eq!(
        server.get("/v1/studies").ok()["counts"]["routine"],
        answered
    );

    let (pid, lifted) = (server.child.id() as i32, limit(libc::RLIM_INFINITY));
    // SAFETY: the process is this test's own child, and the pointers are valid or null.
    let status = unsafe { libc::prlimit(pid, libc::RLIMIT_FSIZE, &lifted, std::ptr::null_mut()) };
    assert_eq!(status, 0);
    assert_eq!(
        server.correct(&image, &draft).ok()["journal_id"],
        answered + 1
    );
    assert_eq!(stored(data_dir).len(), answered + 1);
}
