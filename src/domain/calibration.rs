//! What turns the network's scores into probabilities and decisions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Finding, Policy, View};

/// Probabilities and thresholds fitted by `overread calibrate`. The default edits nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calibration {
    pub findings: BTreeMap<Finding, FindingCalibration>,
    /// On how far the other side's score is above the claimed side's.
    pub side: Test,
    /// On how far a finding lies above or below the claimed zone, in lung heights.
    pub zone: Test,
}

impl Calibration {
    pub fn of(&self, finding: Finding) -> FindingCalibration {
        self.findings.get(&finding).copied().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FindingCalibration {
    /// With `intercept`, from a score to the log odds that the finding is present.
    pub slope: f32,
    pub intercept: f32,
    pub pa: Thresholds,
    pub ap: Thresholds,
}

impl Default for FindingCalibration {
    fn default() -> Self {
        Self {
            slope: 1.0,
            intercept: 0.0,
            pa: Thresholds::default(),
            ap: Thresholds::default(),
        }
    }
}

impl FindingCalibration {
    pub fn probability(&self, score: f32) -> f32 {
        1.0 / (1.0 + (-(self.slope * score + self.intercept)).exp())
    }

    pub fn on(&self, view: View) -> &Thresholds {
        match view {
            View::Pa => &self.pa,
            View::Ap => &self.ap,
        }
    }

    pub fn on_mut(&mut self, view: View) -> &mut Thresholds {
        match view {
            View::Pa => &mut self.pa,
            View::Ap => &mut self.ap,
        }
    }
}

/// One finding's thresholds on one view.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thresholds {
    /// For a claim that it is present, on minus the score.
    pub negate: Test,
    /// For a denial, on the score.
    pub assert: Test,
    /// The score above which it is listed if the report does not mention it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omission: Option<f32>,
    /// The score above which the image alone makes a study urgent. Only pneumothorax has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alarm: Option<f32>,
}

/// Thresholds on a doubt: a number that grows as the image speaks against a claim. A missing
/// threshold is never passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balanced: Option<f32>,
}

/// How a claim fares in a [`Test`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Passed,
    /// Enough against it for a flag.
    Doubted,
    /// Enough against it for an edit.
    Refuted,
}

impl Test {
    /// The threshold for an edit. `advise` grades as `safe` does, and differs in what it then does.
    pub fn edit(&mut self, policy: Policy) -> &mut Option<f32> {
        match policy {
            Policy::Safe | Policy::Advise => &mut self.safe,
            Policy::Balanced => &mut self.balanced,
        }
    }

    /// Raises any threshold that is under `floor`.
    pub fn at_least(&mut self, floor: f32) {
        for threshold in [&mut self.flag, &mut self.safe, &mut self.balanced] {
            *threshold = threshold.map(|t| t.max(floor));
        }
    }

    pub fn grade(mut self, doubt: f32, policy: Policy) -> Grade {
        if passes(doubt, *self.edit(policy)) {
            Grade::Refuted
        } else if passes(doubt, self.flag) {
            Grade::Doubted
        } else {
            Grade::Passed
        }
    }
}

/// Whether there is a threshold and `value` is above it.
pub fn passes(value: f32, threshold: Option<f32>) -> bool {
    threshold.is_some_and(|t| value > t)
}
