//! What a reader's decisions say is on the image.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::answer::Answer;
use super::format::Decision;
use super::{Result, StoredStudy};
use crate::domain::{Caveat, Claim, Finding, Polarity, Side};
use crate::report::Report;

impl StoredStudy {
    /// Whether each finding that the last review ruled on is present. The reader rules by accepting
    /// or undoing an edit, by dismissing a flag, or by rewriting what was flagged or omitted. The
    /// value comes from the final text, which outranks a button.
    pub fn labels(&self) -> Result<BTreeMap<Finding, bool>> {
        let answer = Answer::deserialize(&self.result)?;
        let real = answer.image.checked && !answer.is_sample();
        let mut labels = BTreeMap::new();
        let Some(review) = self.reviews.last().filter(|_| real).map(|r| &r.review) else {
            return Ok(labels);
        };
        let (Ok(draft), Ok(signed)) = (Report::read(&self.draft), Report::read(&review.final_text))
        else {
            return Ok(labels);
        };
        let mut rule = |name: &str, ruled: bool, if_silent: Option<bool>| {
            let finding = Finding::from_name(name)?;
            let label = stated(&signed, finding).unwrap_or(if_silent)?;
            let rewritten = stated(&draft, finding).flatten() != Some(label);
            (ruled || rewritten).then(|| labels.insert(finding, label))
        };
        for (edit, &decision) in answer.edits.iter().zip(&review.decisions) {
            for claim in answer
                .claims_of(edit)
                .filter(|_| decision != Decision::Pending)
            {
                // A finding that was one of several in its sentence simply goes.
                let removed = decision == Decision::Accepted && claim.action == "negate";
                rule(&claim.finding, true, removed.then_some(false));
            }
        }
        for (index, claim) in (0..).zip(&answer.findings).filter(|(_, c)| c.is_flagged()) {
            let edited = |edit| answer.claims_of(edit).any(|c| c.finding == claim.finding);
            let dismissed = review.dismissed.contains(&index);
            if dismissed || !answer.edits.iter().any(edited) {
                rule(&claim.finding, dismissed, None);
            }
        }
        for omission in &answer.omissions {
            rule(&omission.finding, false, None);
        }
        Ok(labels)
    }
}

/// `None` where a report is silent on a finding, and `Some(None)` where it speaks without settling
/// whether this image has it.
fn stated(report: &Report, finding: Finding) -> Option<Option<bool>> {
    let own: Vec<&Claim> = (report.claims.iter().filter(|c| c.finding == finding)).collect();
    let seen = |c: &&Claim| {
        let unsure = matches!(
            c.qualifiers.caveat,
            Some(Caveat::OtherShadow | Caveat::Past | Caveat::Heading)
        );
        c.polarity == Polarity::Present && !c.qualifiers.other_view && !unsure
    };
    let denied =
        |c: &&Claim| !c.qualifiers.limited && matches!(c.side, None | Some(Side::Bilateral));
    let suggested = |c: &Claim| c.polarity != Polarity::Absent && c.finding.is_a(finding);
    if own.iter().any(seen) {
        Some(Some(true))
    } else if report.claims.iter().any(suggested) {
        Some(None)
    } else if own.is_empty() {
        None
    } else {
        Some(own.iter().any(denied).then_some(false))
    }
}
