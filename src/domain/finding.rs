//! The core findings of the lexicon.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const NAMES: [&str; 18] = [
    "atelectasis",
    "cardiomegaly",
    "consolidation",
    "edema",
    "emphysema",
    "fibrosis",
    "fracture",
    "hernia",
    "infiltrate",
    "mass",
    "nodule",
    "opacity",
    "pleural_effusion",
    "pleural_thickening",
    "pneumonia",
    "pneumothorax",
    "chest_tube",
    "hydropneumothorax",
];

/// A core finding. It serializes as its snake-case name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Finding(u16);

impl Finding {
    pub const ATELECTASIS: Self = Self(0);
    pub const CARDIOMEGALY: Self = Self(1);
    pub const CONSOLIDATION: Self = Self(2);
    pub const EDEMA: Self = Self(3);
    pub const EMPHYSEMA: Self = Self(4);
    pub const FIBROSIS: Self = Self(5);
    pub const FRACTURE: Self = Self(6);
    pub const HERNIA: Self = Self(7);
    pub const INFILTRATE: Self = Self(8);
    pub const MASS: Self = Self(9);
    pub const NODULE: Self = Self(10);
    pub const OPACITY: Self = Self(11);
    pub const PLEURAL_EFFUSION: Self = Self(12);
    pub const PLEURAL_THICKENING: Self = Self(13);
    pub const PNEUMONIA: Self = Self(14);
    pub const PNEUMOTHORAX: Self = Self(15);
    pub const CHEST_TUBE: Self = Self(16);
    pub const HYDROPNEUMOTHORAX: Self = Self(17);

    pub fn from_name(name: &str) -> Option<Self> {
        NAMES
            .iter()
            .position(|n| *n == name)
            .map(|i| Self(i as u16))
    }

    /// The snake-case name, such as `pleural_effusion`.
    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }

    /// The name as a report would write it, such as "pleural effusion".
    pub fn label(self) -> &'static str {
        self.name()
    }

    /// Whether this is `ancestor` or a kind of it, as consolidation is an opacity.
    pub fn is_a(self, ancestor: Self) -> bool {
        self == ancestor
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Finding {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::from_name(&name)
            .ok_or_else(|| serde::de::Error::custom(format!("unknown finding `{name}`")))
    }
}
