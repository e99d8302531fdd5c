//! `overread correct`.

use crate::common::{Server, picture, run, utf16};
use crate::{DRAFT, Folder};

#[test]
fn an_image_that_is_no_chest_leaves_the_report_and_says_so() {
    let folder = Folder::new();
    let image = folder.file("film", picture(64, 48));
    let out = run(&["correct", "--image", &image, "--report", "-"], DRAFT).ok();
    assert!(out.stdout.starts_with(DRAFT), "{out:?}");
    assert!(out.stdout.contains("NOT CHECKED"), "{out:?}");
    assert_eq!(out.stderr, "");
}

#[test]
fn the_command_line_and_the_service_agree() {
    let folder = Folder::new();
    let image = folder.file("film.png", picture(64, 48));
    let context = r#"{"accession": "A1", "view": "PA", "ward": 7, "prior_reports": null}"#;
    let report = folder.file("report.txt", utf16(DRAFT));
    let context_file = folder.file("context.json", utf16(context));
    let args = ["correct", "--json", "--image", &image, "--report", &report];
    let printed = run(&[&args[..], &["--context", &context_file]].concat(), "");
    let printed = printed.ok().json();
    assert_eq!(printed["corrected"], DRAFT);
    assert_eq!(printed["accession"], "A1");

    let parts = [
        ("image", &picture(64, 48)[..]),
        ("report", DRAFT.as_bytes()),
        ("context", context.as_bytes()),
    ];
    assert_eq!(Server::start(&[]).post("/v1/correct", &parts).ok(), printed);
}

#[test]
fn a_report_cannot_drive_the_terminal() {
    let folder = Folder::new();
    let image = folder.file("film.png", picture(64, 48));
    let mut command = crate::common::overread(&["correct", "--image", &image, "--report", "-"]);
    let out = crate::common::finish(command.env("CLICOLOR_FORCE", "1"), "No\x1b[8m effusion.");
    assert!(out.ok().stdout.starts_with("No\u{fffd}[8m effusion."));
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new();
    let image = folder.file("film.png", picture(64, 48));
    let report = folder.file("report.txt", DRAFT);
    let correct = |image: &str, report: &str, more: &[&str]| {
        let args = ["correct", "--image", image, "--report", report];
        let out = run(&[&args, more].concat(), "");
        assert_eq!(out.stdout, "");
        out
    };
    correct(&folder.path("gone.png"), &report, &[]).fails_with("gone.png");
    correct(&folder.path(""), &report, &[]).fails_with("directory");
    correct(&report, &report, &[]).fails_with("not PNG");
    correct(&image, &folder.file("latin", b"\xe9panchement"), &[]).fails_with("UTF-8");
    correct(&image, &folder.file("long", "a".repeat(200_000)), &[]).fails_with("larger than");
    correct("-", "-", &[]).fails_with("only one file");
    let context = folder.file("context.json", r#"{"view": "sideways"}"#);
    correct(&image, &report, &["--context", &context]).fails_with("context.json");
}
