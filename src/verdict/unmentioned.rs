//! What the image shows and the report does not name: omissions, and blanket denials.

use std::collections::BTreeSet;

use super::claim::Film;
use super::{Decision, place};
use crate::domain::*;

/// The findings that the report states or hedges, other than those about to be negated.
fn stated(claims: &[Claim], decisions: &[Decision]) -> BTreeSet<Finding> {
    (claims.iter().zip(decisions))
        .filter(|(c, d)| c.polarity != Polarity::Absent && d.action != Action::Negate)
        .map(|(c, _)| c.finding)
        .collect()
}

pub fn omissions(film: Film, claims: &[Claim], decisions: &[Decision]) -> Vec<Omission> {
    let named = claims.iter().filter(|c| !c.qualifiers.blanket);
    let named: BTreeSet<Finding> = named.map(|c| c.finding).collect();
    let blanket: BTreeSet<Finding> = claims.iter().map(|c| c.finding).collect();
    let stated = stated(claims, decisions);
    let asserted = (claims.iter().zip(decisions)).filter(|(_, d)| d.action == Action::Assert);
    let asserted: BTreeSet<Finding> = asserted.map(|(c, _)| c.finding).collect();
    let strong: Vec<&FindingEvidence> = (film.evidence.findings.iter())
        .filter(|seen| passes(seen.score, film.thresholds(seen.finding).omission))
        .filter(|seen| match seen.finding {
            // "The heart is normal" speaks of it, and an AP film magnifies it.
            Finding::CARDIOMEGALY => {
                film.evidence.view == View::Pa && !blanket.contains(&seen.finding)
            }
            finding => !named.contains(&finding),
        })
        // The report has described it if it states a kind of it, or what it is a kind of.
        .filter(|seen| !(stated.iter()).any(|s| s.is_a(seen.finding) || seen.finding.is_a(*s)))
        .filter(|seen| !asserted.iter().any(|a| a.is_a(seen.finding)))
        .collect();
    let has_kind = |parent: Finding| {
        (strong.iter()).any(|seen| seen.finding != parent && seen.finding.is_a(parent))
    };
    let mut omissions: Vec<Omission> = (strong.iter().filter(|seen| !has_kind(seen.finding)))
        .map(|seen| Omission {
            finding: seen.finding,
            probability: film.calibration.of(seen.finding).probability(seen.score),
            location: seen.location,
        })
        .collect();
    omissions.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    omissions
}

/// "The lungs are clear" denies opacity and each kind of it, except one that the report names
/// outright. So a named kind explains the image's opacity, and any other kind counts against it.
pub fn judge_blankets(film: Film, claims: &[Claim], decisions: &mut [Decision]) {
    let stated = stated(claims, decisions);
    let asserted = (claims.iter().zip(&*decisions)).filter(|(_, d)| d.action == Action::Assert);
    let asserted: BTreeSet<Finding> = asserted.map(|(c, _)| c.finding).collect();
    for (claim, decision) in claims.iter().zip(decisions) {
        if !claim.qualifiers.blanket || decision.verdict == Verdict::Unchecked {
            continue;
        }
        if let Some(named) = stated.iter().find(|s| s.is_a(claim.finding)) {
            if decision.action == Action::Flag && *named != claim.finding {
                (decision.verdict, decision.action) = (Verdict::Undecided, Action::Keep);
                decision.why = format!(
                    "The report names {} outright, so this is taken to mean the rest.",
                    named.label()
                );
            }
            continue;
        }
        let against = film.evidence.findings.iter().find(|seen| {
            let strong = passes(seen.score, film.thresholds(seen.finding).omission);
            let elsewhere = (claim.side)
                .is_some_and(|side| side != Side::Bilateral && place::side_doubt(seen, side) > 0.0);
            (seen.finding != claim.finding && seen.finding.is_a(claim.finding) && !elsewhere)
                && (strong || asserted.contains(&seen.finding))
        });
        if let Some(seen) = against.filter(|_| decision.action == Action::Keep) {
            (decision.verdict, decision.action) = (Verdict::Undecided, Action::Flag);
            decision.predicted_box = Some(seen.location);
            decision.why = format!(
                "The image shows strong signs of {}, which this statement would rule out.",
                seen.finding.label()
            );
        }
    }
}
