//! What the caller knows about a study beyond its image and draft.

use serde::{Deserialize, Deserializer, Serialize};

/// The direction of the beam in a frontal film.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum View {
    #[serde(rename = "PA", alias = "pa")]
    Pa,
    #[serde(rename = "AP", alias = "ap")]
    Ap,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identifiers {
    pub patient_id: Option<String>,
    pub accession: Option<String>,
    pub study_uid: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub reason_for_exam: Option<String>,
    pub prior_reason_for_exam: Option<String>,
    /// The reports of the past four days.
    #[serde(deserialize_with = "or_default")]
    pub prior_reports: Vec<String>,
    /// Whether the patient was on a surgical unit or the cardiothoracic ICU in those days.
    #[serde(deserialize_with = "or_default")]
    pub surgical_admission: bool,
    pub view: Option<View>,
    /// In years.
    pub age: Option<f32>,
    #[serde(flatten)]
    pub identifiers: Identifiers,
}

/// Programs write `null` for what they do not know.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
