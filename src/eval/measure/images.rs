//! What is measured of the images alone: AUC, the alarm, omissions and which images are checked.

use std::collections::BTreeMap;

use super::{Bench, Trial, is_major};
use crate::domain::{Finding, Policy, View};
use crate::eval::manifest::Case;
use crate::eval::results::{Row, Table, Unit};
use crate::eval::stats::{Estimate, Ranked, Tally, mean};
use crate::eval::synth::sentence;

fn ranked(bench: &Bench, finding: Finding, label: impl Fn(&Case) -> Option<bool>) -> Ranked {
    Ranked::new(bench.trials.iter().filter_map(|trial| {
        let score = trial.evidence()?.get(finding)?.score;
        Some((score, label(trial.case)?, trial.patient))
    }))
}

fn by_experts(bench: &Bench, finding: Finding) -> Ranked {
    ranked(bench, finding, |case| case.labels.get(&finding).copied())
}

fn has_both(ranked: &Ranked) -> bool {
    ranked.count(true) > 0 && ranked.count(false) > 0
}

/// Over those of the eight major findings that `label` gives both ways.
pub fn mean_auc(bench: &Bench, label: impl Fn(&Case, Finding) -> Option<bool>) -> Option<Estimate> {
    let major = bench.findings.iter().filter(|f| is_major(**f));
    let each = major.map(|&finding| ranked(bench, finding, |case| label(case, finding)));
    let each = Vec::from_iter(each.filter(has_both));
    (bench.bootstrap).estimate(|weights| mean(each.iter().map(|r| r.auc(weights))))
}

pub fn discrimination(bench: &Bench) -> Table {
    let mut table = Table::new(
        "auc",
        "Telling findings apart",
        "By experts' labels. The Brier score is the mean squared error of the probability. The \
        rows without chest tubes leave out the films known to have one, then keep only those \
        known to have none, with any label.",
    );
    let row = |ranked: Ranked| {
        Row::default()
            .count("present", ranked.count(true))
            .count("absent", ranked.count(false))
            .with(
                "auc",
                Unit::Score,
                bench.bootstrap.estimate(|w| ranked.auc(w)),
            )
    };
    let major = bench.findings.iter().filter(|f| is_major(**f));
    if major.filter(|&&f| has_both(&by_experts(bench, f))).count() == 8 {
        let auc = mean_auc(bench, |case, finding| case.labels.get(&finding).copied());
        table.add(
            "mean_of_eight",
            Row::default().with("auc", Unit::Score, auc),
        );
    }
    for &finding in bench.findings {
        let errors = bench.trials.iter().filter_map(|trial| {
            let score = trial.evidence()?.get(finding)?.score;
            let probability = trial.calibration.of(finding).probability(score);
            let error = probability - f32::from(*trial.case.labels.get(&finding)?);
            Some((trial.patient, error * error))
        });
        let brier = bench.rate(&errors.collect());
        let row = row(by_experts(bench, finding)).with("brier", Unit::Score, brier);
        table.add(finding.name(), row);
    }
    let air = Finding::PNEUMOTHORAX;
    let tube = |case: &Case| case.best_label(Finding::CHEST_TUBE);
    let unless_known = |c: &Case| {
        c.labels
            .get(&air)
            .copied()
            .filter(|_| tube(c) != Some(true))
    };
    let known_none = |c: &Case| c.best_label(air).filter(|_| tube(c) == Some(false));
    table.add(
        "pneumothorax_less_known_tubes",
        row(ranked(bench, air, unless_known)),
    );
    table.add(
        "pneumothorax_with_no_tube",
        row(ranked(bench, air, known_none)),
    );
    table
}

pub fn curves(bench: &Bench) -> BTreeMap<&'static str, Vec<[f64; 2]>> {
    (bench
        .findings
        .iter()
        .map(|&f| (f.name(), by_experts(bench, f))))
    .filter(|(_, ranked)| has_both(ranked))
    .map(|(name, ranked)| (name, ranked.curve()))
    .collect()
}

/// How often something is raised where a finding is present, and where it is absent.
fn detection(bench: &Bench, outcomes: impl Iterator<Item = (usize, bool, bool)>) -> Row {
    let mut tallies = [Tally::default(), Tally::default()];
    for (patient, present, raised) in outcomes {
        tallies[usize::from(present)].add(patient, raised);
    }
    let [absent, present] = &tallies;
    Row::default()
        .count("present", present.count())
        .count("absent", absent.count())
        .with("sensitivity", Unit::Share, bench.rate(present))
        .with("false_alarms", Unit::Share, bench.rate(absent))
}

pub fn tables(bench: &Bench) -> [Table; 2] {
    let air = Finding::PNEUMOTHORAX;
    let denial = sentence(air, false, None, 0);
    let results = bench.trials.iter().filter_map(|trial| {
        let result = trial.correct(&denial, Policy::Safe)?;
        let omitted = Vec::from_iter(result.omissions.iter().map(|o| o.finding));
        Some((trial, result.priority.urgent, omitted))
    });
    let results = Vec::from_iter(results);

    let mut alarm = Table::new(
        "alarm",
        "The pneumothorax alarm",
        "How often a report that denies a pneumothorax is made urgent by its image.",
    );
    let alarms = |label: &dyn Fn(&Case) -> Option<bool>| {
        let labelled = results
            .iter()
            .filter_map(|(t, urgent, _)| Some((t.patient, label(t.case)?, *urgent)));
        detection(bench, labelled)
    };
    let on = |view| move |case: &Case| case.best_label(air).filter(|_| case.view == Some(view));
    alarm.add(
        "expert_labels",
        alarms(&|case| case.labels.get(&air).copied()),
    );
    alarm.add("PA_with_weak_labels", alarms(&on(View::Pa)));
    alarm.add("AP_with_weak_labels", alarms(&on(View::Ap)));

    let mut omissions = Table::new(
        "omissions",
        "Omissions",
        "How often a finding, or a kind of it, is listed when the report does not mention it.",
    );
    for &finding in bench.findings.iter().filter(|&&f| f != air) {
        let labelled = results.iter().filter_map(|(trial, _, omitted)| {
            let listed = omitted.iter().any(|o| o.is_a(finding));
            Some((trial.patient, *trial.case.labels.get(&finding)?, listed))
        });
        omissions.add(finding.name(), detection(bench, labelled));
    }
    [alarm, omissions]
}

pub fn coverage(bench: &Bench) -> Table {
    let mut table = Table::new(
        "images",
        "Images",
        "A good image is any that the manifest does not mark as unfit. The ratio's error is the \
        mean absolute one, on checked images.",
    );
    let mut add = |name, unit, value: &dyn Fn(&Trial) -> Option<f32>| {
        let tally: Tally = (bench
            .trials
            .iter()
            .filter_map(|t| Some((t.patient, value(t)?))))
        .collect();
        let row = Row::default().count("images", tally.count());
        table.add(name, row.with("value", unit, bench.rate(&tally)));
    };
    add("good_images_checked", Unit::Share, &|t| {
        (!t.case.unfit).then(|| t.evidence().is_some().into())
    });
    add("wrong_images_left_alone", Unit::Share, &|t| {
        (t.case.unfit).then(|| t.evidence().is_none().into())
    });
    add("cardiothoracic_ratio_error", Unit::Score, &|t| {
        Some((t.evidence()?.anatomy.cardiothoracic_ratio - t.case.cardiothoracic_ratio?).abs())
    });
    table
}
