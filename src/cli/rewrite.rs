//! `overread rewrite`: sentence edits alone, with no image.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::lines;
use crate::domain::{Action, Author, Finding};
use crate::report::Report;
use crate::rewrite::{self, Rewriter};

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines, {"sentence", "finding", "action"}, or - for standard input
    file: PathBuf,
}

#[derive(Deserialize)]
struct Item {
    sentence: String,
    finding: Finding,
    action: Action,
}

#[derive(Serialize)]
struct Edited {
    sentence: String,
    by: &'static str,
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let rewriter = config.rewriter()?;
    // The model answers one request at a time, and one that waited for it could run out of time.
    let threads = match rewriter.model {
        Some(_) => 1,
        None => config.threads(),
    };
    lines::answer_each(&args.file, threads, |item| edit(&rewriter, item))
}

fn edit(rewriter: &Rewriter, item: Item) -> Result<Edited> {
    ensure!(
        item.action.is_edit(),
        "the action must be negate, assert, drop_location or swap_side"
    );
    let report = Report::read(&item.sentence)?;
    let actions = rewrite::actions_on(&report, item.finding, item.action);
    let rewritten = rewriter.rewrite(&report, &actions);
    let by = match rewritten.replacements.as_slice() {
        [] => "none",
        made if made.iter().any(|r| r.by == Author::Llm) => "llm",
        _ => "rules",
    };
    Ok(Edited {
        sentence: rewritten.text,
        by,
    })
}
