//! Edits within whole reports.

use overread::domain::Action::{self, *};
use overread::domain::Finding;
use overread::report::Report;
use overread::rewrite::Rewriter;

use crate::{edit, edit_with};

const EFFUSION: Finding = Finding::PLEURAL_EFFUSION;

fn edit_all(text: &str, edits: &[(Action, Finding)]) -> String {
    edit_with(&Rewriter::default(), text, edits).text
}

#[test]
fn both_sections_change_and_all_else_keeps_its_bytes() {
    let report = |findings, impression| {
        format!(
            "HISTORY:  left effusion?\r\n\r\n**Findings:**\r\n-\t{findings}  Café-au-lait.\r\nIMPRESSION:\r\n1. {impression}\r\n"
        )
    };
    assert_eq!(
        edit(
            &report("There is a small left effusion.", "Left effusion"),
            Negate,
            EFFUSION
        ),
        report("There is no effusion.", "No effusion")
    );
}

#[test]
fn a_finding_that_cannot_change_everywhere_changes_nowhere() {
    let text =
        "FINDINGS: Left effusion. Mild edema.\nIMPRESSION: Left effusion. It layers posteriorly.";
    assert_eq!(
        edit_all(text, &[(Negate, EFFUSION), (Negate, Finding::EDEMA)]),
        text.replace("Mild edema", "No edema")
    );
}

#[test]
fn one_sentence_takes_several_edits() {
    let both = |action| [(action, EFFUSION), (action, Finding::EDEMA)];
    assert_eq!(
        edit_all("No edema, effusion, or pneumothorax.", &both(Assert)),
        "No pneumothorax. Edema is present. Effusion is present."
    );
    assert_eq!(
        edit_all("Mild edema and a left effusion.", &both(Negate)),
        "No effusion."
    );
    assert_eq!(
        edit_all(
            "Left effusion without edema.",
            &[(SwapSide, EFFUSION), (Assert, Finding::EDEMA)]
        ),
        "Right effusion. Edema is present."
    );
}

#[test]
fn no_edit_makes_a_section_repeat_itself() {
    for (action, before, after) in [
        (
            Negate,
            "Left effusion. Mild edema. There is a right effusion.",
            "No effusion. Mild edema.",
        ),
        (
            Negate,
            "- Left effusion\r\n- Right effusion\r\n- Edema",
            "- No effusion\r\n- Edema",
        ),
        (
            Negate,
            "Edema.\nLeft effusion. No pleural effusion.",
            "Edema.\nNo pleural effusion.",
        ),
        (
            Assert,
            "No effusion. No effusion or edema.",
            "Effusion is present. No edema.",
        ),
        (
            Assert,
            "no effusion . no pleural effusion .",
            "effusion is present .",
        ),
        (
            Negate,
            "\"left effusion.\"  \"right effusion.\" edema.",
            "\"no effusion.\" edema.",
        ),
        (DropLocation, "Left effusion. Right effusion.", "Effusion."),
    ] {
        assert_eq!(edit(before, action, EFFUSION), after);
    }
}

#[test]
fn wrapped_lines_stay_wrapped_and_read_as_before() {
    assert_eq!(
        edit(
            "The lungs are well expanded and there is a small left\npleural effusion.",
            SwapSide,
            EFFUSION
        ),
        "The lungs are well expanded and there is a small right\npleural effusion."
    );
    let text = "there is no focal consolidation, pleural effusion\npneumothorax or edema.";
    let after = edit(text, Assert, EFFUSION);
    let claims = Report::read(&after).unwrap().claims;
    let stated = claims
        .iter()
        .filter(|c| c.polarity != overread::domain::Polarity::Absent);
    assert_eq!(
        Vec::from_iter(stated.map(|c| c.finding)),
        [EFFUSION],
        "{after}"
    );
}

#[test]
fn a_side_that_only_a_label_gives_is_kept_and_never_swapped() {
    let text = "Left lung: consolidation.";
    assert_eq!(edit(text, SwapSide, Finding::CONSOLIDATION), text);
    assert_eq!(
        edit(text, Negate, Finding::CONSOLIDATION),
        "Left lung: no consolidation."
    );
}

#[test]
fn a_claim_is_not_moved_along_with_another_unless_asked() {
    let text = "Left basilar opacity consistent with pneumonia.";
    let rewritten = Rewriter::default().rewrite(&Report::read(text).unwrap(), &[SwapSide, Keep]);
    assert_eq!(rewritten.text, text);
}

#[test]
fn only_summaries_that_the_new_finding_belies_are_stale() {
    let text = "The lungs are clear. Heart size is normal. No effusion. No edema. No acute bony abnormality.\nIMPRESSION: No acute cardiopulmonary process. No acute pulmonary disease. Normal chest.";
    let stale = |action, finding| {
        let rewritten = edit_with(&Rewriter::default(), text, &[(action, finding)]);
        Vec::from_iter(
            rewritten
                .stale_summaries
                .into_iter()
                .map(|span| &text[span]),
        )
    };
    let (general, pulmonary, normal) = (
        "No acute cardiopulmonary process.",
        "No acute pulmonary disease.",
        "Normal chest.",
    );
    assert_eq!(stale(Assert, EFFUSION), [general, pulmonary, normal]);
    assert_eq!(stale(Assert, Finding::CARDIOMEGALY), [general, normal]);
    assert_eq!(
        stale(Assert, Finding::EDEMA),
        ["The lungs are clear.", general, pulmonary, normal]
    );
    assert!(stale(Negate, EFFUSION).is_empty());
}

#[test]
fn a_sentence_past_the_limit_is_left_alone() {
    let text = format!("Left effusion{}.", ", edema".repeat(200));
    assert_eq!(edit(&text, SwapSide, EFFUSION), text);
}

#[test]
fn an_edit_never_cuts_into_a_tag() {
    for (text, wanted) in [
        (
            "<p><b>Small left pleural effusion.</b></p>",
            "<p><b>No pleural effusion.</b></p>",
        ),
        (
            "Mild cardiomegaly<br/>Left effusion.",
            "Mild cardiomegaly<br/>No effusion.",
        ),
        (
            "\u{1b}[1;31mLeft effusion.\u{1b}[0m",
            "\u{1b}[1;31mNo effusion.\u{1b}[0m",
        ),
        ("<b>Small</b> left effusion.", "<b>Small</b> left effusion."),
    ] {
        assert_eq!(
            edit(text, Action::Negate, Finding::PLEURAL_EFFUSION),
            wanted
        );
    }
}
