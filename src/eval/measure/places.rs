//! Boxes, sides and zones, and the paper's Table 5.

use std::collections::BTreeSet;

use super::{Bench, Fate, Trial};
use crate::domain::{Finding, Polarity, Policy, Region, Side};
use crate::eval::manifest::{DrawnBox, side_of};
use crate::eval::results::{Row, Table, Unit};
use crate::eval::stats::{Tally, mean};
use crate::eval::synth::{Kind, sentence};
use crate::verdict::place;

/// The source of the boxes that published work is scored on.
pub const BENCHMARK: &str = "wang2017";

/// Of each drawn box with the model's box for its finding. No box counts as a miss.
fn overlaps(trials: &[Trial], chosen: impl Fn(&DrawnBox) -> bool) -> Tally {
    let boxes = trials
        .iter()
        .flat_map(|t| t.case.boxes.iter().map(move |b| (t, b)));
    (boxes.filter(|(_, drawn)| chosen(drawn)))
        .map(|(trial, drawn)| {
            let seen = trial
                .evidence()
                .and_then(|e| place::locator(e, drawn.finding));
            (
                trial.patient,
                seen.map_or(0.0, |s| s.location.iou(drawn.location)),
            )
        })
        .collect()
}

/// A claim with a right or wrong place, and what became of it.
struct Placed<'a> {
    trial: &'a Trial<'a>,
    finding: Finding,
    right: bool,
    fate: Fate,
}

fn in_zone(finding: Finding, side: Side, zone: Region) -> String {
    let level = match if side == Side::Left {
        zone.mirrored()
    } else {
        zone
    } {
        Region::RightUpperLungZone => "upper",
        Region::RightMidLungZone => "mid",
        _ => "lower",
    };
    let side = if side == Side::Left { "left" } else { "right" };
    let stated = sentence(finding, true, None, 0);
    format!(
        "{} in the {side} {level} lung zone.",
        stated.trim_end_matches('.')
    )
}

fn placements<'a>(bench: &'a Bench) -> [Vec<Placed<'a>>; 2] {
    let (mut sides, mut zones) = (Vec::new(), Vec::new());
    for trial in &bench.trials {
        for (finding, side) in trial.case.sided_findings() {
            let placed = |text: String, right| Placed {
                trial,
                finding,
                right,
                fate: trial.fate(&text, Policy::Safe),
            };
            for claimed in [side, side.opposite()] {
                let text = sentence(finding, true, Some(claimed), trial.patient);
                sides.push(placed(text, claimed == side));
            }
            let known = trial
                .evidence()
                .map(|e| trial.case.zones_of(finding, side, &e.anatomy));
            for (zone, right) in known.unwrap_or_default() {
                zones.push(placed(in_zone(finding, side, zone), right));
            }
        }
    }
    [sides, zones]
}

fn placed_row(bench: &Bench, placed: &[Placed], chosen: &dyn Fn(&DrawnBox) -> bool) -> Row {
    let boxed =
        |p: &Placed| (p.trial.case.boxes.iter()).any(|b| b.finding == p.finding && chosen(b));
    let tally = |right, fate| -> Tally {
        (placed.iter().filter(|p| p.right == right && boxed(p)))
            .map(|p| (p.trial.patient, p.fate >= fate))
            .collect()
    };
    let [wrong, right] = [false, true].map(|right| tally(right, Fate::Flagged));
    let difference = bench
        .bootstrap
        .estimate(|w| Some(wrong.mean(w)? - right.mean(w)?));
    Row::default()
        .count("findings", right.count())
        .with(
            "wrong_edited",
            Unit::Share,
            bench.rate(&tally(false, Fate::Edited)),
        )
        .with(
            "right_edited",
            Unit::Share,
            bench.rate(&tally(true, Fate::Edited)),
        )
        .with("wrong_edited_or_flagged", Unit::Share, bench.rate(&wrong))
        .with("right_edited_or_flagged", Unit::Share, bench.rate(&right))
        .with("difference", Unit::Share, difference)
}

/// Fills a table with a row for all boxes, for each source and for each finding.
fn by_box(
    bench: &Bench,
    mut table: Table,
    row: impl Fn(&dyn Fn(&DrawnBox) -> bool) -> Row,
) -> Table {
    table.add("all", row(&|_| true));
    for source in bench.box_sources() {
        table.add(source, row(&|drawn| drawn.source == source));
    }
    let boxes = bench.trials.iter().flat_map(|trial| &trial.case.boxes);
    for finding in BTreeSet::from_iter(boxes.map(|drawn| drawn.finding)) {
        table.add(finding.name(), row(&|drawn| drawn.finding == finding));
    }
    table
}

/// Table 5's figures on the synthetic pairs of `trials`.
fn veracity(bench: &Bench, trials: &[Trial], chosen: impl Fn(&Trial, Finding) -> bool) -> Row {
    let synthesizer = bench.synthesizer(trials, 0);
    let (mut all, mut by_truth) = (Tally::default(), [Tally::default(), Tally::default()]);
    for trial in trials {
        for pair in synthesizer.pairs(trial.case) {
            let side = pair.location.and_then(side_of);
            let side = side.filter(|_| place::is_focal(pair.finding));
            let true_side = trial.case.side_of(pair.finding);
            // The sentence gives only a side, so a box that moved within its side is no error.
            let wordable = pair.kind != Kind::Relocation
                || true_side.is_some_and(|true_side| side == Some(true_side.opposite()));
            if wordable && chosen(trial, pair.finding) {
                let stated = pair.polarity == Polarity::Present;
                let text = sentence(pair.finding, stated, side, trial.patient);
                let right = pair.kind == Kind::Correct;
                let agreed = (trial.fate(&text, Policy::Safe) == Fate::Kept) == right;
                all.add(trial.patient, agreed);
                by_truth[usize::from(right)].add(trial.patient, agreed);
            }
        }
    }
    let balanced = bench
        .bootstrap
        .estimate(|w| mean(by_truth.iter().map(|t| t.mean(w))));
    Row::default()
        .count("claims", all.count())
        .with("accuracy", Unit::Score, bench.rate(&all))
        .with("balanced_accuracy", Unit::Score, balanced)
}

fn fact_checking(bench: &Bench) -> Table {
    let mut table = Table::new(
        "fact_checking",
        "Fact checking (the paper's Table 5)",
        "Synthetic right and wrong claims, each as a sentence; one that is edited or flagged is \
        taken as called wrong. The first row has every covered finding with an expert's label, and \
        the others have the findings boxed by each source.",
    );
    let labelled =
        |trial: &Trial, f| trial.case.labels.contains_key(&f) && bench.findings.contains(&f);
    let trials = bench.expert_read();
    let iou = bench.rate(&overlaps(&trials, |_| true));
    let row = veracity(bench, &trials, labelled);
    table.add("expert_labels", row.with("mean_iou", Unit::Score, iou));
    for source in bench.box_sources() {
        let trials = bench.boxed_by(source);
        let row = veracity(bench, &trials, |trial, finding| {
            (trial.case.boxes.iter()).any(|b| b.finding == finding && b.source == source)
        });
        let iou = bench.rate(&overlaps(&trials, |drawn| drawn.source == source));
        table.add(source, row.with("mean_iou", Unit::Score, iou));
    }
    table
}

pub fn tables(bench: &Bench) -> [Table; 4] {
    let boxes = Table::new(
        "boxes",
        "Boxes",
        "Each drawn box against the model's box for that finding, told nothing else.",
    );
    let sides = Table::new(
        "sides",
        "Sides",
        "Each finding that is boxed on one side is claimed on that side and on the other, under \
        the safe policy. An edit of any kind counts.",
    );
    let zones = Table::new(
        "zones",
        "Zones",
        "The same findings, claimed in the zone of their box and in each zone that it does not reach.",
    );
    let [placed_sides, placed_zones] = placements(bench);
    [
        fact_checking(bench),
        by_box(bench, boxes.plotting(&["mean_iou"]), |chosen| {
            let overlaps = overlaps(&bench.trials, chosen);
            let row = Row::default().count("boxes", overlaps.count());
            row.with("mean_iou", Unit::Score, bench.rate(&overlaps))
        }),
        by_box(bench, sides, |chosen| {
            placed_row(bench, &placed_sides, chosen)
        }),
        by_box(bench, zones, |chosen| {
            placed_row(bench, &placed_zones, chosen)
        }),
    ]
}
