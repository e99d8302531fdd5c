//! A second opinion on a denial. The reader of claims leans towards "absent", which is the safe
//! side for an edit and the unsafe one here.

use std::ops::Range;

use super::words::{NEGATORS, Passage, Terms};

const ENDED: Terms = "resol*,clear*,evacuat*,disappear*,gone";
const DENIED_AFTER: Terms = "not,no,none,absent,negative,nil,excluded,ruled,isn,never";
const RETURNED: Terms = "reaccumul*,re accumul*,recurred,returned,persists,gone from,now moderate,\
    now small,now large,now present";

/// Whether a pneumothorax that was read as absent may be there after all. Its modifiers begin at
/// `lead`, and it is `last` if the sentence names no finding after it.
pub fn is_doubtful(passage: &Passage, lead: usize, noun: &Range<usize>, last: bool) -> bool {
    let clause = passage.clause(noun);
    let mut returns = passage.find_in(RETURNED, noun.end..clause.end);
    if last && returns.any(|cue| !passage.denied_before(cue.start) && cue.start > noun.end) {
        return true;
    }
    let denied_after = (noun.end..clause.end)
        .find(|&at| passage.has(at, DENIED_AFTER) || passage.has(at, ENDED))
        .filter(|&at| !is_of_something_else(passage, noun, at));
    let mut before = passage.before(noun.start);
    let cue = before.find(|(_, w)| w.is(NEGATORS) || w.is(ENDED) || w.is("free,devoid,rather"));
    let denied_before = match cue {
        Some((at, _)) => !is_spent(passage, at, lead, noun),
        // A list may be longer than a denial's reach here.
        None => passage.before(noun.start).count() < noun.start,
    };
    denied_after.is_none() && !denied_before
}

/// Whether the denial `at`, after the noun, is of another side or time.
fn is_of_something_else(passage: &Passage, noun: &Range<usize>, at: usize) -> bool {
    let (own, denial) = (passage.phrase(noun), passage.phrase(&(at..at + 1)));
    let sides = [own, denial.clone()].map(|phrase| passage.side(phrase));
    let then = "previously,initially,earlier,on prior,on the prior";
    matches!(sides, [Some(own), Some(denied)] if own != denied)
        || passage.has(at, "not,absent") && passage.holds(then, at..denial.end)
}

/// Whether the denial `at` is used up before it comes to the noun.
fn is_spent(passage: &Passage, at: usize, lead: usize, noun: &Range<usize>) -> bool {
    let between = |terms| passage.holds(terms, at..noun.start);
    // "No lung markings, which suggests a pneumothorax"
    let sign = between("markings,vessels,vascularity")
        && between("suggest*,indicat*,represent*,concerning,consistent,compatible,keeping,due")
        && !between("to suggest,to indicate,or,abnormal")
        && !passage.denied_before(at);
    // "No fracture to explain the pneumothorax"
    let granted = passage.follows(lead, "the,this")
        && passage.follows(
            lead - 1,
            "explain,for,from,with,by,to,in,about,around,accompan*,-",
        )
        && !between("previous*,prior,resol*");
    // "Evacuation of the effusion with a pneumothorax"
    let another = between("doubt,and a,and new")
        || passage.has(at, ENDED) && (between("with") || passage.denied_before(at));
    // "No chest tube, tension pneumothorax" is no list.
    let spliced = lead < noun.start
        && passage.follows(lead, "-")
        && !passage.denied_before(lead)
        && !passage.has(at, ENDED)
        && !between("or,nor");
    sign || granted || another || spliced
}
