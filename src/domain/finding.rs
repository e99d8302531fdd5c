//! The core findings of the lexicon.

use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Region;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingType {
    AnatomicalFinding,
    Disease,
    TubeOrLine,
    Device,
    TechnicalAssessment,
}

/// How a finding relates to the sides of the chest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// Lies somewhere, and may share a neighbour's location: "left effusion and pneumothorax".
    #[default]
    Local,
    /// Has a side only where the text gives it its own.
    Diffuse,
    /// Never has a side.
    Midline,
}

/// A finding's entry in `lexicon.toml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    name: String,
    #[serde(default)]
    label: String,
    #[serde(rename = "type")]
    kind: FindingType,
    #[serde(default)]
    parents: Vec<String>,
    #[serde(skip)]
    ancestors: Vec<Finding>,
    /// The nouns that name it: synonyms and abbreviations.
    #[serde(default)]
    pub terms: Vec<String>,
    /// The adjectives that name it: "the lungs are emphysematous".
    #[serde(default)]
    pub adjectives: Vec<String>,
    /// The adjectives that only raise it: "nodular opacity".
    #[serde(default)]
    pub hints: Vec<String>,
    /// Where it lies if the text gives only a side. Paired regions are written as the right one.
    #[serde(default)]
    pub regions: Vec<Region>,
    #[serde(default)]
    pub extent: Extent,
    /// Whether its noun takes "a".
    #[serde(default)]
    pub countable: bool,
    /// Whether to name it is to name its parents too.
    #[serde(default)]
    pub claims_parents: bool,
    outside: Option<String>,
}

static LEXICON: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        finding: Vec<Entry>,
    }
    let file: File = toml::from_str(include_str!("lexicon.toml")).expect("the lexicon is valid");
    let mut entries = file.finding;
    for index in 0..entries.len() {
        let mut ancestors = Vec::new();
        let mut names: Vec<&String> = entries[index].parents.iter().collect();
        while let Some(name) = names.pop() {
            let parent = find(&entries, name).expect("every parent is a finding");
            ancestors.push(parent);
            names.extend(&entries[usize::from(parent.0)].parents);
        }
        let entry = &mut entries[index];
        entry.ancestors = ancestors;
        if entry.label.is_empty() {
            entry.label = entry.name.replace('_', " ");
        }
    }
    entries
});

fn find(entries: &[Entry], name: &str) -> Option<Finding> {
    let index = entries.iter().position(|entry| entry.name == name)?;
    Some(Finding(index as u16))
}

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
    pub const MALIGNANCY: Self = Self(18);

    /// Every finding of the lexicon.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LEXICON.len() as u16).map(Self)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        find(&LEXICON, name)
    }

    pub fn entry(self) -> &'static Entry {
        &LEXICON[usize::from(self.0)]
    }

    /// The snake-case name, such as `pleural_effusion`.
    pub fn name(self) -> &'static str {
        &self.entry().name
    }

    /// The name as a report would write it, such as "pleural effusion".
    pub fn label(self) -> &'static str {
        &self.entry().label
    }

    pub fn kind(self) -> FindingType {
        self.entry().kind
    }

    /// Whether this is `ancestor` or a kind of it, as consolidation is an opacity.
    pub fn is_a(self, ancestor: Self) -> bool {
        self == ancestor || self.entry().ancestors.contains(&ancestor)
    }

    /// What its name means outside the chest cavity: edema of the neck is soft tissue swelling.
    pub fn outside(self) -> Self {
        let name = self.entry().outside.as_deref();
        name.and_then(Self::from_name).unwrap_or(self)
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
