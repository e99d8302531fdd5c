//! What a draft's own words say of a pneumothorax: that it is grave, or minor.

use std::ops::Range;

use super::mention::Mention;
use super::words::{PARTLY, Passage, Terms};
use crate::domain::Side;

/// The published list, as stems: a course, and then a size or a doubt.
const SETTLING: Terms = "decreas*,stable,smaller,improv*,resolv*,resolution";
const SLIGHT: Terms = "suggestion,subtle,minimal*,tiny,trace";
/// Before one of those, these make it a hope or take it back.
const NOT_YET: Terms = "recommend*,ensure,until,document,confirm,assess,monitor*,follow*,should,will,\
    may resolve,may improve,may decrease,expect*,await*,yet to,little,more than,greater than,\
    larger than,at least,otherwise,high,low";
const LARGE: Terms = "large,massive,huge,extensive,big,severe,sizable,sizeable,giant,\
    complete pneumothora*,complete left,complete right,total pneumothora*,total left,total right";
const ENLARGING: Terms = "enlarg*,larger,bigger,increas*,worse*,grow*,grew,expan*,progress*,\
    doubled,deeper,greater,more pronounced,more conspicuous,more prominent,more apparent,\
    more extensive,more air,more gas,reaccumul*,re accumul*,recurred,now moderate*";
/// Sizes in rising order.
const SIZES: [Terms; 4] = ["tiny,trace,minimal", "small", "moderate", "large"];
const LARGE_RANK: f32 = (SIZES.len() - 1) as f32;
/// A measured pneumothorax is large from this depth, or this share of its side of the chest.
const LARGE_MM: f32 = 30.0;
const LARGE_PERCENT: f32 = 30.0;

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Words,
    Millimetres,
    Percent,
}

impl Mention {
    /// "tension", "large" or "enlarging", if the sentence may be saying so.
    pub fn grave(&self) -> Option<&'static str> {
        let passage = &self.passage;
        let stands = |cue: &Range<usize>| {
            !passage.surely_denied_before(cue.start) && self.may_describe(cue.start)
        };
        let minor = self.minor().is_some();
        let shrunk = minor
            || self
                .size(Scale::Words, false)
                .is_some_and(|size| size < LARGE_RANK);
        let current = |cue: &Range<usize>| {
            let then = passage.follows(cue.start, "previously,formerly,was,from");
            !(then && shrunk)
        };
        // "Right greater than left" and "the lung has expanded" are no growth.
        let growth = |cue: &Range<usize>| {
            let lung = passage.has(cue.start, "expan*")
                && passage.holds("lung*,re,lobe*", passage.phrase(cue))
                && !self.qualifies(cue.start);
            !lung
                && !passage.holds(
                    "than left,than right,than the left,than the right",
                    cue.end..cue.end + 1,
                )
        };
        let measured = |scale, large| self.size(scale, false) >= Some(large);
        let grown = |scale| {
            (self.size(scale, true)).is_some_and(|then| self.size(scale, false) > Some(then))
        };
        if (passage.find("tension"))
            .any(|cue| self.qualifies(cue.start) && !passage.surely_denied_before(cue.start))
        {
            Some("tension")
        } else if passage.find(LARGE).any(|cue| stands(&cue) && current(&cue)) {
            Some("large")
        } else if (passage.find(ENLARGING)).any(|cue| stands(&cue) && growth(&cue) && current(&cue))
            || [Scale::Words, Scale::Millimetres, Scale::Percent]
                .into_iter()
                .any(grown)
        {
            Some("enlarging")
        } else {
            let large =
                measured(Scale::Millimetres, LARGE_MM) || measured(Scale::Percent, LARGE_PERCENT);
            (large && !minor).then_some("large")
        }
    }

    /// The greatest size that is given for it, `formerly` or now.
    fn size(&self, scale: Scale, formerly: bool) -> Option<f32> {
        let passage = &self.passage;
        let sizes = passage.words.iter().enumerate().filter_map(|(at, word)| {
            let value = match (scale, passage.words.get(at + 1).map(|unit| &*unit.text)) {
                (Scale::Words, _) => SIZES.iter().position(|size| word.is(size))? as f32,
                (Scale::Millimetres, Some("cm")) => 10.0 * word.text.parse::<f32>().ok()?,
                (Scale::Millimetres, Some("mm")) | (Scale::Percent, Some("%" | "percent")) => {
                    word.text.parse().ok()?
                }
                _ => return None,
            };
            let own = !passage.has(at + 2, "above,below") && self.may_describe(at);
            (own && !passage.denied_before(at) && is_former(passage, at) == formerly)
                .then_some(value)
        });
        sizes.reduce(f32::max)
    }

    /// Whether one of `terms` may be said of it as it is now.
    pub fn is_called(&self, terms: Terms) -> bool {
        let passage = &self.passage;
        passage.find_in(terms, self.own.clone()).any(|cue| {
            self.may_describe(cue.start)
                && !passage.surely_denied_before(cue.start)
                && !is_former(passage, cue.start)
        })
    }

    /// The word that surely calls it minor or settling. Of two pneumothoraces, each needs one.
    pub fn minor(&self) -> Option<String> {
        let passage = &self.passage;
        let counts = |cue: &Range<usize>| {
            // One that has wholly resolved is not the one that is still there.
            let over =
                passage.has(cue.start, "resolved") && !passage.holds(PARTLY, passage.phrase(cue));
            let inverted = passage.holds(
                "anything but,far from",
                cue.start.saturating_sub(2)..cue.start,
            );
            !over
                && !inverted
                && !passage.denied_before(cue.start)
                && !passage.holds(NOT_YET, passage.phrase(cue).start..cue.start)
                && !is_former(passage, cue.start)
                && self.describes(cue.start)
        };
        // A new one cannot be settling, nor a moderate one slight: another is meant.
        let cues: Vec<Range<usize>> = [(SETTLING, "new"), (SLIGHT, "moderate")]
            .into_iter()
            .filter(|(_, contrary)| !self.is_called(contrary))
            .flat_map(|(terms, _)| passage.find_in(terms, self.own.clone()))
            .filter(counts)
            .collect();
        let on = |side| {
            cues.iter().find(|cue| {
                let phrase = passage.phrase(cue);
                let named = passage.side(cue.start..phrase.end).or(passage.side(phrase));
                super::on_same_side(named, side)
            })
        };
        let cue = match self.reported.side {
            Some(Side::Bilateral) => on(Some(Side::Left)).and(on(Some(Side::Right))),
            side => on(side),
        };
        cue.map(|cue| passage.quote(cue.clone()))
    }
}

/// Whether the word `at` tells how things were: "previously tiny", "up from 9 mm", "smaller on the
/// prior study".
fn is_former(passage: &Passage, at: usize) -> bool {
    let phrase = passage.phrase(&(at..at + 1));
    let mut lead = passage.before(at).map(|(_, word)| word);
    let lead = lead.find(|w| {
        !w.is("a,the,only,about,approximately,measur*,noted,seen,described")
            && !w.text.ends_with("tly")
    });
    let mut rest = passage
        .from(at + 1)
        .take_while(|(place, _)| *place < phrase.end);
    let trail = rest.find(|(_, w)| !w.is("cm,mm,%,on,the"));
    lead.is_some_and(|w| w.is("previously,formerly,was,were,from,prior,versus,vs"))
        && !passage.follows(phrase.start, "apart,aside")
        || passage.holds("compared to,compared with", at.saturating_sub(2)..at)
        || trail.is_some_and(|(_, w)| w.is("prior,previous*,yesterday,earlier,before"))
}
