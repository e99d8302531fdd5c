//! Each decision rule, from text to text.

use overread::domain::Action::*;
use overread::domain::*;

use crate::films::{Film, LOWER, UPPER, spot};

const EFFUSION: Finding = Finding::PLEURAL_EFFUSION;

fn film(finding: Finding, score: f32) -> Film {
    Film::new().with(finding, score)
}

fn on_the_right(finding: Finding) -> Film {
    Film::new().with_sides(finding, [5.0, -2.0], LOWER)
}

#[test]
fn a_claim_is_kept_flagged_or_edited_by_the_weight_of_evidence() {
    use Verdict::*;
    let outcomes = [
        (-5.0, Supported, Keep, Keep),
        (0.0, Undecided, Keep, Keep),
        (1.5, Undecided, Flag, Flag),
        (5.0, Contradicted, Negate, Assert),
    ];
    for (doubt, verdict, stated, denied) in outcomes {
        for (text, score, action) in [
            ("There is a pleural effusion.", -doubt, stated),
            ("No pleural effusion.", doubt, denied),
        ] {
            let result = film(EFFUSION, score).check(text);
            let claim = &result.findings[0];
            assert_eq!(
                (claim.verdict, claim.action),
                (verdict, action),
                "{text} {score}"
            );
            assert_eq!(result.corrected != text, action.is_edit());
            assert!(claim.why.contains("pleural effusion"), "{}", claim.why);
        }
    }
}

#[test]
fn balanced_edits_sooner_and_advise_never_does() {
    let action = |finding: Finding, score, policy| {
        let text = format!("There is {}.", finding.label());
        film(finding, score).under(policy, &text).findings[0].action
    };
    assert_eq!(action(Finding::EDEMA, -2.5, Policy::Safe), Flag);
    assert_eq!(action(Finding::EDEMA, -2.5, Policy::Balanced), Negate);
    assert_eq!(action(Finding::EDEMA, -9.0, Policy::Advise), Flag);
    for grave in [Finding::PNEUMOTHORAX, Finding::MASS, Finding::NODULE] {
        assert_eq!(action(grave, -9.0, Policy::Safe), Flag);
        assert_eq!(action(grave, -9.0, Policy::Balanced), Negate);
        let denial = format!("No {}.", grave.label());
        assert_eq!(film(grave, 9.0).actions(&denial), [Flag]);
    }
    let wrong_side = on_the_right(Finding::PNEUMOTHORAX).actions("Left pneumothorax.");
    assert_eq!(wrong_side, [Flag]);
}

#[test]
fn what_one_frontal_film_cannot_settle_is_only_flagged() {
    for text in [
        "Possible pleural effusion.",
        "A small pleural effusion is seen only on the lateral view.",
    ] {
        assert_eq!(film(EFFUSION, -9.0).actions(text), [Flag], "{text}");
        assert_eq!(film(EFFUSION, 0.0).actions(text), [Keep], "{text}");
    }
    for text in [
        "No large pleural effusion.",
        "No new pleural effusion.",
        "The pleural effusion has resolved.",
    ] {
        assert_eq!(film(EFFUSION, 9.0).actions(text), [Flag], "{text}");
    }
    let compared = on_the_right(EFFUSION).actions("The left pleural effusion is unchanged.");
    assert_eq!(compared, [Flag]);
}

#[test]
fn cardiomegaly_is_never_asserted_or_listed_on_an_ap_film() {
    let pa = film(Finding::CARDIOMEGALY, 9.0);
    assert_eq!(pa.actions("No cardiomegaly."), [Assert]);
    assert_eq!(pa.check("No edema.").omissions.len(), 1);
    let ap = pa.seen(View::Ap);
    assert_eq!(ap.actions("No cardiomegaly."), [Flag]);
    assert_eq!(ap.check("No edema.").omissions, []);
}

#[test]
fn a_finding_outside_the_model_is_unchecked() {
    let claim = &Film::new().check("There is a chest tube.").findings[0];
    assert_eq!((claim.verdict, claim.action), (Verdict::Unchecked, Keep));
    assert_eq!(claim.probability, None);
}

#[test]
fn a_wrong_side_is_swapped_unless_that_side_shows_it_too() {
    let result = on_the_right(EFFUSION).check("Left pleural effusion.");
    assert_eq!(result.corrected, "Right pleural effusion.");
    assert_eq!(
        result.findings[0].predicted_box,
        Some(spot(Side::Right, LOWER))
    );
    assert_eq!(
        on_the_right(EFFUSION).actions("Right pleural effusion."),
        [Keep]
    );
    assert_eq!(
        on_the_right(EFFUSION).actions("Bilateral pleural effusions."),
        [Flag]
    );
    let both = Film::new().with_sides(EFFUSION, [9.0, 2.0], LOWER);
    assert_eq!(both.actions("Left pleural effusion."), [Flag]);
    assert_eq!(both.actions("Bilateral pleural effusions."), [Keep]);
}

#[test]
fn pneumonia_borrows_the_side_of_an_opacity() {
    let film = on_the_right(Finding::OPACITY);
    assert_eq!(film.actions("Left pneumonia."), [Flag]);
    assert_eq!(
        film.check("Right pneumonia.").findings[0].verdict,
        Verdict::Unchecked
    );
}

#[test]
fn a_wrong_zone_is_dropped_and_an_implied_one_is_not_judged() {
    let film = Film::new().with_sides(Finding::ATELECTASIS, [5.0, -2.0], UPPER);
    assert_eq!(film.actions("Right upper lobe atelectasis."), [Keep]);
    assert_eq!(film.actions("Right atelectasis."), [Keep]);
    assert_eq!(film.actions("Right basilar atelectasis."), [DropLocation]);
    // The other side's base would be wrong too.
    assert_eq!(film.actions("Left basilar atelectasis."), [DropLocation]);
    assert_eq!(film.actions("Left upper lobe atelectasis."), [SwapSide]);
}

#[test]
fn a_denial_of_one_side_or_zone_is_judged_there() {
    let film = on_the_right(EFFUSION);
    assert_eq!(film.actions("No left pleural effusion."), [Keep]);
    assert_eq!(film.actions("No right pleural effusion."), [Assert]);
    let film = on_the_right(Finding::CONSOLIDATION);
    assert_eq!(film.actions("No right upper lobe consolidation."), [Keep]);
    assert_eq!(film.actions("No right lower lobe consolidation."), [Flag]);
}

#[test]
fn findings_and_impression_share_one_fate() {
    let text = |impression| format!("FINDINGS: Left pleural effusion.\nIMPRESSION: {impression}");
    let (clear, right) = (film(EFFUSION, -9.0), on_the_right(EFFUSION));
    assert_eq!(clear.actions(&text("Pleural effusion.")), [Negate, Negate]);
    assert_eq!(clear.actions(&text("Possible effusion.")), [Flag, Flag]);
    assert_eq!(right.actions(&text("Left effusion.")), [SwapSide, SwapSide]);
    assert_eq!(
        right.actions(&text("Left effusion is unchanged.")),
        [Flag, Flag]
    );
    let denials = "FINDINGS: No pleural effusion.\nIMPRESSION: No large effusion.";
    assert_eq!(right.actions(denials), [Flag, Flag]);
}

#[test]
fn no_edit_sets_a_finding_against_its_parent_or_child() {
    let no_opacity = film(Finding::OPACITY, -9.0);
    assert_eq!(
        no_opacity.actions("There is an opacity. There is atelectasis."),
        [Flag, Keep]
    );
    let neither = no_opacity.with(Finding::ATELECTASIS, -9.0);
    assert_eq!(
        neither.actions("There is an opacity. There is atelectasis."),
        [Negate, Negate]
    );
    let consolidation = film(Finding::CONSOLIDATION, 9.0);
    assert_eq!(
        consolidation.actions("No opacity. No consolidation."),
        [Keep, Flag]
    );
    let opacity = film(Finding::OPACITY, 9.0);
    assert_eq!(
        opacity.actions("No opacity. There is atelectasis."),
        [Flag, Keep]
    );
}

#[test]
fn a_side_is_not_swapped_onto_one_that_the_report_speaks_of() {
    let film = on_the_right(EFFUSION);
    assert_eq!(film.actions("Left effusion. Right effusion."), [Flag, Keep]);
    assert_eq!(
        film.actions("Left effusion. No right effusion."),
        [Flag, Flag]
    );
}

#[test]
fn a_report_that_contradicts_itself_is_flagged() {
    for score in [-9.0, 0.0, 9.0] {
        let result = film(EFFUSION, score).check("Small pleural effusion. No pleural effusion.");
        assert!(result.edits.is_empty());
        assert!(
            result
                .findings
                .iter()
                .all(|c| c.action == Flag && c.why.contains("both"))
        );
    }
    let sides = Film::new().actions("Left pleural effusion. No right pleural effusion.");
    assert_eq!(sides, [Keep, Keep]);
}

#[test]
fn clear_lungs_deny_each_kind_of_opacity_that_is_not_named() {
    let flagged = |film: Film, text| {
        let result = film.check(text);
        assert_eq!(result.corrected, text);
        let flags = result.findings.iter().filter(|c| c.action == Flag);
        Vec::from_iter(flags.map(|c| c.finding))
    };
    let clear = "The lungs are clear.";
    assert_eq!(
        flagged(film(Finding::OPACITY, 1.5), clear),
        [Finding::OPACITY]
    );
    assert_eq!(flagged(film(Finding::EDEMA, 9.0), clear), [Finding::EDEMA]);
    assert_eq!(flagged(film(Finding::EDEMA, 1.5), clear), []);
    assert_eq!(flagged(film(EFFUSION, 9.0), clear), []);
    let named = film(Finding::OPACITY, 9.0).with(Finding::ATELECTASIS, 9.0);
    assert_eq!(
        flagged(named, "Basilar atelectasis. The lungs are clear."),
        []
    );
    let denied = flagged(film(Finding::EDEMA, 9.0), "The lungs are clear. No edema.");
    assert_eq!(denied, [Finding::EDEMA]);
}

#[test]
fn an_omission_is_listed_once_and_never_written() {
    let film = on_the_right(Finding::CONSOLIDATION).with(Finding::OPACITY, 9.0);
    let listed = |text| Vec::from_iter(film.check(text).omissions.iter().map(|o| o.finding));
    assert_eq!(listed("No pneumothorax."), [Finding::CONSOLIDATION]);
    assert_eq!(listed("The lungs are clear."), [Finding::CONSOLIDATION]);
    assert_eq!(listed("Right basilar opacity."), []);
    assert_eq!(listed("No consolidation."), []);
    let result = film.check("No pneumothorax.");
    assert_eq!(result.corrected, "No pneumothorax.");
    assert_eq!(result.omissions[0].location, spot(Side::Right, LOWER));
}

#[test]
fn only_strong_evidence_raises_the_alarm() {
    let urgent = |score| {
        film(Finding::PNEUMOTHORAX, score)
            .check("No pneumothorax.")
            .priority
            .urgent
    };
    assert!(urgent(4.5) && !urgent(3.5));
}
