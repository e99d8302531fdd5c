//! Each place where a draft may be reporting a pneumothorax: its claims, and what the reader of
//! claims passes over because it could not safely be edited.

use std::ops::Range;

use super::denial::is_doubtful;
use super::words::{Passage, Terms, Word};
use crate::domain::{Claim, Finding, Polarity, Side};
use crate::report::{Report, Section};

/// What may stand between "the" and "pneumothorax".
const MODIFIERS: Terms = "left,right,bilateral,sided,new,known,large,moderate,small,tiny,trace,\
    tension,apical,basilar,basal,lateral,anterior,loculated,enlarging,increasing,persistent,\
    residual,recurrent,hydro,hemo,haemo";
/// A pneumothorax that is past, or only thought of.
const UNREAL: Terms = "history,hx,prior,previous,previously,remote,if,unless,risk*,mimic*,simulat*,\
    sensitiv*,insensitiv*,limit*,monitor*,watch";

#[derive(Debug, Clone)]
pub struct Reported {
    /// Bytes of the draft.
    pub span: Range<usize>,
    pub sentence: usize,
    pub side: Option<Side>,
    pub polarity: Polarity,
}

pub fn is_pneumothorax(claim: &Claim) -> bool {
    claim.finding.is_a(Finding::PNEUMOTHORAX)
}

pub fn reported(draft: &Report) -> Vec<Reported> {
    // With no findings after it, a history's header may have swallowed them.
    let only_history = !draft.sentences.iter().any(|s| s.section.makes_claims());
    let denies =
        (draft.claims.iter()).any(|c| is_pneumothorax(c) && c.polarity == Polarity::Absent);
    let mut found: Vec<Reported> = Vec::new();
    for (index, sentence) in draft.sentences.iter().enumerate() {
        let claims = &draft.claims[sentence.claims.clone()];
        let claims: Vec<&Claim> = claims.iter().filter(|c| is_pneumothorax(c)).collect();
        for claim in claims.iter().filter(|c| c.polarity != Polarity::Absent) {
            if found.last().is_none_or(|last| last.span != claim.span) {
                found.push(Reported {
                    span: claim.span.clone(),
                    sentence: index,
                    side: claim.side,
                    polarity: claim.polarity,
                });
            }
        }
        if sentence.section == Section::History && !only_history {
            continue;
        }
        let passage = Passage::new(&draft.text[sentence.span.clone()]);
        for (at, word) in passage.words.iter().enumerate() {
            let (start, term) = (sentence.span.start + word.start, at..at + 1);
            let overlooked = if word.is("one") {
                let last = index.checked_sub(1).filter(|_| sentence.claims.is_empty());
                let last = last.map_or(0..0, |last| draft.sentences[last].claims.clone());
                let mut earlier = draft.claims[last].iter().rev().take(1);
                (!claims.is_empty() || earlier.any(is_pneumothorax)) && is_another(&passage, &term)
            } else if word.is("air,gas") {
                claims.is_empty() && is_pleural_air(&passage, &term)
            } else if !names_it(word) {
                false
            } else if let Some(claim) = claims.iter().find(|c| c.span.contains(&start)) {
                let last = draft.claims[sentence.claims.end - 1].span == claim.span;
                claim.polarity == Polarity::Absent
                    && is_doubtful(&passage, lead(&passage, &term), &term, last)
            } else {
                is_spoken_of(&passage, &term) || !denies && is_suspected(&passage, &term)
            };
            if overlooked {
                found.push(Reported {
                    span: start..start + 1,
                    sentence: index,
                    side: passage.side(passage.phrase(&term)),
                    polarity: Polarity::Uncertain,
                });
            }
        }
    }
    found
}

/// Whether a word is "pneumothorax" or a compound of it, give or take a slip or two.
fn names_it(word: &Word) -> bool {
    let slipped = || {
        // "Hemothorax" is three slips away.
        word.text.starts_with(['p', 'n']) && word.text.len() < 16 && slips(&word.text) <= 2
    };
    word.text.contains("pneumothora")
        || word.is("pneumohemothora*,pneumohaemothora*,pneumohydrothora*,hydroptx")
        || slipped()
}

/// The edit distance to "pneumothorax".
fn slips(text: &str) -> usize {
    const NAME: &[u8] = b"pneumothorax";
    let mut row: Vec<usize> = (0..=NAME.len()).collect();
    for byte in text.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, &letter) in NAME.iter().enumerate() {
            let best = (diagonal + usize::from(letter != byte)).min(row[at].min(row[at + 1]) + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[NAME.len()]
}

/// The first of the modifiers before a noun.
fn lead(passage: &Passage, noun: &Range<usize>) -> usize {
    let modifiers = passage
        .before(noun.start)
        .take_while(|(_, w)| w.is(MODIFIERS));
    noun.start - modifiers.count()
}

/// "None on the right, but there is one on the left"
fn is_another(passage: &Passage, one: &Range<usize>) -> bool {
    let stands_alone = passage.phrase(one).end == one.end
        || passage.has(one.end, "on,at,in,is,has,may,cannot,can,could,remains");
    stands_alone
        && !passage.follows(one.start, "this,that")
        && !passage.denied(one)
        && !passage.holds("previous*,prior", passage.phrase(one))
}

/// "Air in the right pleural space"
fn is_pleural_air(passage: &Passage, air: &Range<usize>) -> bool {
    // "The air collection has increased" takes up a pneumothorax, however far back it was named.
    let taken_up = passage.follows(air.start, "the,this")
        && passage.has(air.end, "collection,component")
        && !passage.holds(
            "subcutaneous,soft,wall,neck,mediastin*,diaphragm*,subdiaphragm*,abdom*",
            passage.clause(air),
        );
    let mut spaces = passage.find_in(
        "pleural space*,pleural cavit*",
        air.end..passage.clause(air).end,
    );
    (taken_up
        || spaces
            .any(|space| passage.holds("in,within", space.start.saturating_sub(3)..space.start)))
        && !passage.holds(
            "no,not,without,free of,clear of,negative,resol*",
            passage.clause(air),
        )
}

/// A misspelt one, or a particular one in advice or a record of a call.
fn is_spoken_of(passage: &Passage, noun: &Range<usize>) -> bool {
    let start = lead(passage, noun);
    let particular = passage.follows(start, "the,this")
        || passage.holds(
            "left,right,bilateral,new,large,moderate,tension",
            start..noun.start,
        )
        || passage.holds("on the left,on the right", noun.end..noun.end + 1)
        || passage.holds(
            "discussed,communicated,notified,critical",
            passage.clause(noun),
        );
    let unknown_word = !passage.has(noun.start, "pneumothorax,pneumothoraces,hydropneumothorax");
    (particular || unknown_word)
        && !passage.surely_denied_before(start)
        && passage.denial_after(noun).is_none()
        && !passage.ended_before(noun)
        && !passage.holds(UNREAL, passage.phrase(noun).start..start)
}

/// "CT is advised to exclude a pneumothorax", "apical lucency, rule out pneumothorax"
fn is_suspected(passage: &Passage, noun: &Range<usize>) -> bool {
    let start = passage.phrase(noun).start;
    let added = start > 0 && passage.holds("exclude,rule out", start..start + 1);
    (added || passage.holds("to exclude,to rule out", start..noun.start))
        && !passage.holds("if", passage.clause(noun))
}
