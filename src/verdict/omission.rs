//! What the image shows strongly and the report does not mention.

use std::collections::BTreeSet;

use super::Decision;
use super::claim::Film;
use crate::domain::*;

/// The likeliest first.
pub fn omissions(film: Film, claims: &[Claim], decisions: &[Decision]) -> Vec<Omission> {
    let findings = |chosen: fn(&Claim, Action) -> bool| -> BTreeSet<Finding> {
        let claims = claims.iter().zip(decisions);
        (claims
            .filter(|(c, d)| chosen(c, d.action))
            .map(|(c, _)| c.finding))
        .collect()
    };
    let named = findings(|claim, _| !claim.qualifiers.blanket);
    let stated = findings(|claim, action| match claim.polarity {
        Polarity::Absent => action == Action::Assert,
        _ => action != Action::Negate,
    });
    let magnified = |finding| finding == Finding::CARDIOMEGALY && film.evidence.view == View::Ap;
    // To state a kind of it, or what it is a kind of, is to describe it.
    let described = |finding: Finding| stated.iter().any(|s| s.is_a(finding) || finding.is_a(*s));
    let strong = Vec::from_iter(film.evidence.findings.iter().filter(|seen| {
        let finding = seen.finding;
        passes(seen.score, film.thresholds(finding).omission)
            && !(named.contains(&finding) || magnified(finding) || described(finding))
    }));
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
