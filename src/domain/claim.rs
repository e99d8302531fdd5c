//! What a report says about one finding.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Finding, Region};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Polarity {
    Present,
    Absent,
    Uncertain,
}

/// The patient's side. The patient's right is on the image's left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
    Bilateral,
}

impl Side {
    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            Self::Bilateral => Self::Bilateral,
        }
    }
}

/// Wording that narrows a claim, so that one frontal image cannot simply confirm or refute it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Qualifiers {
    /// Seen only on the lateral view, on CT or on another study.
    pub other_view: bool,
    /// A denial limited by size, time, kind or an exception: "no large effusion", "no new
    /// consolidation", "no other nodule". Also a finding that is borderline, or that only an
    /// adjective or a compound such as "hydropneumothorax" names.
    pub limited: bool,
    /// Compared with an earlier study: "unchanged", "larger", "has resolved".
    pub comparison: bool,
    /// Denied without being named: "the lungs are clear".
    pub blanket: bool,
    /// The text names a place smaller than a lung, so `regions` are more than a side's default.
    pub zoned: bool,
    pub caveat: Option<Caveat>,
}

/// Why the thresholds, which were fitted on a finding's usual sense, do not speak for a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    /// A shadow that is described as a lump, or stands in a report that raises cancer.
    Lesion,
    /// An opacity outside the air spaces, or one that is put down to something else.
    OtherShadow,
    /// The report speaks of a pneumonectomy, which whitens a side.
    Pneumonectomy,
    /// The report gives a figure for the heart's size.
    Measured,
    /// It may tell of an earlier time.
    Past,
    /// Some of the words about it are not understood.
    Unfamiliar,
    /// It stands under a heading for another study or part of the body, or for what is absent or only possible.
    Heading,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    pub finding: Finding,
    pub polarity: Polarity,
    pub side: Option<Side>,
    /// The regions that the text names or implies; empty where it gives no location.
    pub regions: heapless::Vec<Region, 8>,
    pub qualifiers: Qualifiers,
    /// The words that name the finding, as bytes of the report.
    pub span: Range<usize>,
    /// Its sentence, as an index into the report's sentences.
    pub sentence: usize,
}
