//! What a passage says of chest drains.

use std::ops::Range;

use super::words::{Passage, Terms, VERBS};
use crate::domain::Side;

const DRAINS: Terms = "chest tube*,chest drain*,thoracostomy tube*,thoracostomy catheter*,pigtail*,\
    pleural catheter*,pleural drain*,pleural tube*,intercostal drain*,intercostal catheter*,pleurx*";
/// These may be a chest drain, so their removal counts and their presence does not.
const UNNAMED: Terms = "the tube*,the drain*,the catheter*,left tube*,right tube*,all tubes,no tubes,\
    and tubes,or tubes,lines tubes,tubes and lines,tubes lines,devices,it has,it was,it is,\
    this has,they have";
/// A pigtail may lie outside the chest, and a chest tube outside the pleura.
const ELSEWHERE: Terms = "abdom*,quadrant,biliary,cholecyst*,nephr*,kidney,renal,ureter*,pericardi*,\
    hepatic,liver,gastr*,stomach,pelvi*,subdiaphragm*,subphrenic,peritone*,soft tissue*";
const REMOVED: Terms = "remov*,pull,pulled,withdraw*,discontinu*,dc,dcd,dislodg*,taken out,is out,\
    now out,tube out,fell out,fallen out,came out,come out,gone,tract,track,former,outside,explant*,\
    extrathoracic,extrapleural,not seen,not present,not visible,not visuali*,not identified,\
    no longer,is absent,are absent";
const IN_PLACE: Terms = "remain*,in place,in situ,stable,unchanged,position*,present,persist*,tip";
const PLACED: Terms = "placed,placement,insert*,new";
/// What has not happened yet excludes nothing.
pub const PLANNED: Terms = "recommend*,consider*,suggest*,advis*,need*,requir*,warrant*,should,may,\
    might,could,would,will,to be,indicated,benefit,plan*,pre,preop*,before,prior to,await*,pending,\
    schedul*,tomorrow,candida*,amenable,clearance,listed,work up,workup,urgent*,emergent*,to place,\
    to insert,prepar*,declin*,refus*,cancel*,defer*,attempt*,unsuccessful,query,possible,if";
/// These reach over a whole list: "recommend a surgical opinion and a chest tube".
const ADVISED: Terms = "recommend*,consider*,advis*,need*,requir*";

pub struct Drain {
    pub term: Range<usize>,
    pub side: Option<Side>,
    /// False where it is denied or has been removed.
    pub in_place: bool,
}

/// "Evaluation for lung transplant", "called for a chest tube"
pub fn is_aim(passage: &Passage, term: &Range<usize>) -> bool {
    passage.holds(
        "for",
        term.start.saturating_sub(3).max(passage.phrase(term).start)..term.start,
    )
}

/// The drains that are in place or are gone, in order. One that is only advised is neither.
pub fn drains(passage: &Passage) -> Vec<Drain> {
    let drain = |term: Range<usize>, named: bool| {
        let (phrase, clause) = (passage.phrase(&term), passage.clause(&term));
        if passage.holds(ELSEWHERE, phrase.clone())
            || !named && passage.holds("other", phrase.clone())
        {
            return None;
        }
        let firm = passage.holds(IN_PLACE, phrase.clone());
        let kept = firm || passage.holds(PLACED, phrase.clone());
        let removed = passage.find_in(REMOVED, clause.clone()).any(|removal| {
            // "The line was removed and the chest tube remains" removes only the line.
            let own = passage.phrase(&removal);
            let subjectless = (passage.words[own.start..removal.start].iter())
                .all(|w| w.is(VERBS) || w.is("it,then,later,subsequently"))
                && !passage.has(removal.end, "of");
            (!kept || subjectless || phrase.contains(&removal.start))
                && !passage.denied_before(removal.start)
        });
        let denied = passage.denied(&term) && !passage.has(term.start, "it,this,they")
            || passage.has(term.start, "no");
        let in_place = !removed && !denied;
        let past = passage.holds(
            "history,hx,was present,was seen,was in place",
            phrase.clone(),
        ) || passage.holds(
            "prior,previous,old,remote",
            term.start.saturating_sub(2).max(phrase.start)..term.start,
        );
        let planned = passage.holds(PLANNED, phrase.clone())
            || !firm && (passage.holds(ADVISED, clause.clone()) || is_aim(passage, &term));
        (!in_place || named && !past && !planned).then(|| Drain {
            side: passage.side(phrase).or(passage.side(clause)),
            in_place,
            term,
        })
    };
    let mut found: Vec<Drain> = [(DRAINS, true), (UNNAMED, false)]
        .into_iter()
        .flat_map(|(terms, named)| passage.find(terms).filter_map(move |t| drain(t, named)))
        .collect();
    found.sort_by_key(|drain| drain.term.start);
    found
}
