//! `overread synth`, and the manifests and folders that it reads.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::{Run, run, utf16};

const TABLES: [(&str, &str); 4] = [
    (
        "images.csv",
        "file,patient,split,view,age,sex\na.png,1,train,PA,50,F\nb.png,2,train,AP,61,M\nc.png,3,val,,,\n",
    ),
    (
        "labels-mined.csv",
        "file,edema,mass,pneumothorax\na.png,0,0,0\nb.png,,0,0\nc.png,1,0,0\n",
    ),
    (
        "labels-expert.csv",
        "file,finding,present,source\na.png,pneumothorax,0,majkowska2020\n\
        a.png,pneumothorax,1,nabulsi2021\na.png,normal,0,rsna2018\n",
    ),
    (
        "boxes.csv",
        "file,finding,x,y,w,h,source\na.png,mass,0.1,0.2,0.2,0.2,s\nb.png,mass,0.6,0.5,0.2,0.2,s\n",
    ),
];

fn folder(save: impl Fn(&str) -> Vec<u8>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in TABLES {
        std::fs::write(folder.path().join(name), save(text)).unwrap();
    }
    folder
}

fn synth(output: &str, data: &Path, more: &[&str]) -> Run {
    run(
        &[&["synth", output, data.to_str().unwrap()], more].concat(),
        "",
    )
}

#[test]
fn pairs_hold_each_true_claim_and_all_three_kinds_of_error() {
    let folder = folder(|text| text.into());
    let lines = synth("pairs", folder.path(), &["--split", "train"])
        .ok()
        .lines();
    assert_eq!(lines.len(), 2);
    let pairs = lines[0]["pairs"].as_array().unwrap();
    let has = |finding: &str, polarity: &str, place: Value, kind: &str, expert: bool| {
        let pair = json!({"finding": finding, "polarity": polarity, "box": place, "kind": kind, "expert": expert});
        assert!(pairs.contains(&pair), "{pair} in {pairs:#?}");
    };
    // A drawn box outranks a mined label, and for training the adjudicated label comes first.
    has(
        "mass",
        "present",
        json!([0.1, 0.2, 0.2, 0.2]),
        "correct",
        true,
    );
    has("pneumothorax", "absent", Value::Null, "correct", true);
    has("mass", "absent", Value::Null, "reversal", true);
    has("edema", "present", Value::Null, "reversal", false);
    has(
        "mass",
        "present",
        json!([0.6, 0.5, 0.2, 0.2]),
        "relocation",
        true,
    );
    assert_eq!(
        pairs.iter().filter(|p| p["kind"] == "substitution").count(),
        1
    );
    assert!(
        !lines[1].to_string().contains("edema"),
        "an empty cell is unknown"
    );
}

#[test]
fn drafts_are_a_manifest_and_differ_from_the_truth_just_by_their_errors() {
    let folder = folder(|text| text.into());
    let drafts = |seed: u32| synth("drafts", folder.path(), &["--seed", &seed.to_string()]).ok();
    assert_eq!(drafts(1).stdout, drafts(1).stdout);
    let lines = Vec::from_iter((0..8).flat_map(|seed| drafts(seed).lines()));
    assert_eq!(lines[0]["labels"], json!({"pneumothorax": true}));
    for line in &lines {
        let sentences = |key: &str| line[key].as_str().unwrap().split('.').map(str::trim);
        let changed = sentences("report")
            .zip(sentences("reference"))
            .filter(|(a, b)| a != b);
        assert_eq!(changed.count(), line["errors"].as_array().unwrap().len());
    }
    assert!(lines.iter().any(|line| line["errors"] != json!([])));
    let manifest = folder.path().join("manifest.jsonl");
    std::fs::write(&manifest, drafts(1).stdout).unwrap();
    assert_eq!(
        synth("drafts", &manifest, &["--seed", "1"]).ok().stdout,
        drafts(1).stdout
    );
}

#[test]
fn tables_read_the_same_as_a_spreadsheet_saves_them() {
    let pairs = |save: fn(&str) -> Vec<u8>| {
        let lines = synth("pairs", folder(save).path(), &[]).ok().lines();
        Vec::from_iter(lines.into_iter().map(|line| line["pairs"].clone()))
    };
    let clean = pairs(|text| text.into());
    assert_eq!(pairs(utf16), clean);
    assert_eq!(
        pairs(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
        clean
    );
    assert_eq!(
        pairs(|text| text.replace(',', ", ").replace("file", "File").into()),
        clean
    );
}

#[test]
fn a_bad_manifest_is_refused_with_its_cause() {
    let folder = folder(|text| text.replace("c.png,1,0,0", "c.png,-1,0,0").into());
    synth("pairs", folder.path(), &[]).fails_with("labels-mined.csv, line 4: a label must be");
    let manifest = folder.path().join("manifest.jsonl");
    let good = r#"{"id": "a", "image": "a.png"}"#;
    let with = |field: &str| format!(r#"{{"id": "b", "image": "b.png", {field}}}"#);
    for (line, cause) in [
        (good.into(), "used twice"),
        (
            with(r#""labels": {"efusion": true}"#),
            "line 2: unknown finding `efusion`",
        ),
        (
            with(r#""boxes": [{"finding": "mass", "box": [9, 9, 80, 80]}]"#),
            "not in pixels",
        ),
        (with(r#""version": 2"#), "its version is 2"),
    ] {
        std::fs::write(&manifest, format!("{good}\n{line}\n")).unwrap();
        synth("pairs", &manifest, &[]).fails_with(cause);
    }
    std::fs::write(&manifest, good).unwrap();
    synth("pairs", &manifest, &["--split", "tset"]).fails_with("split `tset`");
}
