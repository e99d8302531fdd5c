//! All the edits of one sentence, made and verified one after another.

use std::collections::HashMap;
use std::time::Instant;

use super::draft::Style;
use super::site::{self, Site};
use super::verify::{self, Gist};
use super::{Mode, Request, Rewriter, rules};
use crate::budget;
use crate::domain::{Action, Author, Finding, Side};
use crate::report::Report;
use crate::report::excerpt::Excerpt;
use crate::report::words::has_tag;

/// What one sentence of a report has become.
pub struct Passage {
    /// The index of the sentence.
    pub sentence: usize,
    pub text: String,
    pub by: Author,
    pub style: Style,
}

/// One edit of one sentence: its text, the side of its label, its style, the claim and the action.
type Step = (String, Option<Side>, Style, usize, Action);

pub struct Editor<'a> {
    rewriter: &'a Rewriter,
    deadline: Instant,
    /// Drafts repeat their sentences, and a report is edited afresh when a finding is given up.
    known: HashMap<Step, Option<(String, Author)>>,
}

impl<'a> Editor<'a> {
    pub fn new(rewriter: &'a Rewriter, deadline: Instant) -> Self {
        Self {
            rewriter,
            deadline,
            known: HashMap::new(),
        }
    }

    /// The sentence at `index` with all its `actions` done, or else the findings that could not be.
    pub fn edit(
        &mut self,
        report: &Report,
        index: usize,
        actions: &[Action],
    ) -> Result<Passage, Vec<Finding>> {
        let sentence = &report.sentences[index];
        let text = &report.text[sentence.span.clone()];
        let claims = sentence
            .claims
            .clone()
            .filter(|&claim| actions[claim].is_edit());
        let mut pending: Vec<(Gist, Action)> = claims
            .map(|claim| (Gist::of(&report.claims[claim]), actions[claim]))
            .collect();
        // Each new statement goes straight after the sentence, so the last must be made first.
        pending.reverse();
        pending.sort_by_key(|(_, action)| *action == Action::Assert);
        let others = pending.partition_point(|(_, action)| *action != Action::Assert);
        pending[..others].reverse();
        let mut passage = Passage {
            sentence: index,
            text: text.to_owned(),
            by: Author::Rules,
            style: Style::of(text, sentence.label < sentence.span.start),
        };
        // "This measures 3 cm" would be left pointing at nothing, or at the wrong thing.
        let referred_to = report.sentences.get(index + 1).is_some_and(|next| {
            report.parses[index + 1].refers_back()
                && !actions[next.claims.clone()].contains(&Action::Negate)
        });
        let open = |action| {
            text.len() <= budget::REWRITE_SENTENCE_MAX_BYTES
                && !(referred_to && matches!(action, Action::Negate | Action::Assert))
                && !(sentence.setting.is_some() && action == Action::SwapSide)
        };
        // An edit that fails may succeed once another has simplified the sentence.
        while (0..pending.len()).any(|at| {
            open(pending[at].1)
                && self
                    .step(&mut passage, sentence.setting, &mut pending, at)
                    .is_some()
        }) {}
        match pending.is_empty() {
            true => Ok(passage),
            false => Err(pending.iter().map(|(gist, _)| gist.finding).collect()),
        }
    }

    /// Makes the pending edit at `at`, and strikes it and those that follow it off the list.
    fn step(
        &mut self,
        passage: &mut Passage,
        setting: Option<Side>,
        pending: &mut Vec<(Gist, Action)>,
        at: usize,
    ) -> Option<()> {
        let (gist, action) = pending[at].clone();
        let excerpts = Excerpt::read_all(&passage.text, setting);
        let (excerpt, mention) = excerpts.iter().find_map(|excerpt| {
            let mentions = excerpt.parse.mentions.iter().enumerate();
            let alike = mentions.filter(|(_, m)| Gist::of(&m.claim) == gist);
            Some((
                excerpt,
                alike.min_by_key(|(_, m)| m.claim.qualifiers.blanket)?.0,
            ))
        })?;
        let site = Site::new(excerpt, mention);
        let mut rest = pending.clone();
        rest.remove(at);
        for other in site
            .parse
            .mentions
            .iter()
            .filter(|m| site::follows(site.parse, site.mention, m, action))
        {
            let follower = (Gist::of(&other.claim), action);
            rest.remove(rest.iter().position(|edit| *edit == follower)?);
        }
        let style = if excerpt.span.start == 0 {
            passage.style
        } else {
            passage.style.continued()
        };
        let step = (excerpt.text().to_owned(), setting, style, mention, action);
        let (rewriter, deadline) = (self.rewriter, self.deadline);
        let known = self.known.entry(step);
        let (text, by) = known
            .or_insert_with(|| propose(rewriter, deadline, site, action, style, setting))
            .as_ref()?;
        let span = excerpt.span.clone();
        passage.text.replace_range(span, text.as_str());
        if *by == Author::Llm {
            passage.by = Author::Llm;
        }
        *pending = rest;
        Some(())
    }
}

/// The first sentence that verifies, from the rewriters in the order of their mode.
fn propose(
    rewriter: &Rewriter,
    deadline: Instant,
    site: Site,
    action: Action,
    style: Style,
    setting: Option<Side>,
) -> Option<(String, Author)> {
    let holds = |text: &String| verify::holds(site, action, &Excerpt::read_all(text, setting));
    let by_rules = || {
        Some((
            rules::candidates(site, action, style)
                .into_iter()
                .find(holds)?,
            Author::Rules,
        ))
    };
    let by_model = || {
        let answer = rewriter.model.as_ref()?.propose(&Request {
            sentence: site.excerpt.text(),
            action,
            finding: site.claim.finding,
            words: &site.excerpt.source[site.claim.span.clone()],
            side: site.claim.side,
            deadline,
        })?;
        let text = style.impose(&Excerpt::read_all(&answer, setting), site.excerpt.ending());
        (!has_tag(&answer) && holds(&text)).then_some((text, Author::Llm))
    };
    match rewriter.mode {
        _ if !super::fits(site.claim, action) => None,
        Mode::Rules => by_rules(),
        Mode::Auto => by_rules().or_else(by_model),
        Mode::Llm => by_model().or_else(by_rules),
    }
}
