//! Study in, result out: the only caller of the stages in order.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::checker::{Checker, ModelError, Reading};
use crate::domain::{
    Action, Calibration, CheckedClaim, Context, Correction, Edit, Flag, Identifiers, ImageSummary,
    Policy,
};
use crate::radiograph::{Canvas, Header, ImageError, Picture, Radiograph};
use crate::report::{Report, ReportError};
use crate::rewrite::{Rewriter, Rewritten};
use crate::triage;
use crate::verdict::{self, Decision};

/// The thresholds were fitted on adults, so a younger patient's report is never edited.
const ADULT_YEARS: f32 = 18.0;

/// Messages hold no patient text or identifiers.
#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    #[error("the study has no image")]
    NoImage,
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Report(#[from] ReportError),
    #[error(
        "`{0}` differs between the context and an image's header, or between two images: the report may belong to someone else"
    )]
    Mismatch(&'static str),
    #[error(transparent)]
    Model(#[from] ModelError),
}

#[derive(Debug, Clone, Copy)]
pub struct Study<'a> {
    /// The files of the study's views.
    pub images: &'a [&'a [u8]],
    pub report: &'a str,
    pub context: &'a Context,
}

/// How long each stage of one study took.
#[derive(Debug, Clone, Copy, Default)]
pub struct Timings {
    pub decode: Duration,
    pub check: Duration,
    pub text: Duration,
}

/// What a study's images show, whatever its report says.
#[derive(Debug, Clone)]
pub struct Examination {
    /// Which image was read.
    pub index: usize,
    pub reading: Reading,
    pub child: bool,
    pub identifiers: Identifiers,
}

pub struct Pipeline {
    pub checker: Checker,
    pub rewriter: Rewriter,
}

impl Pipeline {
    pub fn correct(
        &self,
        study: Study,
        policy: Policy,
    ) -> Result<(Correction, Timings), StudyError> {
        let (correction, timings, ()) = self.correct_keeping(study, policy, |_| ())?;
        Ok((correction, timings))
    }

    /// Also gives what `keep` makes of the picture that was read, which saves decoding it again.
    pub fn correct_keeping<T>(
        &self,
        study: Study,
        policy: Policy,
        keep: impl Fn(&Picture) -> T,
    ) -> Result<(Correction, Timings, T), StudyError> {
        let mut timings = Timings::default();
        let report = timed(&mut timings.text, || Report::read(study.report))?;
        let (examination, kept) =
            self.examine_keeping(study.images, study.context, &mut timings, keep)?;
        let calibration = &self.checker.bundle.calibration;
        let correction = timed(&mut timings.text, || {
            self.judge(&report, &examination, study.context, calibration, policy)
        });
        Ok((correction, timings, kept))
    }

    /// Reads the first upright frontal chest among `images`. They are decoded one at a time, and
    /// every one is held to the same patient.
    pub fn examine(
        &self,
        images: &[&[u8]],
        context: &Context,
        timings: &mut Timings,
    ) -> Result<Examination, StudyError> {
        Ok(self.examine_keeping(images, context, timings, |_| ())?.0)
    }

    fn examine_keeping<T>(
        &self,
        images: &[&[u8]],
        context: &Context,
        timings: &mut Timings,
        keep: impl Fn(&Picture) -> T,
    ) -> Result<(Examination, T), StudyError> {
        let mut identifiers = context.identifiers.clone();
        let mut child = context.age.is_some_and(|age| age < ADULT_YEARS);
        let mut best: Option<(usize, Reading, T)> = None;
        for (index, bytes) in images.iter().enumerate() {
            let wanted = !matches!(best, Some((_, Ok(_), _)));
            let (seen, header) = timed(&mut timings.decode, || {
                Radiograph::read_for_canvas(bytes).map(|r| {
                    let seen = wanted.then(|| (Canvas::new(&r.picture), keep(&r.picture)));
                    (seen, r.header)
                })
            })?;
            merge_identifiers(&mut identifiers, &header.identifiers)?;
            child |= header.age_years.is_some_and(|age| age < ADULT_YEARS);
            if let Some((canvas, kept)) = seen {
                let reading = timed(&mut timings.check, || self.read(&canvas, header, context))?;
                if best.is_none() || reading.is_ok() {
                    best = Some((index, reading, kept));
                }
            }
        }
        let (index, reading, kept) = best.ok_or(StudyError::NoImage)?;
        let examination = Examination {
            index,
            reading,
            child,
            identifiers,
        };
        Ok((examination, kept))
    }

    fn read(
        &self,
        canvas: &Canvas,
        header: Header,
        context: &Context,
    ) -> Result<Reading, ModelError> {
        if let Some(reason) = header.unfit {
            return Ok(Err(reason));
        }
        Ok(self.checker.check(canvas)?.map(|mut evidence| {
            evidence.view = context.view.or(header.view).unwrap_or(evidence.view);
            evidence
        }))
    }

    /// Judges and rewrites a report in the light of an examination.
    pub fn judge(
        &self,
        report: &Report,
        examination: &Examination,
        context: &Context,
        calibration: &Calibration,
        policy: Policy,
    ) -> Correction {
        let evidence = examination.reading.as_ref().ok();
        let mut judgement = verdict::judge(&report.claims, evidence, calibration, policy);
        let decisions = &mut judgement.decisions;
        if examination.child {
            for decision in decisions.iter_mut() {
                decision.hold_back("A child's report is never edited.");
            }
        }
        let rewritten = self.rewrite(report, decisions);

        let edits = rewritten.replacements.into_iter().map(|r| {
            let mut reasons: Vec<&str> = r
                .claims
                .iter()
                .map(|&c| decisions[c].why.as_str())
                .collect();
            reasons.dedup();
            Edit {
                span: report.characters(&r.span),
                before: report.text[r.span].to_owned(),
                after: r.after,
                why: reasons.join(" "),
                by: r.by,
                findings: r.claims,
            }
        });
        let flag = |why: &'static str| {
            move |span| Flag {
                span: report.characters(&span),
                why: why.into(),
            }
        };
        let summary = flag("An edit added a finding, so this summary may no longer be true.");
        let advice = flag("An edit removed a finding, so this advice may no longer apply.");
        let mut flags: Vec<Flag> = (rewritten.stale_summaries.into_iter().map(summary))
            .chain(rewritten.stale_advice.into_iter().map(advice))
            .collect();
        flags.sort_by_key(|flag| flag.span);
        Correction {
            corrected: rewritten.text,
            edits: edits.collect(),
            flags,
            findings: (report.claims.iter().zip(judgement.decisions))
                .map(|(claim, decision)| CheckedClaim {
                    finding: claim.finding,
                    kind: claim.finding.kind(),
                    polarity: claim.polarity,
                    side: claim.side,
                    region: claim.regions.first().copied(),
                    span: report.characters(&claim.span),
                    verdict: decision.verdict,
                    action: decision.action,
                    probability: decision.probability,
                    indicated_box: decision.indicated_box,
                    predicted_box: decision.predicted_box,
                    why: decision.why,
                })
                .collect(),
            omissions: judgement.omissions,
            image: ImageSummary {
                checked: evidence.is_some(),
                reason: examination.reading.as_ref().err().cloned(),
                index: examination.index,
                view: evidence.map(|e| e.view),
                cardiothoracic_ratio: evidence.map(|e| e.anatomy.cardiothoracic_ratio),
                findings: judgement.findings,
            },
            priority: triage::priority(report, context, judgement.pneumothorax_alarm),
            model: self.checker.bundle.id(),
            policy,
            identifiers: examination.identifiers.clone(),
        }
    }

    /// Makes the edits that verify and flags the rest. One edit can lean on another ("no opacity" on
    /// "no consolidation"), so a failure may hold back more; each round has fewer edits than the last.
    fn rewrite(&self, report: &Report, decisions: &mut [Decision]) -> Rewritten {
        let actions = |decisions: &[Decision]| -> Vec<Action> {
            decisions.iter().map(|d| d.action).collect()
        };
        loop {
            let rewritten = self.rewriter.rewrite(report, &actions(decisions));
            let made: HashSet<&usize> = rewritten
                .replacements
                .iter()
                .flat_map(|r| &r.claims)
                .collect();
            for (claim, decision) in decisions.iter_mut().enumerate() {
                if !made.contains(&claim) {
                    decision.hold_back("No rewrite could be verified, so the text stands.");
                }
            }
            let written = actions(decisions);
            verdict::reconcile(&report.claims, decisions);
            if actions(decisions) == written {
                return rewritten;
            }
        }
    }
}

/// Fills the gaps in `known` from a header, which must agree wherever both have a value.
fn merge_identifiers(known: &mut Identifiers, header: &Identifiers) -> Result<(), StudyError> {
    fn given(value: &Option<String>) -> Option<&str> {
        value.as_deref().map(str::trim).filter(|v| !v.is_empty())
    }
    for (name, known, found) in [
        ("patient_id", &mut known.patient_id, &header.patient_id),
        ("accession", &mut known.accession, &header.accession),
        ("study_uid", &mut known.study_uid, &header.study_uid),
    ] {
        match (given(known), given(found)) {
            (Some(ours), Some(theirs)) if ours != theirs => return Err(StudyError::Mismatch(name)),
            (None, Some(theirs)) => *known = Some(theirs.to_owned()),
            _ => {}
        }
    }
    Ok(())
}

fn timed<T>(total: &mut Duration, stage: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = stage();
    *total += start.elapsed();
    result
}
