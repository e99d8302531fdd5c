//! What a draft's own words say of a pneumothorax: that it is grave, or minor.

use std::ops::Range;

use super::words::{Passage, Terms, VERBS, Word};
use crate::domain::Claim;
use crate::report::Report;

/// The published list, as stems.
const MINOR: Terms = &[
    "decreas*",
    "stable",
    "smaller",
    "improv*",
    "resolv*",
    "resolution",
    "suggestion",
    "subtle",
    "minimal*",
    "tiny",
    "trace",
];
const LARGE: Terms = &["large", "massive", "huge", "extensive"];
const ENLARGING: Terms = &[
    "enlarg*",
    "larger",
    "bigger",
    "increas*",
    "worse*",
    "grow*",
    "grew",
    "expanding",
    "progressed",
    "progressing",
    "progression",
    "now moderate*",
];
const MOVED: Terms = &["shift*", "deviat*", "displac*", "mass effect"];
const MIDLINE: Terms = &[
    "mediastin*",
    "cardiomediastin*",
    "trachea",
    "tracheal",
    "midline",
];
/// Things that a size or a change may describe, beside the lexicon's findings.
const OTHER_THINGS: Terms = &[
    "aeration",
    "appearance",
    "bore",
    "cardiac",
    "cardiomediastin*",
    "catheter*",
    "changes",
    "collapse",
    "contour*",
    "devices",
    "drain*",
    "fluid",
    "heart",
    "lines",
    "lungs",
    "markings",
    "mediastin*",
    "shift",
    "silhouette",
    "tube*",
    "subcutaneous",
    "volumes",
];
/// Words after which an adjective's noun no longer follows.
const ASIDES: Terms = &[
    "compared", "from", "than", "on", "at", "without", "or", "when", "given", "post", "adjacent",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subject {
    Pneumothorax,
    Other,
}

/// The sentence of one claim, with each noun marked as that claim or something else.
pub struct Mention {
    passage: Passage,
    subjects: Vec<Option<Subject>>,
}

impl Mention {
    pub fn new(report: &Report, claim: &Claim) -> Self {
        let mut span = report.sentences[claim.sentence].span.clone();
        // A line break may have parted "Large" from "right pneumothorax".
        if let Some(last) = report.sentences[..claim.sentence].last() {
            let open = report.text[..span.start]
                .trim_end()
                .ends_with(char::is_alphabetic);
            let goes_on = report.text[span.clone()].starts_with(char::is_lowercase);
            if open && goes_on && last.claims.is_empty() {
                span.start = last.span.start;
            }
        }
        if let Some(next) = report.sentences.get(claim.sentence + 1) {
            let opening = report.text[next.span.clone()].split_whitespace().next();
            if opening.is_some_and(|w| ["it", "this"].iter().any(|p| w.eq_ignore_ascii_case(p))) {
                span.end = next.span.end;
            }
        }
        let passage = Passage::new(&report.text[span.clone()]);
        let mut subjects: Vec<_> = (passage.words.iter().enumerate())
            .map(|(at, word)| {
                // "Stable appearance of the pneumothorax" is about the pneumothorax.
                let leads_on = passage.words.get(at + 1).is_some_and(|w| w.text == "of")
                    && word.text == "appearance";
                let trails = at > 0 && passage.words[at - 1].text == "in";
                (word.is(OTHER_THINGS) && !leads_on && !trails).then_some(Subject::Other)
            })
            .collect();
        let mut mark = |bytes: &Range<usize>, subject| {
            let place = |byte| (passage.words).partition_point(|w| span.start + w.start < byte);
            subjects[place(bytes.start)..place(bytes.end)].fill(Some(subject));
        };
        let near = |other: &&Claim| span.contains(&other.span.start) && !other.qualifiers.blanket;
        for other in report.claims.iter().filter(near) {
            mark(&other.span, Subject::Other);
        }
        mark(&claim.span, Subject::Pneumothorax);
        // "A subtle lucency that may be a pneumothorax"
        for (word, subject) in passage.words.iter().zip(&mut subjects) {
            if word.is(&["lucen*"]) && span.start + word.start < claim.span.start {
                *subject = Some(Subject::Pneumothorax);
            }
        }
        Self { passage, subjects }
    }

    /// "large" or "enlarging", if the sentence may be saying so.
    pub fn grave(&self) -> Option<&'static str> {
        let passage = &self.passage;
        let said = |terms| {
            passage.find(terms).any(|cue| {
                let former = (passage.before(cue.start).next())
                    .is_some_and(|(_, w)| w.is(&["previously", "formerly"]));
                !former && !passage.denied_before(cue.start) && self.may_describe(cue.start)
            })
        };
        // "Complete pneumothorax", "total collapse of the lung"
        let complete = passage.find(&["complete", "total"]).any(|cue| {
            let mut rest = passage.from(cue.end).map(|(_, word)| word);
            let noun = rest.find(|w| !w.is(&["left", "right", "sided", "lung"]));
            noun.is_some_and(|w| w.is(&["pneumothora*", "collapse"]))
                && !passage.denied_before(cue.start)
                && !passage.phrase(&cue).any(|w| w.is(&["lobe", "lobar"]))
        });
        if complete || said(LARGE) {
            Some("large")
        } else {
            said(ENLARGING).then_some("enlarging")
        }
    }

    /// Whether it gives a size of its own, which another sentence's "tiny" then cannot replace.
    pub fn is_moderate(&self) -> bool {
        (self.passage.find(&["moderate*"])).any(|cue| self.may_describe(cue.start))
    }

    /// The word that surely calls it minor or settling.
    pub fn minor(&self) -> Option<String> {
        let passage = &self.passage;
        let awaited = |cue: &Range<usize>| {
            let aims: Terms = &[
                "recommend*",
                "ensure",
                "until",
                "document",
                "confirm",
                "assess",
            ];
            (passage
                .before(cue.start)
                .take_while(|(_, w)| !w.ends_phrase()))
            .any(|(_, w)| w.is(aims) || w.is(&["previously", "formerly"]))
        };
        (passage.find(MINOR))
            .find(|cue| {
                !passage.denied_before(cue.start) && !awaited(cue) && self.describes(cue.start)
            })
            .map(|cue| passage.quote(cue))
    }

    /// The first subject from `at` on, short of a word that `stops`.
    fn next(&self, at: usize, stops: impl Fn(&Word) -> bool) -> Option<(usize, Subject)> {
        (self.passage.from(at).take_while(|(_, w)| !stops(w)))
            .find_map(|(place, _)| Some((place, self.subjects[place]?)))
    }

    /// The noun that the word `at` stands before: "tiny left pneumothorax".
    fn noun_of(&self, at: usize) -> Option<(usize, Subject)> {
        self.next(at, |w| w.ends_phrase() || w.is(VERBS) || w.is(ASIDES))
    }

    /// Whether the word `at` looks back to the pneumothorax, alone or with others that are joined
    /// to it by one of `joins`: "the pneumothorax and the effusion are stable".
    fn looks_back(&self, at: usize, joins: Terms) -> Option<bool> {
        let (mut passed_other, mut joined) = (false, false);
        for (place, word) in self.passage.before(at) {
            match self.subjects[place] {
                Some(Subject::Pneumothorax) => return Some(!passed_other || joined),
                Some(Subject::Other) => passed_other = true,
                None if passed_other && (word.is(VERBS) || word.is(&[",", ";", "but"])) => break,
                None => joined |= word.is(joins),
            }
        }
        passed_other.then_some(false)
    }

    fn describes(&self, at: usize) -> bool {
        if let Some((_, subject)) = self.noun_of(at) {
            return subject == Subject::Pneumothorax;
        }
        // In "with minimal blunting" the word has a noun of its own, though not a known one.
        let opens = (self.passage.before(at).next()).is_some_and(|(_, w)| w.ends_phrase());
        let has_noun = self.passage.words.get(at + 1).is_some_and(|w| {
            let no_noun = &[
                "in", "over", "size", "appear*", "small", "left", "right", "apical",
            ];
            !w.ends_phrase() && !w.is(ASIDES) && !w.is(no_noun) && !w.text.ends_with("ly")
        });
        match self.looks_back(at, &["are", "have", "both"]) {
            Some(back) => back && !(opens && has_noun),
            None => {
                !has_noun && matches!(self.next(at, |_| false), Some((_, Subject::Pneumothorax)))
            }
        }
    }

    fn may_describe(&self, at: usize) -> bool {
        let reaches = |from, stops: fn(&Word) -> bool| {
            matches!(self.next(from, stops), Some((_, Subject::Pneumothorax)))
        };
        match self.noun_of(at) {
            Some((_, Subject::Pneumothorax)) => true,
            // "Increasing effusion and right pneumothorax"
            Some((noun, Subject::Other)) => {
                let mut rest = self.passage.from(noun);
                let after = rest.find(|(place, _)| self.subjects[*place] != Some(Subject::Other));
                after.is_some_and(|(place, word)| {
                    word.text == "and"
                        && reaches(place + 1, |w| {
                            !w.is(&["left", "right", "pneumothora*", "hydropneumothora*"])
                        })
                })
            }
            None => match self.looks_back(at, &["are", "have", "both", "with"]) {
                Some(true) => true,
                // "An effusion and a large, loculated pneumothorax"
                Some(false) => {
                    let opens = (self.passage.before(at).next())
                        .is_some_and(|(_, w)| w.is(&["a", "an", "and", "with", "new"]));
                    opens && reaches(at, |w| w.text == ";" || w.is(VERBS))
                }
                None => reaches(at, |_| false),
            },
        }
    }
}

/// The sign of pressure that a sentence reports, if any.
pub fn pressure(sentence: &Passage) -> Option<&'static str> {
    let stands = |cue: &Range<usize>| {
        // "Not seen on the prior study" makes it new, not absent.
        let now = |denial: Range<usize>| {
            let rest = sentence
                .from(denial.end)
                .take_while(|(_, w)| !w.ends_phrase());
            !rest
                .into_iter()
                .any(|(_, w)| w.is(&["previous*", "prior", "before", "earlier"]))
        };
        !sentence.denied_before(cue.start) && !sentence.denial_after(cue).is_some_and(now)
    };
    let shift = |cue: &Range<usize>| match sentence.words[cue.start].is(&["shift*"]) {
        true => sentence.clause(cue).any(|w| {
            w.is(MIDLINE) || w.is(&["leftward", "rightward", "contralateral", "pneumothora*"])
        }),
        false => sentence.phrase(cue).any(|w| w.is(MIDLINE)),
    };
    if sentence.find(&["tension"]).any(|cue| stands(&cue)) {
        Some("tension")
    } else {
        (sentence.find(MOVED).any(|cue| stands(&cue) && shift(&cue))).then_some("mediastinal shift")
    }
}
