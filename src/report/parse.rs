//! One sentence, taken apart.

use std::ops::Range;

use super::mentions::{self, Mention};
use super::phrases::{self, Phrase, has};
use super::place::{self, Place};
use super::scope::{self, Scope};
use super::terms::Term;
use super::vocabulary::Class;
use crate::domain::Side;

/// `scopes` and `places` hold one entry for each phrase.
#[derive(Debug, Clone, Default)]
pub struct Parse<'a> {
    pub terms: Vec<Term<'a>>,
    pub phrases: Vec<Phrase>,
    pub scopes: Vec<Scope>,
    pub places: Vec<Place>,
    /// One for each of the sentence's claims.
    pub mentions: Vec<Mention>,
}

/// The most terms in a label.
const LABEL_MAX_TERMS: usize = 12;

/// Takes a label such as "Left lung:" off the front of `terms`, unless the rest needs it for a
/// subject ("Heart: enlarged"). Gives the side that it names.
pub fn take_label(terms: &mut Vec<Term>) -> Option<Option<Side>> {
    let own_subject = |terms: &[Term], colon: usize| {
        let rest = terms[colon + 1..].iter().take(LABEL_MAX_TERMS);
        let mut rest =
            rest.take_while(|t| !matches!(t.class, Class::Comma | Class::Break | Class::With));
        let stated = !has(
            &terms[colon.saturating_sub(LABEL_MAX_TERMS)..colon],
            &[Class::Finding],
        );
        let mut state = false;
        rest.any(|term| {
            state |= term.class == Class::State && term.span.start == terms[colon + 1].span.start;
            term.class == Class::Finding
                && !(state
                    && stated
                    && has(&terms[..colon.min(LABEL_MAX_TERMS)], &[Class::Part])
                    && term.span.start > terms[(colon + 2).min(terms.len() - 1)].span.end)
                || term.class == Class::There
                || stated && term.class == Class::Part
        })
    };
    let mut label = None;
    if let Some(colon) = terms
        .iter()
        .take(LABEL_MAX_TERMS)
        .position(|t| t.class == Class::Colon)
    {
        let (name, rest) = (&terms[..colon], &terms[colon + 1..]);
        let echoed = |term: &Term| rest.iter().any(|other| other.finding() == term.finding());
        let mut findings = name
            .iter()
            .filter(|term| term.class == Class::Finding)
            .peekable();
        let heading =
            findings.peek().is_none() || findings.any(echoed) || has(rest, &[Class::Deny]);
        let worded = name.iter().any(|t| {
            t.is_verb()
                || matches!(
                    t.class,
                    Class::State | Class::Deny | Class::Advice | Class::Suggests
                )
        });
        if !worded && (rest.is_empty() || heading && own_subject(terms, colon)) {
            label = Some(Place::of(name, None).side);
            terms.drain(..=colon);
        }
    }
    for colon in 0..terms.len() {
        let cue = colon > 0
            && matches!(
                terms[colon - 1].class,
                Class::Deny | Class::Suggests | Class::Advice | Class::Shows
            );
        if terms[colon].class == Class::Colon && !cue && own_subject(terms, colon) {
            terms[colon].class = Class::Break;
        }
    }
    label
}

impl<'a> Parse<'a> {
    pub(super) fn new(terms: Vec<Term<'a>>, setting: Option<Side>) -> Self {
        let phrases = phrases::read(&terms);
        let scopes = scope::read(&terms, &phrases);
        let places = place::read(&terms, &phrases, &scopes, setting);
        let mut parse = Self {
            terms,
            phrases,
            scopes,
            places,
            mentions: Vec::new(),
        };
        parse.mentions = mentions::read(&parse);
        parse
    }

    /// The terms of the lead that a phrase shares with its list.
    pub fn lead(&self, phrase: usize) -> Range<usize> {
        self.phrases[self.scopes[phrase].list.start].lead()
    }

    /// The terms of the predicate that a phrase shares with its list.
    pub fn said(&self, phrase: usize) -> Range<usize> {
        self.phrases[self.scopes[phrase].list.end - 1].said()
    }

    /// The terms of size and time with which a list begins and that may be meant for a later
    /// phrase too, as in "no large effusion or pneumothorax" and "stable effusion and edema".
    pub fn lent_modifiers(&self, phrase: usize) -> impl Iterator<Item = usize> {
        let scope = &self.scopes[phrase];
        let denied = scope.polarity == crate::domain::Polarity::Absent;
        let apart = |t: &Term| matches!(t.class, Class::Article | Class::Time) || t.is_size();
        let modifiers = |at: usize| self.phrases[at].modifiers().take(LABEL_MAX_TERMS);
        let bare = phrase > scope.list.start && !modifiers(phrase).any(|at| apart(&self.terms[at]));
        modifiers(scope.list.start).filter(move |&at| {
            let term = &self.terms[at];
            bare && (term.class == Class::Time
                || denied && (term.is_size() || term.is_any(&["other", "additional", "further"])))
        })
    }

    /// Whether it begins by pointing back at the last sentence: "This measures 3 cm."
    pub fn refers_back(&self) -> bool {
        match self.terms.as_slice() {
            [first, second, ..] => first.class == Class::Pronoun && second.class != Class::Study,
            _ => false,
        }
    }

    /// Whether it calls the whole study or the lungs normal: "No acute abnormality."
    pub fn is_summary(&self) -> bool {
        (0..self.phrases.len()).any(|at| {
            let words = &self.terms[self.phrases[at].body..self.phrases[at].end];
            let elsewhere = |t: &Term| {
                t.is_any(&[
                    "bony",
                    "bone",
                    "osseous",
                    "skeletal",
                    "musculoskeletal",
                    "abdominal",
                    "spine",
                    "rib",
                    "ribs",
                ]) || t
                    .part()
                    .is_some_and(|part| part.outside || part.shows.contains_key("osteopenic"))
            };
            let denied = self.scopes[at].polarity == crate::domain::Polarity::Absent
                || has(words, &[Class::Deny]);
            let normal = self.terms[self.said(at)].iter().chain(words).any(|t| {
                t.state() == Some("normal") || t.is("negative") || t.is_any(&["clear", "healthy"])
            });
            let whole = |t: &Term| {
                t.class == Class::Study
                    || t.is_any(&["chest", "thorax", "cardiopulmonary", "lungs"])
                    || t.class == Class::Summary
            };
            let subject = at
                .checked_sub(1)
                .map_or(&[][..], |last| &self.terms[self.phrases[last].all()]);
            let local = words
                .iter()
                .chain(&self.terms[self.lead(at)])
                .any(elsewhere)
                || self.phrases[at].link == phrases::Link::With && subject.iter().any(elsewhere);
            !local
                && (denied && has(words, &[Class::Summary])
                    || normal && (words.len() == 1 || words.iter().any(whole)))
        })
    }
}
