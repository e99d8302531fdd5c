//! Puts edited sentences back into their report, and reads the whole report back.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::grammar;
use super::passage::Passage;
use super::verify::Gist;
use super::{Replacement, Rewritten};
use crate::domain::{Action, Claim, Finding, Polarity, Qualifiers, Side};
use crate::report::excerpt::Excerpt;
use crate::report::parse::Parse;
use crate::report::phrases::has;
use crate::report::vocabulary::Class;
use crate::report::{Report, Section};

pub struct Assembly<'a> {
    report: &'a Report<'a>,
    /// In order.
    passages: Vec<Passage>,
}

/// What a section has said: a sentence in these words, or a plain claim in any.
#[derive(PartialEq, Eq, Hash)]
enum Said {
    Words(Section, String),
    Claim(Section, Finding, Polarity, Option<Side>),
}

impl Said {
    fn words(section: Section, label: &str, text: &str) -> Self {
        let words = grammar::words(label).chain(grammar::words(text));
        Self::Words(section, Vec::from_iter(words).join(" ").to_lowercase())
    }

    fn claim(section: Section, claim: &Claim) -> Option<Self> {
        let plain = Qualifiers {
            zoned: false,
            ..claim.qualifiers
        } == Qualifiers::default();
        plain.then_some(Self::Claim(
            section,
            claim.finding,
            claim.polarity,
            claim.side,
        ))
    }
}

impl<'a> Assembly<'a> {
    pub fn new(report: &'a Report<'a>, passages: Vec<Passage>) -> Self {
        Self { report, passages }
    }

    /// The corrected report, or else the findings whose edits do not read the same in it.
    pub fn finish(mut self, actions: &[Action]) -> Result<Rewritten, Vec<Finding>> {
        self.drop_repeats(actions);
        let mut rewritten = self.splice(actions);
        let mut misread = self.misread(&rewritten);
        if !misread.is_empty() {
            // A line that has grown shorter or longer may now seem to end elsewhere.
            misread
                .iter()
                .for_each(|&at| settle(&mut self.passages[at]));
            rewritten = self.splice(actions);
            misread = self.misread(&rewritten);
        }
        if !misread.is_empty() {
            let claims = misread
                .iter()
                .flat_map(|&at| &rewritten.replacements[at].claims);
            return Err(claims
                .map(|&claim| self.report.claims[claim].finding)
                .collect());
        }
        rewritten.stale_summaries = self.stale_summaries(actions);
        if actions.contains(&Action::Negate) {
            rewritten.stale_advice = self.advice();
        }
        Ok(rewritten)
    }

    fn label(&self, sentence: usize) -> &'a str {
        let sentence = &self.report.sentences[sentence];
        &self.report.text[sentence.label..sentence.span.start]
    }

    /// Takes out each new sentence that says what its section already says.
    fn drop_repeats(&mut self, actions: &[Action]) {
        let report = self.report;
        let edited: HashSet<usize> = self.passages.iter().map(|p| p.sentence).collect();
        let mut said = HashSet::new();
        for (index, sentence) in report
            .sentences
            .iter()
            .enumerate()
            .filter(|(index, _)| !edited.contains(index))
        {
            said.insert(Said::words(
                sentence.section,
                self.label(index),
                &report.text[sentence.span.clone()],
            ));
            let claims = report.claims[sentence.claims.clone()].iter();
            said.extend(claims.filter_map(|claim| Said::claim(sentence.section, claim)));
        }
        for at in 0..self.passages.len() {
            let label = self.label(self.passages[at].sentence);
            let passage = &mut self.passages[at];
            let sentence = &report.sentences[passage.sentence];
            let turned = |claim: &Claim| {
                sentence.claims.clone().any(|old| {
                    report.claims[old].finding == claim.finding
                        && matches!(actions[old], Action::Negate | Action::Assert)
                })
            };
            let mut kept = Vec::new();
            let excerpts = Excerpt::read_all(&passage.text, sentence.setting);
            for excerpt in &excerpts {
                let parse = &excerpt.parse;
                let mut fresh = said.insert(Said::words(sentence.section, label, excerpt.text()));
                for mention in &parse.mentions {
                    let new = Said::claim(sentence.section, &mention.claim)
                        .is_none_or(|claim| said.insert(claim));
                    // A label needs its answer, in whatever words.
                    let bare = parse.phrases.len() == 1
                        && turned(&mention.claim)
                        && (label.is_empty() || !kept.is_empty())
                        && !excerpt.text().contains(':');
                    fresh &= new || !bare;
                }
                if fresh {
                    kept.push(excerpt.text());
                }
            }
            if kept.len() < excerpts.len() {
                passage.text = kept.join(" ");
            }
        }
    }

    fn splice(&self, actions: &[Action]) -> Rewritten {
        let source = self.report.text;
        let (mut rewritten, mut end) = (Rewritten::default(), 0);
        for passage in &self.passages {
            let sentence = &self.report.sentences[passage.sentence];
            let span = match passage.text.is_empty() {
                true => self.removal(passage.sentence, end),
                false => sentence.span.clone(),
            };
            rewritten
                .text
                .extend([&source[end..span.start], &passage.text]);
            end = span.end;
            rewritten.replacements.push(Replacement {
                span,
                after: passage.text.clone(),
                by: passage.by,
                claims: sentence
                    .claims
                    .clone()
                    .filter(|&claim| actions[claim].is_edit())
                    .collect(),
            });
        }
        rewritten.text += &source[end..];
        rewritten
    }

    /// The bytes, from `floor` on, that go with a sentence: any quotes or emphasis around it, and its
    /// space or, if it has a line to itself, that line with its marker.
    fn removal(&self, index: usize, floor: usize) -> Range<usize> {
        let (text, sentence) = (self.report.text, &self.report.sentences[index]);
        let (mut start, mut end) = (sentence.label.max(floor), sentence.span.end);
        while start > floor
            && text[end..].starts_with(['"', '*', '_'])
            && text.as_bytes()[start - 1] == text.as_bytes()[end]
        {
            (start, end) = (start - 1, end + 1);
        }
        let (before, blank) = (&text[floor..start], [' ', '\t']);
        let marker =
            before.trim_end_matches(|c: char| !c.is_alphabetic() && !matches!(c, '\n' | '\r'));
        let rest = text[end..].trim_start_matches(blank);
        let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n']);
        if ends_line && let Some(line) = marker.strip_suffix(['\n', '\r']) {
            return floor + line.strip_suffix('\r').unwrap_or(line).len()..end;
        }
        let kept = before.trim_end_matches(blank);
        match kept.ends_with(['\n', '\r']) || !ends_line && kept.len() == before.len() {
            true => start..text.len() - rest.len(),
            false => floor + kept.len()..end,
        }
    }

    /// The passages near which the corrected report does not read as it should.
    fn misread(&self, rewritten: &Rewritten) -> BTreeSet<usize> {
        if self.passages.is_empty() {
            return BTreeSet::new();
        }
        let Ok(after) = Report::read(&rewritten.text) else {
            return (0..self.passages.len()).collect();
        };
        let named = |claim: &&Claim| !claim.qualifiers.blanket;
        let mut found = after.claims.iter().filter(named).peekable();
        let (mut misread, mut next, mut shift) = (BTreeSet::new(), 0, 0);
        for (index, sentence) in self.report.sentences.iter().enumerate() {
            let mut end = sentence.span.end;
            let expected: Vec<Gist> = match self.passages.get(next).filter(|p| p.sentence == index)
            {
                Some(passage) => {
                    let span = &rewritten.replacements[next].span;
                    shift += passage.text.len() as isize - span.len() as isize;
                    (next, end) = (next + 1, span.end);
                    let excerpts = Excerpt::read_all(&passage.text, sentence.setting);
                    let mentions = excerpts.iter().flat_map(|one| &one.parse.mentions);
                    mentions
                        .map(|m| &m.claim)
                        .filter(named)
                        .map(Gist::of)
                        .collect()
                }
                None => self.report.claims[sentence.claims.clone()]
                    .iter()
                    .filter(named)
                    .map(Gist::of)
                    .collect(),
            };
            let end = end.saturating_add_signed(shift);
            let own = Vec::from_iter(std::iter::from_fn(|| {
                found.next_if(|claim| claim.span.start < end)
            }));
            let moved = own
                .iter()
                .any(|claim| after.sentences[claim.sentence].section != sentence.section);
            if moved || !own.into_iter().map(Gist::of).eq(expected) {
                misread.insert(next.saturating_sub(1));
            }
        }
        misread
    }

    fn advice(&self) -> Vec<Range<usize>> {
        let advises = |parse: &Parse| {
            has(&parse.terms, &[Class::Advice]) && parse.scopes.iter().any(|scope| scope.silent)
        };
        (self.report.sentences.iter().zip(&self.report.parses))
            .filter(|(sentence, parse)| sentence.section == Section::Advice || advises(parse))
            .map(|(sentence, _)| sentence.span.clone())
            .collect()
    }

    fn stale_summaries(&self, actions: &[Action]) -> Vec<Range<usize>> {
        let report = self.report;
        let asserted = report
            .claims
            .iter()
            .zip(actions)
            .filter(|(_, action)| **action == Action::Assert);
        let asserted: BTreeSet<Finding> = asserted.map(|(claim, _)| claim.finding).collect();
        let belied = |parse: &Parse| asserted.iter().any(|&finding| parse.is_belied_by(finding));
        let mut stale = Vec::new();
        let mut passages = self.passages.iter().peekable();
        for (index, (sentence, parse)) in report.sentences.iter().zip(&report.parses).enumerate() {
            let is_stale = match passages.next_if(|passage| passage.sentence == index) {
                Some(passage) => Excerpt::read_all(&passage.text, sentence.setting)
                    .iter()
                    .any(|one| belied(&one.parse)),
                None => belied(parse),
            };
            stale.extend(is_stale.then(|| sentence.span.clone()));
        }
        stale
    }
}

/// Puts a passage on one line and closes it, so that its neighbours cannot change its reading.
fn settle(passage: &mut Passage) {
    passage.text = Vec::from_iter(passage.text.split_whitespace()).join(" ");
    if passage.text.ends_with(char::is_alphanumeric) {
        passage.text += passage.style.stop();
    }
}
