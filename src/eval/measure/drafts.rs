//! Whole reports before and after correction: the paper's Tables 6 and 7.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Bench, Trial, is_major};
use crate::domain::{Anatomy, Claim, Finding, Polarity, Policy, Rect, Side};
use crate::eval::COMMON;
use crate::eval::manifest::Labels;
use crate::eval::results::{Row, Table, Unit};
use crate::eval::stats::{Tally, mean};
use crate::eval::synth::{ERROR_RATE, sentence};
use crate::report::Report;
use crate::verdict::place;

/// Simulated drafts of each image, so that the figures owe little to one draw of errors.
const ROUNDS: u64 = 5;
const BLEU_ORDER: usize = 4;

/// A draft and its truth.
struct Sample<'a> {
    trial: Trial<'a>,
    draft: String,
    reference: String,
    /// The findings that are scored. With none, the reference says what is true of every finding.
    labels: Labels,
}

/// How close a set of reports is to the truth.
#[derive(Default)]
struct Quality {
    /// Twice the matches, over the findings stated plus the findings that are true.
    f1: Tally,
    iou: Tally,
    grams: [Tally; BLEU_ORDER],
    /// The references' words over the reports'.
    shortness: Tally,
}

/// The first statement of each finding, preferring one that gives a place.
fn statements(text: &str) -> BTreeMap<Finding, Claim> {
    let mut claims = Report::read(text).map(|r| r.claims).unwrap_or_default();
    claims.retain(|claim| claim.polarity != Polarity::Absent);
    claims.sort_by_key(|claim| claim.side.is_none() && claim.regions.is_empty());
    (claims.into_iter().rev().map(|c| (c.finding, c))).collect()
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|w| !w.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// How many of the `n`-grams of `ours` are in `theirs`, each used once.
fn shared_grams(ours: &[String], theirs: &[String], n: usize) -> usize {
    let mut unused: HashMap<&[String], usize> = HashMap::new();
    theirs
        .windows(n)
        .for_each(|gram| *unused.entry(gram).or_default() += 1);
    let mut take = |gram| {
        unused
            .get_mut(gram)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
    };
    ours.windows(n).filter(|gram| take(*gram).is_some()).count()
}

fn overlap(anatomy: &Anatomy, ours: &Claim, theirs: &Claim) -> Option<f32> {
    let anywhere = || anatomy.merged(place::lung(Side::Bilateral));
    let ours = place::indicated(anatomy, ours).or_else(anywhere);
    Some(
        ours.unwrap_or(Rect::WHOLE)
            .iou(place::indicated(anatomy, theirs)?),
    )
}

impl Quality {
    fn add(&mut self, sample: &Sample, text: &str) {
        let Sample { trial, labels, .. } = sample;
        let (mut stated, reference) = (statements(text), statements(&sample.reference));
        let truth: BTreeSet<Finding> = if labels.is_empty() {
            reference.keys().copied().collect()
        } else {
            stated.retain(|finding, _| labels.contains_key(finding));
            labels.keys().copied().filter(|f| labels[f]).collect()
        };
        let matched = Vec::from_iter(stated.values().filter(|c| truth.contains(&c.finding)));
        let either = (stated.len() + truth.len()) as f64;
        self.f1
            .add_many(trial.patient, 2.0 * matched.len() as f64, either);
        for claim in matched {
            if let (Some(evidence), Some(theirs)) =
                (trial.evidence(), reference.get(&claim.finding))
                && let Some(iou) = overlap(&evidence.anatomy, claim, theirs)
            {
                self.iou.add(trial.patient, iou);
            }
        }
        let (ours, theirs) = (words(text), words(&sample.reference));
        if !theirs.is_empty() {
            for (tally, n) in self.grams.iter_mut().zip(1..) {
                let shared = shared_grams(&ours, &theirs, n);
                tally.add_many(trial.patient, shared as f64, ours.windows(n).len() as f64);
            }
            (self.shortness).add_many(trial.patient, theirs.len() as f64, ours.len() as f64);
        }
    }

    fn f1(&self, weights: &[f64]) -> Option<f64> {
        self.f1.mean(weights)
    }

    fn rq(&self, weights: &[f64]) -> Option<f64> {
        mean([self.f1(weights), self.iou.mean(weights)])
    }

    /// Corpus BLEU (Papineni et al. 2002), without smoothing.
    fn bleu(&self, weights: &[f64]) -> Option<f64> {
        let precision = mean(self.grams.iter().map(|g| g.mean(weights).map(f64::ln)))?;
        let brevity = (1.0 - self.shortness.mean(weights)?).min(0.0);
        Some((precision + brevity).exp())
    }
}

fn row(bench: &Bench, samples: &[Sample], policy: Policy) -> Row {
    let (mut before, mut after) = (Quality::default(), Quality::default());
    for sample in samples {
        if let Some(result) = sample.trial.correct(&sample.draft, policy) {
            before.add(sample, &sample.draft);
            after.add(sample, &result.corrected);
        }
    }
    type Metric = fn(&Quality, &[f64]) -> Option<f64>;
    let metrics: [(Metric, _); 3] = [
        (Quality::f1, ["f1_before", "f1_after", "f1_gain"]),
        (Quality::rq, ["rq_before", "rq_after", "rq_gain"]),
        (Quality::bleu, ["bleu_before", "bleu_after", "bleu_gain"]),
    ];
    let mut row = Row::default().count("reports", samples.len());
    for (metric, [was, is, gained]) in metrics {
        let gain =
            |w: &[f64]| Some(metric(&after, w)? / metric(&before, w).filter(|b| *b > 0.0)? - 1.0);
        row = row
            .with(
                was,
                Unit::Score,
                bench.bootstrap.estimate(|w| metric(&before, w)),
            )
            .with(
                is,
                Unit::Score,
                bench.bootstrap.estimate(|w| metric(&after, w)),
            )
            .with(gained, Unit::Gain, bench.bootstrap.estimate(gain));
    }
    row
}

fn simulated<'a>(
    bench: &Bench,
    trials: &[Trial<'a>],
    labels: impl Fn(&Trial) -> Labels,
) -> Vec<Sample<'a>> {
    let synthesizers = Vec::from_iter((0..ROUNDS).map(|round| bench.synthesizer(trials, round)));
    let rounds = trials
        .iter()
        .flat_map(|t| synthesizers.iter().map(move |s| (*t, s)));
    rounds
        .map(|(trial, synthesizer)| {
            let labels = labels(&trial);
            let draft = synthesizer.draft(trial.case, &labels, ERROR_RATE);
            Sample {
                trial,
                draft: draft.text,
                reference: draft.reference,
                labels,
            }
        })
        .filter(|sample| !sample.labels.is_empty())
        .collect()
}

fn only(mut labels: Labels, chosen: impl Fn(Finding) -> bool) -> Labels {
    labels.retain(|&finding, _| chosen(finding));
    labels
}

fn as_report(labels: &Labels) -> String {
    let sentences = labels
        .iter()
        .map(|(&f, &present)| sentence(f, present, None, 0));
    Vec::from_iter(sentences).join(" ")
}

/// The drafts of each generator, real or simulated, and of each radiologist.
fn authors<'a>(bench: &'a Bench) -> Vec<(String, Vec<Sample<'a>>)> {
    let read = bench.expert_read();
    let about = |chosen: fn(Finding) -> bool| {
        simulated(bench, &read, |t| only(t.case.labels.clone(), chosen))
    };
    let mut others: BTreeMap<String, Vec<Sample>> = BTreeMap::new();
    for &trial in &bench.trials {
        let case = trial.case;
        for (reader, said) in &case.reads {
            let labels = only(case.labels.clone(), |f| said.contains_key(&f));
            for name in ["all_readers".into(), format!("reader_{reader}")] {
                let sample = (!labels.is_empty()).then(|| Sample {
                    trial,
                    draft: as_report(said),
                    reference: as_report(&labels),
                    labels: labels.clone(),
                });
                others.entry(name).or_default().extend(sample);
            }
        }
        let known = case.reference.is_some() || !case.labels.is_empty();
        for (generator, draft) in case.drafts.iter().filter(|_| known) {
            others
                .entry(format!("drafts_of_{generator}"))
                .or_default()
                .push(Sample {
                    trial,
                    draft: draft.clone(),
                    reference: case.reference.clone().unwrap_or_default(),
                    labels: case.labels.clone(),
                });
        }
    }
    let simulated = [
        ("simulated_five".into(), about(|f| COMMON.contains(&f))),
        ("simulated_eight".into(), about(is_major)),
        ("simulated_all".into(), about(|_| true)),
    ];
    simulated.into_iter().chain(others).collect()
}

pub fn tables(bench: &Bench) -> [Table; 3] {
    let method = "Simulated drafts state or deny each of the five common, eight major or all \
        labelled findings. A radiologist's read is written out in the same way. F1 is over \
        findings stated or hedged. RQ is the mean of F1 and the IoU of the places that the report \
        and its reference give for the same finding. Simulated drafts share their wording with \
        their reference, so their BLEU is far above a real generator's.";
    let authors = authors(bench);
    let by_author = |name, title, policy| {
        let mut table = Table::new(name, title, method).plotting(&["f1_gain"]);
        for (author, samples) in &authors {
            table.add(author, row(bench, samples, policy));
        }
        table
    };
    let mut by_source = Table::new(
        "reports_by_source",
        "Report quality by data set (the paper's Table 7)",
        "Simulated drafts about the boxed and the eight major findings of each source's images, \
        under the safe policy. Most of their labels are weak.",
    );
    for source in bench.box_sources() {
        let samples = simulated(bench, &bench.boxed_by(source), |Trial { case, .. }| {
            only(case.best_labels(), |f| {
                is_major(f) || case.boxes_of(f).count() > 0
            })
        });
        by_source.add(source, row(bench, &samples, Policy::Safe));
    }
    [
        by_author(
            "reports_safe",
            "Report quality: safe (the paper's Table 6)",
            Policy::Safe,
        ),
        by_author(
            "reports_balanced",
            "Report quality: balanced",
            Policy::Balanced,
        ),
        by_source,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_word_matches_only_as_often_as_the_reference_has_it() {
        // The example of Papineni et al., section 2.1.
        let ours = words("the the the the the the the");
        let theirs = words("The cat is on the mat.");
        assert_eq!(shared_grams(&ours, &theirs, 1), 2);
        assert_eq!(shared_grams(&ours, &theirs, 2), 0);
        assert_eq!(shared_grams(&theirs, &theirs, 4), 3);
    }
}
