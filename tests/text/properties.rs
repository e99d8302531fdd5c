//! What holds for any text.

use overread::domain::{Action, Claim, Finding, Polarity, Side};
use overread::report::Report;
use overread::rewrite::{Rewriter, fits};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::{edit, edit_with, edits};

pub const EDITS: [Action; 4] = [
    Action::Negate,
    Action::Assert,
    Action::DropLocation,
    Action::SwapSide,
];

/// Sentences in ordinary case, each on one line with its stop.
fn sentences() -> Vec<String> {
    let plain = |sentence: &String| {
        let cased = sentence.starts_with(char::is_uppercase) && !sentence.contains("Left Pleural");
        cased && sentence.ends_with('.') && !sentence.contains(['\n', '*', ':'])
    };
    edits().map(|edit| edit.2).filter(plain).collect()
}

/// The words and signs of real sentences, in any order.
fn jumbles() -> impl Strategy<Value = String> {
    let mut words = Vec::from_iter(sentences().join(" ").split(' ').map(str::to_owned));
    let signs = [
        "\n",
        "\r\n",
        ":",
        "(",
        ")",
        "**",
        "?",
        "/",
        "-",
        "1.",
        "é",
        "’",
        "IMPRESSION:",
        "–",
        "İ",
    ];
    words.extend(signs.repeat(25).into_iter().map(str::to_owned));
    vec(
        (select(words), select(&[" ", " ", " ", " ", ""][..])),
        1..16,
    )
    .prop_map(|words| {
        words
            .into_iter()
            .map(|(word, space)| word + space)
            .collect()
    })
}

fn reports() -> impl Strategy<Value = String> {
    vec(select(sentences()), 1..5).prop_map(|sentences| sentences.join(" "))
}

fn claims(text: &str) -> Vec<(Finding, Polarity, Option<Side>)> {
    let claims = Report::read(text).unwrap().claims.into_iter();
    let named = claims.filter(|claim: &Claim| !claim.qualifiers.blanket);
    named.map(|c| (c.finding, c.polarity, c.side)).collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_edit_of_any_words_leaves_a_readable_report(text in jumbles()) {
        let Ok(report) = Report::read(&text) else { return Ok(()) };
        for claim in &report.claims {
            prop_assert!(text.get(claim.span.clone()).is_some());
            for action in EDITS.into_iter().filter(|&action| fits(claim, action) && !claim.qualifiers.blanket) {
                prop_assert!(Report::read(&edit(&text, action, claim.finding)).is_ok());
            }
        }
    }

    #[test]
    fn layout_and_letter_case_change_no_claim(text in reports(), width in 50..90usize) {
        let mut wrapped = String::new();
        for word in text.split(' ') {
            let line = wrapped.len() - wrapped.rfind('\n').unwrap_or(0);
            wrapped.extend([if line + word.len() > width { "\r\n" } else { " " }, word]);
        }
        let spaced = text.to_lowercase().replace(". ", " . ").replace(',', " ,");
        let headed = format!("HISTORY: Pneumonia.\n\n## **Findings**\n\n1. {text}\n");
        for variant in [text.to_uppercase(), spaced, wrapped, headed] {
            prop_assert_eq!(claims(&variant), claims(&text), "{}", variant);
        }
    }

    #[test]
    fn an_edit_is_made_once_and_keeps_the_polarity_of_other_findings(text in reports(), pick: Index, action in select(&EDITS[..2])) {
        let before = claims(&text);
        prop_assume!(!before.is_empty());
        let finding = pick.get(&before).0;
        let once = edit_with(&Rewriter::default(), &text, &[(action, finding)]);
        let others = |claims: Vec<(Finding, Polarity, Option<Side>)>| {
            // The nodule of a "nodular opacity" and the parts of a hydropneumothorax go with it.
            let apart = |other| other != finding && !finding.is_a(other) && other != Finding::NODULE;
            let others = claims.into_iter().filter(|claim| apart(claim.0));
            std::collections::HashSet::<(Finding, Polarity)>::from_iter(others.map(|c| (c.0, c.1)))
        };
        prop_assert_eq!(others(claims(&once.text)), others(before), "{}", once.text);
        prop_assert_eq!(edit(&once.text, action, finding), once.text);
    }
}
