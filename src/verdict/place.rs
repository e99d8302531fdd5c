//! How far the image speaks against a claim's side and zone. Calibration fits these same numbers.

use crate::domain::{
    Anatomy, Claim, Evidence, Finding, FindingEvidence, Rect, Region, Side, SideEvidence,
};

/// Findings with one place in one half of the chest. The rest are central or diffuse, or have no
/// drawn boxes to show that the model places them well.
const FOCAL: [Finding; 9] = [
    Finding::ATELECTASIS,
    Finding::CONSOLIDATION,
    Finding::INFILTRATE,
    Finding::MASS,
    Finding::NODULE,
    Finding::OPACITY,
    Finding::PLEURAL_EFFUSION,
    Finding::PNEUMONIA,
    Finding::PNEUMOTHORAX,
];

pub fn is_focal(finding: Finding) -> bool {
    FOCAL.contains(&finding)
}

/// The evidence that places a finding. Infiltrate and pneumonia are seen as an opacity, so they
/// borrow its evidence from a model that lacks their own.
pub fn locator(evidence: &Evidence, finding: Finding) -> Option<&FindingEvidence> {
    let borrows = [Finding::INFILTRATE, Finding::PNEUMONIA].contains(&finding);
    (evidence.get(finding)).or_else(|| evidence.get(Finding::OPACITY).filter(|_| borrows))
}

/// The evidence on one side and on the other; nothing for both sides at once.
pub fn halves(seen: &FindingEvidence, side: Side) -> Option<(&SideEvidence, &SideEvidence)> {
    match side {
        Side::Right => Some((&seen.right, &seen.left)),
        Side::Left => Some((&seen.left, &seen.right)),
        Side::Bilateral => None,
    }
}

/// How far the other side's score is above the claimed side's; for both sides, the gap between them.
pub fn side_doubt(seen: &FindingEvidence, side: Side) -> f32 {
    match halves(seen, side) {
        Some((claimed, other)) => other.score - claimed.score,
        None => (seen.right.score - seen.left.score).abs(),
    }
}

/// How far the middle of `seen` lies above or below `indicated`, in lung heights. Reports place
/// things loosely, so a region counts as at least a third of the lung high.
pub fn zone_doubt(anatomy: &Anatomy, indicated: Rect, seen: Rect) -> f32 {
    let lungs = anatomy.merged(&[Region::RightLung, Region::LeftLung]);
    let height = lungs.map_or(1.0, |l| l.h).max(f32::EPSILON);
    let reach = indicated.h.max(height / 3.0) / 2.0;
    ((seen.centre().1 - indicated.centre().1).abs() - reach).max(0.0) / height
}

pub fn lung(side: Side) -> &'static [Region] {
    match side {
        Side::Right => &[Region::RightLung],
        Side::Left => &[Region::LeftLung],
        Side::Bilateral => &[Region::RightLung, Region::LeftLung],
    }
}

/// Where the report puts a claim, if it says.
pub fn indicated(anatomy: &Anatomy, claim: &Claim) -> Option<Rect> {
    (anatomy.merged(&claim.regions)).or_else(|| anatomy.merged(lung(claim.side?)))
}
