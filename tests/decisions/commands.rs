//! `overread calibrate` and `overread eval`, through the binary.

use overread::checker::Bundle;
use overread::domain::Finding;
use serde_json::json;

use crate::common::{picture, run};
use crate::real::expert_read;

fn write_lines(folder: &tempfile::TempDir, lines: &[impl serde::Serialize]) -> String {
    let path = folder.path().join("cases.jsonl");
    let lines = lines
        .iter()
        .map(|l| serde_json::to_string(l).unwrap() + "\n");
    std::fs::write(&path, String::from_iter(lines)).unwrap();
    path.to_str().unwrap().into()
}

#[test]
fn images_that_cannot_be_used_are_counted_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("model");
    std::fs::write(folder.path().join("a.png"), picture(300, 300)).unwrap();
    std::fs::write(folder.path().join("b.png"), "no image").unwrap();
    let manifest = |line| write_lines(&folder, &[line]);

    let unfit = manifest(json!({"id": "a", "image": "a.png", "unfit": true}));
    let figures = run(&["eval", &unfit], "").ok().json();
    let left_alone = &figures["tables"]["images"]["wrong_images_left_alone"];
    assert_eq!(left_alone["value"]["value"], 1.0);
    run(&["calibrate", &unfit, "--out", out.to_str().unwrap()], "").fails_with("nothing to fit on");
    assert!(!out.exists());

    for (line, cause) in [
        (
            json!({"id": "c", "image": "c.png"}),
            "the image of `c` is missing",
        ),
        (json!({"id": "b", "image": "b.png"}), "b.png"),
        (
            json!({"id": "a", "image": "a.png", "selected": true}),
            "selected",
        ),
    ] {
        run(&["eval", &manifest(line)], "").fails_with(cause);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_small_site_gets_a_bundle_that_only_flags_and_its_figures() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = write_lines(&folder, &expert_read()[..40]);
    let [model, cache, page] = ["model", "cache", "eval.html"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());

    let printed = run(
        &["calibrate", &manifest, "--out", &model, "--cache", &cache],
        "",
    )
    .ok();
    assert!(
        printed.stdout.contains("true claims, under 30"),
        "{}",
        printed.stdout
    );
    let effusion = |dir: Option<&str>| {
        let bundle = Bundle::open(dir.map(AsRef::as_ref)).unwrap();
        bundle.calibration.of(Finding::PLEURAL_EFFUSION).pa.negate
    };
    assert!(effusion(None).safe.is_some());
    assert!(effusion(Some(&model)).safe.is_none() && effusion(Some(&model)).flag.is_some());

    let eval = [
        "eval",
        &manifest,
        "--bundle-thresholds",
        "--resamples",
        "20",
    ];
    let cached = [&eval[..], &["--cache", &cache]].concat();
    let fixed = |more: &[&str]| {
        let figures = run(&[&cached, more].concat(), "").ok().json();
        figures["tables"]["summary"]["false_claims_fixed"]["value"]["value"].as_f64()
    };
    assert_eq!(fixed(&["--model", &model]), Some(0.0));
    assert!(fixed(&["--html", &page]) > Some(0.0));
    assert!(std::fs::read_to_string(page).unwrap().contains("<svg"));
    assert_eq!(run(&eval, "").ok().stdout, run(&cached, "").ok().stdout);
}
