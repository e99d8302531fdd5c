//! The shipped model on real radiographs, chosen by their labels alone.

use overread::domain::{Finding, View};
use overread::eval::manifest::{self, Case, Purpose};
use serde_json::Value;

use crate::common::{Server, run, shared};

const EFFUSION: Finding = Finding::PLEURAL_EFFUSION;
const DRAFT: &str = "FINDINGS: There is a moderate pleural effusion. No pneumothorax.\n\
    IMPRESSION: Pleural effusion.";

fn test_split() -> Vec<Case> {
    manifest::load(&[shared("data/xray")], &["test".into()], Purpose::Scoring).unwrap()
}

/// The films that radiologists read for all 14 findings.
pub fn expert_read() -> Vec<Case> {
    let mut cases = test_split();
    cases.retain(|case| case.labels.contains_key(&EFFUSION));
    cases
}

/// The result from the command line, which HTTP must match.
fn correct(server: &Server, case: &Case) -> Value {
    let image = case.image.to_str().unwrap();
    let result = run(
        &["correct", "--image", image, "--report", "-", "--json"],
        DRAFT,
    )
    .ok()
    .json();
    assert_eq!(
        server.correct(&std::fs::read(image).unwrap(), DRAFT).ok(),
        result
    );
    result
}

#[test]
#[ignore = "needs ../shared"]
fn an_invented_effusion_is_removed_and_a_large_one_is_kept() {
    let server = Server::start(&[]);

    let mut normal = expert_read();
    normal.retain(|case| case.labels.values().all(|present| !present));
    let mut removed = 0;
    for case in &normal[..10] {
        let result = correct(&server, case);
        let corrected = result["corrected"].as_str().unwrap();
        if corrected != DRAFT {
            removed += 1;
            let read = run(
                &["extract", "--jsonl", "-"],
                serde_json::json!({"report": corrected}).to_string(),
            );
            let claims = read.ok().json()["findings"].take();
            assert!(
                claims
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|c| c["polarity"] == "absent"),
                "{corrected}"
            );
            assert!(corrected.contains("No pneumothorax."));
        }
    }
    assert!(removed >= 5, "removed from {removed} of 10 normal films");

    let size = |case: &Case| case.boxes_of(EFFUSION).map(|b| b.area()).sum::<f32>();
    let mut large = test_split();
    large.retain(|case| case.view == Some(View::Pa) && case.age >= Some(18.0));
    large.sort_by(|a, b| size(b).total_cmp(&size(a)));
    for case in &large[..3] {
        let result = correct(&server, case);
        assert_eq!(result["image"]["checked"], true);
        assert_eq!(result["corrected"], DRAFT);
        assert_eq!(result["findings"][0]["action"], "keep", "{}", case.id);
    }
}
