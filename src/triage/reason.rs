//! What a reason for an exam says.

use std::ops::Range;

use super::drains::{PLANNED, is_aim};
use super::words::{Passage, Terms};

/// The published reasons for an exam, less the drains and follow-ups.
const PROCEDURES: Terms = "transplant*,posttransplant*,thoracic decompress*,thoracent*,\
    postthoracent*,postop*,post op,post operat*,surg,surger*,surgic*,postsurg*,oht*,ct remov*,\
    lung tx*,biops*,postbiops*,bx*,lobectom*,bilobectom*,postlobectom*,vats*,wedge resec*,\
    segmentectom*,pleurodesis";
/// What may stand between "follow up" and "pneumothorax".
const FOLLOW_UP_FILLERS: Terms = "of,on,for,a,the,known,left,right,sided,small,apical";

/// A procedure that has been done.
pub fn procedure(reason: &Passage) -> Option<Range<usize>> {
    reason.find(PROCEDURES).find(|term| {
        let phrase = reason.phrase(term);
        // In "no fever after biopsy" and "s/p biopsy may need a tube" the biopsy is done.
        let mut marks = reason.find_in(
            "post*,after,following",
            phrase.start.saturating_sub(1)..term.start + 1,
        );
        let done = marks.any(|mark| {
            let between = mark.start..term.start;
            !reason.holds(
                "no post*,not post*,no recent,not status",
                mark.start.saturating_sub(2)..mark.start,
            ) && !reason.holds(PLANNED, between.clone())
                && !reason.holds("no,not,without,denies", between)
        });
        let ahead = reason.holds(PLANNED, phrase)
            || is_aim(reason, term)
            || reason.has(term.start, "transplant*")
                && reason.has(term.end, "eval*,assessment,list*");
        done || !ahead && !reason.denied(term)
    })
}

/// The words that name a pneumothorax under follow-up.
pub fn followed(reason: &Passage) -> Option<Range<usize>> {
    reason.find("followup").find_map(|term| {
        let mut after = reason.from(term.end);
        let next = after
            .find(|(_, w)| !w.is(FOLLOW_UP_FILLERS))
            .map(|(at, _)| at);
        let sought = reason.holds("rule,exclude,query", reason.phrase(&term));
        let last = term.start.checked_sub(1).filter(|_| !sought);
        let noun = (next.into_iter().chain(last)).find(|&at| reason.has(at, "pneumothora*"))?;
        (!reason.denied(&(noun..noun + 1))).then_some(noun..noun + 1)
    })
}
