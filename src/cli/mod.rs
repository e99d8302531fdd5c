//! The command line. Each subcommand is a module with its `Args` and a `run`.

mod batch;
mod calibrate;
mod config;
mod config_file;
mod correct;
mod dataset;
mod doctor;
mod eval;
mod extract;
mod input;
mod journal;
mod lines;
mod parallel;
mod prepare;
mod render;
mod rewrite;
mod serve;
mod synth;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use config::Config;

/// A second reader for AI-drafted chest X-ray reports.
///
/// Research software, not a certified medical device: a radiologist signs every report.
#[derive(Parser)]
#[command(name = "overread", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    config: Config,
}

#[derive(Subcommand)]
enum Command {
    /// Check one draft against its image, and correct it
    Correct(correct::Args),
    /// Correct the studies of a JSON Lines file
    Batch(batch::Args),
    /// List the findings of a report, with no image
    Extract(extract::Args),
    /// Edit single sentences, with no image
    Rewrite(rewrite::Args),
    /// Run the HTTP service and its review page
    Serve(serve::Args),
    /// Export the stored studies, or readers' decisions for `calibrate`
    Journal(journal::Args),
    /// Test this machine, the models and the settings
    Doctor(doctor::Args),
    /// Make claims and drafts with known errors from labelled images
    Synth(synth::Args),
    /// Measure harm, catches and report quality on labelled images
    Eval(eval::Args),
    /// Fit the thresholds to labelled images, and write a new model bundle
    Calibrate(calibrate::Args),
    /// Write images as the networks see them, for training: paths in, binary out
    Prepare,
}

impl Command {
    fn run(self, config: &Config) -> Result<()> {
        match self {
            Self::Correct(args) => correct::run(args, config),
            Self::Batch(args) => batch::run(args, config),
            Self::Extract(args) => extract::run(args, config),
            Self::Rewrite(args) => rewrite::run(args, config),
            Self::Serve(args) => serve::run(args, config),
            Self::Journal(args) => journal::run(args),
            Self::Doctor(args) => doctor::run(args, config),
            Self::Synth(args) => synth::run(args),
            Self::Eval(args) => eval::run(args, config),
            Self::Calibrate(args) => calibrate::run(args, config),
            Self::Prepare => prepare::run(config),
        }
    }
}

pub fn main() -> ExitCode {
    crate::memory::note_start();
    let outcome = config_file::parse::<Cli>().and_then(|cli| {
        let json = matches!(cli.command, Command::Serve(_));
        start_logging(cli.config.log_level, json);
        cli.command.run(&cli.config)
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let plain = cause.downcast_ref().map(io::Error::kind);
        let json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        plain.or_else(json) == Some(io::ErrorKind::BrokenPipe)
    })
}

/// Libraries' events and panic messages can quote a report or a DICOM tag, so neither is logged.
fn start_logging(level: LevelFilter, json: bool) {
    let format = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(false)
        .with_target(false)
        .log_internal_errors(false);
    let format = if json {
        format.json().flatten_event(true).boxed()
    } else {
        format.without_time().boxed()
    };
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry()
        .with(format)
        .with(ours)
        .init();
    std::panic::set_hook(Box::new(|panic| {
        let at = panic.location().map(ToString::to_string);
        tracing::error!(at, "internal fault");
    }));
}
