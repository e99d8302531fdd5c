//! Finding terms in a passage, and whether the passage really says them.

use std::ops::Range;

use crate::domain::Side;

/// Each term is one or more whole words, in lower case. A `*` lets a word go on.
pub type Terms = &'static [&'static str];

/// How many words either way a term's context reaches. It keeps the work linear.
const REACH: usize = 24;

const NEGATORS: Terms = &[
    "no", "not", "non", "without", "never", "neither", "nor", "negative", "denies", "absence",
    "absent", "lack*", "fail*", "hasn", "haven", "isn", "wasn", "didn", "doesn",
];
/// "Cannot exclude tension" and "tension is not ruled out" leave the tension standing.
const DOUBTS: Terms = &["exclud*", "rule", "ruled"];
/// In "no change in the large pneumothorax" the denial is spent on the change.
const CHANGES: Terms = &[
    "chang*",
    "differen*",
    "improv*",
    "decreas*",
    "increas*",
    "resol*",
    "reduc*",
];
const SEEN: Terms = &[
    "seen",
    "present",
    "visible",
    "visualized",
    "identified",
    "evident",
    "apparent",
    "appreciated",
    "demonstrated",
    "place",
    "placed",
    "performed",
    "done",
];
/// Words that start another statement.
const TURNS: Terms = &[
    ";",
    "but",
    "with",
    "and",
    "however",
    "although",
    "though",
    "while",
    "whereas",
    "despite",
    "after",
    "following",
    "since",
    "which",
    "except",
    "now",
];
pub const VERBS: Terms = &[
    "is", "are", "was", "were", "has", "have", "been", "appears", "appear", "remains", "remain",
];

#[derive(Debug)]
pub struct Word {
    /// In lower case. Punctuation that parts phrases is `,`, and that parts clauses is `;`.
    pub text: String,
    /// Its first byte in the passage.
    pub start: usize,
}

impl Word {
    fn matches(&self, pattern: &str) -> bool {
        match pattern.strip_suffix('*') {
            Some(stem) => self.text.starts_with(stem),
            None => self.text == pattern,
        }
    }

    /// Whether it is one of the one-word `terms`.
    pub fn is(&self, terms: Terms) -> bool {
        terms.iter().any(|term| self.matches(term))
    }

    pub fn ends_phrase(&self) -> bool {
        self.text == "," || self.is(TURNS)
    }
}

#[derive(Debug)]
pub struct Passage {
    pub words: Vec<Word>,
}

impl Passage {
    /// Hyphens and slashes part words, so "post-op" is "post op" and "f/u" is "f u".
    pub fn new(text: &str) -> Self {
        let mut words: Vec<Word> = Vec::new();
        let mut in_word = false;
        for (start, c) in text.char_indices() {
            let decimal = in_word && text[start + c.len_utf8()..].starts_with(char::is_numeric);
            let text = match (c, words.last_mut()) {
                (c, Some(word)) if in_word && c.is_alphanumeric() => {
                    word.text.extend(c.to_lowercase());
                    continue;
                }
                (c, _) if c.is_alphanumeric() => Some(c.to_lowercase().collect()),
                ('.' | ',', _) if decimal => None,
                (',' | '(' | ')' | '–' | '—', _) => Some(",".to_owned()),
                (';' | '.' | '!' | '?', _) => Some(";".to_owned()),
                _ => None,
            };
            in_word = c.is_alphanumeric();
            words.extend(text.map(|text| Word { text, start }));
        }
        Self { words }
    }

    /// Where `terms` stand, as ranges of words.
    pub fn find(&self, terms: Terms) -> impl Iterator<Item = Range<usize>> {
        self.find_in(terms, 0..self.words.len())
    }

    /// As [`Self::find`], within reach of the word `at`.
    pub fn find_near(&self, terms: Terms, at: usize) -> impl Iterator<Item = Range<usize>> {
        self.find_in(terms, at.saturating_sub(REACH)..at + REACH)
    }

    fn find_in(&self, terms: Terms, starts: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        starts.filter_map(move |start| {
            terms.iter().find_map(|term| {
                let mut end = start;
                for pattern in term.split(' ') {
                    self.words.get(end).filter(|w| w.matches(pattern))?;
                    end += 1;
                }
                Some(start..end)
            })
        })
    }

    /// The words of a range, to quote. They are a term's words, never free text.
    pub fn quote(&self, range: Range<usize>) -> String {
        let words: Vec<&str> = self.words[range].iter().map(|w| &*w.text).collect();
        words.join(" ")
    }

    /// The words before `at`, nearest first, with their places.
    pub fn before(&self, at: usize) -> impl Iterator<Item = (usize, &Word)> {
        self.words[..at].iter().enumerate().rev().take(REACH)
    }

    /// The words from `at` on, with their places.
    pub fn from(&self, at: usize) -> impl Iterator<Item = (usize, &Word)> {
        (at..).zip(&self.words[at..]).take(REACH)
    }

    /// The other words of a term's phrase, those before it first.
    pub fn phrase(&self, term: &Range<usize>) -> impl Iterator<Item = &Word> {
        let before = self.before(term.start).map(|(_, w)| w);
        let after = self.from(term.end).map(|(_, w)| w);
        (before.take_while(|w| !w.ends_phrase())).chain(after.take_while(|w| !w.ends_phrase()))
    }

    /// The other words of a term's clause.
    pub fn clause(&self, term: &Range<usize>) -> impl Iterator<Item = &Word> {
        let before = self.before(term.start).map(|(_, w)| w);
        let after = self.from(term.end).map(|(_, w)| w);
        (before.take_while(|w| w.text != ";")).chain(after.take_while(|w| w.text != ";"))
    }

    /// The side that a term's phrase names.
    pub fn side(&self, term: &Range<usize>) -> Option<Side> {
        self.phrase(term).find_map(|word| match &*word.text {
            "left" => Some(Side::Left),
            "right" => Some(Side::Right),
            "bilateral" | "bilaterally" => Some(Side::Bilateral),
            _ => None,
        })
    }

    /// Whether a denial before the word `at` reaches it.
    pub fn denied_before(&self, at: usize) -> bool {
        let alternative = |w: &Word| w.is(&["or", "nor"]);
        // A denial crosses commas only in a list: "no effusion, shift or tension".
        let mut listed = (self.from(at).map(|(_, w)| w))
            .take_while(|w| !w.is(TURNS) && !w.is(&["without", "no", "not", "pneumothora*"]))
            .any(alternative);
        let mut alternatives = false;
        for (place, word) in self.before(at) {
            let spent = word.is(CHANGES) && self.words[place + 1].is(&["in", "of"]);
            if word.is(NEGATORS) {
                return true;
            } else if word.is(TURNS)
                || word.is(DOUBTS)
                || (spent && !alternatives)
                || (word.text == "," && !listed)
            {
                return false;
            }
            alternatives |= alternative(word);
            listed |= alternatives;
        }
        false
    }

    /// Where a noun's own phrase goes on to deny it: "the shift is not seen".
    pub fn denial_after(&self, term: &Range<usize>) -> Option<Range<usize>> {
        let phrase = || self.from(term.end).take_while(|(_, w)| !w.ends_phrase());
        let (at, word) = phrase()
            .find(|(_, w)| w.is(&["not", "isn", "longer", "absent", "none", "resolved"]))?;
        let mut rest = phrase().filter(|(place, _)| *place > at);
        (!word.is(&["not", "isn"]) || rest.any(|(_, w)| w.is(SEEN))).then_some(at..at + 1)
    }

    /// Whether a noun is denied on either side.
    pub fn denied(&self, term: &Range<usize>) -> bool {
        self.denied_before(term.start) || self.denial_after(term).is_some()
    }
}
