//! `overread calibrate`: a new bundle, with thresholds fitted on labelled images.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Config;
use super::dataset::Images;
use crate::domain::{Finding, Policy, View};
use crate::eval::calibrate::{self, Calibrated, Note, Subject};
use crate::verdict::is_grave;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    images: Images,
    /// The folder for the new bundle, which `--model` then loads
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    let pipeline = config.pipeline()?;
    let observed = args.images.observe(&pipeline, config)?;
    let mut bundle = pipeline.checker.bundle.clone();
    let fitted = calibrate::fit(&observed, &bundle.findings, &bundle.calibration);
    ensure!(
        fitted.fair_images + fitted.selected_images > 0,
        "no image is a labelled, checked film of an adult, so there is nothing to fit on"
    );
    bundle.calibration = fitted.calibration.clone();
    bundle.save(&args.out)?;

    let out = &mut std::io::stdout().lock();
    describe(out, &fitted, observed.len())?;
    writeln!(
        out,
        "\nWrote {0}. Use it with --model {0}",
        args.out.display()
    )?;
    Ok(())
}

fn describe(out: &mut impl Write, fitted: &Calibrated, images: usize) -> Result<()> {
    let (fair, selected) = (fitted.fair_images, fitted.selected_images);
    writeln!(
        out,
        "Fitted on {fair} of {images} images. {selected} more are a selected sample, which can only \
        tighten a threshold; {} are unlabelled, unchecked or of children.",
        images - fair - selected
    )?;
    for policy in [Policy::Safe, Policy::Balanced] {
        let mut notes = Vec::from_iter(fitted.notes.iter().filter(|note| note.policy == policy));
        notes.sort_by_key(|note| !may_act(note));
        if !notes.is_empty() {
            let name = format!("{policy:?}").to_lowercase();
            writeln!(
                out,
                "\nUnder {name}, with the harm to expect and the catch on these images:"
            )?;
        }
        for note in notes {
            writeln!(out, "  {:38}{}", name(note.subject), outcome(note))?;
        }
        for (subject, _) in fitted.tightened.iter().filter(|(_, p)| *p == policy) {
            let policy = format!("{policy:?}").to_lowercase();
            writeln!(
                out,
                "Tightened by the selected sample, under {policy}: {}",
                name(*subject)
            )?;
        }
    }
    Ok(())
}

fn name(subject: Subject) -> String {
    let view = |view| if view == View::Pa { "PA" } else { "AP" };
    match subject {
        Subject::Negate(finding, on) => format!("{} negate {}", view(on), finding.name()),
        Subject::Assert(finding, on) => format!("{} assert {}", view(on), finding.name()),
        Subject::Alarm(on) => format!("{} pneumothorax alarm", view(on)),
        Subject::Side => "swap a side".into(),
        Subject::Zone => "drop a location".into(),
    }
}

/// The rule that forbids an edit, whatever its threshold.
fn ban(note: &Note) -> Option<&'static str> {
    match note.subject {
        Subject::Assert(Finding::CARDIOMEGALY, View::Ap) => Some("an AP film magnifies the heart"),
        Subject::Negate(finding, _) | Subject::Assert(finding, _) => {
            (note.policy == Policy::Safe && is_grave(finding)).then_some("safe never edits it")
        }
        _ => None,
    }
}

fn may_act(note: &Note) -> bool {
    note.outcome.is_ok() && ban(note).is_none()
}

fn outcome(note: &Note) -> String {
    let alarm = matches!(note.subject, Subject::Alarm(_));
    match (ban(note), note.outcome) {
        (Some(ban), _) => format!("only flags: {ban}"),
        (_, Err(refusal)) if alarm => format!("not fitted: {refusal}"),
        (_, Err(refusal)) => format!("only flags: {refusal}"),
        (_, Ok(fit)) => format!(
            "{}: harm {:.1}%, catch {:.0}%, from {} true claims",
            if alarm { "sounds" } else { "edits" },
            100.0 * fit.harm,
            100.0 * fit.catch,
            note.true_claims
        ),
    }
}
