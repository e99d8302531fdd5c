//! Words to terms: the longest known phrases, read in the light of their neighbours.

use std::ops::Range;

use super::vocabulary::{Class, Meaning, Part, VOCABULARY};
use super::words::Word;
use crate::domain::{Finding, Side};

#[derive(Debug, Clone)]
pub struct Term<'a> {
    pub text: &'a str,
    /// Bytes of the report.
    pub span: Range<usize>,
    pub class: Class,
    pub meaning: Meaning,
}

impl Term<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn finding(&self) -> Option<Finding> {
        match self.meaning {
            Meaning::Finding(finding) => Some(finding),
            _ => None,
        }
    }

    pub fn part(&self) -> Option<&'static Part> {
        match self.meaning {
            Meaning::Part { part, .. } => Some(part),
            _ => None,
        }
    }

    pub fn state(&self) -> Option<&'static str> {
        match self.meaning {
            Meaning::State(state) => Some(state),
            _ => None,
        }
    }

    /// The side that it names outright.
    pub fn side(&self) -> Option<Side> {
        match self.meaning {
            Meaning::Side(side) => Some(side),
            Meaning::Part { part, .. } => part.side,
            _ => None,
        }
    }

    pub fn is_noun(&self) -> bool {
        use Class::*;
        matches!(
            self.class,
            Finding | Part | Unknown | Study | Summary | Pronoun
        )
    }

    pub fn is_place(&self) -> bool {
        matches!(self.class, Class::Side | Class::Part | Class::Position)
    }

    pub fn is_verb(&self) -> bool {
        use Class::*;
        matches!(self.class, Copula | Remains | Lies | Modal | Colon)
    }

    /// Whether it may stand before a noun as part of its phrase.
    pub fn is_modifier(&self) -> bool {
        use Class::*;
        self.is_place()
            || matches!(
                self.class,
                Article
                    | Size
                    | Degree
                    | Time
                    | Other
                    | Plain
                    | Kind
                    | State
                    | Number
                    | Unit
                    | Adjective
                    | Hint
                    | Partly
            )
    }

    /// "Enlargement", as against "enlarged".
    pub fn is_state_noun(&self) -> bool {
        let text = self.text.as_bytes();
        let ends = |end: &&str| {
            text[text.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes())
        };
        self.class == Class::State
            && [
                "ment", "ening", "ding", "ity", "ion", "ia", "ence", "ness", "shift",
            ]
            .iter()
            .any(ends)
    }

    pub fn is_size(&self) -> bool {
        matches!(self.class, Class::Size | Class::Number) || self.state() == Some("large")
    }

    pub fn is_comparison(&self) -> bool {
        use Class::*;
        matches!(self.class, Time | Change | Prior | Remains | Gone | Ended)
            || self.is_any(&["increased", "enlarging", "increased in size"])
    }
}

/// `words` must lie in `text`.
pub fn read<'a>(text: &'a str, words: &[Word]) -> Vec<Term<'a>> {
    let mut terms = Vec::with_capacity(words.len());
    let mut at = 0;
    while let Some(word) = words.get(at) {
        let unknown = match word {
            word if word.is_number() => Class::Number,
            word if word.is_sign() => Class::Mark,
            _ => Class::Unknown,
        };
        let (length, class, meaning) = VOCABULARY
            .longest(words[at..].iter().map(|word| word.id))
            .unwrap_or((1, unknown, Meaning::None));
        at += length;
        let span = word.span.start..words[at - 1].span.end;
        terms.push(Term {
            text: &text[span.clone()],
            span,
            class,
            meaning,
        });
    }
    for at in 0..terms.len() {
        refine(&mut terms, at);
    }
    terms
}

/// How far a word looks for the one that it changes.
const REACH: usize = 6;

/// Gives the term at `at` the class that its neighbours call for.
fn refine(terms: &mut [Term], at: usize) {
    use Class::*;
    let class = |at: usize| terms.get(at).map(|term| term.class);
    let after = |skipped: &[Class]| {
        let skips = |&next: &usize| class(next).is_some_and(|class| skipped.contains(&class));
        (at + 1..at + REACH).find(|next| !skips(next)).unwrap_or(at)
    };
    let last = at.checked_sub(1).map(|last| &terms[last]);
    let (through, new) = match terms[at].class {
        // "No change in the effusion" asserts it.
        Deny => {
            let noun = after(&[Size, Time, Plain, Degree, Evidence, Other, Kind]);
            let of = class(noun + 1) == Some(Of);
            let changes = match class(noun) {
                Some(Change)
                    if terms[noun].is_any(&["development", "recurrence", "reaccumulation"]) =>
                {
                    false
                }
                Some(Change) => !matches!(class(noun + 1), Some(Or | Comma | And | Break)),
                Some(Time) => of,
                Some(Ended) => true,
                _ => false,
            };
            let worsening = (at + 1..noun).rfind(|&t| class(t) == Some(Time));
            match class(noun) {
                _ if changes => (noun, Time),
                Some(Of | At) if worsening == Some(noun - 1) => (noun - 1, Time),
                // "Pneumothorax: no".
                None | Some(Comma | Break) if noun == at + 1 && at > 0 => (at, Absent),
                _ => return,
            }
        }
        // "Has not resolved", "nearly complete resolution of".
        Not | Partly => {
            let next = after(&[Degree, Kind, Time, Copula, Break]);
            match class(next) {
                Some(Gone | Ended) => (next, Time),
                Some(Absent) if terms[at].class == Not => (next, Doubt),
                Some(Article | Side | Part) if terms[at].is("near") => (at, At),
                _ => return,
            }
        }
        At if terms[at].is("near") => match after(&[Kind, Time]) {
            next if class(next) == Some(Ended) => (next, Time),
            _ => return,
        },
        // "Resolved left effusion".
        Gone if last.is_none_or(|last| matches!(last.class, Comma | And | With | Break | Time))
            && terms
                .get(at + 1)
                .is_some_and(|next| next.is_modifier() || next.is_noun()) =>
        {
            (at, Ended)
        }
        Absent if at == 0 && terms.len() > 1 && class(1) != Some(Seen) => (at, Deny),
        Change if last.is_some_and(|l| matches!(l.class, Kind | Unknown | Adjective | Hint)) => {
            (at, Unknown)
        }
        // "Unchanged from", "2 cm from".
        Means
            if terms[at].is("from")
                && last.is_some_and(|l| l.is_comparison() || l.class == Unit) =>
        {
            (at, Of)
        }
        // "Both the heart and".
        Side if terms[at].is("both") && !matches!(class(at + 1), Some(Part | Position)) => {
            (at, Aside)
        }
        // "Visualized bones", "previously seen effusion".
        Seen if last
            .is_none_or(|l| matches!(l.class, Article | Deny | Prior | Or | Comma | And))
            && terms
                .get(at + 1)
                .is_some_and(|next| next.is_modifier() || next.is_noun()) =>
        {
            (at, Plain)
        }
        // "On the lateral aspect".
        OtherView
            if terms[at].text.to_ascii_lowercase().ends_with("lateral")
                && terms.get(at + 1).is_some_and(Term::is_place) =>
        {
            (at, At)
        }
        _ => return,
    };
    for term in &mut terms[at..=through] {
        (term.class, term.meaning) = (new, Meaning::None);
    }
}
