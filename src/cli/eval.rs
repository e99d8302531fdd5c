//! `overread eval`: the product's figures on labelled images.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Config;
use super::dataset::Images;
use crate::eval::measure::{Options, measure};
use crate::eval::page;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    images: Images,
    /// Also write the figures as a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Judge each fold of patients by thresholds fitted on the other folds
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..=1000))]
    folds: u16,
    /// Use the bundle's thresholds instead, for images that they were not fitted on
    #[arg(long, conflicts_with = "folds")]
    bundle_thresholds: bool,
    /// Resamples for each confidence interval
    #[arg(long, default_value_t = 1000, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(20..=10_000))]
    resamples: u16,
    /// Fixes the folds, the simulated drafts and the resamples
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let pipeline = config.pipeline()?;
    let observed = args.images.observe(&pipeline, config)?;
    ensure!(
        observed.iter().any(|o| !o.case.selected),
        "every image is marked `selected`, and figures from a selected sample would mislead"
    );
    let options = Options {
        folds: (!args.bundle_thresholds).then_some(args.folds.into()),
        resamples: args.resamples.into(),
        seed: args.seed,
    };
    let results = measure(&pipeline, &observed, options);
    let mut json = serde_json::to_vec(&results)?;
    json.push(b'\n');
    // A long run's figures are printed even if the page cannot be written, and the other way round.
    let printed = std::io::stdout().write_all(&json);
    if let Some(path) = &args.html {
        std::fs::write(path, page::render(&results))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let mut stderr = std::io::stderr();
    for (name, row) in results.tables.iter().take(1).flat_map(|table| &table.rows) {
        if let Some(cell) = row.get("value") {
            let estimate = cell.estimate;
            let [value, low, high] =
                [estimate.value, estimate.low, estimate.high].map(|v| page::number(v, cell.unit));
            writeln!(stderr, "{name:32}{value:>8}  ({low} to {high})")?;
        }
    }
    Ok(printed?)
}
