//! `extract` and `rewrite`, on files as users save them.

use serde_json::json;

use crate::common::{run, utf16};

const REPORT: &str =
    "INDICATION: Fièvre, pneumonia?\r\nFINDINGS: No edema. Small left effusion.\r\n";

#[test]
fn every_encoding_gives_the_same_claims_with_spans_in_characters() {
    let plain = run(&["extract", "-"], REPORT).ok().json();
    let big_endian = Vec::from_iter(utf16(REPORT).chunks(2).flat_map(|unit| [unit[1], unit[0]]));
    for bytes in [
        format!("\u{feff}{REPORT}").into_bytes(),
        utf16(REPORT),
        big_endian,
    ] {
        assert_eq!(run(&["extract", "-"], bytes).ok().json(), plain);
    }
    let findings = plain["findings"].as_array().unwrap();
    let words = findings.iter().map(|claim| {
        let [start, end] = [0, 1].map(|at| claim["span"][at].as_u64().unwrap() as usize);
        String::from_iter(REPORT.chars().take(end).skip(start))
    });
    assert_eq!(Vec::from_iter(words), ["edema", "effusion"]);
    assert_eq!(findings[1]["type"], "anatomical_finding");
    assert_eq!(findings[1]["region"], "left_lower_lung_zone");
}

#[test]
fn a_report_that_cannot_be_read_gets_its_reason() {
    run(&["extract", "-"], b"No edema, fi\xe8vre.").fails_with("UTF-8");
    run(&["extract", "-"], &utf16("No edema.")[2..]).fails_with("UTF-8");
    run(&["extract", "-"], " \n").fails_with("empty");
    run(&["extract", "-"], "No edema. ".repeat(1_001)).fails_with("1000 sentences");
}

#[test]
fn rewrite_answers_every_line_in_order() {
    let line = |sentence, finding, action| {
        format!(
            "{}\n",
            json!({"sentence": sentence, "finding": finding, "action": action, "note": 1})
        )
    };
    let input = [
        line("Left effusion.", "pleural_effusion", "swap_side"),
        line("Bilateral effusions.", "pleural_effusion", "swap_side"),
        line("Left effusion.", "edema", "negate"),
        line("Left effusion.", "efusion", "negate"),
        line("Left effusion.", "pleural_effusion", "keep"),
    ];
    let answers = run(&["rewrite", "-"], input.concat())
        .fails_with("2 of 5")
        .lines();
    assert_eq!(
        answers[0],
        json!({"sentence": "Right effusion.", "by": "rules"})
    );
    assert_eq!(
        answers[1],
        json!({"sentence": "Bilateral effusions.", "by": "none"})
    );
    assert_eq!(
        answers[2],
        json!({"sentence": "Left effusion.", "by": "none"})
    );
    assert!(
        answers[3]["error"]
            .as_str()
            .unwrap()
            .contains("unknown finding")
    );
    assert!(answers[4]["error"].as_str().unwrap().contains("swap_side"));
}
