//! Chest ImaGenome's 36 anatomical regions.

use serde::{Deserialize, Serialize};

use super::Side;

/// An anatomical region. Left and right are the patient's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    RightLung,
    RightUpperLungZone,
    RightMidLungZone,
    RightLowerLungZone,
    RightApicalZone,
    RightHilarStructures,
    RightCostophrenicAngle,
    RightCardiophrenicAngle,
    RightHemidiaphragm,
    RightClavicle,
    RightCardiacSilhouette,
    RightUpperAbdomen,
    LeftLung,
    LeftUpperLungZone,
    LeftMidLungZone,
    LeftLowerLungZone,
    LeftApicalZone,
    LeftHilarStructures,
    LeftCostophrenicAngle,
    LeftCardiophrenicAngle,
    LeftHemidiaphragm,
    LeftClavicle,
    LeftCardiacSilhouette,
    LeftUpperAbdomen,
    Trachea,
    Carina,
    Spine,
    AorticArch,
    DescendingAorta,
    Mediastinum,
    UpperMediastinum,
    Svc,
    CardiacSilhouette,
    CavoatrialJunction,
    RightAtrium,
    Abdomen,
}

/// The regions that each side has. They come first, the right side's and then the left's.
const PAIRED: usize = 12;

impl Region {
    pub const ALL: [Self; 36] = [
        Self::RightLung,
        Self::RightUpperLungZone,
        Self::RightMidLungZone,
        Self::RightLowerLungZone,
        Self::RightApicalZone,
        Self::RightHilarStructures,
        Self::RightCostophrenicAngle,
        Self::RightCardiophrenicAngle,
        Self::RightHemidiaphragm,
        Self::RightClavicle,
        Self::RightCardiacSilhouette,
        Self::RightUpperAbdomen,
        Self::LeftLung,
        Self::LeftUpperLungZone,
        Self::LeftMidLungZone,
        Self::LeftLowerLungZone,
        Self::LeftApicalZone,
        Self::LeftHilarStructures,
        Self::LeftCostophrenicAngle,
        Self::LeftCardiophrenicAngle,
        Self::LeftHemidiaphragm,
        Self::LeftClavicle,
        Self::LeftCardiacSilhouette,
        Self::LeftUpperAbdomen,
        Self::Trachea,
        Self::Carina,
        Self::Spine,
        Self::AorticArch,
        Self::DescendingAorta,
        Self::Mediastinum,
        Self::UpperMediastinum,
        Self::Svc,
        Self::CardiacSilhouette,
        Self::CavoatrialJunction,
        Self::RightAtrium,
        Self::Abdomen,
    ];

    /// The side of a paired region.
    pub fn side(self) -> Option<Side> {
        [Side::Right, Side::Left]
            .get(self as usize / PAIRED)
            .copied()
    }

    /// A paired region's twin on the other side; any other region is its own.
    pub fn mirrored(self) -> Self {
        match self.side() {
            Some(_) => Self::ALL[(self as usize + PAIRED) % (2 * PAIRED)],
            None => self,
        }
    }
}
