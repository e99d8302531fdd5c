//! One sentence, taken apart.

use std::ops::Range;

use super::mentions::{self, Mention};
use super::phrases::{self, Link, Phrase, has};
use super::place::{self, Place};
use super::scope::{self, Scope};
use super::terms::Term;
use super::vocabulary::Class;
use crate::domain::{Finding, Polarity, Side};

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

/// Phrases and predicates are read no further than this, which keeps the reading linear.
pub const READ_MAX_TERMS: usize = 80;
/// The most terms in a label.
const LABEL_MAX_TERMS: usize = 12;

/// Whether the words after a colon have a subject of their own, unlike "Heart: enlarged".
fn has_subject(terms: &[Term], colon: usize) -> bool {
    let name = &terms[colon.saturating_sub(LABEL_MAX_TERMS)..colon];
    let rest = terms[colon + 1..].iter().take(LABEL_MAX_TERMS);
    let rest = rest.take_while(|t| !matches!(t.class, Class::Comma | Class::Break | Class::With));
    let answered = terms
        .get(colon + 1)
        .is_some_and(|t| t.class == Class::State);
    let heading = !has(name, &[Class::Finding]);
    // "Soft tissues: edema" is no pulmonary edema.
    if !name.is_empty()
        && name
            .iter()
            .all(|t| t.part().is_some_and(|part| part.outside))
    {
        return false;
    }
    let stated = answered && heading && has(name, &[Class::Part]);
    rest.enumerate().any(|(at, term)| match term.class {
        Class::Finding => !(stated && at > 1),
        Class::Part => heading,
        class => class == Class::There,
    })
}

/// Takes a label such as "Left lung:" off the front of `terms`, unless the rest needs it for a
/// subject. Gives the side that it names.
pub fn take_label(terms: &mut Vec<Term>) -> Option<Option<Side>> {
    let mut opening = terms.iter().take(LABEL_MAX_TERMS);
    let colon = opening.position(|t| t.class == Class::Colon)?;
    let (name, rest) = (&terms[..colon], &terms[colon + 1..]);
    let echoed = |term: &Term| rest.iter().any(|other| other.finding() == term.finding());
    let mut findings = name.iter().filter(|t| t.class == Class::Finding).peekable();
    let heading = findings.peek().is_none() || findings.any(echoed) || has(rest, &[Class::Deny]);
    let cues = [Class::State, Class::Deny, Class::Advice, Class::Suggests];
    let worded = has(name, &cues) || name.iter().any(Term::is_verb);
    if worded || !(rest.is_empty() || heading && has_subject(terms, colon)) {
        return None;
    }
    let side = Place::of(name, None).side;
    terms.drain(..=colon);
    Some(side)
}

impl<'a> Parse<'a> {
    pub(super) fn new(mut terms: Vec<Term<'a>>, setting: Option<Side>) -> Self {
        let cues = [Class::Deny, Class::Suggests, Class::Advice, Class::Shows];
        for colon in 0..terms.len() {
            let cued = colon > 0 && cues.contains(&terms[colon - 1].class);
            if terms[colon].class == Class::Colon && !cued && has_subject(&terms, colon) {
                terms[colon].class = Class::Break;
            }
        }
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

    /// What the words before and after a phrase make of it.
    pub fn polarity(&self, phrase: usize) -> Polarity {
        let said = self.said(phrase);
        let said = &self.terms[said.start..said.end.min(said.start + READ_MAX_TERMS)];
        match (self.scopes[phrase].polarity, scope::predicated(said)) {
            (Polarity::Absent, _) => Polarity::Absent,
            (_, Some(polarity)) | (polarity, None) => polarity,
        }
    }

    /// The state that an earlier phrase lends: "normal mediastinum and heart size".
    pub fn lent_state(&self, phrase: usize) -> Option<usize> {
        let (terms, phrases) = (&self.terms, &self.phrases);
        let modifiers = |at: usize| &terms[phrases[at].modifiers()];
        let mut earlier = (self.scopes[phrase].list.start..phrase).rev().take(4);
        let lender = earlier.find(|&at| has(modifiers(at), &[Class::State, Class::Time]))?;
        let state = (phrases[lender].modifiers()).find(|&at| terms[at].class == Class::State)?;
        let bare =
            (modifiers(phrase).iter()).all(|t| matches!(t.class, Class::Article | Class::Plain));
        let spreads = terms[state].state() == Some("normal") || phrases[phrase].link == Link::And;
        let anatomy = [lender, phrase]
            .iter()
            .all(|&at| terms[phrases[at].head].class != Class::Finding);
        (bare && spreads && anatomy).then_some(state)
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
        let denied = scope.polarity == Polarity::Absent;
        let apart = |t: &Term| {
            matches!(t.class, Class::Article | Class::Time)
                || t.is_size()
                || t.class == Class::State && !denied
        };
        let modifiers = |at: usize| self.phrases[at].modifiers().take(LABEL_MAX_TERMS);
        let series = denied || self.phrases[scope.list.end - 1].link >= Link::And;
        let bare = series
            && phrase > scope.list.start
            && !modifiers(phrase).any(|at| apart(&self.terms[at]));
        modifiers(scope.list.start).filter(move |&at| {
            let term = &self.terms[at];
            bare && (term.class == Class::Time && !term.is_any(&["prior", "previous", "known"])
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

    /// Whether it calls the study normal in a way that `finding` belies: "No acute abnormality."
    pub fn is_belied_by(&self, finding: Finding) -> bool {
        let bony = [
            "bony",
            "bone",
            "osseous",
            "osseus",
            "skeletal",
            "musculoskeletal",
            "spine",
            "rib",
            "ribs",
        ];
        let bone = |t: &Term| {
            t.is_any(&bony) || t.part().is_some_and(|p| p.shows.contains_key("osteopenic"))
        };
        (0..self.phrases.len()).any(|at| {
            let phrase = &self.phrases[at];
            let words = &self.terms[phrase.body..phrase.end];
            let subject = match phrase.link {
                Link::With if at > 0 => &self.terms[self.phrases[at - 1].noun()],
                _ => &[],
            };
            let lead = self.terms[self.lead(at)].iter().take(READ_MAX_TERMS);
            let about = || words.iter().chain(lead.clone()).chain(subject);
            let said = || {
                self.terms[self.said(at)]
                    .iter()
                    .take(READ_MAX_TERMS)
                    .chain(words)
            };
            let continued = at > 0
                && phrase.link == Link::Or
                && has(&self.terms[self.phrases[at - 1].all()], &[Class::Deny]);
            let denied = (continued || self.polarity(at) == Polarity::Absent)
                && has(words, &[Class::Summary]);
            let normal =
                said().any(|t| t.state() == Some("normal") || t.is_any(&["negative", "healthy"]));
            let clear = said().any(|t| t.state() == Some("clear"));
            let heart = |t: &Term| t.is_any(&["cardiac", "heart", "cardiopulmonary"]);
            let lungs = about().any(|t| t.is_any(&["lung", "lungs", "lung fields", "pulmonary"]));
            let whole = |t: &Term| {
                matches!(t.class, Class::Study | Class::Summary)
                    || t.is_any(&[
                        "chest",
                        "thorax",
                        "cardiopulmonary",
                        "lung",
                        "lungs",
                        "lung fields",
                    ])
            };
            let general = (normal || clear) && (self.terms.len() == 1 || words.iter().any(whole));
            let excepted = about().chain(said()).any(|t| t.class == Class::Otherwise);
            let covered = match finding {
                _ if about().any(bone) => finding == Finding::FRACTURE,
                _ if about().any(|t| t.part().is_some_and(|part| part.outside)) => false,
                _ if clear && !denied => finding.is_a(Finding::OPACITY) && !excepted,
                Finding::CARDIOMEGALY | Finding::FRACTURE | Finding::HERNIA => {
                    !lungs || about().any(heart)
                }
                _ => true,
            };
            (denied || general) && covered
        })
    }
}
