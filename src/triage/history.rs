//! What makes a pneumothorax known or drained: a reason for an exam, a drain or an earlier report.

use super::drains::drains;
use super::reported::is_pneumothorax;
use super::words::Passage;
use super::{on_same_side, reason, reasons, sentences};
use crate::domain::{Context, Polarity, Side};
use crate::report::{Report, Section};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A drain that the draft itself leaves in place.
    DrainNow,
    Drain,
    Pneumothorax(Polarity),
}

struct Fact {
    kind: Kind,
    side: Option<Side>,
    rule: String,
}

#[derive(Default)]
pub struct History {
    facts: Vec<Fact>,
    undrained: Vec<Option<Side>>,
    resolved: Vec<Option<Side>>,
}

impl History {
    pub fn new(draft: &Report, context: &Context) -> Self {
        let mut history = Self::default();
        for (which, text) in reasons(context) {
            if let Some(noun) = reason::followed(&text) {
                let rule = format!("{which} (\"follow-up pneumothorax\")");
                let side = text.side(text.phrase(&noun));
                history.note(Kind::Pneumothorax(Polarity::Present), side, rule);
            }
            let rule = |term| format!("{which} (\"{term}\")");
            history.note_drains([text], Kind::Drain, None, rule);
        }
        let told = |section| section != Section::Advice;
        let rule = |_| "chest tube in the draft".into();
        history.note_drains(sentences(draft, told), Kind::DrainNow, None, rule);

        // A report that cannot be read excludes nothing.
        for prior in (context.prior_reports.iter()).filter_map(|text| Report::read(text).ok()) {
            let claims = || prior.claims.iter().filter(|claim| is_pneumothorax(claim));
            let present = || claims().filter(|claim| claim.polarity != Polarity::Absent);
            // A drain of no stated side lies where that report's pneumothorax does.
            let side = present().find_map(|claim| claim.side);
            let rule = |_| "chest tube in a prior report".into();
            history.note_drains(sentences(&prior, told), Kind::Drain, side, rule);
            for claim in present() {
                let rule = "known pneumothorax in a prior report".into();
                history.note(
                    Kind::Pneumothorax(claim.polarity),
                    claim.side.or(side),
                    rule,
                );
            }
            let tells_of_end = |sentence: Passage| sentence.find("resol*,no longer").count() > 0;
            let ends: Vec<bool> = sentences(&prior, |_| true).map(tells_of_end).collect();
            for claim in claims().filter(|c| c.polarity == Polarity::Absent && ends[c.sentence]) {
                add(&mut history.resolved, claim.side);
            }
        }
        history
    }

    fn note(&mut self, kind: Kind, side: Option<Side>, rule: String) {
        if !self.facts.iter().any(|f| f.kind == kind && f.side == side) {
            self.facts.push(Fact { kind, side, rule });
        }
    }

    fn note_drains(
        &mut self,
        passages: impl IntoIterator<Item = Passage>,
        kind: Kind,
        usual_side: Option<Side>,
        rule: impl Fn(String) -> String,
    ) {
        for passage in passages {
            for drain in drains(&passage) {
                if drain.in_place {
                    self.note(
                        kind,
                        drain.side.or(usual_side),
                        rule(passage.quote(drain.term)),
                    );
                    continue;
                }
                add(&mut self.undrained, drain.side);
                // Within the draft, the last word on a side holds.
                if kind == Kind::DrainNow {
                    (self.facts).retain(|f| f.kind != kind || !overlap(f.side, drain.side));
                }
            }
        }
    }

    /// The rule by which a pneumothorax on `side` is drained or known. One that is `apart` from
    /// another needs its own side named.
    ///
    /// The earlier reports come in no order, so any word of a removal or a resolution voids what
    /// they say of that side.
    pub fn covers(&self, side: Option<Side>, polarity: Polarity, apart: bool) -> Option<&str> {
        let holds = |fact: &&Fact| {
            let ended = |ends: &[_]| ends.iter().any(|&end| overlap(end, fact.side.or(side)));
            let named = fact.side == Some(Side::Bilateral) || side.is_some() && fact.side == side;
            let still = match fact.kind {
                Kind::DrainNow => true,
                Kind::Drain => !ended(&self.undrained),
                // One that was only suspected is news once it is certain.
                Kind::Pneumothorax(was) => {
                    !ended(&self.resolved)
                        && (was == Polarity::Present || polarity == Polarity::Uncertain)
                }
            };
            still && on_same_side(fact.side, side) && (named || !apart)
        };
        self.facts.iter().find(holds).map(|fact| &*fact.rule)
    }
}

fn overlap(one: Option<Side>, other: Option<Side>) -> bool {
    on_same_side(one, other) || on_same_side(other, one)
}

fn add(sides: &mut Vec<Option<Side>>, side: Option<Side>) {
    if !sides.contains(&side) {
        sides.push(side);
    }
}
