//! The result of reading one study, as every interface gives it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Finding, FindingType, Identifiers, Polarity, Rect, Region, Side, View};

/// How much harm is accepted for how many fixes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// Edit only within the strict harm bounds
    #[default]
    Safe,
    /// Fix more, at more risk to right sentences
    Balanced,
    /// Flag, and never edit
    Advise,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Supported,
    Contradicted,
    Undecided,
    /// The model does not cover the finding, or the image was not checked.
    Unchecked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Keep,
    Flag,
    Negate,
    Assert,
    DropLocation,
    SwapSide,
}

impl Action {
    pub fn is_edit(self) -> bool {
        !matches!(self, Self::Keep | Self::Flag)
    }
}

/// Who wrote an edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Rules,
    Llm,
}

/// Start and end in the submitted report, in Unicode characters.
pub type Span = [usize; 2];

/// A claim of the submitted report and what became of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckedClaim {
    pub finding: Finding,
    #[serde(rename = "type")]
    pub kind: FindingType,
    pub polarity: Polarity,
    pub side: Option<Side>,
    pub region: Option<Region>,
    pub span: Span,
    pub verdict: Verdict,
    pub action: Action,
    /// That the finding is present.
    pub probability: Option<f32>,
    pub indicated_box: Option<Rect>,
    pub predicted_box: Option<Rect>,
    /// Why it was kept, flagged or edited, in plain words.
    pub why: String,
}

/// One replacement. Edits are in order and never overlap; applying all gives the corrected report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub before: String,
    pub after: String,
    pub why: String,
    pub by: Author,
    /// The claims that it corrects, as indices into the result's `findings`.
    pub findings: Vec<usize>,
}

/// A sentence that needs a second look though it holds no claim, such as a summary that an edit
/// made false.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub span: Span,
    pub why: String,
}

/// Strong evidence of a finding that the report does not mention.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Omission {
    pub finding: Finding,
    pub probability: f32,
    #[serde(rename = "box")]
    pub location: Rect,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImageFinding {
    pub probability: f32,
    #[serde(rename = "box")]
    pub location: Rect,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageSummary {
    pub checked: bool,
    /// Why the image was not checked.
    pub reason: Option<String>,
    /// Which of the study's images this describes, from 0.
    pub index: usize,
    pub view: Option<View>,
    pub cardiothoracic_ratio: Option<f32>,
    pub findings: BTreeMap<Finding, ImageFinding>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Priority {
    pub urgent: bool,
    /// Names the rule that decided.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub corrected: String,
    pub findings: Vec<CheckedClaim>,
    pub edits: Vec<Edit>,
    pub flags: Vec<Flag>,
    pub omissions: Vec<Omission>,
    pub image: ImageSummary,
    pub priority: Priority,
    /// The bundle's name and the start of its checksum.
    pub model: String,
    pub policy: Policy,
    #[serde(flatten)]
    pub identifiers: Identifiers,
}
