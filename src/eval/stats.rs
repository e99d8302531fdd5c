//! Small statistics: AUC, the normal curve, logistic scaling and the bootstrap.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

/// The chance that a positive scores above a negative; none without both.
pub fn auc(scored: impl IntoIterator<Item = (f32, bool)>) -> Option<f64> {
    let ranked = Ranked::new(scored.into_iter().map(|(score, label)| (score, label, 0)));
    ranked.auc(&[1.0])
}

/// Scores in rising order, each with its label and its patient.
pub struct Ranked(Vec<(f32, bool, usize)>);

impl Ranked {
    pub fn new(scored: impl IntoIterator<Item = (f32, bool, usize)>) -> Self {
        let mut scored = Vec::from_iter(scored);
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(scored)
    }

    pub fn count(&self, label: bool) -> usize {
        self.0.iter().filter(|item| item.1 == label).count()
    }

    /// With each patient counted `weights` times. Ties count half.
    pub fn auc(&self, weights: &[f64]) -> Option<f64> {
        let (mut negatives, mut positives, mut wins) = (0.0, 0.0, 0.0);
        for tied in self.0.chunk_by(|a, b| a.0 == b.0) {
            let mut weight = [0.0; 2];
            for &(_, label, patient) in tied {
                weight[usize::from(label)] += weights[patient];
            }
            wins += weight[1] * (negatives + weight[0] / 2.0);
            negatives += weight[0];
            positives += weight[1];
        }
        ratio(wins, negatives * positives)
    }

    /// The ROC curve's corners, as false and true positive rates.
    pub fn curve(&self) -> Vec<[f64; 2]> {
        let totals = [false, true].map(|label| self.count(label).max(1) as f64);
        let mut seen = [0.0; 2];
        let mut points = vec![seen];
        for run in self.0.chunk_by(|a, b| a.1 == b.1 || a.0 == b.0).rev() {
            run.iter().for_each(|item| seen[usize::from(item.1)] += 1.0);
            points.push([seen[0] / totals[0], seen[1] / totals[1]]);
        }
        points
    }
}

pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// None if any value is missing, or there are none.
pub fn mean(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    let mut values = values.into_iter();
    let (sum, count) = values.try_fold((0.0, 0.0), |(sum, n), v| Some((sum + v?, n + 1.0)))?;
    ratio(sum, count)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// The normal curve is taken as the sigmoid of a cubic with these two coefficients, which is
/// within 0.0002 of it and has an exact inverse.
const CUBIC: (f64, f64) = (1.5976, 0.070566);

pub fn normal_cdf(z: f64) -> f64 {
    sigmoid(CUBIC.0 * z + CUBIC.1 * z.powi(3))
}

pub fn normal_quantile(p: f64) -> f64 {
    // Cardano's formula.
    let half = (p / (1.0 - p)).ln() / CUBIC.1 / 2.0;
    let root = (half.powi(2) + (CUBIC.0 / CUBIC.1 / 3.0).powi(3)).sqrt();
    (half + root).cbrt() + (half - root).cbrt()
}

/// Platt scaling: the slope and intercept from a score to log odds. A weak prior holds them near
/// 1 and 0, so that a finding with few positives still gets sane probabilities.
pub fn platt(scored: &[(f32, bool)]) -> (f32, f32) {
    const PRIOR: [f64; 2] = [2.0, 0.1];
    let (mut slope, mut intercept) = (1.0, 0.0);
    for _ in 0..100 {
        let (mut g0, mut g1) = (PRIOR[0] * (slope - 1.0), PRIOR[1] * intercept);
        let (mut h00, mut h01, mut h11) = (PRIOR[0], 0.0, PRIOR[1]);
        for &(score, label) in scored {
            let x = f64::from(score);
            let p = sigmoid(slope * x + intercept);
            let (error, spread) = (p - f64::from(label), p * (1.0 - p));
            (g0, g1) = (g0 + error * x, g1 + error);
            (h00, h01, h11) = (h00 + spread * x * x, h01 + spread * x, h11 + spread);
        }
        let det = h00 * h11 - h01 * h01;
        let step = ((h11 * g0 - h01 * g1) / det, (h00 * g1 - h01 * g0) / det);
        let length = step.0.hypot(step.1);
        // A full Newton step can overshoot from a poor start.
        let scale = (0.25 / length).min(1.0);
        slope = (slope - scale * step.0).max(0.05);
        intercept -= scale * step.1;
        if length < 1e-6 {
            break;
        }
    }
    (slope as f32, intercept as f32)
}

/// A measured value with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// Resamples of the patients, as how often each is drawn.
pub struct Bootstrap {
    whole: Vec<f64>,
    resamples: Vec<Vec<u8>>,
}

impl Bootstrap {
    pub fn new(patients: usize, resamples: usize, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let resample = |_| {
            let mut drawn = vec![0u8; patients];
            for _ in 0..patients {
                let times = &mut drawn[rng.random_range(0..patients)];
                *times = times.saturating_add(1);
            }
            drawn
        };
        Self {
            whole: vec![1.0; patients],
            resamples: (0..resamples).map(resample).collect(),
        }
    }

    /// A statistic of the patients' weights, with its percentile interval.
    pub fn estimate(&self, statistic: impl Fn(&[f64]) -> Option<f64>) -> Option<Estimate> {
        let value = statistic(&self.whole)?;
        let weights = |drawn: &Vec<u8>| Vec::from_iter(drawn.iter().map(|&n| f64::from(n)));
        let values = self.resamples.iter().filter_map(|r| statistic(&weights(r)));
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let at = |share: f64| values.get((share * values.len() as f64) as usize).copied();
        Some(Estimate {
            value,
            low: at(0.025).unwrap_or(value),
            high: at(0.975).unwrap_or(value),
        })
    }
}

/// A sum and a count for each patient who has any, from which a rate or a mean is estimated.
#[derive(Debug, Clone, Default)]
pub struct Tally(Vec<(usize, f64, f64)>);

impl Tally {
    pub fn add(&mut self, patient: usize, value: impl Into<f64>) {
        self.add_many(patient, value.into(), 1.0);
    }

    pub fn add_many(&mut self, patient: usize, sum: f64, count: f64) {
        match self.0.last_mut().filter(|last| last.0 == patient) {
            Some(last) => (last.1, last.2) = (last.1 + sum, last.2 + count),
            None => self.0.push((patient, sum, count)),
        }
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|item| item.2).sum::<f64>() as usize
    }

    pub fn mean(&self, weights: &[f64]) -> Option<f64> {
        let (mut sum, mut count) = (0.0, 0.0);
        for &(patient, own_sum, own_count) in &self.0 {
            sum += weights[patient] * own_sum;
            count += weights[patient] * own_count;
        }
        ratio(sum, count)
    }
}

impl<V: Into<f64>> FromIterator<(usize, V)> for Tally {
    fn from_iter<I: IntoIterator<Item = (usize, V)>>(items: I) -> Self {
        let mut tally = Self::default();
        (items.into_iter()).for_each(|(patient, value)| tally.add(patient, value));
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auc_counts_ties_as_half() {
        let scored = [(0.1, false), (0.4, false), (0.4, true), (0.8, true)];
        assert_eq!(auc(scored), Some(0.875));
        assert_eq!(auc([(0.1, true)]), None);
    }

    #[test]
    fn the_normal_curve_matches_its_tables() {
        assert!((normal_cdf(1.0) - 0.8413).abs() < 3e-4);
        assert!((normal_quantile(0.025) + 1.96).abs() < 5e-3);
        assert!((normal_quantile(normal_cdf(-2.7)) + 2.7).abs() < 1e-9);
    }

    #[test]
    fn platt_scaling_recovers_the_true_line() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let draw = |_| {
            let score = rng.random_range(-8.0..4.0);
            (score as f32, rng.random_bool(sigmoid(0.6 * score + 1.5)))
        };
        let (slope, intercept) = platt(&Vec::from_iter((0..5_000).map(draw)));
        assert!((slope - 0.6).abs() < 0.05 && (intercept - 1.5).abs() < 0.15);
    }

    #[test]
    fn a_bootstrap_interval_is_as_wide_as_the_binomial_one() {
        let tally: Tally = (0..400)
            .map(|patient| (patient, patient % 2 == 0))
            .collect();
        let half = Bootstrap::new(400, 500, 1)
            .estimate(|w| tally.mean(w))
            .unwrap();
        assert_eq!(half.value, 0.5);
        assert!((half.high - half.low - 0.098).abs() < 0.015, "{half:?}");
    }
}
