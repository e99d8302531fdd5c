//! Claim and evidence to an action. Pure.

use std::collections::BTreeMap;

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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    /// One for each claim.
    pub decisions: Vec<Decision>,
    pub omissions: Vec<Omission>,
    pub findings: BTreeMap<Finding, ImageFinding>,
    /// Whether the image alone is strong enough evidence of a pneumothorax to raise the alarm.
    pub pneumothorax_alarm: bool,
}

/// Judges a report's claims together. Without evidence, every claim is unchecked.
pub fn judge(
    claims: &[Claim],
    _evidence: Option<&Evidence>,
    _calibration: &Calibration,
    _policy: Policy,
) -> Judgement {
    let unchecked = Decision {
        verdict: Verdict::Unchecked,
        action: Action::Keep,
        probability: None,
        indicated_box: None,
        predicted_box: None,
        why: String::new(),
    };
    Judgement {
        decisions: vec![unchecked; claims.len()],
        ..Judgement::default()
    }
}
