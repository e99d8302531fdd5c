//! What turns the network's scores into probabilities and decisions.

use serde::{Deserialize, Serialize};

/// Probabilities and thresholds fitted by `overread calibrate`. The default edits nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {}
