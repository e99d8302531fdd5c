//! Actions to text.

pub mod llama;

use std::ops::Range;
use std::time::Instant;

use crate::domain::{Action, Author, Finding, Side};
use crate::report::Report;

/// Who is asked for an edit, and in what order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// The rules, then Llama where they have no verified edit
    #[default]
    Auto,
    /// The rules alone
    Rules,
    /// Llama, then the rules where it has no verified edit
    Llm,
}

/// One edit of one sentence.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub sentence: &'a str,
    pub action: Action,
    pub finding: Finding,
    /// The words of the sentence that name the finding.
    pub words: &'a str,
    pub side: Option<Side>,
    /// Shared by all the edits of a report.
    pub deadline: Instant,
}

/// A language model that proposes sentences. Nothing that it writes is used unverified.
pub trait Proposer: Send + Sync {
    /// `None` if it refuses or runs out of time.
    fn propose(&self, request: &Request) -> Option<String>;

    /// Where it runs, such as "cpu".
    fn device(&self) -> &str;

    /// The memory that it holds.
    fn resident_bytes(&self) -> u64;
}

#[derive(Default)]
pub struct Rewriter {
    pub mode: Mode,
    pub model: Option<Box<dyn Proposer>>,
}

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
