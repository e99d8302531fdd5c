//! Each rule of the pneumothorax flag. The sentences are made up and model-labelled.

use overread::domain::{Context, Priority};
use overread::report::Report;
use overread::triage::priority;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::common::{picture, run, shared};

const NEW: &str = "There is a moderate right pneumothorax.";
const DENIED: &str = "The lungs are clear. No pneumothorax.";

fn triage(draft: &str, context: &Value, alarm: bool) -> Priority {
    let context: Context = serde_json::from_value(context.clone()).unwrap();
    priority(&Report::read(draft).unwrap(), &context, alarm)
}

/// Asserts the outcome and the rule of every case, and lists all that differ.
#[track_caller]
fn expect<'a>(urgent: bool, rule: &str, cases: impl IntoIterator<Item = (&'a str, Value, bool)>) {
    let wrong: Vec<String> = (cases.into_iter())
        .filter_map(|(draft, context, alarm)| {
            let found = triage(draft, &context, alarm);
            (found.urgent != urgent || !found.reason.contains(rule))
                .then(|| format!("{draft} {context} gave {found:?}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn drafts(urgent: bool, rule: &str, drafts: &[&str]) {
    expect(urgent, rule, drafts.iter().map(|d| (*d, json!({}), false)));
}

#[track_caller]
fn contexts(urgent: bool, rule: &str, key: &str, values: Value) {
    let values = values.as_array().unwrap().iter();
    expect(urgent, rule, values.map(|v| (NEW, json!({key: v}), false)));
}

fn every_exclusion() -> Value {
    json!({
        "reason_for_exam": "post-op", "prior_reason_for_exam": "biopsy", "surgical_admission": true,
        "prior_reports": ["Pneumothorax with a chest tube in place."],
    })
}

#[test]
fn a_present_or_uncertain_pneumothorax_is_urgent() {
    drafts(
        true,
        "no exclusion",
        &[
            NEW,
            "Small left apical pneumothorax.",
            "BILATERAL PNEUMOTHORACES.",
            "Right hydropneumothorax.",
            "Possible left pneumothorax.",
            "A right pneumothorax cannot be excluded.",
            "No effusion, but there is a left pneumothorax.",
            "No right pneumothorax. Left pneumothorax.",
        ],
    );
}

#[test]
fn a_denied_resolved_or_merely_sought_one_is_not() {
    drafts(
        false,
        "no pneumothorax",
        &[
            DENIED,
            "Mild cardiomegaly.",
            "No large or tension pneumothorax.",
            "The right pneumothorax has resolved.",
            "INDICATION: Evaluate for pneumothorax.\nFINDINGS: The lungs are clear.",
        ],
    );
}

#[test]
fn the_reason_for_this_or_the_prior_exam_excludes() {
    let reasons = json!([
        "chest tube",
        "Lung transplant",
        "thoracic decompression",
        "s/p thoracentesis",
        "postoperative",
        "post op day 2",
        "Post-Op",
        "post-operative",
        "Surgery yesterday",
        "postsurgical",
        "s/p OHT",
        "CT removal",
        "lung tx",
        "after lung biopsy",
        "s/p bx",
        "right upper lobectomy",
        "VATS",
        "wedge resection",
        "segmentectomy",
        "pleurodesis",
        "follow-up pneumothorax",
        "follow up of right pneumothorax",
        "FU pneumothorax",
        "f/u pneumothorax",
        "no fever, s/p biopsy",
        "pneumothorax follow-up",
        "F/U PTX",
        "post op not breathing well",
        "s/p thoracentesis may have pneumothorax",
        "check chest tube rule out pneumothorax",
        "evaluate chest tube placement",
    ]);
    contexts(false, "reason for exam", "reason_for_exam", reasons.clone());
    contexts(
        false,
        "reason for the prior exam",
        "prior_reason_for_exam",
        reasons,
    );
}

#[test]
fn a_reason_that_is_denied_planned_or_inside_a_word_does_not() {
    contexts(
        true,
        "no exclusion",
        "reason_for_exam",
        json!([
            "",
            "chest pain",
            "rule out pneumothorax",
            "resurgent cough",
            "post opioid overdose",
            "no chest tube",
            "no history of surgery",
            "denies trauma or surgery",
            "non-surgical",
            "chest tube removed",
            "pre-transplant evaluation",
            "surgery planned",
            "follow up pneumonia",
        ]),
    );
}

#[test]
fn a_surgical_admission_excludes() {
    contexts(
        false,
        "surgical admission",
        "surgical_admission",
        json!([true]),
    );
    contexts(true, "no exclusion", "surgical_admission", json!([false]));
}

#[test]
fn a_chest_tube_excludes() {
    drafts(
        false,
        "chest tube in the draft",
        &[
            "Right chest tube in place. Right pneumothorax.",
            "Right pneumothorax with a pigtail catheter.",
            "Left pleural catheter. Pneumothorax.",
            "PleurX in place. Left hydropneumothorax.",
            "Bilateral chest tubes. Left pneumothorax.",
            "Left pneumothorax. The chest tube has not been removed.",
            "No change in the right chest tube. Right pneumothorax.",
            "The endotracheal tube was removed and the chest tube remains. Right pneumothorax.",
            "Left chest tube removed; right chest tube in place. Right pneumothorax.",
        ],
    );
    let priors = json!([
        ["Clear lungs.", "A right chest tube is in place."],
        ["", "Pigtail."]
    ]);
    contexts(
        false,
        "chest tube in a prior report",
        "prior_reports",
        priors,
    );
}

#[test]
fn a_tube_that_is_denied_removed_advised_or_elsewhere_does_not() {
    drafts(
        true,
        "no exclusion",
        &[
            "Right pneumothorax. No chest tube.",
            "Right pneumothorax without a chest tube.",
            "Right pneumothorax. No central line, chest tube or other device.",
            "Right pneumothorax. A chest tube is not seen.",
            "The chest tube has been removed. Right pneumothorax.",
            "Interval removal of the right chest tube with a right pneumothorax.",
            "Right pneumothorax following chest tube removal.",
            "The chest tube and the central line have been removed. Right pneumothorax.",
            "The right pigtail is no longer present. Right pneumothorax.",
            "Right pneumothorax. Recommend chest tube placement.",
            "IMPRESSION: Right pneumothorax.\nRECOMMENDATION: Chest tube placement.",
            "Right pneumothorax. A pigtail lies in the upper abdomen.",
            "Right pneumothorax along a chest tube tract.",
            "Left chest tube in place. Right pneumothorax.",
            "Left chest tube in place. Bilateral pneumothoraces.",
        ],
    );
    contexts(
        true,
        "no exclusion",
        "prior_reports",
        json!([
            ["No chest tube."],
            ["Left chest tube."],
            ["The chest tube was removed.", "Right chest tube in place."],
        ]),
    );
    let draft = "The chest tube has been removed. Right pneumothorax.";
    let context = json!({"prior_reports": ["Right chest tube in place."]});
    expect(true, "no exclusion", [(draft, context, false)]);
}

#[test]
fn a_known_pneumothorax_excludes_on_its_own_side_until_it_resolves() {
    contexts(
        false,
        "known pneumothorax",
        "prior_reports",
        json!([
            ["Small right pneumothorax."],
            ["No pneumothorax.", "There is a pneumothorax."],
        ]),
    );
    contexts(
        true,
        "no exclusion",
        "prior_reports",
        json!([
            ["No pneumothorax."],
            ["Left pneumothorax."],
            ["Possible right pneumothorax."],
            [
                "Right pneumothorax.",
                "The right pneumothorax has resolved."
            ],
        ]),
    );
}

#[test]
fn the_sentences_own_wording_excludes() {
    drafts(
        false,
        "wording",
        &[
            "Stable right pneumothorax.",
            "Right pneumothorax, stable.",
            "The right pneumothorax has decreased in size.",
            "Interval decrease in size of the right pneumothorax.",
            "Right pneumothorax with interval decrease in size.",
            "The left pneumothorax is smaller than on the prior radiograph.",
            "Improving left pneumothorax.",
            "Resolving right pneumothorax.",
            "Near complete resolution of the right pneumothorax.",
            "There is a suggestion of a left apical pneumothorax.",
            "Subtle right apical pneumothorax.",
            "Minimal residual pneumothorax.",
            "A subtle lucency at the apex may represent a pneumothorax.",
            "Tiny, loculated right pneumothorax.",
            "Trace right hydropneumothorax.",
            "No effusion, tiny right pneumothorax.",
            "No change in the tiny right pneumothorax.",
            "Stable appearance of the right pneumothorax.",
            "The right pneumothorax and the effusion are stable.",
            "FINDINGS: Tiny right apical pneumothorax.\nIMPRESSION: Right pneumothorax.",
        ],
    );
}

#[test]
fn wording_that_is_denied_inside_a_word_or_about_something_else_does_not() {
    drafts(
        true,
        "no exclusion",
        &[
            "Unstable right pneumothorax.",
            "Unresolved right pneumothorax.",
            "The right pneumothorax has not decreased.",
            "The right pneumothorax hasn't improved.",
            "The right pneumothorax has not decreased in size or improved.",
            "No significant decrease in the right pneumothorax.",
            "Right pneumothorax, without improvement.",
            "The right pneumothorax is no longer tiny.",
            "Right pneumothorax; recommend follow-up to ensure resolution.",
            "Stable cardiomegaly. Right pneumothorax.",
            "Stable cardiomegaly and a new right pneumothorax.",
            "Right pneumothorax with a trace effusion.",
            "Right pneumothorax with minimal depression of the hemidiaphragm.",
            "There is a right pneumothorax, and the effusion has decreased.",
            "Decreased lung volume and a right pneumothorax.",
            "There was a tiny left pneumothorax. Moderate left pneumothorax today.",
            "Stable left pneumothorax. New right pneumothorax.",
            "Tiny left pneumothorax and moderate right pneumothorax.",
        ],
    );
}

#[test]
fn a_grave_pneumothorax_is_urgent_whatever_the_exclusions() {
    for (rule, grave) in [
        ("tension", "Right tension pneumothorax."),
        (
            "tension",
            "Right pneumothorax. Findings are concerning for tension.",
        ),
        ("tension", "Right pneumothorax. Tension cannot be excluded."),
        ("tension", "Right pneumothorax. Tension is not excluded."),
        (
            "tension",
            "Right tension pneumothorax not present on the prior study.",
        ),
        ("large", "Stable large right pneumothorax."),
        ("large", "Large-volume right pneumothorax."),
        (
            "collapsed lung",
            "Right pneumothorax with complete collapse of the lung.",
        ),
        ("large", "No effusion. Large\nright pneumothorax."),
        (
            "mediastinal shift",
            "Right pneumothorax with leftward shift of the heart and mediastinum.",
        ),
        ("large", "The right pneumothorax is moderate to large."),
        ("large", "No change in the large right pneumothorax."),
        ("large", "No effusion, large right pneumothorax."),
        (
            "large",
            "There is an effusion and a large, loculated pneumothorax.",
        ),
        (
            "enlarging",
            "Enlarging right pneumothorax despite the chest tube.",
        ),
        (
            "enlarging",
            "The right pneumothorax has minimally increased in size.",
        ),
        ("enlarging", "Right pneumothorax, larger than before."),
        (
            "enlarging",
            "Interval increase in the right hydropneumothorax.",
        ),
        ("enlarging", "Worsening effusion and right pneumothorax."),
        (
            "enlarging",
            "The pneumothorax and the effusion have increased.",
        ),
        (
            "enlarging",
            "Right pneumothorax is again seen. It has grown.",
        ),
        (
            "mediastinal shift",
            "Right pneumothorax with mediastinal shift.",
        ),
        (
            "mediastinal shift",
            "Right pneumothorax. The mediastinum is shifted to the left.",
        ),
        (
            "mediastinal shift",
            "Right pneumothorax with leftward tracheal deviation.",
        ),
    ] {
        expect(true, rule, [(grave, every_exclusion(), false)]);
    }
}

#[test]
fn gravity_that_is_denied_or_of_something_else_leaves_the_exclusions() {
    let drafts = [
        "Right pneumothorax without tension or mediastinal shift.",
        "Right pneumothorax. No effusion, mediastinal shift, or evidence of tension.",
        "Right pneumothorax. Mediastinal shift is not seen.",
        "Right pneumothorax. Pulmonary hypertension.",
        "The right pneumothorax has not increased.",
        "No significant increase in the right pneumothorax.",
        "Right pneumothorax and a large effusion.",
        "Right pneumothorax with a large bore chest tube.",
        "There is a right pneumothorax, and the heart is enlarged.",
        "Small right pneumothorax. No large left pneumothorax.",
        "INDICATION: Concern for tension.\nFINDINGS: Small right pneumothorax.",
    ];
    expect(
        false,
        "routine by rule",
        drafts.map(|d| (d, every_exclusion(), false)),
    );
}

#[test]
fn the_image_raises_a_denied_or_omitted_pneumothorax() {
    let after_surgery = json!({"surgical_admission": true, "reason_for_exam": "s/p biopsy"});
    expect(
        true,
        "draft denies",
        [(DENIED, json!({}), true), (DENIED, after_surgery, true)],
    );
    let omissions = ["Mild cardiomegaly.", "The chest tube has been removed."];
    expect(true, "draft omits", omissions.map(|d| (d, json!({}), true)));
}

#[test]
fn the_image_does_not_raise_one_that_is_known_or_drained() {
    expect(
        false,
        "image evidence",
        [
            ("Right chest tube. No pneumothorax.", json!({}), true),
            (
                DENIED,
                json!({"prior_reports": ["Right pneumothorax."]}),
                true,
            ),
            (
                DENIED,
                json!({"prior_reports": ["Right chest tube."]}),
                true,
            ),
            (DENIED, json!({"reason_for_exam": "f/u pneumothorax"}), true),
        ],
    );
}

#[test]
fn varied_wordings_get_their_priority() {
    let (mut urgent, mut routine) = (Vec::new(), Vec::new());
    let text = include_str!("wordings.txt").replace("\\n", "\r");
    for group in text.split("\n# ").skip(1) {
        let mut lines = group.lines().filter(|line| !line.is_empty());
        let (outcome, kind) = lines.next().unwrap().split_once(": ").unwrap();
        let cases = lines.map(|line| {
            let (given, draft) = line.split_once(" => ").unwrap_or((line, NEW));
            let (draft, context) = match kind {
                "draft" => (line, json!({})),
                "draft, with every exclusion" => (line, every_exclusion()),
                "reason for exam" => (draft, json!({"reason_for_exam": given})),
                "prior reports" => (
                    draft,
                    json!({"prior_reports": Vec::from_iter(given.split(" || "))}),
                ),
                _ => panic!("{kind}"),
            };
            (draft, context, false)
        });
        match outcome {
            "urgent" => urgent.extend(cases),
            _ => routine.extend(cases),
        }
    }
    assert!(urgent.len() > 400 && routine.len() > 300);
    expect(true, "", urgent);
    expect(false, "", routine);
}

#[test]
#[ignore = "needs ../shared"]
fn real_reports_are_urgent_where_their_coders_found_a_pneumothorax_and_seldom_elsewhere() {
    let reports = std::fs::read_to_string(shared("data/openi/reports.jsonl")).unwrap();
    let mut counts = [[0; 2]; 2];
    for line in reports.lines() {
        let line: Value = line.parse().unwrap();
        let coded = line["mesh"]
            .to_string()
            .to_lowercase()
            .contains("pneumothorax");
        let found = triage(line["report"].as_str().unwrap(), &json!({}), false);
        counts[usize::from(coded)][usize::from(found.urgent)] += 1;
    }
    let [[quiet, needless], [missed, caught]] = counts;
    println!(
        "urgent: {caught} of {} coded, {needless} of {} others",
        caught + missed,
        quiet + needless
    );
    // The coders also count one that the text denies and one that has nearly resolved.
    assert!(caught > 10 && missed <= 2 && needless * 200 < quiet);
}

#[test]
fn the_command_line_gives_the_priority_even_for_an_unchecked_image() {
    let dir = tempfile::tempdir().unwrap();
    let image = dir.path().join("image.png");
    std::fs::write(&image, picture(8, 8)).unwrap();
    let args = [
        "correct",
        "--image",
        image.to_str().unwrap(),
        "--report",
        "-",
        "--json",
    ];
    assert_eq!(run(&args, NEW).ok().json()["priority"]["urgent"], true);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_image_never_lowers_a_priority(
        draft in "x(( |, |\\. |-)(no|not|or|and|with|of|in|is|it|left|right|tiny|large|tension|\
                  pneumothorax|effusion|chest tube|removed|shift|İ|🫁)){0,14}",
        earlier in "((no|left|pneumothorax|chest tube|removed|post|op|f/u|é|\\.) ){0,6}",
    ) {
        let context = json!({"reason_for_exam": earlier, "prior_reports": [earlier]});
        prop_assert!(triage(&draft, &context, true).urgent >= triage(&draft, &context, false).urgent);
    }
}
