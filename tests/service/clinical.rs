//! A real correction through each face.

use serde_json::{Value, json};

use crate::common::{Server, repo, run, shared};
use crate::openapi::Api;
use crate::{Folder, sample};

/// The result for one study, once `correct`, `batch` and the service have agreed on it.
fn agreed(server: &Server, image: &std::path::Path, draft: &str) -> Value {
    let path = image.to_str().unwrap();
    let correct = ["correct", "--json", "--image", path, "--report", "-"];
    let result = run(&correct, draft).ok().json();
    let line = json!({"image": path, "report": draft}).to_string();
    assert_eq!(run(&["batch", "-"], line).ok().json(), result);
    let reply = server.correct(&std::fs::read(image).unwrap(), draft);
    assert_eq!(reply.ok(), result);
    Api::committed().describes("post", "/v1/correct", &reply);
    result
}

#[test]
fn the_samples_invented_effusion_is_removed_and_shown() {
    let (image, draft) = (repo("models/sample/chest.png"), sample().1);
    let result = agreed(&Server::start(&[]), &image, &draft);
    let edit = &result["edits"][0];
    assert!(edit["before"].as_str().unwrap().contains("effusion"));

    let args = [
        "correct",
        "--image",
        image.to_str().unwrap(),
        "--report",
        "-",
    ];
    let shown = run(&args, &draft).ok().stdout;
    assert!(shown.starts_with(result["corrected"].as_str().unwrap().trim_end()));
    assert!(shown.contains("\nChanges\n  - "), "{shown}");
    assert!(shown.contains(edit["why"].as_str().unwrap()), "{shown}");

    let advised = run(&[&args[..], &["--policy", "advise"]].concat(), &draft)
        .ok()
        .stdout;
    assert!(advised.starts_with(draft.trim_end()), "{advised}");
    assert!(
        advised.contains("\nFlags\n  ? ") && !advised.contains("Changes"),
        "{advised}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn on_real_films_an_invented_effusion_goes_and_a_true_one_stays() {
    let server = Server::start(&[]);
    let draft = "There is a moderate pleural effusion. No pneumothorax.";
    let film = |name: &str| agreed(&server, &shared("data/xray/images").join(name), draft);
    // Of some films that the test split's radiologists read as having none, the model's clearest.
    let labels = std::fs::read_to_string(shared("data/xray/labels-expert.csv")).unwrap();
    let clear =
        (labels.lines()).filter_map(|row| row.strip_suffix(",pleural_effusion,0,nabulsi2021"));
    let doubts = clear.take(24).filter_map(|name| {
        let image = std::fs::read(shared("data/xray/images").join(name)).unwrap();
        let result = server.correct(&image, draft).ok();
        Some((name, result["findings"][0]["probability"].as_f64()?))
    });
    let without = film(doubts.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0);
    assert_eq!(without["findings"][0]["action"], "negate");
    assert!(!without["corrected"].as_str().unwrap().contains("moderate"));
    let with = film("00014253_004.jpg");
    assert_eq!(with["image"]["checked"], true);
    assert_eq!(with["corrected"], draft);
}

#[test]
fn doctor_passes_and_names_what_fails() {
    let report = run(&["doctor", "--json"], "").ok().json();
    let checks = report["checks"].as_array().unwrap();
    let names: Value = checks.iter().map(|check| check["name"].clone()).collect();
    assert_eq!(
        names,
        json!(["cpu", "access", "model", "llm", "memory", "answer"])
    );
    assert_eq!(report["memory"]["total_bytes"], 384 << 20);

    let missing = Folder::new().path("missing");
    for (flag, value, check) in [
        ("--memory", "1024G", "memory"),
        ("--model", &missing, "model"),
        ("--token-file", &missing, "access"),
    ] {
        let out = run(&["doctor", flag, value], "").fails_with("self-test failed");
        assert!(out.stdout.contains(&format!("FAILED  {check}")), "{out:?}");
    }
}
