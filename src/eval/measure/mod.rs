//! Measures the product on labelled images, text in and text out.

mod claims;
mod drafts;
mod images;
mod places;

use std::collections::{BTreeMap, BTreeSet};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::manifest::Case;
use super::results::{Results, Row, Table};
use super::stats::{Bootstrap, Estimate, Tally};
use super::synth::Synthesizer;
use super::{COMMON, Observed, calibrate};
use crate::domain::*;
use crate::pipeline::{Examination, Pipeline};
use crate::report::Report;
use crate::verdict::is_grave;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Into how many folds of patients the images are cut, each judged by thresholds fitted on the
    /// rest. None uses the bundle's own thresholds.
    pub folds: Option<usize>,
    pub resamples: usize,
    pub seed: u64,
}

/// The five common findings and the three grave ones.
fn is_major(finding: Finding) -> bool {
    COMMON.contains(&finding) || is_grave(finding)
}

/// One case, and what its reports are judged by.
#[derive(Clone, Copy)]
struct Trial<'a> {
    case: &'a Case,
    patient: usize,
    /// Its own image's, or in the control another's.
    examination: &'a Examination,
    calibration: &'a Calibration,
    pipeline: &'a Pipeline,
}

/// What became of a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Kept,
    Flagged,
    Edited,
}

impl<'a> Trial<'a> {
    fn evidence(&self) -> Option<&'a Evidence> {
        self.examination.reading.as_ref().ok()
    }

    /// None for a text that the product would refuse.
    fn correct(&self, text: &str, policy: Policy) -> Option<Correction> {
        let (report, context) = (Report::read(text).ok()?, Context::default());
        Some((self.pipeline).judge(
            &report,
            self.examination,
            &context,
            self.calibration,
            policy,
        ))
    }

    /// Of a report of one sentence.
    fn fate(&self, sentence: &str, policy: Policy) -> Fate {
        match self.correct(sentence, policy) {
            Some(result) if result.corrected != sentence => Fate::Edited,
            Some(result) if result.findings.iter().any(|c| c.action == Action::Flag) => {
                Fate::Flagged
            }
            _ => Fate::Kept,
        }
    }
}

struct Bench<'a> {
    trials: Vec<Trial<'a>>,
    findings: &'a [Finding],
    bootstrap: Bootstrap,
    seed: u64,
}

impl Bench<'_> {
    fn rate(&self, tally: &Tally) -> Option<Estimate> {
        self.bootstrap.estimate(|weights| tally.mean(weights))
    }

    fn box_sources(&self) -> BTreeSet<&str> {
        let boxes = self.trials.iter().flat_map(|trial| &trial.case.boxes);
        boxes.map(|drawn| drawn.source.as_str()).collect()
    }

    /// The trials that have a box from `source`.
    fn boxed_by(&self, source: &str) -> Vec<Trial<'_>> {
        let boxed = |trial: &Trial| trial.case.boxes.iter().any(|b| b.source == source);
        self.trials.iter().copied().filter(boxed).collect()
    }

    /// The trials with an expert's label for a common finding.
    fn expert_read(&self) -> Vec<Trial<'_>> {
        let read = |trial: &Trial| is_expert_read(trial.case);
        self.trials.iter().copied().filter(read).collect()
    }

    fn synthesizer(&self, trials: &[Trial], round: u64) -> Synthesizer {
        Synthesizer::new(trials.iter().map(|t| t.case), self.seed.wrapping_add(round))
    }

    fn tables(&self) -> Vec<Table> {
        let mut tables = vec![images::discrimination(self)];
        tables.extend(claims::tables(self));
        tables.extend(places::tables(self));
        tables.extend(drafts::tables(self));
        tables.extend(images::tables(self));
        tables
    }
}

fn is_expert_read(case: &Case) -> bool {
    COMMON.iter().any(|f| case.labels.contains_key(f))
}

pub fn measure(pipeline: &Pipeline, all: &[Observed], options: Options) -> Results {
    let bundle = &pipeline.checker.bundle;
    let observed = Vec::from_iter(all.iter().filter(|o| !o.case.selected));
    let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);

    // Patients with experts' labels are numbered first, so that every fold gets its share of them.
    let mut expert = BTreeMap::new();
    for Observed { case, .. } in &observed {
        *expert.entry(case.patient_key()).or_insert(false) |= is_expert_read(case);
    }
    let mut patients = Vec::from_iter(expert);
    patients.shuffle(rng);
    patients.sort_by_key(|&(_, expert)| !expert);
    let numbers: BTreeMap<&str, usize> = patients.iter().map(|p| p.0).zip(0..).collect();
    let patient = |o: &Observed| numbers[o.case.patient_key()];

    let calibrations = match options.folds {
        None => vec![bundle.calibration.clone()],
        Some(folds) => Vec::from_iter((0..folds).map(|fold| {
            let others = observed
                .iter()
                .copied()
                .filter(|o| patient(o) % folds != fold);
            calibrate::fit(others, &bundle.findings, &Calibration::default()).calibration
        })),
    };
    let mut trials = Vec::from_iter(observed.iter().map(|o| Trial {
        case: &o.case,
        patient: patient(o),
        examination: &o.examination,
        calibration: &calibrations[patient(o) % calibrations.len()],
        pipeline,
    }));
    trials.sort_by_key(|trial| trial.patient);
    let bench = |trials, resamples| Bench {
        trials,
        findings: &bundle.findings,
        bootstrap: Bootstrap::new(patients.len(), resamples, options.seed),
        seed: options.seed,
    };
    let control = bench(shuffled(&trials, rng), 0).tables();
    let bench = bench(trials, options.resamples);
    let mut tables = bench.tables();
    (tables.iter_mut().zip(&control)).for_each(|(table, control)| table.set_control(control));
    tables.push(images::coverage(&bench));
    tables.insert(0, summary(&tables));
    tables.retain(|table| !table.rows.is_empty());
    Results {
        version: 1,
        model: bundle.id(),
        images: observed.len(),
        patients: patients.len(),
        selected_images: all.len() - observed.len(),
        folds: options.folds,
        seed: options.seed,
        tables,
        roc_curves: images::curves(&bench),
    }
}

/// The trials with their images dealt out at random, among films of the same view and kind of
/// label, so that only the link between a report and its own image is broken.
fn shuffled<'a>(trials: &[Trial<'a>], rng: &mut ChaCha8Rng) -> Vec<Trial<'a>> {
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, trial) in trials.iter().enumerate() {
        if let Some(evidence) = trial.evidence() {
            let kind = (is_expert_read(trial.case), trial.examination.child);
            let group = groups.entry((evidence.view == View::Ap, kind));
            group.or_default().push(index);
        }
    }
    let mut dealt = trials.to_vec();
    for mut group in groups.into_values() {
        group.shuffle(rng);
        for (&to, &from) in group.iter().zip(group.iter().cycle().skip(1)) {
            dealt[to].examination = trials[from].examination;
        }
    }
    dealt
}

/// The main figures: each one's name, then its table, row and column.
#[rustfmt::skip]
const SUMMARY: [[&str; 4]; 21] = [
    ["mean_auc", "auc", "mean_of_eight", "auc"],
    ["true_findings_removed", "claims_safe", "five_common", "true_findings_removed"],
    ["true_denials_reversed", "claims_safe", "five_common", "true_denials_reversed"],
    ["false_claims_fixed", "claims_safe", "five_common", "false_claims_fixed"],
    ["false_claims_fixed_or_flagged", "claims_safe", "five_common", "false_fixed_or_flagged"],
    ["true_claims_edited_or_flagged", "claims_safe", "five_common", "true_edited_or_flagged"],
    ["f1_of_simulated_drafts", "reports_safe", "simulated_eight", "f1_before"],
    ["f1_gain_safe", "reports_safe", "simulated_eight", "f1_gain"],
    ["f1_gain_balanced", "reports_balanced", "simulated_eight", "f1_gain"],
    ["f1_gain_on_radiologists_reads", "reports_safe", "all_readers", "f1_gain"],
    ["mean_iou", "boxes", places::BENCHMARK, "mean_iou"],
    ["wrong_less_right_sides_caught", "sides", places::BENCHMARK, "difference"],
    ["right_sides_edited", "sides", places::BENCHMARK, "right_edited"],
    ["mean_iou_of_all_boxes", "boxes", "all", "mean_iou"],
    ["wrong_less_right_of_all_sides", "sides", "all", "difference"],
    ["all_right_sides_edited", "sides", "all", "right_edited"],
    ["alarm_sensitivity", "alarm", "expert_labels", "sensitivity"],
    ["false_alarms", "alarm", "expert_labels", "false_alarms"],
    ["cardiothoracic_ratio_error", "images", "cardiothoracic_ratio_error", "value"],
    ["good_images_checked", "images", "good_images_checked", "value"],
    ["wrong_images_left_alone", "images", "wrong_images_left_alone", "value"],
];

fn summary(tables: &[Table]) -> Table {
    let method = "Under the safe policy unless named. Each figure comes from a table below.";
    let mut summary = Table::new("summary", "Summary", method);
    for [name, table, row, column] in SUMMARY {
        let table = tables.iter().find(|t| t.name == table);
        summary.add(
            name,
            Row(vec![("value", table.and_then(|t| t.get(row, column)))]),
        );
    }
    summary
}
