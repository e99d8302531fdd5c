//! Readings kept in a folder, so that a second run need not run the networks again.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::checker::Bundle;
use crate::domain::*;
use crate::pipeline::Examination;

pub struct Cache {
    folder: PathBuf,
    /// Has absorbed all that a reading depends on, but for its image and context.
    model: Sha256,
}

/// A score and a box for the whole chest, the right side and the left side.
type StoredFinding = (Finding, [(f32, Rect); 3]);

#[derive(Serialize, Deserialize)]
struct Stored {
    child: bool,
    reading: Result<(View, Vec<Rect>, f32, Vec<StoredFinding>), String>,
}

impl Cache {
    pub fn open(folder: &Path, bundle: &Bundle) -> Result<Self> {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let mut model = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
        for (file, checksum) in bundle.checksums() {
            if !file.ends_with(".json") {
                model.update(checksum);
            }
        }
        let folder = folder.to_owned();
        Ok(Self { folder, model })
    }

    /// The stored examination of an image, or else that of `examine`, which is then stored. It
    /// holds no identifiers.
    pub fn get_or(
        &self,
        image: &[u8],
        context: &Context,
        examine: impl FnOnce() -> Result<Examination>,
    ) -> Result<Examination> {
        let key = self
            .model
            .clone()
            .chain_update(serde_json::to_vec(&(context.view, context.age))?);
        let key = key.chain_update(image).finalize();
        let path = self.folder.join(String::from_iter(
            key.iter().map(|byte| format!("{byte:02x}")),
        ));
        let stored = std::fs::read(&path).ok();
        if let Some(known) = stored.and_then(|bytes| restore(serde_json::from_slice(&bytes).ok()?))
        {
            return Ok(known);
        }
        let examination = examine()?;
        std::fs::write(&path, serde_json::to_vec(&store(&examination))?)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(examination)
    }
}

fn store(examination: &Examination) -> Stored {
    let finding = |f: &FindingEvidence| {
        let half = |h: &SideEvidence| (h.score, h.location);
        (
            f.finding,
            [(f.score, f.location), half(&f.right), half(&f.left)],
        )
    };
    Stored {
        child: examination.child,
        reading: examination.reading.clone().map(|e| {
            let findings = e.findings.iter().map(finding).collect();
            (
                e.view,
                e.anatomy.regions.into(),
                e.anatomy.cardiothoracic_ratio,
                findings,
            )
        }),
    }
}

fn restore(stored: Stored) -> Option<Examination> {
    let finding = |(finding, [(score, location), right, left]): StoredFinding| {
        let [right, left] = [right, left].map(|(score, location)| SideEvidence { score, location });
        FindingEvidence {
            finding,
            score,
            location,
            right,
            left,
        }
    };
    let reading = match stored.reading {
        Err(reason) => Err(reason),
        Ok((view, regions, cardiothoracic_ratio, findings)) => Ok(Evidence {
            view,
            anatomy: Anatomy {
                regions: regions.try_into().ok()?,
                cardiothoracic_ratio,
            },
            findings: findings.into_iter().map(finding).collect(),
        }),
    };
    Some(Examination {
        index: 0,
        reading,
        child: stored.child,
        identifiers: Identifiers::default(),
    })
}
