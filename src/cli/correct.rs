//! `overread correct`: one study.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use super::{Config, input, lines, render};
use crate::budget::CONTEXT_MAX_BYTES;
use crate::domain::Context;
use crate::pipeline::Study;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The radiograph: DICOM, PNG, JPEG or TIFF. Repeat it for a study's several views
    #[arg(long, required = true, value_name = "FILE")]
    image: Vec<PathBuf>,

    /// The draft report; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    report: PathBuf,

    /// JSON with the reason for the exam, prior reports and identifiers
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,

    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let paths = args.image.iter().chain([&args.report]).chain(&args.context);
    ensure!(
        paths.filter(|path| input::is_stdin(path)).count() <= 1,
        "only one file can be standard input"
    );
    let images = input::images(&args.image)?;
    let report = input::report(&args.report)?;
    let context = match &args.context {
        Some(path) => serde_json::from_str(&input::text(path, CONTEXT_MAX_BYTES)?)
            .with_context(|| format!("{} is not a valid context", input::name(path)))?,
        None => Context::default(),
    };
    let pipeline = config.pipeline()?;
    config.plan(&pipeline)?;
    let study = Study {
        images: &Vec::from_iter(images.iter().map(Vec::as_slice)),
        report: &report,
        context: &context,
    };
    let (correction, _) = pipeline.correct(study, config.policy)?;
    if args.json {
        return lines::print(&correction);
    }
    let mut out = anstream::stdout().lock();
    render::correction(&mut out, &report, &correction)?;
    Ok(out.flush()?)
}
