//! What the model sees in one image. Boxes are fractions of the submitted image.

use super::{Finding, Rect, Region, View};

/// Uncalibrated evidence for one finding. Scores are logits: higher means more likely present.
#[derive(Debug, Clone, PartialEq)]
pub struct FindingEvidence {
    pub finding: Finding,
    pub score: f32,
    /// Where it most likely lies, if it is present.
    pub location: Rect,
    /// The patient's right half of the chest alone.
    pub right: SideEvidence,
    pub left: SideEvidence,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SideEvidence {
    pub score: f32,
    pub location: Rect,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Anatomy {
    /// In the order of [`Region::ALL`].
    pub regions: [Rect; Region::ALL.len()],
    pub cardiothoracic_ratio: f32,
}

impl Anatomy {
    /// The smallest box that holds all of `regions`.
    pub fn merged(&self, regions: &[Region]) -> Option<Rect> {
        regions
            .iter()
            .map(|&r| self.regions[r as usize])
            .reduce(Rect::union)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    pub view: View,
    pub anatomy: Anatomy,
    /// Every finding that the model covers.
    pub findings: Vec<FindingEvidence>,
}

impl Evidence {
    pub fn get(&self, finding: Finding) -> Option<&FindingEvidence> {
        self.findings.iter().find(|e| e.finding == finding)
    }
}
