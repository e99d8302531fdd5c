//! `overread batch`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{overread, picture, run, utf16};
use crate::{DRAFT, Folder};

fn line(id: impl Into<Value>, image: impl Into<Value>) -> String {
    json!({"id": id.into(), "image": image.into(), "report": DRAFT, "ward": 7}).to_string()
}

#[test]
fn results_come_in_order_and_bad_lines_do_not_stop_the_run() {
    let folder = Folder::new();
    let absolute = folder.file("films/a.png", picture(64, 48));
    let lines: [Vec<u8>; 10] = [
        line("first", "films/a.png").into(),
        line(2, "films/gone.png").into(),
        "{\"id\": 3, ".into(),
        r#"{"id": 4, "image": "films/a.png"}"#.into(),
        b"{\"id\": 5, \"image\": \"films/a.png\", \"report\": \"\xe9\"}".into(),
        format!("{{\"report\": \"{}\"}}", "a".repeat(2 << 20)).into(),
        r#"["films/a.png", "No effusion.", null]"#.into(),
        line(8, "films").into(),
        line(9, vec!["films/a.png", "films/a.png"]).into(),
        line("last", absolute).into(),
    ];
    let file = folder.file("studies.jsonl", lines.join(&b'\n'));
    let out = run(&["batch", &file, "--threads", "2"], "").fails_with("7 of 10 lines");

    let results = out.lines();
    let ids: Value = results.iter().map(|r| r["id"].clone()).collect();
    assert_eq!(
        ids,
        json!(["first", 2, null, 4, 5, null, null, 8, 9, "last"])
    );
    let causes = [
        "gone.png",
        "EOF",
        "`report`",
        "UTF-8",
        "longer",
        "object",
        "not a file",
    ];
    for (at, cause) in (1..).zip(causes) {
        let error = results[at]["error"].as_str().unwrap();
        assert!(error.starts_with(&format!("line {}: ", at + 1)), "{error}");
        assert!(error.contains(cause), "{error}");
    }
    for at in [0, 8, 9] {
        assert_eq!(results[at]["corrected"], DRAFT);
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let folder = Folder::new();
    let image = folder.file("é.png", picture(64, 48));
    let clean = format!("{}\n{}\n", line(1, &*image), line(2, &*image));
    let expected = run(&["batch", "-"], &clean).ok().lines();
    assert_eq!(expected.len(), 2);
    let windows = clean.replace('\n', "\r\n\r\n");
    let joined = format!("\u{feff}{}", clean.replace('\n', "\n\u{feff}"));
    for bytes in [utf16(&windows), joined.into(), clean.trim_end().into()] {
        assert_eq!(run(&["batch", "-"], bytes).ok().lines(), expected);
    }
}

#[test]
fn lines_are_answered_as_they_come_and_a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new();
    let study = line(1, folder.file("a.png", picture(64, 48)));
    let mut command = overread(&["batch", "-", "--threads", "2"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, "{study}").unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert!(first.unwrap().unwrap().contains("corrected"));
    writeln!(stdin, "{study}").unwrap();
    drop(stdin);
    let out = child.wait_with_output().unwrap();
    assert!(out.status.success() && out.stderr.is_empty(), "{out:?}");
}

#[test]
fn a_missing_file_is_an_error_and_an_empty_one_is_not() {
    run(&["batch", &Folder::new().path("gone.jsonl")], "").fails_with("gone.jsonl");
    assert_eq!(run(&["batch", "-"], "\n").ok().stdout, "");
}
