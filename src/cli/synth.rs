//! `overread synth`: claims and drafts with known errors.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::dataset::Dataset;
use super::lines;
use crate::eval::manifest::{Case, Purpose, VERSION};
use crate::eval::sentences;
use crate::eval::synth::{DraftError, ERROR_RATE, Pair, Synthesizer};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Output {
    /// Right and wrong claims about each image, to train the checker
    Pairs(Source),
    /// A manifest with a draft of known errors for each image
    Drafts {
        #[command(flatten)]
        source: Source,
        /// The share of true findings that a draft gets wrong
        #[arg(long, default_value_t = ERROR_RATE, value_name = "SHARE")]
        error_rate: f64,
    },
    /// Sentences and their edits, to tune a small language model
    Sentences {
        /// How many
        #[arg(long, default_value_t = 13_000)]
        count: usize,
        /// The same seed gives the same output
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
}

#[derive(Debug, clap::Args)]
struct Source {
    #[command(flatten)]
    data: Dataset,
    /// The same seed gives the same output
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args) -> Result<()> {
    match args.output {
        Output::Pairs(source) => pairs(&source),
        Output::Drafts { source, error_rate } => drafts(&source, error_rate),
        Output::Sentences { count, seed } => {
            (sentences::pairs(seed).take(count)).try_for_each(|pair| lines::print(&pair))
        }
    }
}

fn pairs(source: &Source) -> Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        id: &'a str,
        image: &'a Path,
        pairs: Vec<Pair>,
    }
    let cases = source.data.cases(Purpose::Training)?;
    let synthesizer = Synthesizer::new(&cases, source.seed);
    cases.iter().try_for_each(|case| {
        lines::print(&Line {
            id: &case.id,
            image: &case.image,
            pairs: synthesizer.pairs(case),
        })
    })
}

fn drafts(source: &Source, error_rate: f64) -> Result<()> {
    #[derive(Serialize)]
    struct Line {
        #[serde(flatten)]
        case: Case,
        /// The draft again, under the name that `overread batch` reads.
        #[serde(skip_serializing_if = "String::is_empty")]
        report: String,
        errors: Vec<DraftError>,
    }
    ensure!(
        (0.0..=1.0).contains(&error_rate),
        "--error-rate must be from 0 to 1"
    );
    let cases = source.data.cases(Purpose::Scoring)?;
    let synthesizer = Synthesizer::new(&cases, source.seed);
    cases.into_iter().try_for_each(|mut case| {
        let draft = synthesizer.draft(&case, &case.best_labels(), error_rate);
        case.version = Some(VERSION);
        if !draft.text.is_empty() {
            case.drafts.insert("synth".into(), draft.text.clone());
            case.reference.get_or_insert(draft.reference);
        }
        let (report, errors) = (draft.text, draft.errors);
        lines::print(&Line {
            case,
            report,
            errors,
        })
    })
}
