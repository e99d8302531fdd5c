//! `overread doctor`: whether this machine, with these settings, gives right answers.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use anstyle::AnsiColor;
use anyhow::{Result, bail, ensure};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Config, lines, serve};
use crate::domain::{Action, Context, Finding, Polarity, Policy};
use crate::memory::{self, Plan, Size};
use crate::pipeline::{Pipeline, Study};
use crate::report::Report;

/// A normal chest, and a draft that invents an effusion.
const SAMPLE_IMAGE: &[u8] = include_bytes!("../../models/sample/chest.png");
const SAMPLE_DRAFT: &str = include_str!("../../models/sample/draft.txt");

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print the checks and the memory plan as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    service: serve::Args,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: &'static str, outcome: Result<String>) -> Self {
        Self {
            name,
            ok: outcome.is_ok(),
            detail: outcome.unwrap_or_else(|error| format!("{error:#}")),
        }
    }
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let mut checks = vec![
        Check::new("cpu", Ok(cpu(config))),
        Check::new("access", access(&args.service)),
    ];
    let mut memory = None;
    match config.pipeline() {
        Err(error) => checks.push(Check::new("model", Err(error))),
        Ok(pipeline) => {
            let plan = config.plan(&pipeline);
            memory = plan.as_ref().ok().copied();
            checks.extend([
                Check::new("model", Ok(model(&pipeline))),
                Check::new("llm", llm(config, &pipeline)),
                Check::new("memory", plan.and_then(fits)),
                Check::new("answer", known_answer(&pipeline, config.model.is_some())),
            ]);
        }
    }

    let ok = checks.iter().all(|check| check.ok);
    if args.json {
        lines::print(&serde_json::json!({"ok": ok, "checks": checks, "memory": memory}))?;
    } else {
        let mut out = anstream::stdout().lock();
        for Check { name, ok, detail } in checks {
            let (mark, style) = match ok {
                true => ("ok", AnsiColor::Green.on_default()),
                false => ("FAILED", AnsiColor::Red.on_default()),
            };
            let detail = detail.replace('\n', &format!("\n{:17}", ""));
            writeln!(out, "{style}{mark:7}{style:#} {name:8} {detail}")?;
        }
    }
    ensure!(ok, "the self-test failed");
    Ok(())
}

/// The image model runs on any CPU. These instructions are what make it quick.
fn cpu(config: &Config) -> String {
    #[cfg(target_arch = "x86_64")]
    let features = [
        ("AVX2", is_x86_feature_detected!("avx2")),
        ("AVX-VNNI", is_x86_feature_detected!("avxvnni")),
        ("AVX-512 VNNI", is_x86_feature_detected!("avx512vnni")),
    ];
    #[cfg(target_arch = "aarch64")]
    let features = [(
        "dotprod",
        std::arch::is_aarch64_feature_detected!("dotprod"),
    )];
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let features: [(&str, bool); 0] = [];

    let found = Vec::from_iter(features.iter().filter(|f| f.1).map(|f| f.0)).join(", ");
    let found = match found.as_str() {
        "" => "no int8 vector instructions, so it will be slow",
        names => names,
    };
    let (arch, threads) = (std::env::consts::ARCH, config.threads());
    format!("{arch} with {found}; threads: {threads}")
}

fn access(service: &serve::Args) -> Result<String> {
    let access = service.access()?;
    let token = access.token.map_or("no token", |_| "a token");
    let tls = access.tls.map_or("no TLS", |_| "TLS");
    Ok(format!("{}, with {token} and {tls}", service.listen))
}

/// Opening a bundle verifies its checksums.
fn model(pipeline: &Pipeline) -> String {
    let bundle = &pipeline.checker.bundle;
    let head = format!("{}, with {} findings", bundle.id(), bundle.findings.len());
    let sums = bundle.checksums().into_iter();
    sums.fold(head, |text, (file, sum)| format!("{text}\n{sum}  {file}"))
}

/// Loading a Llama model checks the CPU's instructions and makes a trial run. A GGUF holds no
/// checksum, so its hash is printed to compare with its source's.
fn llm(config: &Config, pipeline: &Pipeline) -> Result<String> {
    let Some((path, model)) = config.gguf()?.zip(pipeline.rewriter.model.as_ref()) else {
        return Ok("none, so the rules alone rewrite".into());
    };
    let (mut file, mut hash) = (BufReader::new(File::open(&path)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf()? {
        let length = block.len();
        hash.update(block);
        file.consume(length);
    }
    let hash: String = hash.finalize().iter().map(|b| format!("{b:02x}")).collect();
    Ok(format!("on {}\n{hash}  {}", model.device(), path.display()))
}

fn fits(plan: Plan) -> Result<String> {
    memory::check_machine(&plan)?;
    let largest = Size(plan.study_max_bytes());
    Ok(format!("{plan}\nThe largest study is {largest}."))
}

/// A site's own calibration may be too cautious to edit an effusion, so there a flag will do.
fn known_answer(pipeline: &Pipeline, site_model: bool) -> Result<String> {
    let study = Study {
        images: &[SAMPLE_IMAGE],
        report: SAMPLE_DRAFT,
        context: &Context::default(),
    };
    let (result, _) = pipeline.correct(study, Policy::Safe)?;
    if let Some(reason) = result.image.reason {
        bail!("the sample was not checked: {reason}");
    }
    let is_invented =
        |finding, polarity| (finding, polarity) == (Finding::PLEURAL_EFFUSION, Polarity::Present);
    let (invented, right): (Vec<_>, Vec<_>) =
        (result.findings.iter()).partition(|claim| is_invented(claim.finding, claim.polarity));
    ensure!(
        right.iter().all(|claim| !claim.action.is_edit()),
        "a right sentence of the sample was edited"
    );
    let after = Report::read(&result.corrected)?.claims;
    let removed = !after.iter().any(|c| is_invented(c.finding, c.polarity));
    let flagged = invented.iter().all(|claim| claim.action == Action::Flag);
    ensure!(
        !invented.is_empty() && (removed || (site_model && flagged)),
        "the sample's invented effusion was not caught"
    );
    let outcome = if removed { "removed" } else { "flagged" };
    Ok(format!(
        "the sample's invented effusion was {outcome}, and nothing else was edited"
    ))
}
