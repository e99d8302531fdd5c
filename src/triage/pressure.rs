//! Signs, anywhere in the findings, that a pneumothorax is pressing on the chest.

use std::ops::Range;

use super::words::{Passage, Terms};

const MOVED: Terms = "shift*,deviat*,displac*,push*,moved,mass effect";
const MIDLINE: Terms = "mediastin*,cardiomediastin*,trachea,tracheal,midline,heart,cardiac";
const OFF_CENTRE: Terms = "not midline,longer midline,off midline,not central,longer central";

pub fn pressure(sentence: &Passage) -> Option<&'static str> {
    let stands = |cue: &Range<usize>| {
        let phrase = sentence.phrase(cue);
        // "Not seen on the prior study" makes it new, not absent.
        let now = |denial| {
            !sentence.holds(
                "previous*,prior,before,earlier,yesterday",
                denial..phrase.end,
            )
        };
        !sentence.surely_denied_before(cue.start)
            && !sentence.denial_after(cue).is_some_and(now)
            && !sentence.ended_before(cue)
            && !sentence.holds(
                "monitor for,watch for,risk of,risk for",
                phrase.start..cue.start,
            )
    };
    let said = |terms, about: &dyn Fn(&Range<usize>) -> bool| {
        sentence.find(terms).any(|cue| about(&cue) && stands(&cue))
    };
    let near = |terms, cue: &Range<usize>| sentence.holds(terms, sentence.phrase(cue));
    let moves_the_midline = |cue: &Range<usize>| match sentence.has(cue.start, "shift*,mass") {
        true => {
            sentence.has(cue.start, "shift")
                || sentence.holds(MIDLINE, sentence.clause(cue))
                || sentence.holds(
                    "leftward,rightward,contralateral,pneumothora*,to the left,to the right",
                    sentence.clause(cue),
                )
        }
        false => near(MIDLINE, cue) && !near("fractur*,rib,ribs", cue),
    };
    let whole_lung = |cue: &Range<usize>| {
        (near("complete*,total*,entire*,whole", cue)
            || near(
                "further collapse,increased collapse,increasing collapse",
                cue,
            ))
            && !near("lobe,lobar,lobes,segment*,vertebra*,resol*,expan*", cue)
    };
    if said("tension*", &|_| true) || said("inver*", &|cue| near("diaphragm*,hemidiaphragm*", cue))
    {
        Some("tension")
    } else if said(MOVED, &moves_the_midline)
        || (sentence.find(OFF_CENTRE)).any(|cue| near("mediastin*,trachea", &cue))
    {
        Some("mediastinal shift")
    } else {
        said("collaps*,atelecta*", &whole_lung).then_some("a collapsed lung")
    }
}
