//! `overread extract`: the findings of a report, with no image.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::{input, lines};
use crate::domain::{Finding, FindingType, Polarity, Qualifiers, Region, Side, Span};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// Read JSON Lines, {"id", "report"}, and print one line for each
    #[arg(long)]
    jsonl: bool,
    /// The report, or - for standard input
    file: PathBuf,
}

#[derive(Deserialize)]
struct Item {
    report: String,
}

#[derive(Serialize)]
struct Extraction {
    findings: Vec<Found>,
}

#[derive(Serialize)]
struct Found {
    finding: Finding,
    #[serde(rename = "type")]
    kind: FindingType,
    polarity: Polarity,
    side: Option<Side>,
    region: Option<Region>,
    span: Span,
    #[serde(flatten)]
    qualifiers: Qualifiers,
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    if args.jsonl {
        lines::answer_each(&args.file, config.threads(), |item: Item| {
            extract(&item.report)
        })
    } else {
        lines::print(&extract(&input::report(&args.file)?)?)
    }
}

fn extract(text: &str) -> Result<Extraction> {
    let report = Report::read(text)?;
    let findings = report.claims.iter().map(|claim| Found {
        finding: claim.finding,
        kind: claim.finding.kind(),
        polarity: claim.polarity,
        side: claim.side,
        region: claim.regions.first().copied(),
        span: report.characters(&claim.span),
        qualifiers: claim.qualifiers,
    });
    Ok(Extraction {
        findings: findings.collect(),
    })
}
