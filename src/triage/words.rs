//! Finding terms in a passage, and whether the passage really says them.

use std::ops::Range;

use crate::domain::Side;

/// Terms parted by commas. Each is one or more whole words, in lower case, and a `*` lets a word
/// go on.
pub type Terms = &'static str;

/// How many words either way a term's context reaches. It keeps the work linear.
const REACH: usize = 24;

const ABBREVIATIONS: [(&str, &str); 15] = [
    ("w o", "without"),
    ("s p", "post"),
    ("r o", "exclude"),
    ("h o", "history"),
    ("f u", "followup"),
    ("d c", "discontinued"),
    ("follow up", "followup"),
    ("fu", "followup"),
    ("l", "left"),
    ("lt", "left"),
    ("r", "right"),
    ("rt", "right"),
    ("lg", "large"),
    ("ptx", "pneumothorax"),
    ("pneumo thorax", "pneumothorax"),
];
pub const NEGATORS: Terms = "no,not,without,never,neither,nor,nothing,negative,denies,absence,absent,\
    lack*,fail*,hasn,haven,isn,wasn,didn,doesn";
/// "Cannot exclude tension" and "tension is not ruled out" leave the tension standing.
const DOUBTS: Terms = "exclud*,rule,ruled";
/// In "no change in the large pneumothorax" the denial is spent on the change.
const CHANGES: Terms = "chang*,differen*,improv*,decreas*,increas*,resol*,reduc*";
const SEEN: Terms = "seen,present,visible,visuali*,identified,evident,apparent,appreciated,noted,\
    demonstrated,place,placed,situ,inserted,performed,done";
/// Words that start another statement.
const TURNS: Terms = ";,but,with,and,however,although,though,while,whereas,despite,after,\
    following,since,which,except,now,where,because,due,causing,besides,apart,aside";
pub const VERBS: Terms = "is,are,was,were,has,have,had,been,appears,appear,remains,remain";
pub const PARTLY: Terms = "near,nearly,almost,partial*,partly,incomplete*,mostly,largely,essentially,virtually,substantially,not,no";

#[derive(Debug)]
pub struct Word {
    /// In lower case. Punctuation that parts phrases is `-`, and that parts clauses is `;`.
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
        terms.split(',').any(|term| self.matches(term))
    }

    pub fn is_comma(&self) -> bool {
        self.text == "-"
    }

    pub fn ends_phrase(&self) -> bool {
        self.is_comma() || self.is(TURNS)
    }

    pub fn side(&self) -> Option<Side> {
        match &*self.text {
            "left" => Some(Side::Left),
            "right" => Some(Side::Right),
            "bilateral" | "bilaterally" => Some(Side::Bilateral),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Passage {
    pub words: Vec<Word>,
}

impl Passage {
    /// Hyphens and slashes part words, so "post-op" is "post op". Abbreviations are spelt out.
    pub fn new(text: &str) -> Self {
        let split = Self { words: split(text) };
        let (mut words, mut at) = (Vec::new(), 0);
        while let Some(word) = split.words.get(at) {
            let short = (ABBREVIATIONS.iter())
                .find_map(|(short, long)| Some((split.end_of(short, at)?, *long)));
            let (end, text) = short.unwrap_or((at + 1, &word.text));
            words.push(Word {
                text: text.to_owned(),
                start: word.start,
            });
            at = end;
        }
        Self { words }
    }

    fn end_of(&self, term: &str, start: usize) -> Option<usize> {
        term.split(' ').try_fold(start, |at, pattern| {
            self.words.get(at)?.matches(pattern).then_some(at + 1)
        })
    }

    /// Whether there is a word `at`, and it is one of the one-word `terms`.
    pub fn has(&self, at: usize, terms: Terms) -> bool {
        self.words.get(at).is_some_and(|word| word.is(terms))
    }

    /// Whether the word before `at` is one of the one-word `terms`.
    pub fn follows(&self, at: usize, terms: Terms) -> bool {
        at > 0 && self.has(at - 1, terms)
    }

    /// Where `terms` stand, as ranges of words.
    pub fn find(&self, terms: Terms) -> impl Iterator<Item = Range<usize>> {
        self.find_in(terms, 0..self.words.len())
    }

    pub fn find_in(&self, terms: Terms, at: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        at.filter_map(move |start| {
            (terms.split(',')).find_map(|term| Some(start..self.end_of(term, start)?))
        })
    }

    pub fn holds(&self, terms: Terms, at: Range<usize>) -> bool {
        self.find_in(terms, at).next().is_some()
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

    fn around(&self, term: &Range<usize>, ends: fn(&Word) -> bool) -> Range<usize> {
        let before = self.before(term.start).take_while(|(_, w)| !ends(w));
        let after = self.from(term.end).take_while(|(_, w)| !ends(w));
        term.start - before.count()..term.end + after.count()
    }

    pub fn phrase(&self, term: &Range<usize>) -> Range<usize> {
        self.around(term, Word::ends_phrase)
    }

    pub fn clause(&self, term: &Range<usize>) -> Range<usize> {
        self.around(term, |word| word.text == ";")
    }

    /// The first side that these words name.
    pub fn side(&self, at: Range<usize>) -> Option<Side> {
        self.words[at].iter().find_map(Word::side)
    }

    /// The place of the denial before the word `at` that reaches it.
    fn denial_before(&self, at: usize) -> Option<usize> {
        if self.follows(at, "non") {
            return Some(at - 1);
        }
        let alternative = |w: &Word| w.is("or,nor");
        // A denial crosses commas only in a list: "no effusion, shift or tension".
        let mut listed = (self.from(at).map(|(_, w)| w))
            .take_while(|w| !w.is(TURNS) && !w.is("without,no,not,pneumothora*"))
            .any(alternative);
        let mut alternatives = false;
        for (place, word) in self.before(at) {
            let spent = word.is(CHANGES) && self.has(place + 1, "in,of");
            if word.is(NEGATORS) {
                return Some(place);
            } else if word.is(TURNS)
                || word.is(DOUBTS)
                || (spent && !alternatives)
                || (word.is_comma() && !listed)
            {
                return None;
            }
            alternatives |= alternative(word);
            listed |= alternatives;
        }
        None
    }

    /// Whether a denial before the word `at` may reach it.
    pub fn denied_before(&self, at: usize) -> bool {
        self.denial_before(at).is_some()
    }

    /// Whether one surely does. "No shift from the large pneumothorax" takes its size for granted,
    /// and "no lung markings" is itself a sign.
    pub fn surely_denied_before(&self, at: usize) -> bool {
        self.denial_before(at).is_some_and(|denial| {
            let lead = (self.before(at).take(3)).take_while(|(_, w)| !w.is("or,nor,of,-"));
            let granted = lead
                .filter(|(place, _)| *place > denial)
                .any(|(_, w)| w.is("the,this"));
            !granted
                && !self.holds(
                    "markings,from,given,secondary,owing,suggests,indicates",
                    denial..at,
                )
        })
    }

    /// Where a noun's own phrase goes on to deny it: "the shift is not seen", "tension: none".
    pub fn denial_after(&self, term: &Range<usize>) -> Option<usize> {
        let end = self.phrase(term).end;
        (term.end..end).find(|&at| match &*self.words[at].text {
            "not" | "isn" | "longer" => self.holds(SEEN, at..end.min(at + 4)),
            "no" | "none" | "absent" | "negative" => at + 1 == end,
            "resolved" => !self.holds(PARTLY, term.end..at),
            _ => false,
        })
    }

    /// Whether a noun is wholly over: "resolution of the shift".
    pub fn ended_before(&self, term: &Range<usize>) -> bool {
        let lead = self.phrase(term).start..term.start;
        self.holds("resolution of,resolved", lead.clone()) && !self.holds(PARTLY, lead)
    }

    /// Whether a noun may be denied on either side.
    pub fn denied(&self, term: &Range<usize>) -> bool {
        self.denied_before(term.start) || self.denial_after(term).is_some()
    }
}

fn split(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut previous = ' ';
    for (start, c) in text.char_indices() {
        let next_is = |kind: fn(char) -> bool| text[start + c.len_utf8()..].starts_with(kind);
        let decimal = matches!(c, '.' | ',') && previous.is_numeric() && next_is(char::is_numeric);
        // "6cm" is two words.
        let goes_on = previous.is_alphanumeric()
            && c.is_alphanumeric()
            && previous.is_numeric() == c.is_numeric();
        let text = match (c, words.last_mut()) {
            (_, Some(word)) if decimal => {
                word.text.push('.');
                continue;
            }
            (c, Some(word)) if goes_on => {
                word.text.extend(c.to_lowercase());
                None
            }
            (c, _) if c.is_alphanumeric() || c == '%' => Some(c.to_lowercase().collect()),
            ('.', Some(word)) if word.is("lt,rt,vs,approx") => None,
            ('?', _) if previous.is_whitespace() => Some("query".to_owned()),
            ('-', _) if previous.is_whitespace() && next_is(char::is_whitespace) => {
                Some("-".to_owned())
            }
            (',' | '(' | ')' | '–' | '—', _) => Some("-".to_owned()),
            (';' | '.' | '!' | '?' | '|', _) => Some(";".to_owned()),
            _ => None,
        };
        previous = c;
        words.extend(text.map(|text| Word { text, start }));
    }
    words
}
