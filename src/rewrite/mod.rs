//! Actions to text. Rules or a language model propose each sentence, and the verifier reads it back.

mod assemble;
mod cut;
mod draft;
mod grammar;
pub mod llama;
mod locate;
mod passage;
mod rules;
mod site;
mod verify;

use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use assemble::Assembly;
use passage::{Editor, Passage};

use crate::budget;
use crate::domain::{Action, Author, Claim, Finding, Polarity, Side};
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
    /// The recommendations of a report that has lost a finding, likewise.
    pub stale_advice: Vec<Range<usize>>,
}

/// Whether a claim has anything for `action` to change.
pub fn fits(claim: &Claim, action: Action) -> bool {
    let stated = claim.polarity != Polarity::Absent;
    match action {
        Action::Keep | Action::Flag => false,
        Action::Negate => stated,
        Action::Assert => !stated,
        Action::DropLocation => stated && (claim.side.is_some() || claim.qualifiers.zoned),
        Action::SwapSide => stated && matches!(claim.side, Some(Side::Left | Side::Right)),
    }
}

/// One action for each claim: `action` on those of `finding` that it fits, and on those that cannot
/// stay behind, as the pneumonia cannot in "left opacity, likely pneumonia" if the opacity moves.
pub fn actions_on(report: &Report, finding: Finding, action: Action) -> Vec<Action> {
    let mut actions = vec![Action::Keep; report.claims.len()];
    for (sentence, parse) in report.sentences.iter().zip(&report.parses) {
        let own = &mut actions[sentence.claims.clone()];
        for (index, target) in parse.mentions.iter().enumerate() {
            if target.claim.finding == finding && fits(&target.claim, action) {
                own[index] = action;
                for (other, mention) in own.iter_mut().zip(&parse.mentions) {
                    if site::follows(parse, target, mention, action) {
                        *other = action;
                    }
                }
            }
        }
    }
    actions
}

impl Rewriter {
    /// Makes those of `actions`, one for each claim, that verify. A finding changes everywhere
    /// that it is to be edited or nowhere.
    pub fn rewrite(&self, report: &Report, actions: &[Action]) -> Rewritten {
        let deadline = Instant::now() + Duration::from_secs(budget::LLM_REPORT_MAX_S);
        let mut editor = Editor::new(self, deadline);
        let mut actions = actions.to_vec();
        // Each round but the last gives up a finding.
        loop {
            let (mut passages, mut failed) = (Vec::<Passage>::new(), HashSet::new());
            for (index, sentence) in report.sentences.iter().enumerate() {
                if actions[sentence.claims.clone()].iter().any(|a| a.is_edit()) {
                    match editor.edit(report, index, &actions) {
                        Ok(passage) => passages.push(passage),
                        Err(findings) => failed.extend(findings),
                    }
                }
            }
            if failed.is_empty() {
                match Assembly::new(report, passages).finish(&actions) {
                    Ok(rewritten) => return rewritten,
                    Err(findings) => failed.extend(findings),
                }
            }
            for (action, claim) in actions.iter_mut().zip(&report.claims) {
                if failed.contains(&claim.finding) {
                    *action = Action::Keep;
                }
            }
        }
    }
}
