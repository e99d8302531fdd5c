//! What makes a pneumothorax expected: a procedure, a drain, or an earlier report of it.

use std::ops::Range;

use super::words::{Passage, Terms};
use super::{on_same_side, pneumothoraces, sentences};
use crate::domain::{Context, Polarity, Side};
use crate::report::{Report, Section};

/// The published reasons for an exam, less the drains and follow-ups below.
const PROCEDURES: Terms = &[
    "transplant*",
    "thoracic decompress*",
    "thoracent*",
    "postop*",
    "post op",
    "post operat*",
    "surg",
    "surger*",
    "surgic*",
    "postsurg*",
    "oht*",
    "ct remov*",
    "lung tx*",
    "biops*",
    "bx*",
    "lobectom*",
    "bilobectom*",
    "vats*",
    "wedge resec*",
    "segmentectom*",
    "pleurodesis",
];
const FOLLOW_UP: Terms = &["follow up", "followup", "fu", "f u"];
/// What may stand between "follow up" and "pneumothorax".
const FOLLOW_UP_FILLERS: Terms = &[
    "of", "on", "for", "a", "the", "known", "left", "right", "sided", "small", "apical",
];
const DRAINS: Terms = &[
    "chest tube*",
    "chest drain*",
    "thoracostomy tube*",
    "pigtail*",
    "pleural catheter*",
    "pleural drain*",
    "pleurx*",
];
/// A pigtail may lie outside the chest.
const ELSEWHERE: Terms = &[
    "abdom*",
    "quadrant",
    "biliary",
    "cholecyst*",
    "nephr*",
    "ureter*",
    "pericardi*",
    "hepatic",
];
const REMOVED: Terms = &[
    "remov*",
    "pulled",
    "withdraw*",
    "discontinu*",
    "dislodg*",
    "taken out",
    "is out",
    "fell out",
    "came out",
    "tract",
    "track",
    "former",
    "outside",
    "explant*",
];
const IN_PLACE: Terms = &[
    "remain*",
    "place",
    "placed",
    "placement",
    "insert*",
    "stable",
    "unchanged",
    "position*",
    "present",
    "persist*",
    "new",
];
/// What has not happened yet excludes nothing.
const PLANNED: Terms = &[
    "recommend*",
    "consider*",
    "suggest*",
    "advis*",
    "need*",
    "requir*",
    "warrant*",
    "should",
    "may",
    "plan*",
    "pre",
    "preop*",
    "before",
    "await*",
    "pending",
    "scheduled",
    "candidate",
    "amenable",
    "clearance",
];

/// Why a reason for an exam excludes a pneumothorax.
pub struct Reason {
    pub term: String,
    /// Whether it says that the pneumothorax is known or drained, and not merely likely.
    pub known: bool,
}

pub fn reason(text: &str) -> Option<Reason> {
    let passage = Passage::new(text);
    let counts = |term: &Range<usize>| {
        // "s/p biopsy, may need a tube": the biopsy is done.
        let done =
            (passage.before(term.start + 1).take(4)).any(|(_, w)| w.is(&["p", "post*", "after"]));
        !passage.denied(term) && (done || !planned(&passage, term))
    };
    let followed = passage.find(FOLLOW_UP).filter(counts).any(|term| {
        let next = passage
            .from(term.end)
            .find(|(_, w)| !w.is(FOLLOW_UP_FILLERS));
        let last =
            (passage.before(term.start).next()).filter(|(at, _)| !passage.denied_before(*at));
        let sought = passage
            .phrase(&term)
            .any(|w| w.is(&["rule", "r", "exclude"]));
        (next.into_iter().chain(last.filter(|_| !sought)))
            .any(|(_, w)| w.is(&["pneumothora*", "ptx"]))
    });
    let (term, known) = if followed {
        ("follow-up pneumothorax".into(), true)
    } else if let Some(drain) = drains(&passage).find(|drain| drain.in_place) {
        (passage.quote(drain.term), true)
    } else {
        (passage.quote(passage.find(PROCEDURES).find(counts)?), false)
    };
    Some(Reason { term, known })
}

fn planned(passage: &Passage, term: &Range<usize>) -> bool {
    passage.phrase(term).any(|w| w.is(PLANNED))
}

struct Drain {
    term: Range<usize>,
    side: Option<Side>,
    /// False where it is denied or has been removed.
    in_place: bool,
}

fn drains(passage: &Passage) -> impl Iterator<Item = Drain> {
    let spoken_of = |term: &Range<usize>| !passage.phrase(term).any(|w| w.is(ELSEWHERE));
    passage.find(DRAINS).filter(spoken_of).filter_map(|term| {
        let kept = passage.phrase(&term).any(|w| w.is(IN_PLACE));
        // "The chest tube and the central line have been removed"
        let near = |at: usize| {
            let between = &passage.words[at.min(term.start)..at.max(term.start)];
            !between
                .iter()
                .any(|w| w.text == ";" || (kept && w.ends_phrase()))
        };
        let removed = (passage.find_near(REMOVED, term.start))
            .any(|removal| near(removal.start) && !passage.denied_before(removal.start));
        let in_place = !removed && !passage.denied(&term);
        (!in_place || !planned(passage, &term)).then(|| Drain {
            side: passage.side(&term),
            in_place,
            term,
        })
    })
}

/// The sides, where named, that the draft and the reports of the past days speak of.
#[derive(Default)]
pub struct History {
    drained: Vec<Option<Side>>,
    drained_before: Vec<Option<Side>>,
    undrained: Vec<Option<Side>>,
    known: Vec<(Option<Side>, Polarity)>,
    resolved: Vec<Option<Side>>,
}

impl History {
    pub fn new(draft: &Report, context: &Context) -> Self {
        let mut history = Self::default();
        history.note_drains(draft, true);
        // A report that cannot be read excludes nothing.
        for prior in (context.prior_reports.iter()).filter_map(|text| Report::read(text).ok()) {
            history.note_drains(&prior, false);
            let tells_of_end =
                |sentence: Passage| sentence.find(&["resol*", "no longer"]).count() > 0;
            let ends: Vec<bool> = sentences(&prior, |_| true).map(tells_of_end).collect();
            for claim in pneumothoraces(&prior) {
                if claim.polarity != Polarity::Absent {
                    note(&mut history.known, (claim.side, claim.polarity));
                } else if ends[claim.sentence] {
                    note(&mut history.resolved, claim.side);
                }
            }
        }
        history
    }

    fn note_drains(&mut self, report: &Report, current: bool) {
        for sentence in sentences(report, |section| section != Section::Advice) {
            for drain in drains(&sentence) {
                let sides = match (drain.in_place, current) {
                    (true, true) => &mut self.drained,
                    (true, false) => &mut self.drained_before,
                    (false, _) => &mut self.undrained,
                };
                note(sides, drain.side);
            }
        }
    }

    /// The rule by which a pneumothorax on `side` is drained or known. The earlier reports come in
    /// no order, so any word of a removal or a resolution voids what they say of that side.
    pub fn covers(&self, side: Option<Side>, polarity: Polarity) -> Option<&'static str> {
        let touches = |sides: &[Option<Side>], side| {
            (sides.iter()).any(|&s| on_same_side(s, side) || on_same_side(side, s))
        };
        let still = |before, ended| on_same_side(before, side) && !touches(ended, before.or(side));
        if self.drained.iter().any(|&s| on_same_side(s, side)) {
            Some("chest tube in the draft")
        } else if (self.drained_before.iter()).any(|&s| still(s, &self.undrained)) {
            Some("chest tube in a prior report")
        } else {
            // One that was only suspected is news once it is certain.
            let known = |&(before, sureness): &(_, Polarity)| {
                still(before, &self.resolved)
                    && (sureness == Polarity::Present || polarity == Polarity::Uncertain)
            };
            (self.known.iter().any(known)).then_some("known pneumothorax in a prior report")
        }
    }
}

fn note<T: PartialEq>(set: &mut Vec<T>, item: T) {
    if !set.contains(&item) {
        set.push(item);
    }
}
