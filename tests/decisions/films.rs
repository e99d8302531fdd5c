//! Made-up evidence, so that a rule can be tested apart from the model.

use std::sync::LazyLock;

use overread::checker::{Bundle, Checker};
use overread::domain::*;
use overread::pipeline::{Examination, Pipeline};
use overread::report::Report;
use overread::rewrite::Rewriter;

pub static PIPELINE: LazyLock<Pipeline> = LazyLock::new(|| Pipeline {
    checker: Checker::new(Bundle::open(None).unwrap()).unwrap(),
    rewriter: Rewriter::default(),
});

pub const COVERED: [Finding; 9] = [
    Finding::ATELECTASIS,
    Finding::CARDIOMEGALY,
    Finding::CONSOLIDATION,
    Finding::EDEMA,
    Finding::MASS,
    Finding::NODULE,
    Finding::OPACITY,
    Finding::PLEURAL_EFFUSION,
    Finding::PNEUMOTHORAX,
];

/// Heights in the image.
pub const UPPER: f32 = 0.2;
pub const LOWER: f32 = 0.7;

/// A doubt over 1 is flagged, over 2 edited under `balanced`, and over 3 under `safe`.
pub fn calibration() -> Calibration {
    let test = |scale: f32| Test {
        flag: Some(scale),
        balanced: Some(2.0 * scale),
        safe: Some(3.0 * scale),
    };
    let thresholds = Thresholds {
        negate: test(1.0),
        assert: test(1.0),
        omission: Some(3.0),
        alarm: Some(4.0),
    };
    let each = FindingCalibration {
        pa: thresholds,
        ap: thresholds,
        ..FindingCalibration::default()
    };
    Calibration {
        findings: COVERED.map(|finding| (finding, each)).into(),
        side: test(1.0),
        zone: test(0.1),
    }
}

fn anatomy() -> Anatomy {
    let place = |region: Region| {
        let name = format!("{region:?}");
        let (y, h) = match name {
            _ if name.contains("UpperLung") || name.contains("Apical") => (0.1, 0.23),
            _ if name.contains("MidLung") || name.contains("Hilar") => (0.33, 0.24),
            _ if name.contains("LowerLung") || name.contains("Angle") => (0.57, 0.23),
            _ => (0.1, 0.7),
        };
        let x = match region.side() {
            Some(Side::Right) => 0.1,
            Some(_) => 0.55,
            None => 0.325,
        };
        Rect { x, y, w: 0.35, h }
    };
    Anatomy {
        regions: Region::ALL.map(place),
        cardiothoracic_ratio: 0.45,
    }
}

pub fn spot(side: Side, height: f32) -> Rect {
    let x = if side == Side::Right { 0.2 } else { 0.65 };
    [x, height - 0.05, 0.15, 0.1].into()
}

#[derive(Debug, Clone)]
pub struct Film(pub Evidence);

impl Film {
    /// A PA film that says nothing either way of any finding.
    pub fn new() -> Self {
        let empty = Self(Evidence {
            view: View::Pa,
            anatomy: anatomy(),
            findings: Vec::new(),
        });
        (COVERED.into_iter()).fold(empty, |film, finding| film.with(finding, 0.0))
    }

    pub fn with(self, finding: Finding, score: f32) -> Self {
        self.with_sides(finding, [score; 2], LOWER)
    }

    pub fn with_sides(mut self, finding: Finding, [right, left]: [f32; 2], height: f32) -> Self {
        let half = |score, side| SideEvidence {
            score,
            location: spot(side, height),
        };
        self.0.findings.retain(|seen| seen.finding != finding);
        self.0.findings.push(FindingEvidence {
            finding,
            score: right.max(left),
            location: spot(
                if right >= left {
                    Side::Right
                } else {
                    Side::Left
                },
                height,
            ),
            right: half(right, Side::Right),
            left: half(left, Side::Left),
        });
        self
    }

    pub fn seen(mut self, view: View) -> Self {
        self.0.view = view;
        self
    }

    pub fn examination(&self) -> Examination {
        Examination {
            index: 0,
            reading: Ok(self.0.clone()),
            child: false,
            identifiers: Identifiers::default(),
        }
    }

    pub fn under(&self, policy: Policy, text: &str) -> Correction {
        let (report, context) = (Report::read(text).unwrap(), Context::default());
        PIPELINE.judge(
            &report,
            &self.examination(),
            &context,
            &calibration(),
            policy,
        )
    }

    pub fn check(&self, text: &str) -> Correction {
        self.under(Policy::Safe, text)
    }

    pub fn actions(&self, text: &str) -> Vec<Action> {
        self.check(text).findings.iter().map(|c| c.action).collect()
    }
}
