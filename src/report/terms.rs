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
            Finding | Part | Unknown | Feature | Study | Summary | Pronoun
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

    /// Whether it names a finding only with its neighbours' help: "pleural or pericardial effusion".
    pub fn is_elliptic(&self) -> bool {
        self.class == Class::Finding
            && self.is_any(&["pleural", "pericardial", "thickening", "fluid", "air"])
    }

    pub fn is_pleural(&self) -> bool {
        let pleural =
            |f: Finding| f.is_a(Finding::PLEURAL_EFFUSION) || f.is_a(Finding::PNEUMOTHORAX);
        self.finding().is_some_and(pleural)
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
        if let Some(finding) = elliptic(&terms, at) {
            (terms[at].class, terms[at].meaning) = (Class::Finding, Meaning::Finding(finding));
        }
        refine(&mut terms, at);
    }
    terms
}

/// How far a word looks for the one that it changes.
const REACH: usize = 6;

/// The finding that the term at `at` names, if its neighbours supply the rest of the name.
fn elliptic(terms: &[Term], at: usize) -> Option<Finding> {
    let joins = |term: &Term| matches!(term.class, Class::And | Class::Or);
    let pleural = |term: &Term| {
        term.text
            .get(..6)
            .is_some_and(|start| start.eq_ignore_ascii_case("pleura"))
    };
    let (term, rest) = (&terms[at], &terms[at + 1..]);
    let after_pleural = || {
        at > 1
            && joins(&terms[at - 1])
            && terms[at - 2].class == Class::Finding
            && pleural(&terms[at - 2])
            && !rest.first().is_some_and(|t| t.is_noun() || t.is("of"))
    };
    let in_pleura = || {
        let mut place = rest.iter().take(REACH).take_while(|t| {
            t.is_place()
                || matches!(
                    t.class,
                    Class::At | Class::Article | Class::Copula | Class::Seen
                )
        });
        place.any(|t| t.class == Class::Part && pleural(t))
    };
    let paired = |name: &str| {
        rest.len() > 1 && joins(&rest[0]) && rest[1].finding().is_some_and(|f| f.name() == name)
    };
    match term.class {
        Class::Plain if term.is("pleural") && paired("pericardial_effusion") => {
            Some(Finding::PLEURAL_EFFUSION)
        }
        Class::Part if term.is("pericardial") && paired("pleural_effusion") => {
            Finding::from_name("pericardial_effusion")
        }
        Class::State if term.is("thickening") && after_pleural() => {
            Some(Finding::PLEURAL_THICKENING)
        }
        Class::Unknown if term.is("fluid") && (after_pleural() || in_pleura()) => {
            Some(Finding::PLEURAL_EFFUSION)
        }
        Class::Unknown if term.is("air") && (after_pleural() || in_pleura()) => {
            Some(Finding::PNEUMOTHORAX)
        }
        _ => None,
    }
}

/// Where a denial is of something about a finding, and so states the finding: "no change in the
/// effusion", "no loculation of the effusion". Gives the last term of what is denied.
fn denied_change(terms: &[Term], at: usize) -> Option<usize> {
    use Class::*;
    let class = |at: usize| terms.get(at).map(|term| term.class);
    let passed = |&next: &usize| match class(next) {
        Some(
            Size | Time | Plain | Degree | Evidence | Other | Kind | Unknown | Feature | Change,
        ) => true,
        Some(Or) => class(next - 1) == Some(Change) && class(next + 1) == Some(Change),
        Some(Copula | Article) => terms[at].class == Not,
        _ => terms.get(next).is_some_and(|term| term.is("enlargement")),
    };
    let last = (at + 1..at + REACH).take_while(passed).last().unwrap_or(at);
    let (noun, next) = (&terms[last], class(last + 1));
    let returns = [
        "development",
        "recurrence",
        "reaccumulation",
        "return",
        "visualization",
        "demonstration",
        "persistence",
        "remnant",
        "residue",
        "residual",
    ];
    let governs = matches!(next, Some(Of | At));
    let mut object = terms.iter().skip(last + 2).take(REACH + 2);
    let finding = object
        .find(|t| !t.is_modifier() && !matches!(t.class, Aspect | Of | Seen | Prior))
        .is_some_and(|t| t.class == Finding);
    let definite = terms.get(last + 2).is_some_and(|t| t.is("the"));
    let changes = (at + 1..=last).any(|t| class(t) == Some(Change));
    let denied = match noun.class {
        _ if next == Some(Ended) && terms[at].class == Deny => return Some(last + 1),
        _ if noun.is_any(&returns) => false,
        _ if changes => !matches!(next, Some(Or | Comma | And | Break)),
        _ if terms[at].class == Not => noun.is("changed") && at == 0,
        Time => governs,
        State => governs && finding,
        Unknown | Feature => governs && finding && definite && !noun.is("xxxx"),
        _ => false,
    };
    denied.then_some(last)
}

/// Whether the side at `at` tells something other than where a finding lies: "shift to the left",
/// "but not on the right", "some is left".
fn is_idle_side(terms: &[Term], at: usize) -> bool {
    let mut before = terms[..at]
        .iter()
        .rev()
        .take(3)
        .filter(|t| t.class != Class::Article);
    let (last, earlier) = (before.next(), before.next());
    let alone = !terms
        .get(at + 1)
        .is_some_and(|t| t.is_noun() || t.is_modifier());
    let denied = earlier.is_some_and(|t| t.is_any(&["not", "none"]))
        && last.is_some_and(|t| t.class == Class::At);
    let remains = terms[at].is("left") && last.is_some_and(|t| t.class == Class::Copula);
    alone && (denied || remains || last.is_some_and(|t| t.is_any(&["to", "toward", "towards"])))
}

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
        Deny | Not if let Some(noun) = denied_change(terms, at) => (noun, Time),
        // "Pneumothorax: no".
        Deny if at > 0 && matches!(class(at + 1), None | Some(Comma | Break)) => (at, Absent),
        // "Difficult to exclude pneumonia".
        Doubt
            if terms[at].text.to_ascii_lowercase().contains(" to ")
                && terms
                    .get(at + 1)
                    .is_some_and(|t| t.is_noun() || t.is_modifier()) =>
        {
            (at, Suggests)
        }
        // "Has not resolved", "nearly complete resolution of".
        Not | Partly => {
            let next = after(&[Degree, Kind, Time, Copula, Break, Unknown]);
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
        // "Left effusion, none on the right".
        Absent
            if terms[at].is("none")
                && class(at + 1) == Some(At)
                && last.is_some_and(|l| l.class != Colon) =>
        {
            (at, Kind)
        }
        Side if is_idle_side(terms, at) => (at, Kind),
        // "Pneumothorax? No."
        Maybe
            if terms[at].is("?")
                && at > 0
                && at + 2 == terms.len()
                && matches!(class(at + 1), Some(Deny | Absent | Seen)) =>
        {
            (at, Colon)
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
