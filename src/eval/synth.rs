//! Error synthesis (section 3.1 of the paper): reversal, relocation and substitution.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::manifest::{Case, Labels};
use crate::domain::{Finding, Polarity, Rect, Side};

/// The share of true findings that a simulated draft gets wrong. Its finding F1 is then near
/// 0.42, like the generators in the paper's Table 6.
pub const ERROR_RATE: f64 = 0.58;
/// A moved box that overlaps a true one by more than this is not clearly wrong.
const RELOCATION_IOU_MAX: f32 = 0.05;
const RELOCATION_TRIES: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Correct,
    Reversal,
    Relocation,
    Substitution,
}

/// One claim about an image, right or wrong.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pair {
    pub finding: Finding,
    pub polarity: Polarity,
    #[serde(rename = "box")]
    pub location: Option<Rect>,
    pub kind: Kind,
    /// Whether an expert's label or box, rather than a weak label, says that it is right or wrong.
    pub expert: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct DraftError {
    pub finding: Finding,
    pub kind: Kind,
}

/// A report that states or denies each labelled finding, and the same report without its errors.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    pub text: String,
    pub reference: String,
    pub errors: Vec<DraftError>,
}

/// What a set of images says of how findings occur, from which errors are drawn.
pub struct Synthesizer {
    seed: u64,
    /// How many images lack and have each finding.
    counts: BTreeMap<Finding, [u32; 2]>,
    together: BTreeMap<(Finding, Finding), u32>,
    boxes: BTreeMap<Finding, Vec<Rect>>,
}

impl Synthesizer {
    pub fn new<'a>(cases: impl IntoIterator<Item = &'a Case>, seed: u64) -> Self {
        let mut this = Self {
            seed,
            counts: BTreeMap::new(),
            together: BTreeMap::new(),
            boxes: BTreeMap::new(),
        };
        for case in cases {
            let labels = case.best_labels();
            for (&finding, &present) in &labels {
                this.counts.entry(finding).or_default()[usize::from(present)] += 1;
            }
            for a in with_label(&labels, true) {
                for b in with_label(&labels, true) {
                    *this.together.entry((a, b)).or_default() += 1;
                }
            }
            for drawn in &case.boxes {
                let known = this.boxes.entry(drawn.finding).or_default();
                known.push(drawn.location);
            }
        }
        this
    }

    /// Each image draws from its own stream, so its errors do not depend on the manifest's order.
    fn rng(&self, case: &Case) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stable_hash(&case.id));
        rng
    }

    /// Every true claim about an image, each with its reversal, and for a finding that is present
    /// a relocation of each box and a substitution.
    pub fn pairs(&self, case: &Case) -> Vec<Pair> {
        use Polarity::{Absent, Present};
        let rng = &mut self.rng(case);
        let labels = case.best_labels();
        let mut pairs = Vec::new();
        let mut add = |finding, polarity, location, kind| {
            pairs.push(Pair {
                finding,
                polarity,
                location,
                kind,
                expert: case.labels.contains_key(&finding) || case.boxes_of(finding).count() > 0,
            });
        };
        for finding in with_label(&labels, false) {
            let usual = self.usual_box(finding, rng);
            add(finding, Absent, None, Kind::Correct);
            add(finding, Present, usual, Kind::Reversal);
        }
        for finding in with_label(&labels, true) {
            let drawn: Vec<Rect> = case.boxes_of(finding).collect();
            if drawn.is_empty() {
                add(finding, Present, None, Kind::Correct);
            }
            for &location in &drawn {
                add(finding, Present, Some(location), Kind::Correct);
                let mut tries = (0..RELOCATION_TRIES).filter_map(|_| self.usual_box(finding, rng));
                let moved = tries.find(|m| drawn.iter().all(|d| d.iou(*m) <= RELOCATION_IOU_MAX));
                if moved.is_some() {
                    add(finding, Present, moved, Kind::Relocation);
                }
            }
            add(finding, Absent, None, Kind::Reversal);
            if let Some(other) = self.substitute(finding, &labels, rng) {
                let usual = self.usual_box(other, rng);
                add(other, Present, usual, Kind::Substitution);
            }
        }
        pairs
    }

    /// A draft about `labels`. It loses each true finding with probability `error_rate` and
    /// invents as many on average, half in a lost finding's place, so its F1 is about
    /// 1 - `error_rate`. A finding that it keeps is put on the wrong side half as often.
    pub fn draft(&self, case: &Case, labels: &Labels, error_rate: f64) -> Draft {
        let rng = &mut self.rng(case);
        let mut said = labels.clone();
        let mut kinds = BTreeMap::new();
        for finding in with_label(labels, true) {
            if rng.random_bool(error_rate) {
                kinds.insert(finding, Kind::Reversal);
                let other = self.substitute(finding, &said, rng);
                if let Some(other) = other.filter(|_| rng.random_bool(0.5)) {
                    said.insert(other, true);
                    kinds.insert(other, Kind::Substitution);
                }
            } else if case.side_of(finding).is_some() && rng.random_bool(error_rate / 2.0) {
                kinds.insert(finding, Kind::Relocation);
            }
        }
        for finding in with_label(labels, false) {
            let [absent, present] = self.counts.get(&finding).copied().unwrap_or_default();
            let chance = error_rate / 2.0 * f64::from(present) / f64::from(absent.max(1));
            if rng.random_bool(chance.min(error_rate)) {
                kinds.entry(finding).or_insert(Kind::Reversal);
            }
        }

        let (mut text, mut reference) = (Vec::new(), Vec::new());
        for (&finding, &present) in labels {
            let side = case.side_of(finding).filter(|_| present);
            let style = rng.random_range(0..STYLES);
            reference.push(sentence(finding, present, side, style));
            text.push(match kinds.get(&finding) {
                None => sentence(finding, present, side, style),
                Some(Kind::Relocation) => sentence(finding, true, side.map(Side::opposite), style),
                Some(_) => sentence(finding, !present, None, style),
            });
        }
        let errors = kinds.into_iter();
        Draft {
            text: text.join(" "),
            reference: reference.join(" "),
            errors: (errors.map(|(finding, kind)| DraftError { finding, kind })).collect(),
        }
    }

    fn usual_box(&self, finding: Finding, rng: &mut ChaCha8Rng) -> Option<Rect> {
        self.boxes.get(&finding)?.choose(rng).copied()
    }

    /// An absent finding, drawn by how often it goes with `finding`. Adding one to each count
    /// lets combinations that were never seen occur too. A finding's parent or child is no error.
    fn substitute(
        &self,
        finding: Finding,
        labels: &Labels,
        rng: &mut ChaCha8Rng,
    ) -> Option<Finding> {
        let absent: Vec<Finding> = with_label(labels, false)
            .filter(|other| !other.is_a(finding) && !finding.is_a(*other))
            .collect();
        let weight = |other: &Finding| self.together.get(&(finding, *other)).unwrap_or(&0) + 1;
        absent.choose_weighted(rng, weight).ok().copied()
    }
}

fn with_label(labels: &Labels, present: bool) -> impl Iterator<Item = Finding> + '_ {
    (labels.iter().filter(move |(_, label)| **label == present)).map(|(&finding, _)| finding)
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

const STYLES: usize = 3;

/// A sentence that states or denies one finding, in one of a few wordings.
pub fn sentence(finding: Finding, present: bool, side: Option<Side>, style: usize) -> String {
    let side = match side {
        Some(Side::Left) => "left ",
        Some(Side::Right) => "right ",
        Some(Side::Bilateral) => "bilateral ",
        None => "",
    };
    let name = format!("{side}{}", finding.label());
    let article = match finding.entry().countable {
        true if name.starts_with(['a', 'e', 'i', 'o', 'u']) => "an ",
        true => "a ",
        false => "",
    };
    let mut text = match (present, style % STYLES) {
        (true, 0) => format!("there is {article}{name}."),
        (true, 1) => format!("{article}{name} is seen."),
        (true, _) => format!("{name}."),
        (false, 0) => format!("there is no {name}."),
        (false, 1) => format!("no {name} is seen."),
        (false, _) => format!("no {name}."),
    };
    text[..1].make_ascii_uppercase();
    text
}
