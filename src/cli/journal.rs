//! `overread journal`: what the service stored, read whether or not it is running.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::domain::View;
use crate::eval::manifest::{Case, VERSION};
use crate::journal::{self, Snapshot};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,

    /// The folder that `serve` was given
    #[arg(long, env = "OVERREAD_DATA_DIR", value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print every study with its reviews as JSON Lines, oldest first
    Export,
    /// Write readers' decisions, with their films, as a manifest for `calibrate`
    Manifest {
        /// A new folder for manifest.jsonl and the films
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

pub fn run(args: Args) -> Result<()> {
    let dir = args.data_dir.context("name the journal with --data-dir")?;
    journal::inspect(&dir, |snapshot| match &args.command {
        Command::Export => write_lines(io::stdout().lock(), snapshot.studies()?),
        Command::Manifest { out } => manifest(snapshot, out),
    })
    .with_context(|| format!("cannot export the journal in {}", dir.display()))
}

fn write_lines(
    to: impl Write,
    lines: impl Iterator<Item = Result<impl Serialize, journal::JournalError>>,
) -> Result<()> {
    let mut to = BufWriter::new(to);
    for line in lines {
        serde_json::to_writer(&mut to, &line?)?;
        to.write_all(b"\n")?;
    }
    Ok(to.flush()?)
}

/// The manifest holds no text and no identifier: patients are numbered.
fn manifest(snapshot: &Snapshot, out: &Path) -> Result<()> {
    let mut patients = HashMap::new();
    // By film, since a study that was sent twice would make a bound look surer than it is.
    let mut by_film = HashMap::new();
    for study in snapshot.studies()? {
        let study = study?;
        let labels = study.labels()?;
        if labels.is_empty() {
            continue;
        }
        let next = patients.len() + 1;
        let number =
            |id: &str| format!("patient-{}", patients.entry(id.to_owned()).or_insert(next));
        let case = Case {
            version: Some(VERSION),
            id: format!("study-{}", study.id),
            image: format!("study-{}.jpg", study.id).into(),
            patient: study.result["patient_id"].as_str().map(number),
            view: Option::<View>::deserialize(&study.result["image"]["view"])?,
            age: study.context["age"].as_f64().map(|age| age as f32),
            labels,
            selected: true,
            ..Case::default()
        };
        by_film.insert(Sha256::digest(snapshot.film(study.id)?), (study.id, case));
    }
    ensure!(
        !by_film.is_empty(),
        "no reader has yet saved a decision on a checked study"
    );
    let mut cases: Vec<(u64, Case)> = by_film.into_values().collect();
    cases.sort_unstable_by_key(|(id, _)| *id);

    (DirBuilder::new().mode(0o700).create(out))
        .with_context(|| format!("cannot make the new folder {}", out.display()))?;
    for (id, case) in &cases {
        fs::write(out.join(&case.image), snapshot.film(*id)?)?;
    }
    let path = out.join("manifest.jsonl");
    write_lines(File::create(&path)?, cases.iter().map(|(_, case)| Ok(case)))?;
    tracing::info!(cases = cases.len(), "wrote {}", path.display());
    Ok(())
}
