//! The model bundle and tract: a picture to evidence.
//!
//! The anatomy network says whether the picture is an upright frontal chest and outlines it. The
//! findings network then reads the chest, cropped to its lungs. `docs/model.md` has their contract.

mod bundle;
mod int8;
mod network;
mod outline;
mod regions;

pub use bundle::Bundle;
pub use network::Network;

use crate::domain::{
    Anatomy, Evidence, Finding, FindingEvidence, Rect, Region, SideEvidence, View,
};
use crate::radiograph::Canvas;
use outline::{ORGANS, Outlines};

/// Why a picture is left alone, for each kind that the anatomy network knows after the upright one.
const REFUSALS: [&str; 4] = [
    "the film appears to be mirrored, or the heart lies on the right",
    "the film appears to be rotated",
    "the film appears to be inverted, with dark bones",
    NOT_A_CHEST,
];
const NOT_A_CHEST: &str = "the image does not look like a frontal chest radiograph";
/// A wrong picture let through is worse than a good one left unchecked, so doubt refuses.
const UPRIGHT_MIN_PROBABILITY: f32 = 0.6;
/// The networks scale their distance from the training images so that this is the limit.
const STRANGENESS_MAX: f32 = 1.0;

#[derive(Debug, thiserror::Error)]
#[error("the model bundle is unusable: {0}")]
pub struct ModelError(String);

pub struct Checker {
    pub bundle: Bundle,
    pub anatomy: Network,
    pub findings: Network,
}

/// Evidence, or why the picture is no upright frontal chest radiograph.
pub type Reading = Result<Evidence, String>;

impl Checker {
    pub fn new(bundle: Bundle) -> Result<Self, ModelError> {
        let [anatomy, findings] = bundle.networks.each_ref().map(|onnx| Network::load(onnx));
        let (anatomy, findings) = (anatomy?, findings?);
        let masks_fit = |size: usize| size > 0 && (size / ORGANS).isqrt().pow(2) * ORGANS == size;
        if !matches!(anatomy.output_sizes()?[..], [masks, kinds, 1, 4, 1, 1] if masks_fit(masks) && kinds == 1 + REFUSALS.len())
        {
            return Err(ModelError(
                "the anatomy network has the wrong outputs".into(),
            ));
        }
        let covered = bundle.findings.len();
        if findings.output_sizes()? != [2 * covered, 8 * covered, 1] {
            return Err(ModelError(format!(
                "the findings network does not have the outputs of {covered} findings"
            )));
        }
        Ok(Self {
            bundle,
            anatomy,
            findings,
        })
    }

    /// What the loaded networks keep in memory: their files, and the weights packed for this CPU.
    pub fn resident_bytes(&self) -> u64 {
        self.bundle
            .networks
            .iter()
            .map(|file| file.len() as u64 * 9 / 4)
            .sum()
    }

    pub fn check(&self, canvas: &Canvas) -> Result<Reading, ModelError> {
        if canvas.pixels.iter().all(|&level| level == 0) {
            return Ok(Err("the image is blank".into()));
        }
        let pixels: Vec<f32> = canvas
            .pixels
            .iter()
            .map(|&level| f32::from(level) / 255.0)
            .collect();
        let [masks, kinds, ap, crop, heart_ratio, strangeness] = self.anatomy.run(&[&pixels])?;
        if kinds[0] < UPRIGHT_MIN_PROBABILITY {
            let likeliest = kinds[1..]
                .iter()
                .zip(REFUSALS)
                .max_by(|a, b| a.0.total_cmp(b.0));
            return Ok(Err(likeliest
                .map_or(NOT_A_CHEST, |(_, reason)| reason)
                .into()));
        }
        let Some(outlines) = Outlines::trace(&masks).filter(|_| strangeness[0] <= STRANGENESS_MAX)
        else {
            return Ok(Err(NOT_A_CHEST.into()));
        };
        let [scores, boxes, strangeness] = self.findings.run(&[&pixels, &crop, &heart_ratio])?;
        if strangeness[0] > STRANGENESS_MAX {
            return Ok(Err(NOT_A_CHEST.into()));
        }

        let placed = |rect: Rect| rect.clamped().within(canvas.frame);
        let anatomy = Anatomy {
            regions: Region::ALL.map(|region| placed(regions::locate(region, &outlines))),
            cardiothoracic_ratio: heart_ratio[0],
        };
        let evidence = |(at, &finding): (usize, &Finding)| {
            let [right, left] = [2 * at, 2 * at + 1].map(|i| SideEvidence {
                score: scores[i],
                location: placed(boxes.as_chunks().0[i].into()),
            });
            let (stronger, weaker) = if right.score > left.score {
                (&right, &left)
            } else {
                (&left, &right)
            };
            let score = stronger.score + (weaker.score - stronger.score).exp().ln_1p();
            let location = match finding {
                Finding::CARDIOMEGALY => anatomy.regions[Region::CardiacSilhouette as usize],
                _ => stronger.location,
            };
            FindingEvidence {
                finding,
                score,
                location,
                right,
                left,
            }
        };
        let findings = self
            .bundle
            .findings
            .iter()
            .enumerate()
            .map(evidence)
            .collect();
        Ok(Ok(Evidence {
            view: if ap[0] > 0.5 { View::Ap } else { View::Pa },
            anatomy,
            findings,
        }))
    }
}
