//! Fitting and measuring, on simulated scores whose truth is known.

use overread::domain::*;
use overread::eval::calibrate::{Subject, fit};
use overread::eval::conformal::Refusal;
use overread::eval::manifest::{Case, DrawnBox};
use overread::eval::measure::{Options, measure};
use overread::eval::stats::{normal_cdf, normal_quantile};
use overread::eval::{COMMON, Observed, page};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::films::{COVERED, Film, LOWER, PIPELINE, calibration, spot};

/// Scores are normal with unit spread, about 0 without the finding and about this with it: an
/// AUC of 0.9.
const SEPARATION: f64 = 1.8;

fn prevalence(finding: Finding) -> f64 {
    match finding {
        Finding::ATELECTASIS | Finding::PLEURAL_EFFUSION | Finding::OPACITY => 0.33,
        Finding::EDEMA => 0.03,
        _ => 0.12,
    }
}

fn cohort(images: usize, seed: u64) -> Vec<Observed> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let observe = |index| {
        let (mut film, mut case) = (Film::new(), Case::default());
        case.id = format!("{seed}-{index}");
        for finding in COVERED {
            let present = rng.random_bool(prevalence(finding));
            let noise = normal_quantile(rng.random_range(1e-9..1.0));
            let score = (noise + SEPARATION * f64::from(present)) as f32;
            // The stronger side is the right, and wrongly so one time in ten.
            let lead: f32 = rng.random_range(-0.4..3.6);
            let sides = [score + lead.min(0.0), score - lead.max(0.0)];
            film = film.with_sides(finding, sides, LOWER);
            case.labels.insert(finding, present);
            case.boxes.extend(present.then(|| DrawnBox {
                finding,
                location: spot(Side::Right, LOWER),
                source: "<site>".into(),
            }));
        }
        let examination = film.examination();
        Observed { case, examination }
    };
    (0..images).map(observe).collect()
}

fn fitted(observed: &[Observed]) -> Calibration {
    fit(observed, &COVERED, &Calibration::default()).calibration
}

/// The exact shares of true findings removed and true denials reversed, pooled.
fn true_harm(calibration: &Calibration) -> [f64; 2] {
    let (mut harmed, mut claims) = ([0.0; 2], [0.0; 2]);
    for finding in COMMON {
        let Thresholds { negate, assert, .. } = calibration.of(finding).pa;
        let passing =
            |t: Option<f32>, mean: f64| t.map_or(0.0, |t| normal_cdf(mean - f64::from(t)));
        let weights = [prevalence(finding), 1.0 - prevalence(finding)];
        let rates = [passing(negate.safe, -SEPARATION), passing(assert.safe, 0.0)];
        for way in 0..2 {
            harmed[way] += weights[way] * rates[way];
            claims[way] += weights[way];
        }
    }
    [harmed[0] / claims[0], harmed[1] / claims[1]]
}

#[test]
fn the_harm_bounds_hold_on_new_images_for_most_calibrations() {
    let harms = Vec::from_iter((0..100).map(|seed| true_harm(&fitted(&cohort(400, seed)))));
    for (way, bound) in [0.02, 0.01].into_iter().enumerate() {
        let mean = harms.iter().map(|harm| harm[way]).sum::<f64>() / 100.0;
        let within = harms.iter().filter(|harm| harm[way] <= bound).count();
        assert!(mean > bound / 2.0 && mean < bound * 0.9, "{mean}");
        assert!(within >= 72, "{within} within {bound}");
    }
}

#[test]
fn with_too_few_true_claims_an_edit_only_flags() {
    let result = fit(&cohort(400, 1), &COVERED, &calibration());
    let negate = result.calibration.of(Finding::EDEMA).pa.negate;
    assert!(negate.safe.is_none() && negate.balanced.is_none() && negate.flag.is_some());
    let subject = Subject::Negate(Finding::EDEMA, View::Pa);
    let note = result.notes.iter().find(|n| n.subject == subject).unwrap();
    assert!(matches!(
        note.outcome,
        Err(Refusal::FewTrue { need: 30, .. })
    ));
    // There was no AP film: its edits are off, and its flags and alarm are as they were.
    let ap = result.calibration.of(Finding::PNEUMOTHORAX).ap;
    assert_eq!(
        (ap.negate.balanced, ap.negate.flag, ap.alarm),
        (None, Some(1.0), Some(4.0))
    );
}

#[test]
fn a_model_that_knows_nothing_edits_nothing_under_safe() {
    let mut observed = cohort(1500, 2);
    for (one, other) in observed.iter_mut().zip(cohort(1500, 3)) {
        one.examination = other.examination;
    }
    assert_eq!(true_harm(&fitted(&observed)), [0.0, 0.0]);
}

#[test]
fn weak_labels_allow_negation_on_ap_films_and_nothing_else() {
    for view in [View::Pa, View::Ap] {
        let mut observed = cohort(800, 4);
        for one in &mut observed {
            one.case.weak_labels = std::mem::take(&mut one.case.labels);
            one.examination.reading.as_mut().unwrap().view = view;
        }
        let thresholds = *fitted(&observed).of(Finding::PLEURAL_EFFUSION).on(view);
        assert_eq!(thresholds.negate.safe.is_some(), view == View::Ap);
        assert!(thresholds.assert.balanced.is_none() && thresholds.assert.flag.is_some());
    }
}

#[test]
fn a_selected_sample_tightens_a_threshold_and_never_loosens_one() {
    let base = fitted(&cohort(400, 5));
    let selected = |shift: f32| {
        let mut observed = cohort(400, 6);
        for one in &mut observed {
            one.case.selected = true;
            one.case.labels.retain(|_, present| *present);
            let seen = &mut one.examination.reading.as_mut().unwrap().findings;
            seen.iter_mut().for_each(|seen| seen.score += shift);
        }
        fit(&observed, &COVERED, &base).calibration
    };
    assert_eq!(selected(10.0), base);
    let threshold = |c: &Calibration| c.of(Finding::PLEURAL_EFFUSION).pa.negate.safe.unwrap();
    assert!(threshold(&selected(-3.0)) > threshold(&base) + 1.0);
}

#[test]
fn measurement_agrees_with_the_simulation_and_its_control_is_blind() {
    let options = Options {
        folds: Some(10),
        resamples: 50,
        seed: 0,
    };
    let results = measure(&PIPELINE, &cohort(400, 7), options);
    let json = serde_json::to_value(&results).unwrap();
    let within = |figure: &str, field: &str, range: std::ops::Range<f64>| {
        let value = json["tables"]["summary"][figure]["value"][field].as_f64();
        assert!(
            value.is_some_and(|v| range.contains(&v)),
            "{figure} {field}: {value:?}"
        );
    };
    within("mean_auc", "value", 0.87..0.93);
    within("mean_auc", "shuffled", 0.45..0.55);
    within("true_findings_removed", "value", 0.0..0.025);
    within("true_denials_reversed", "value", 0.0..0.0125);
    within("false_claims_fixed", "value", 0.2..0.45);
    within("false_claims_fixed", "shuffled", 0.05..0.25);
    within("f1_of_simulated_drafts", "value", 0.38..0.46);
    within("f1_gain_safe", "value", 0.1..0.4);
    within("f1_gain_safe", "shuffled", -0.1..0.1);
    within("mean_iou_of_all_boxes", "value", 0.85..0.95);
    within("wrong_less_right_of_all_sides", "value", 0.55..0.85);
    let html = page::render(&results);
    assert!(html.contains("<svg") && html.contains("&lt;site&gt;") && !html.contains("<site>"));
}
