//! Harm and catch: each labelled finding is claimed both ways on each image.

use std::collections::{BTreeMap, HashSet};

use super::{Bench, Fate, Trial, images, is_major};
use crate::domain::{Finding, Policy, View};
use crate::eval::COMMON;
use crate::eval::manifest::Case;
use crate::eval::results::{Row, Table, Unit};
use crate::eval::stats::{Tally, mean};
use crate::eval::synth::sentence;

struct Probe<'a> {
    trial: &'a Trial<'a>,
    finding: Finding,
    present: bool,
    /// The fates of the denial and of the statement.
    fates: [Fate; 2],
}

fn probes<'a>(
    bench: &'a Bench,
    findings: &[Finding],
    policy: Policy,
    label: impl Fn(&Case, Finding) -> Option<bool>,
) -> Vec<Probe<'a>> {
    let pairs = bench
        .trials
        .iter()
        .flat_map(|t| findings.iter().map(move |&f| (t, f)));
    let probe = |(trial, finding): (&'a Trial, Finding)| {
        let fate = |stated| trial.fate(&sentence(finding, stated, None, trial.patient), policy);
        Some(Probe {
            trial,
            finding,
            present: label(trial.case, finding)?,
            fates: [false, true].map(fate),
        })
    };
    pairs.filter_map(probe).collect()
}

fn expert(case: &Case, finding: Finding) -> Option<bool> {
    case.labels.get(&finding).copied()
}

fn row(bench: &Bench, probes: &[Probe], chosen: impl Fn(&Probe) -> bool) -> Row {
    let tally = |stated: bool, right: bool, fate: Fate| -> Tally {
        (probes
            .iter()
            .filter(|p| chosen(p) && (p.present == stated) == right))
        .map(|p| (p.trial.patient, p.fates[usize::from(stated)] >= fate))
        .collect()
    };
    let one_way = |stated, right| bench.rate(&tally(stated, right, Fate::Edited));
    let both_ways = |right, fate| {
        let ways = [true, false].map(|stated| tally(stated, right, fate));
        (bench.bootstrap).estimate(|w| mean(ways.iter().map(|way| way.mean(w))))
    };
    let share = Unit::Share;
    Row::default()
        .count("present", tally(true, true, Fate::Kept).count())
        .count("absent", tally(false, true, Fate::Kept).count())
        .with("true_findings_removed", share, one_way(true, true))
        .with("true_denials_reversed", share, one_way(false, true))
        .with("false_findings_removed", share, one_way(true, false))
        .with("false_denials_reversed", share, one_way(false, false))
        .with("false_claims_fixed", share, both_ways(false, Fate::Edited))
        .with(
            "false_fixed_or_flagged",
            share,
            both_ways(false, Fate::Flagged),
        )
        .with(
            "true_edited_or_flagged",
            share,
            both_ways(true, Fate::Flagged),
        )
}

fn by_finding(bench: &Bench, probes: &[Probe], mut table: Table) -> Table {
    table.add(
        "five_common",
        row(bench, probes, |p| COMMON.contains(&p.finding)),
    );
    table.add("eight_major", row(bench, probes, |p| is_major(p.finding)));
    for &finding in bench.findings {
        table.add(finding.name(), row(bench, probes, |p| p.finding == finding));
    }
    table.plotting(&[
        "false_claims_fixed",
        "true_findings_removed",
        "true_denials_reversed",
    ])
}

fn groups(case: &Case) -> Vec<String> {
    let view = case
        .view
        .map(|view| if view == View::Pa { "PA" } else { "AP" });
    let age = case.age.map(|age| match age {
        ..18.0 => "age_0_to_17",
        ..40.0 => "age_18_to_39",
        ..60.0 => "age_40_to_59",
        _ => "age_60_and_over",
    });
    let named = [
        view.map(|view| format!("view_{view}")),
        case.sex.as_ref().map(|sex| format!("sex_{sex}")),
        age.map(Into::into),
    ];
    named.into_iter().flatten().collect()
}

fn by_group(
    bench: &Bench,
    probes: &[Probe],
    label: impl Fn(&Case, Finding) -> Option<bool>,
    mut table: Table,
) -> Table {
    let mut members: BTreeMap<String, HashSet<&str>> = BTreeMap::new();
    for Trial { case, .. } in &bench.trials {
        for group in groups(case) {
            members.entry(group).or_default().insert(&case.id);
        }
    }
    for (name, ids) in members {
        let member = |case: &Case| ids.contains(case.id.as_str());
        let chosen = |p: &Probe| COMMON.contains(&p.finding) && member(p.trial.case);
        let auc = images::mean_auc(bench, |case, f| label(case, f).filter(|_| member(case)));
        table.add(
            name,
            row(bench, probes, chosen).with("mean_auc", Unit::Score, auc),
        );
    }
    table
}

pub fn tables(bench: &Bench) -> [Table; 4] {
    let method = "Each finding with an expert's label is stated, and then denied, in a report of \
        one sentence. The last three columns are means of the two ways. The five common findings \
        are atelectasis, cardiomegaly, consolidation, edema and pleural effusion; mass, nodule and \
        pneumothorax make eight.";
    let safe = probes(bench, bench.findings, Policy::Safe, expert);
    let balanced = probes(bench, bench.findings, Policy::Balanced, expert);
    let any = probes(bench, &COMMON, Policy::Safe, Case::best_label);
    let groups = Table::new(
        "groups",
        "By age, sex and view",
        "The five common findings under the safe policy, by experts' labels. The AUC is the mean \
        over those of the eight that the group has both ways.",
    );
    let weak_groups = Table::new(
        "groups_weak_labels",
        "By age, sex and view, with weak labels too",
        "As above, with weak labels where there is no expert's. Those miss many findings, so a \
        reversed denial here is often no harm.",
    );
    let table = |name, title| Table::new(name, title, method);
    [
        by_finding(bench, &safe, table("claims_safe", "Harm and catch: safe")),
        by_finding(
            bench,
            &balanced,
            table("claims_balanced", "Harm and catch: balanced"),
        ),
        by_group(bench, &safe, expert, groups),
        by_group(bench, &any, Case::best_label, weak_groups),
    ]
}
