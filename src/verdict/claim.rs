//! One claim against the image, before the rest of the report is considered.

use super::place::{self, halves, is_focal, side_doubt};
use super::table::{Facts, Remedy, remedy};
use super::{Decision, is_grave};
use crate::domain::*;

/// An image's evidence, and how it is to be read.
#[derive(Clone, Copy)]
pub struct Film<'a> {
    pub evidence: &'a Evidence,
    pub calibration: &'a Calibration,
    pub policy: Policy,
}

/// How a stated finding's place fares.
struct Placement {
    grade: Grade,
    /// The right place is the same one on the other side.
    swap: bool,
    why: String,
}

impl Film<'_> {
    pub fn thresholds(&self, finding: Finding) -> Thresholds {
        *self.calibration.of(finding).on(self.evidence.view)
    }

    pub fn decide(&self, claim: &Claim) -> Decision {
        let seen = self.evidence.get(claim.finding);
        let mut decision = match (claim.polarity, seen) {
            (Polarity::Absent, Some(seen)) => self.denial(claim, seen),
            (_, Some(seen)) => self.statement(claim, seen),
            (_, None) => self.uncovered(claim),
        };
        decision.probability =
            seen.map(|seen| self.calibration.of(seen.finding).probability(seen.score));
        decision.indicated_box = self.indicated(claim);
        if let Some(why) = self.restraint(claim, decision.action) {
            decision.hold_back(why);
        }
        decision
    }

    fn indicated(&self, claim: &Claim) -> Option<Rect> {
        place::indicated(&self.evidence.anatomy, claim)
    }

    /// The finding's name and probability, such as "edema (probability 3%)".
    fn named(&self, seen: &FindingEvidence) -> String {
        let percent = 100.0 * self.calibration.of(seen.finding).probability(seen.score);
        let odds = match percent {
            ..1.0 => "under 1%".into(),
            99.0.. => "over 99%".into(),
            _ => format!("{percent:.0}%"),
        };
        format!("{} (probability {odds})", seen.finding.label())
    }

    /// A claim that the finding is, or may be, present.
    fn statement(&self, claim: &Claim, seen: &FindingEvidence) -> Decision {
        let thresholds = self.thresholds(claim.finding);
        let grade = thresholds.negate.grade(-seen.score, self.policy);
        let placement = self.placement(claim, seen);
        let located = grade < Grade::Refuted;
        let facts = Facts {
            presence: true,
            veracity: grade == Grade::Passed,
            located,
            far: match located {
                true => placement.grade == Grade::Refuted,
                false => self.indicated(claim).is_some(),
            },
        };
        let name = self.named(seen);
        let (verdict, action, why) = match remedy(facts) {
            Remedy::Negate | Remedy::NegateAndDropLocation => {
                let why = format!("The image speaks strongly against {name}.");
                (Verdict::Contradicted, Action::Negate, why)
            }
            Remedy::DropLocation if placement.swap => {
                (Verdict::Contradicted, Action::SwapSide, placement.why)
            }
            Remedy::DropLocation => (Verdict::Contradicted, Action::DropLocation, placement.why),
            Remedy::Nothing if placement.grade == Grade::Doubted => {
                (Verdict::Undecided, Action::Flag, placement.why)
            }
            Remedy::Nothing if passes(seen.score, thresholds.assert.flag) => {
                let why = format!("The image shows signs of {name}.");
                (Verdict::Supported, Action::Keep, why)
            }
            Remedy::Nothing => (Verdict::Undecided, Action::Keep, unsettled(&name)),
            Remedy::Assert | Remedy::Inconsistent => {
                let why = format!("The image shows little sign of {name}. {NOT_SURE}");
                (Verdict::Undecided, Action::Flag, why)
            }
        };
        Decision {
            predicted_box: located.then(|| predicted(seen, claim.side, placement.grade)),
            ..Decision::new(verdict, action, why)
        }
    }

    fn denial(&self, claim: &Claim, seen: &FindingEvidence) -> Decision {
        let thresholds = self.thresholds(claim.finding);
        let mut grade = thresholds.assert.grade(seen.score, self.policy);
        let mut location = seen.location;
        let mut on_side = "";
        if let Some(side) = claim.side
            && let Some((half, other)) = halves(seen, side)
        {
            // A finding on one side raises the other side's score too, and the thresholds were
            // fitted on films with none at all. So the denied side must stand out.
            let own = thresholds.assert.grade(half.score, self.policy);
            let lead = half.score - other.score;
            let stands_out = self.calibration.side.grade(lead, self.policy) == Grade::Refuted;
            grade = match grade.min(own) {
                Grade::Refuted if stands_out && is_focal(claim.finding) => Grade::Refuted,
                Grade::Passed => Grade::Passed,
                _ if passes(-lead, self.calibration.side.flag) => Grade::Passed,
                _ => Grade::Doubted,
            };
            (location, on_side) = (half.location, on(side));
        }
        if is_focal(claim.finding) && self.zone_grade(claim, location) > Grade::Passed {
            grade = Grade::Passed;
        }
        // "The lungs are clear" denies ten findings, and a flag for any doubt of any of them would
        // mark most normal films. So opacity speaks for its kinds, short of strong evidence.
        let kind = claim.finding != Finding::OPACITY && claim.finding.is_a(Finding::OPACITY);
        let waived = claim.qualifiers.blanket && kind && !passes(seen.score, thresholds.omission);
        if waived && grade == Grade::Doubted {
            grade = Grade::Passed;
        }
        let facts = Facts {
            presence: false,
            veracity: grade == Grade::Passed,
            located: grade == Grade::Refuted,
            far: grade == Grade::Refuted,
        };
        let name = self.named(seen);
        let (verdict, action, why) = match remedy(facts) {
            Remedy::Assert => {
                let why = format!("The image shows strong signs of {name}{on_side}.");
                (Verdict::Contradicted, Action::Assert, why)
            }
            Remedy::Nothing if passes(-seen.score, thresholds.negate.flag) => {
                let why = format!("The image shows little sign of {name}.");
                (Verdict::Supported, Action::Keep, why)
            }
            Remedy::Nothing if !waived && passes(seen.score, thresholds.assert.flag) => {
                let why = format!("The signs of {name} lie mainly outside the place denied here.");
                (Verdict::Undecided, Action::Keep, why)
            }
            Remedy::Nothing => (Verdict::Undecided, Action::Keep, unsettled(&name)),
            _ => {
                let why = format!("The image shows signs of {name}{on_side}. {NOT_SURE}");
                (Verdict::Undecided, Action::Flag, why)
            }
        };
        Decision {
            predicted_box: (grade > Grade::Passed).then_some(location),
            ..Decision::new(verdict, action, why)
        }
    }

    /// A finding outside the model, whose place may still be checked on borrowed evidence.
    fn uncovered(&self, claim: &Claim) -> Decision {
        let label = claim.finding.label();
        let why = format!("Not checked: the model does not look for {label}.");
        let mut decision = Decision::new(Verdict::Unchecked, Action::Keep, why);
        let borrowed = place::locator(self.evidence, claim.finding);
        if let Some(seen) = borrowed.filter(|_| claim.polarity != Polarity::Absent) {
            let placement = self.placement(claim, seen);
            if placement.grade > Grade::Passed {
                decision = Decision::new(Verdict::Undecided, Action::Flag, placement.why);
            }
            decision.predicted_box = Some(predicted(seen, claim.side, placement.grade));
        }
        decision
    }

    /// The side first, then the zone.
    fn placement(&self, claim: &Claim, seen: &FindingEvidence) -> Placement {
        let label = seen.finding.label();
        let placed = |grade, swap, why| Placement { grade, swap, why };
        if !is_focal(claim.finding) {
            return placed(Grade::Passed, false, String::new());
        }
        let test = &self.calibration.side;
        let grade_of = |side| test.grade(side_doubt(seen, side), self.policy);
        let shows =
            |half: &SideEvidence| passes(half.score, self.thresholds(seen.finding).assert.flag);
        let mut location = seen.location;
        match claim.side.map(|side| (side, halves(seen, side))) {
            Some((side, Some((claimed, other)))) => {
                if grade_of(side) > Grade::Passed {
                    // Signs on the claimed side too mean that the claim may be true of a lesser,
                    // second instance.
                    let grade = match shows(claimed) {
                        true => Grade::Doubted,
                        false => grade_of(side),
                    };
                    let why = format!(
                        "The signs of {label} are stronger{} than{}.",
                        on(side.opposite()),
                        on(side)
                    );
                    let swap = self.zone_grade(claim, other.location) == Grade::Passed;
                    return placed(grade, swap, why);
                }
                location = claimed.location;
            }
            Some((both, None))
                if grade_of(both) == Grade::Refuted && shows(&seen.right) != shows(&seen.left) =>
            {
                let side = if shows(&seen.right) {
                    Side::Right
                } else {
                    Side::Left
                };
                let why = format!("The image shows signs of {label} only{}.", on(side));
                return placed(Grade::Doubted, false, why);
            }
            _ => {}
        }
        let indicated = self.indicated(claim).unwrap_or(Rect::WHOLE);
        let higher = location.centre().1 < indicated.centre().1;
        let why = format!(
            "The signs of {label} lie {} in the chest than the report says.",
            if higher { "higher" } else { "lower" }
        );
        placed(self.zone_grade(claim, location), false, why)
    }

    fn zone_grade(&self, claim: &Claim, seen: Rect) -> Grade {
        let anatomy = &self.evidence.anatomy;
        match anatomy.merged(&claim.regions) {
            Some(indicated) if claim.qualifiers.zoned => {
                let doubt = place::zone_doubt(anatomy, indicated, seen);
                self.calibration.zone.grade(doubt, self.policy)
            }
            _ => Grade::Passed,
        }
    }

    /// Why an edit must only be a flag, however strong the evidence.
    fn restraint(&self, claim: &Claim, action: Action) -> Option<&'static str> {
        let Qualifiers {
            other_view,
            limited,
            comparison,
            blanket,
            zoned,
            caveat,
        } = claim.qualifiers;
        let asserts = action == Action::Assert;
        let moves = matches!(action, Action::SwapSide | Action::DropLocation);
        let heart = claim.finding == Finding::CARDIOMEGALY;
        let rules = [
            (
                self.policy == Policy::Advise,
                "The advise policy never changes the text.",
            ),
            (
                self.policy == Policy::Safe && is_grave(claim.finding),
                "A claim about a pneumothorax, mass or nodule is left to the reader.",
            ),
            (
                claim.polarity == Polarity::Uncertain || limited && !asserts,
                "A hedged, borderline or indirect statement is left to the reader.",
            ),
            (
                other_view,
                "The report rests on another view or study, which was not checked.",
            ),
            (
                asserts && blanket,
                "A general statement of normality is left to the reader.",
            ),
            (
                asserts && (limited || comparison || zoned && !heart),
                "The denial is limited by size, time or place, so it may still be true.",
            ),
            (
                asserts && heart && self.evidence.view == View::Ap,
                "An AP film magnifies the heart, so its size is left to the reader.",
            ),
            (
                moves && comparison,
                "The sentence compares with an earlier study, so moving it would invent a history.",
            ),
        ];
        rules
            .into_iter()
            .find_map(|(applies, why)| applies.then_some(why))
            .or(caveat.map(reason))
    }
}

fn reason(caveat: Caveat) -> &'static str {
    match caveat {
        Caveat::Lesion => "It may be a nodule, mass or cancer, so it is left to the reader.",
        Caveat::OtherShadow => {
            "The report may mean a kind of shadow that the model does not look for."
        }
        Caveat::Pneumonectomy => "A chest after a pneumonectomy is left to the reader.",
        Caveat::Measured => "The report gives a measurement, which an edit would contradict.",
        Caveat::Heading => "Its heading may mean that it is no statement about this film.",
        Caveat::Past => "The sentence may tell of an earlier time.",
        Caveat::Unfamiliar => "Some of the words about it were not understood, so the text stands.",
    }
}

const NOT_SURE: &str = "That is not sure enough to change the text.";

fn unsettled(name: &str) -> String {
    format!("The image neither confirms nor rules out {name}.")
}

fn on(side: Side) -> &'static str {
    match side {
        Side::Left => " on the left",
        Side::Right => " on the right",
        Side::Bilateral => " on both sides",
    }
}

/// Where the model sees a stated finding: on the claimed side, unless its place is in doubt.
fn predicted(seen: &FindingEvidence, side: Option<Side>, placement: Grade) -> Rect {
    let half = side.and_then(|side| halves(seen, side));
    match half.filter(|_| placement == Grade::Passed && is_focal(seen.finding)) {
        Some((claimed, _)) => claimed.location,
        None => seen.location,
    }
}
