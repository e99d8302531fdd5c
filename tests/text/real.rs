//! The bars on real reports. `--nocapture` prints the figures of `docs/reports.md`.

use std::collections::BTreeSet;

use overread::domain::{Action, Finding, Polarity};
use overread::report::Report;
use overread::rewrite::fits;
use serde::Deserialize;

use crate::common::shared;
use crate::edit;
use crate::properties::EDITS;

#[derive(Deserialize)]
struct Record {
    report: String,
    #[serde(default)]
    positive: Vec<Finding>,
}

fn records(path: &std::path::Path) -> Vec<Record> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
#[ignore = "needs the Open-i reports in ../shared"]
fn claims_agree_with_the_open_i_coders() {
    let records = records(&shared("data/openi/reports.jsonl"));
    let findings = BTreeSet::from_iter(records.iter().flat_map(|r| r.positive.iter().copied()));
    assert_eq!(findings.len(), 14);
    // Whether the coders found it, the reader finds it present, and the reader finds it at all.
    let mut outcomes = Vec::new();
    for record in &records {
        let claims = Report::read(&record.report).unwrap().claims;
        for &finding in &findings {
            let has = |polarity| {
                claims
                    .iter()
                    .any(|c| c.finding == finding && c.polarity == polarity)
            };
            let present = has(Polarity::Present);
            outcomes.push([
                record.positive.contains(&finding),
                present,
                present || has(Polarity::Uncertain),
            ]);
        }
    }
    let count = |of: &[usize]| {
        outcomes
            .iter()
            .filter(|o| of.iter().all(|&at| o[at]))
            .count() as f64
    };
    let (coded, present, found) = (0, 1, 2);
    let recall = count(&[coded, found]) / count(&[coded]);
    let precision = count(&[coded, present]) / count(&[present]);
    let f1 = 2.0 * count(&[coded, found]) / (count(&[coded]) + count(&[found]));
    let hedged = 1.0 - count(&[present]) / count(&[found]);
    println!("recall {recall:.3}, precision {precision:.3}, F1 {f1:.3}, hedged {hedged:.3}");
    assert!(recall >= 0.97 && precision >= 0.97 && f1 >= 0.89 && hedged <= 0.35);
}

/// How many of the claims that `action` fits it is tried on, then made on in their own sentence,
/// then made on in their whole report.
fn edit_counts(reports: &[Report], action: Action) -> [usize; 3] {
    let mut counts = [0; 3];
    for report in reports {
        for claim in report
            .claims
            .iter()
            .filter(|c| fits(c, action) && !c.qualifiers.blanket)
        {
            let sentence = &report.text[report.sentences[claim.sentence].span.clone()];
            let made = |text| usize::from(edit(text, action, claim.finding) != text);
            counts = [
                counts[0] + 1,
                counts[1] + made(sentence),
                counts[2] + made(report.text),
            ];
        }
    }
    counts
}

#[test]
#[ignore = "needs the Open-i reports and the drafts in ../shared"]
fn nine_in_ten_of_each_edit_verify() {
    let drafts = std::fs::read_dir(shared("data/drafts")).unwrap();
    let drafts = drafts
        .flat_map(|file| records(&file.unwrap().path()))
        .collect();
    let mut lowest = 1f64;
    for (name, records) in [
        ("Open-i", records(&shared("data/openi/reports.jsonl"))),
        ("drafts", drafts),
    ] {
        let reports = Vec::from_iter(records.iter().filter_map(|r| Report::read(&r.report).ok()));
        for action in EDITS {
            let [tried, alone, whole] = edit_counts(&reports, action).map(|count| count as f64);
            let (alone, whole) = (alone / tried, whole / tried);
            println!(
                "{name}, {action:?}: {tried} claims, {alone:.3} alone, {whole:.3} in the report"
            );
            lowest = lowest.min(alone);
        }
    }
    assert!(lowest >= 0.9);
}
