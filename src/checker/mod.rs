//! The model bundle and tract: a picture to evidence.

use std::path::Path;

use crate::domain::{Calibration, Evidence, Finding};
use crate::radiograph::Canvas;

#[derive(Debug, thiserror::Error)]
#[error("the model bundle is unusable: {0}")]
pub struct ModelError(String);

/// A model's files, with their checksums verified.
#[derive(Debug, Clone, Default)]
pub struct Bundle {
    pub name: String,
    pub findings: Vec<Finding>,
    pub calibration: Calibration,
}

impl Bundle {
    /// The bundle in `dir`, or else the one in the binary.
    pub fn open(_dir: Option<&Path>) -> Result<Self, ModelError> {
        Ok(Self::default())
    }

    /// Writes the bundle, with fresh checksums, into `dir`.
    pub fn save(&self, _dir: &Path) -> Result<(), ModelError> {
        todo!()
    }

    /// SHA-256 in hex, by file name.
    pub fn checksums(&self) -> std::collections::BTreeMap<String, String> {
        Default::default()
    }

    /// The name and the start of the checksum.
    pub fn id(&self) -> String {
        self.name.clone()
    }
}

pub struct Checker {
    pub bundle: Bundle,
}

/// Evidence, or why the picture is no upright frontal chest radiograph.
pub type Reading = Result<Evidence, String>;

impl Checker {
    pub fn new(bundle: Bundle) -> Result<Self, ModelError> {
        Ok(Self { bundle })
    }

    /// What the loaded networks keep in memory.
    pub fn resident_bytes(&self) -> u64 {
        50 << 20
    }

    pub fn check(&self, _canvas: &Canvas) -> Result<Reading, ModelError> {
        Ok(Err("no model".into()))
    }
}
