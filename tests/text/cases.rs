//! The case files.

use overread::domain::{Claim, Finding, Polarity, Side};
use overread::report::Report;
use serde_json::{Value, json};

use crate::common::run;
use crate::{edit, edits, named, pairs};

fn parse(file: &str) -> Vec<Value> {
    file.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn check_claims(case: &Value, extraction: &Value) {
    let claims = extraction["findings"].as_array().unwrap();
    for wanted in case["expect"].as_array().unwrap() {
        let matches = |claim: &Value| {
            (wanted.as_object().unwrap().iter()).all(|(key, value)| claim[key] == *value)
        };
        assert!(claims.iter().any(matches), "{wanted} for {case}");
    }
    for finding in case["never"].as_array().unwrap() {
        let stated = |claim: &Value| claim["finding"] == *finding && claim["polarity"] != "absent";
        assert!(!claims.iter().any(stated), "{finding} for {case}");
    }
}

#[test]
fn every_extraction_case_holds() {
    let file = include_str!("extraction.jsonl");
    let answers = run(&["extract", "--jsonl", "-"], file).ok().lines();
    assert_eq!(answers.len(), 50);
    for (case, answer) in parse(file).iter().zip(&answers) {
        check_claims(case, answer);
    }
}

#[test]
fn every_edit_case_holds() {
    let file = include_str!("edits.jsonl");
    let answers = run(&["rewrite", "-"], file).ok().lines();
    assert_eq!(answers.len(), 16);
    let reports = answers
        .iter()
        .map(|answer| format!("{}\n", json!({"report": answer["sentence"]})));
    let read = run(&["extract", "--jsonl", "-"], String::from_iter(reports))
        .ok()
        .lines();
    for ((case, answer), extraction) in parse(file).iter().zip(&answers).zip(&read) {
        assert_eq!(answer["by"], "rules", "{case}");
        check_claims(case, extraction);
        let sentence = answer["sentence"].as_str().unwrap().to_lowercase();
        for word in case["keep"].as_array().unwrap() {
            assert!(
                sentence.contains(word.as_str().unwrap()),
                "{word} in {answer}"
            );
        }
    }
}

/// Whether `claims` meet one expectation of `claims.txt`.
fn meets(claims: &[Claim], wanted: &str) -> bool {
    let (sign, rest) = wanted.split_at(1);
    let (finding, side) = rest.split_once(':').unwrap_or((rest, ""));
    let finding: Finding = named(finding);
    let sided = |claim: &&Claim| match side {
        "" => true,
        "none" => claim.side.is_none(),
        side => claim.side == Some(named::<Side>(side)),
    };
    let mut own = claims.iter().filter(|c| c.finding == finding).filter(sided);
    match sign {
        "+" => own.any(|claim| claim.polarity == Polarity::Present),
        "-" => own.any(|claim| claim.polarity == Polarity::Absent),
        "?" => own.any(|claim| claim.polarity == Polarity::Uncertain),
        "~" => own.any(|claim| claim.polarity != Polarity::Absent),
        "!" => own.all(|claim| claim.polarity == Polarity::Absent),
        _ => panic!("{wanted}"),
    }
}

#[test]
fn every_sentence_makes_its_claims() {
    let wrong = Vec::from_iter(pairs(include_str!("claims.txt")).filter(|(text, wanted)| {
        let claims = Report::read(text).unwrap().claims;
        !wanted.split(' ').all(|wanted| meets(&claims, wanted))
    }));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_edit_gives_its_sentence() {
    let made = edits()
        .map(|(action, finding, sentence, wanted)| (edit(&sentence, action, finding), wanted));
    let wrong = Vec::from_iter(made.filter(|(made, wanted)| made != wanted));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_lexicon_is_wide_and_each_finding_can_be_named() {
    assert!(Finding::all().count() >= 78);
    assert!(Finding::CONSOLIDATION.is_a(Finding::OPACITY));
    for finding in Finding::all().filter(|finding| !finding.entry().terms.is_empty()) {
        let term = &finding.entry().terms[0];
        // The first choice of each group.
        let words = term.split('(').map(|group| match group.split_once(')') {
            Some((choices, rest)) => format!("{}{rest}", choices.split('|').next().unwrap()),
            None => group.to_owned(),
        });
        let text = format!("No {}.", String::from_iter(words));
        let claims = Report::read(&text).unwrap().claims;
        assert!(meets(&claims, &format!("-{}", finding.name())), "{text}");
    }
}
