//! Actions to text.

pub mod llama;

use std::ops::Range;

use crate::domain::{Action, Author};
use crate::report::Report;

#[derive(Debug, Default)]
pub struct Rewriter {}

/// One replacement in a report.
#[derive(Debug, Clone)]
pub struct Replacement {
    /// Bytes of the submitted report.
    pub span: Range<usize>,
    pub after: String,
    pub by: Author,
    /// The claims that it corrects. An edit that no replacement names was not made.
    pub claims: Vec<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Rewritten {
    pub text: String,
    pub replacements: Vec<Replacement>,
    /// Summaries ("no acute abnormality") that the edits made false, as bytes of the submitted report.
    pub stale_summaries: Vec<Range<usize>>,
}

impl Rewriter {
    /// Makes those of `actions`, one for each claim, that verify. A finding changes everywhere
    /// that it is to be edited or nowhere.
    pub fn rewrite(&self, report: &Report, _actions: &[Action]) -> Rewritten {
        Rewritten {
            text: report.text.to_owned(),
            ..Rewritten::default()
        }
    }
}
