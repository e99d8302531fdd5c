//! What holds for any report on any film.

use overread::domain::*;
use overread::report::Report;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::films::{Film, LOWER, UPPER};

/// Few, so that claims often bear on each other.
const FINDINGS: [Finding; 4] = [
    Finding::OPACITY,
    Finding::CONSOLIDATION,
    Finding::ATELECTASIS,
    Finding::PLEURAL_EFFUSION,
];

fn films() -> impl Strategy<Value = Film> {
    let score = || select(&[-5.0f32, -2.5, -1.5, 0.0, 1.5, 2.5, 5.0][..]);
    let seen = ([score(), score()], select(&[UPPER, LOWER][..]));
    proptest::array::uniform4(seen).prop_map(|seen| {
        let each = FINDINGS.into_iter().zip(seen);
        each.fold(Film::new(), |film, (f, (sides, y))| {
            film.with_sides(f, sides, y)
        })
    })
}

fn reports() -> impl Strategy<Value = String> {
    let wordings = [
        "There is {}.",
        "There is {}.",
        "No {}.",
        "No {}.",
        "Possible {}.",
        "No new {}.",
        "Unchanged {}.",
        "No {} or pneumothorax.",
        "The lungs are clear.",
    ];
    let places = [
        "",
        "",
        "left ",
        "right ",
        "left basilar ",
        "right upper lobe ",
        "bilateral ",
    ];
    let parts = (
        select(wordings.to_vec()),
        select(places.to_vec()),
        select(&FINDINGS[..]),
    );
    let sentence = parts.prop_map(|(wording, place, finding)| {
        wording.replace("{}", &format!("{place}{}", finding.label()))
    });
    proptest::collection::vec(sentence, 1..6).prop_map(|sentences| sentences.join(" "))
}

/// The findings that a report states while it denies them, or their parent, everywhere.
fn contradicted(text: &str) -> Vec<Finding> {
    let claims = Report::read(text).unwrap().claims;
    let denials = Vec::from_iter(claims.iter().filter(|c| {
        c.polarity == Polarity::Absent && c.side.is_none() && c.qualifiers == Qualifiers::default()
    }));
    let stated = claims.iter().filter(|c| c.polarity == Polarity::Present);
    (stated
        .map(|c| c.finding)
        .filter(|f| denials.iter().any(|d| f.is_a(d.finding))))
    .collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_corrected_report_is_not_edited_again_or_made_to_contradict_itself(
        film in films(),
        text in reports(),
        policy in select(&[Policy::Safe, Policy::Balanced][..]),
    ) {
        let once = film.under(policy, &text).corrected;
        prop_assert_eq!(&film.under(policy, &once).corrected, &once);
        let before = contradicted(&text);
        prop_assert!(contradicted(&once).iter().all(|f| before.contains(f)), "{}", once);
    }

    #[test]
    fn advise_flags_what_safe_edits_or_flags_and_changes_nothing(film in films(), text in reports()) {
        let (advise, safe) = (film.under(Policy::Advise, &text), film.check(&text));
        prop_assert_eq!(&advise.corrected, &text);
        for (advised, claim) in advise.findings.iter().zip(&safe.findings) {
            prop_assert!(!claim.action.is_edit() || advised.action == Action::Flag);
            prop_assert!(claim.why.ends_with('.'));
        }
    }
}
