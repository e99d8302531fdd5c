//! Labelled images, as JSON Lines. `docs/calibration.md` describes the format.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};

pub use super::folder::Purpose;
use crate::domain::{Anatomy, Finding, Rect, Region, Side, View};
use crate::verdict::place::is_focal;

pub const VERSION: u32 = 1;

/// Whether each finding is present. One that is missing is unknown.
pub type Labels = BTreeMap<Finding, bool>;

/// One image and what is known of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Absent means 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub id: String,
    /// Absolute, or relative to the manifest.
    pub image: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patient: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sex: Option<String>,
    /// By radiologists who read the image. Only these measure harm.
    #[serde(default)]
    pub labels: Labels,
    /// Mined from reports, or otherwise less sure.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub weak_labels: Labels,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub boxes: Vec<DrawnBox>,
    /// The reads of radiologists who had no part in `labels`, by reader.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reads: BTreeMap<String, Labels>,
    /// Report texts, by generator.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub drafts: BTreeMap<String, String>,
    /// The signed report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cardiothoracic_ratio: Option<f32>,
    /// No upright frontal chest radiograph, so it should be left alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfit: bool,
    /// Labelled because of what the checker said of it, so no fair sample of anything.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub selected: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawnBox {
    pub finding: Finding,
    #[serde(rename = "box")]
    pub location: Rect,
    #[serde(default = "DrawnBox::own_source")]
    pub source: String,
}

impl DrawnBox {
    fn own_source() -> String {
        "site".into()
    }
}

impl Case {
    /// The best label there is: an expert's, else a drawn box, else a weak one.
    pub fn best_label(&self, finding: Finding) -> Option<bool> {
        (self.labels.get(&finding).copied())
            .or_else(|| self.boxes_of(finding).next().map(|_| true))
            .or_else(|| self.weak_labels.get(&finding).copied())
    }

    /// [`Self::best_label`] of every finding that has one.
    pub fn best_labels(&self) -> Labels {
        let boxed = self.boxes.iter().map(|b| (b.finding, true));
        (self.weak_labels.clone().into_iter())
            .chain(boxed)
            .chain(self.labels.clone())
            .collect()
    }

    pub fn boxes_of(&self, finding: Finding) -> impl Iterator<Item = Rect> + '_ {
        let own = self.boxes.iter().filter(move |b| b.finding == finding);
        own.map(|b| b.location)
    }

    /// The one side that all of a focal finding's boxes lie on.
    pub fn side_of(&self, finding: Finding) -> Option<Side> {
        let mut sides = self.boxes_of(finding).map(side_of);
        let first = sides.next()??;
        (is_focal(finding) && sides.all(|s| s == Some(first))).then_some(first)
    }

    /// The focal findings whose boxes all lie on one side, with that side.
    pub fn sided_findings(&self) -> impl Iterator<Item = (Finding, Side)> + '_ {
        let boxed: BTreeSet<Finding> = self.boxes.iter().map(|b| b.finding).collect();
        boxed
            .into_iter()
            .filter_map(|f| Some((f, self.side_of(f)?)))
    }

    /// The lung zones on `side` where a report would be right or wrong to put a boxed finding:
    /// the one nearest the middle of its boxes, and those that they do not reach.
    pub fn zones_of(&self, finding: Finding, side: Side, anatomy: &Anatomy) -> Vec<(Region, bool)> {
        let Some(drawn) = self.boxes_of(finding).reduce(Rect::union) else {
            return Vec::new();
        };
        let zones = [
            Region::RightUpperLungZone,
            Region::RightMidLungZone,
            Region::RightLowerLungZone,
        ]
        .map(|zone| {
            if side == Side::Left {
                zone.mirrored()
            } else {
                zone
            }
        })
        .map(|zone| (zone, anatomy.regions[zone as usize]));
        let distance = |zone: Rect| (zone.centre().1 - drawn.centre().1).abs();
        let nearest = zones
            .iter()
            .min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        (zones.iter())
            .map(|zone| (zone, Some(zone) == nearest))
            .filter(|((_, at), right)| *right || at.bottom() < drawn.y || at.y > drawn.bottom())
            .map(|(zone, right)| (zone.0, right))
            .collect()
    }

    /// What keeps one patient's images together in folds and resamples.
    pub fn patient_key(&self) -> &str {
        self.patient.as_deref().unwrap_or(&self.id)
    }

    fn validate(&self) -> Result<()> {
        let version = self.version.unwrap_or(1);
        ensure!(
            version <= VERSION,
            "its version is {version}, and this release reads up to {VERSION}"
        );
        for DrawnBox { location: b, .. } in &self.boxes {
            // Rounded fractions can overshoot the edge.
            let inside = b.x >= -0.01 && b.y >= -0.01 && b.right() <= 1.01 && b.bottom() <= 1.01;
            ensure!(
                inside && b.w > 0.0 && b.h > 0.0,
                "a box must be [x, y, w, h] in fractions of the image, not in pixels"
            );
        }
        ensure!(
            (self.cardiothoracic_ratio).is_none_or(|r| r > 0.0 && r <= 1.0),
            "`cardiothoracic_ratio` must be a fraction, such as 0.48"
        );
        Ok(())
    }
}

/// The patient's side of a box, unless it straddles the middle of the image.
pub fn side_of(location: Rect) -> Option<Side> {
    let share_on_right = (0.5 - location.x) / location.w;
    match share_on_right {
        0.75.. => Some(Side::Right),
        ..=0.25 => Some(Side::Left),
        _ => None,
    }
}

/// Reads manifests and labelled folders, keeping `splits` (all, if empty). Image paths come back
/// absolute.
pub fn load(paths: &[PathBuf], splits: &[String], purpose: Purpose) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in paths {
        let read = std::path::absolute(path)
            .map_err(Into::into)
            .and_then(|path| match path.is_dir() {
                true => super::folder::read(&path, purpose),
                false => read_lines(&path),
            });
        cases.extend(read.with_context(|| format!("cannot read {}", path.display()))?);
    }
    for split in splits {
        ensure!(
            cases.iter().any(|c| c.split.as_ref() == Some(split)),
            "no image is in the split `{split}`"
        );
    }
    cases.retain(|c| splits.is_empty() || c.split.as_ref().is_some_and(|s| splits.contains(s)));
    ensure!(!cases.is_empty(), "there are no images");
    // A case counted twice would make a bound look surer than it is.
    let mut seen = HashSet::new();
    for case in &cases {
        ensure!(seen.insert(&case.id), "the id `{}` is used twice", case.id);
        (case.validate()).with_context(|| format!("the case `{}` is invalid", case.id))?;
    }
    Ok(cases)
}

fn read_lines(path: &Path) -> Result<Vec<Case>> {
    let text = read_text(path)?;
    let folder = path.parent().unwrap_or(path);
    let lines = text.lines().enumerate();
    lines
        .filter(|(_, line)| !line.trim().is_empty())
        .map(|(index, line)| {
            let mut case: Case =
                serde_json::from_str(line).with_context(|| format!("line {}", index + 1))?;
            case.image = folder.join(&case.image);
            Ok(case)
        })
        .collect()
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !malformed,
        "it is not UTF-8, or UTF-16 with a byte-order mark"
    );
    Ok(text.into_owned())
}
