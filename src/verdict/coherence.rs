//! A report's claims together: no edit may leave it contradicting itself.

use std::collections::{HashMap, HashSet};

use super::Decision;
use super::place::is_focal;
use crate::domain::{Action, Claim, Finding, Polarity, Side, Verdict};

/// All that these rules need of a claim. Few are distinct, however long the report.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stance {
    finding: Finding,
    polarity: Polarity,
    side: Option<Side>,
    blanket: bool,
    /// Free of any hedge, limit or other view.
    outright: bool,
    action: Action,
}

impl Stance {
    fn new(claim: &Claim, decision: &Decision) -> Self {
        let q = claim.qualifiers;
        let narrowed = match claim.polarity {
            Polarity::Absent => {
                q.limited || q.comparison || q.blanket || q.zoned && is_focal(claim.finding)
            }
            Polarity::Present => q.limited,
            Polarity::Uncertain => true,
        };
        Self {
            finding: claim.finding,
            polarity: claim.polarity,
            side: claim.side,
            blanket: q.blanket,
            outright: !narrowed && !q.other_view,
            action: decision.action,
        }
    }

    /// Whether it says, once edited, that the finding is or may be there.
    fn states(self) -> bool {
        match self.polarity {
            Polarity::Absent => self.action == Action::Assert,
            _ => self.action != Action::Negate,
        }
    }

    /// Whether this states a finding that `denial` rules out.
    fn clashes_with(self, denial: Self) -> bool {
        let covered = match denial.side {
            None | Some(Side::Bilateral) => true,
            side => self.side == side || self.side == Some(Side::Bilateral),
        };
        (self.finding == denial.finding && self.outright && denial.outright)
            && (self.polarity, denial.polarity) == (Polarity::Present, Polarity::Absent)
            && covered
    }

    /// Why `other`, as it will stand, rules out this claim's edit.
    fn obstacle(self, other: Self) -> Option<Obstacle> {
        let same = self.finding == other.finding;
        let child = other.finding.is_a(self.finding);
        let parent = self.finding.is_a(other.finding);
        let lungs_clear = other.blanket
            && [self, other]
                .iter()
                .all(|s| s.finding.is_a(Finding::OPACITY));
        let stated = other.polarity != Polarity::Absent && other.states();
        let denies = |side| !other.states() && overlap(side, other.side);
        match self.action {
            Action::Negate if same && other.states() => Some(Obstacle::Twin),
            Action::Negate if child && other.states() => Some(Obstacle::Named),
            Action::Assert if child && stated => Some(Obstacle::Named),
            Action::Assert if same && denies(self.side) => Some(Obstacle::Twin),
            Action::Assert if (parent || lungs_clear) && denies(self.side) => {
                Some(Obstacle::Denied)
            }
            Action::SwapSide
                if (parent || lungs_clear) && denies(self.side.map(Side::opposite)) =>
            {
                Some(Obstacle::Denied)
            }
            Action::SwapSide if (child || parent) && stated && other.side.is_some() => {
                let together = other.action == Action::SwapSide && other.side == self.side;
                (!together).then_some(Obstacle::Twin)
            }
            Action::DropLocation if (child || parent) && stated && other.action == Action::Flag => {
                Some(Obstacle::Twin)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Named,
    Denied,
    Twin,
}

impl Obstacle {
    fn why(self) -> &'static str {
        match self {
            Self::Named => "The report names this finding or a kind of it, so the text stands.",
            Self::Denied => "An edit would contradict another denial in the report.",
            Self::Twin => "Another mention of it cannot be changed to match, so the text stands.",
        }
    }
}

fn overlap(a: Option<Side>, b: Option<Side>) -> bool {
    !matches!(
        (a, b),
        (Some(Side::Left), Some(Side::Right)) | (Some(Side::Right), Some(Side::Left))
    )
}

fn stances(claims: &[Claim], decisions: &[Decision]) -> (Vec<Stance>, HashSet<Stance>) {
    let each: Vec<Stance> = (claims.iter().zip(decisions))
        .map(|(claim, decision)| Stance::new(claim, decision))
        .collect();
    let distinct = each.iter().copied().collect();
    (each, distinct)
}

/// Flags both halves where the draft states and denies one finding: one of them is a slip, and
/// only its author knows which.
pub fn flag_contradictions(claims: &[Claim], decisions: &mut [Decision]) {
    let (each, distinct) = stances(claims, decisions);
    let clashing: HashSet<Stance> = (distinct.iter().copied())
        .filter(|&a| {
            distinct
                .iter()
                .any(|&b| a.clashes_with(b) || b.clashes_with(a))
        })
        .collect();
    for (stance, decision) in each.iter().zip(decisions) {
        if decision.verdict != Verdict::Unchecked && clashing.contains(stance) {
            decision.action = Action::Flag;
            decision.why = format!("The report both states and denies this. {}", decision.why);
        }
    }
}

/// Turns edits into flags until those that are left agree with the rest of the report. Call it
/// again after holding back any edit, since others may have leaned on that one.
pub fn reconcile(claims: &[Claim], decisions: &mut [Decision]) {
    // Each round but the last holds back an edit, so there are no more rounds than stances.
    loop {
        let (each, distinct) = stances(claims, decisions);
        let blocked: HashMap<Stance, Obstacle> = (distinct.iter().filter(|s| s.action.is_edit()))
            .filter_map(|&s| Some((s, distinct.iter().filter_map(|&o| s.obstacle(o)).min()?)))
            .collect();
        if blocked.is_empty() {
            return;
        }
        for (stance, decision) in each.iter().zip(&mut *decisions) {
            if let Some(obstacle) = blocked.get(stance) {
                decision.hold_back(obstacle.why());
            }
        }
    }
}
