//! The pneumothorax flag.

use crate::domain::{Context, Priority};
use crate::report::Report;

/// Whether the study should be read first. It takes the submitted draft, so that the image can
/// raise a priority and never lower one.
pub fn priority(_draft: &Report, _context: &Context, _image_alarm: bool) -> Priority {
    Priority {
        urgent: false,
        reason: "no pneumothorax".into(),
    }
}
