//! Error synthesis, calibration and measurement on labelled images.

pub mod cache;
pub mod calibrate;
pub mod conformal;
mod folder;
pub mod manifest;
pub mod measure;
pub mod page;
pub mod results;
pub mod sentences;
pub mod stats;
pub mod synth;

use manifest::Case;

use crate::domain::{Evidence, Finding};
use crate::pipeline::Examination;

/// The findings that reports state or deny most often. They share their harm bounds.
pub const COMMON: [Finding; 5] = [
    Finding::ATELECTASIS,
    Finding::CARDIOMEGALY,
    Finding::CONSOLIDATION,
    Finding::EDEMA,
    Finding::PLEURAL_EFFUSION,
];

/// A case, and what the model made of its image.
#[derive(Debug, Clone)]
pub struct Observed {
    pub case: Case,
    pub examination: Examination,
}

impl Observed {
    pub fn evidence(&self) -> Option<&Evidence> {
        self.examination.reading.as_ref().ok()
    }
}
