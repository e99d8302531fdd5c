//! Claims that the thresholds do not speak for. However strong the evidence, they are only flagged.

use overread::domain::Action::*;
use overread::domain::*;
use overread::report::Report;

use crate::films::{COVERED, Film, LOWER};

fn every_finding(score: f32) -> Film {
    (COVERED.into_iter()).fold(Film::new(), |film, finding| film.with(finding, score))
}

fn assert_only_flagged(film: &Film, text: &str) {
    for policy in [Policy::Safe, Policy::Balanced] {
        let result = film.under(policy, text);
        assert_eq!(result.corrected, text);
        assert!(result.findings.iter().any(|c| c.action == Flag), "{text}");
    }
}

fn assert_caveat(caveat: Caveat, texts: &[&str]) {
    for text in texts {
        let claims = Report::read(text).unwrap().claims;
        let mut caveats = claims.iter().map(|claim| claim.qualifiers.caveat);
        assert!(caveats.any(|own| own == Some(caveat)), "{text}");
        assert_only_flagged(&every_finding(-9.0), text);
    }
}

#[test]
fn a_shadow_that_may_be_a_cancer_is_never_removed_or_moved() {
    assert_caveat(
        Caveat::Lesion,
        &[
            "There is a spiculated opacity in the right upper lobe.",
            "A 9 mm opacity lies in the left mid lung.",
            "ROUNDED CONSOLIDATION AT THE RIGHT BASE.",
            "Right upper lobe opacity with spiculated margins.",
            "Left apical opacity. Size: 18 mm.",
            "Right upper lobe opacity.\nRECOMMENDATION: CT of the chest.",
            "Well-defined opacity in the lingula.",
            "Right upper lobe opacity. Recommend CT to exclude malignancy.",
            "FINDINGS: Left apical opacity.\nIMPRESSION: A Pancoast tumor is a concern.",
        ],
    );
    let on_the_right = Film::new().with_sides(Finding::OPACITY, [5.0, -2.0], LOWER);
    assert_only_flagged(&on_the_right, "Rounded opacity at the left base.");
}

#[test]
fn a_shadow_outside_the_air_spaces_is_never_removed() {
    assert_caveat(
        Caveat::OtherShadow,
        &[
            "A metallic density projects over the left chest.",
            "Calcific density in the right lung apex.",
            "Right paratracheal opacity.",
            "Diffuse interstitial opacities.",
            "Retrocardiac opacity, compatible with a hiatal hernia.",
            "Effusion around the heart.",
        ],
    );
}

#[test]
fn a_statement_of_the_past_or_in_unknown_words_is_never_removed() {
    assert_caveat(
        Caveat::Past,
        &[
            "The prior study showed a right pleural effusion.",
            "There was a left effusion on the previous radiograph.",
            "Pleural thickening from an old effusion.",
            "Scarring from previous consolidation.",
            "The patient had a pleural effusion.",
        ],
    );
    assert_caveat(
        Caveat::Unfamiliar,
        &[
            "Status post thoracentesis for right pleural effusion.",
            "Right chest tube in place for effusion.",
            "Miliary opacities throughout both lungs.",
            "Small effusions can be missed on a supine film.",
            "Trace effusion in the posterior gutter.",
            "Pleural effusion in 2019.",
            "Findings are inconsistent with consolidation.",
            "Findings are not inconsistent with an effusion.",
            "Basal opacities which are most XXXX due to effusions.",
            "Scarring at the site of the consolidation.",
        ],
    );
}

#[test]
fn a_foreign_heading_holds_its_own_lines_and_no_more() {
    assert_caveat(
        Caveat::Heading,
        &[
            "PRIOR REPORT: Large left effusion.",
            "CT CHEST: Left\neffusion.",
            "LATERAL VIEW:\n\nThe spine is intact.\nSmall left effusion.",
            "RIGHT SHOULDER:\nSmall effusion.",
            "The following are not seen:\n1. Effusion\n2. Consolidation",
            "Differential diagnosis:\n- Consolidation\n- Effusion",
        ],
    );
    for text in [
        "Soft tissues: normal.\nLeft effusion.",
        "Soft tissues: normal. Pleura: left effusion.",
        "ABDOMEN:\nNormal.\n\nLeft effusion.",
        "CT CHEST:\nNormal.\nIMPRESSION:\nLeft effusion.",
        "CHEST, PA AND LATERAL:\nLeft effusion.",
        "Compared to the prior study: left effusion.",
    ] {
        assert_eq!(every_finding(-9.0).actions(text), [Negate], "{text}");
    }
}

#[test]
fn what_the_rest_of_the_report_accounts_for_is_only_flagged() {
    assert_caveat(
        Caveat::Measured,
        &["Cardiomegaly. The cardiothoracic ratio is 0.58."],
    );
    for text in [
        "Heart size is normal. CTR 0.45.",
        "Right pneumonectomy. No pleural effusion.",
        "Pleural thickening rather than effusion.",
        "The blunting is due to scarring, not effusion.",
        "No definite effusion, but a small one cannot be excluded.",
        "Heart size is normal given the projection.",
        "An echocardiogram showed a normal heart size.",
    ] {
        assert_only_flagged(&every_finding(9.0), text);
    }
}

#[test]
fn ordinary_wording_is_still_edited() {
    for text in [
        "The provided frontal image demonstrates a small left pleural effusion.",
        "There is a free-flowing right effusion.",
        "There is a right effusion occupying the lower half of the hemithorax.",
        "Widespread fluffy airspace opacities.",
        "A right basilar opacity obscures the right heart border.",
        "Increased density at the left lung base.",
        "Mild cardiomegaly, as on the prior study.",
        "The right effusion is larger than on the prior study.",
        "HISTORY: Breast cancer.\nFINDINGS: Right lower lobe consolidation.",
        "Right lower lobe consolidation. No evidence of metastatic disease.",
    ] {
        assert_eq!(every_finding(-9.0).actions(text)[0], Negate, "{text}");
    }
    let denial = "The cardiomediastinal silhouette is within normal limits for size.";
    assert_eq!(every_finding(9.0).actions(denial), [Assert]);
    let two = "No effusion, but the heart is enlarged.";
    assert_eq!(every_finding(9.0).actions(two), [Assert, Keep]);
}

#[test]
fn advice_is_flagged_once_a_finding_is_removed() {
    let flagged = |score, text: &str| -> Vec<String> {
        let flags = every_finding(score).check(text).flags;
        (flags
            .iter()
            .map(|flag| text[flag.span[0]..flag.span[1]].to_owned()))
        .collect()
    };
    let text = "Left effusion. Thoracentesis is advised.\nRECOMMENDATION: Repeat in a week.";
    assert_eq!(
        flagged(-9.0, text),
        ["Thoracentesis is advised.", "Repeat in a week."]
    );
    assert!(flagged(0.0, text).is_empty());
}
