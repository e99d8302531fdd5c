//! Claim and evidence to an action. Pure. `docs/decisions.md` gives the rules in words.

mod claim;
mod coherence;
mod omission;
pub mod place;
mod table;

use std::collections::BTreeMap;

use claim::Film;
pub use coherence::reconcile;

use crate::domain::*;

#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    pub action: Action,
    pub probability: Option<f32>,
    pub indicated_box: Option<Rect>,
    pub predicted_box: Option<Rect>,
    pub why: String,
}

impl Decision {
    fn new(verdict: Verdict, action: Action, why: String) -> Self {
        Self {
            verdict,
            action,
            probability: None,
            indicated_box: None,
            predicted_box: None,
            why,
        }
    }

    /// Turns an edit into a flag, and adds the reason.
    pub fn hold_back(&mut self, why: &str) {
        if self.action.is_edit() {
            self.action = Action::Flag;
            self.why = format!("{} {why}", self.why);
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    /// One for each claim.
    pub decisions: Vec<Decision>,
    pub omissions: Vec<Omission>,
    pub findings: BTreeMap<Finding, ImageFinding>,
    /// Whether the image alone is strong enough evidence of a pneumothorax to raise the alarm.
    pub pneumothorax_alarm: bool,
}

/// Whether a wrong edit could cost a life or start a cancer work-up, so that `safe` makes none.
pub fn is_grave(finding: Finding) -> bool {
    [Finding::PNEUMOTHORAX, Finding::MASS, Finding::NODULE].contains(&finding)
}

/// Judges a report's claims together. Without evidence, every claim is unchecked.
pub fn judge(
    claims: &[Claim],
    evidence: Option<&Evidence>,
    calibration: &Calibration,
    policy: Policy,
) -> Judgement {
    let Some(evidence) = evidence else {
        let why = "Not checked: the image could not be judged.".into();
        return Judgement {
            decisions: vec![Decision::new(Verdict::Unchecked, Action::Keep, why); claims.len()],
            ..Judgement::default()
        };
    };
    let film = Film {
        evidence,
        calibration,
        policy,
    };
    let mut decisions: Vec<Decision> = claims.iter().map(|claim| film.decide(claim)).collect();
    coherence::flag_contradictions(claims, &mut decisions);
    reconcile(claims, &mut decisions);
    let findings = evidence.findings.iter().map(|seen| {
        let probability = calibration.of(seen.finding).probability(seen.score);
        let location = seen.location;
        (
            seen.finding,
            ImageFinding {
                probability,
                location,
            },
        )
    });
    Judgement {
        omissions: omission::omissions(film, claims, &decisions),
        decisions,
        findings: findings.collect(),
        pneumothorax_alarm: (evidence.get(Finding::PNEUMOTHORAX))
            .is_some_and(|seen| passes(seen.score, film.thresholds(seen.finding).alarm)),
    }
}
