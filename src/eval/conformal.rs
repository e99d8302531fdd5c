//! Thresholds that bound the harm to true claims, whatever the distribution of their scores.
//!
//! Of `n` true claims, take the one with the `k`-th highest doubt as the threshold. A new true
//! claim then passes it with probability `k / (n + 1)`. `k` is called the rank.

use super::stats::{auc, normal_cdf, normal_quantile};

/// Ranks between whole numbers are interpolated, since a bound of 2% leaves few to share out.
const RANK_STEP: f64 = 0.25;
/// A threshold's true harm scatters about its expected harm. This many standard deviations are
/// kept in hand, so that the bound holds for four calibrations in five rather than one in two.
const MARGIN_SD: f64 = 0.84;
/// In a pool, no finding's own harm is more than this many times the bound.
const SHARE_MAX: f64 = 2.0;

/// What a threshold must achieve.
#[derive(Debug, Clone, Copy)]
pub struct Bound {
    /// The share of true claims that may pass it.
    pub harm: f64,
    /// How many times that share of the false claims must pass it.
    pub catch_ratio: f64,
    pub true_claims_min: usize,
    pub false_claims_min: usize,
}

/// The doubts of true and false claims, highest first.
#[derive(Debug, Clone)]
pub struct Doubts {
    right: Vec<f32>,
    wrong: Vec<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fit {
    pub threshold: f32,
    /// Expected, on new true claims.
    pub harm: f64,
    /// On the false claims that it was fitted with.
    pub catch: f64,
}

/// Why there is no threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{have} true claims, under {need}")]
    FewTrue { have: usize, need: usize },
    #[error("{have} false claims, under {need}")]
    FewFalse { have: usize, need: usize },
    #[error("too few true claims to show the bound")]
    Unbounded,
    #[error("catches too little for its harm")]
    Weak,
}

impl Doubts {
    /// From each claim's doubt, and whether it is true.
    pub fn new(claims: impl IntoIterator<Item = (f32, bool)>) -> Self {
        let (mut right, mut wrong) = (Vec::new(), Vec::new());
        for (doubt, true_claim) in claims {
            if true_claim { &mut right } else { &mut wrong }.push(doubt);
        }
        right.sort_by(|a, b| b.total_cmp(a));
        wrong.sort_by(|a, b| b.total_cmp(a));
        Self { right, wrong }
    }

    pub fn true_claims(&self) -> usize {
        self.right.len()
    }

    pub fn suffice(&self, bound: Bound) -> Result<(), Refusal> {
        let (have, need) = (self.right.len(), bound.true_claims_min);
        if have < need {
            return Err(Refusal::FewTrue { have, need });
        }
        let (have, need) = (self.wrong.len(), bound.false_claims_min);
        if have < need {
            return Err(Refusal::FewFalse { have, need });
        }
        Ok(())
    }

    /// The threshold of a rank from 1 to the number of true claims.
    pub fn at(&self, rank: f64) -> Fit {
        let below = rank as usize - 1;
        let (high, low) = (self.right[below], self.right.get(below + 1));
        let threshold = high - rank.fract() as f32 * low.map_or(0.0, |low| high - low);
        let caught = self.wrong.partition_point(|&doubt| doubt > threshold);
        Fit {
            threshold,
            harm: rank / (self.right.len() + 1) as f64,
            catch: caught as f64 / self.wrong.len().max(1) as f64,
        }
    }

    /// The threshold for this finding alone.
    pub fn fit(&self, bound: Bound) -> Result<Fit, Refusal> {
        fit_pool(&[self], bound).remove(0)
    }

    /// The thresholds that are worth their harm, from the most cautious.
    fn offers(&self, bound: Bound) -> Result<Vec<Offer>, Refusal> {
        self.suffice(bound)?;
        let (right, wrong) = (self.right.len() as f64, self.wrong.len() as f64);
        let rank_max = (SHARE_MAX * bound.harm * (right + 1.0)).min(right);
        if rank_max < 1.0 {
            return Err(Refusal::Unbounded);
        }
        // The catches come from a smooth curve with the same AUC. Counting the false claims
        // between two thresholds would favour thresholds that were lucky, and break the bound.
        let claims =
            (self.right.iter().map(|&d| (d, false))).chain(self.wrong.iter().map(|&d| (d, true)));
        let area = auc(claims).unwrap_or(0.5).clamp(0.01, 0.99);
        let separation = std::f64::consts::SQRT_2 * normal_quantile(area);
        let ranks = (0..).map(|step| 1.0 + f64::from(step) * RANK_STEP);
        let offers: Vec<Offer> = (ranks.take_while(|&rank| rank <= rank_max))
            .map(|rank| self.at(rank))
            .filter(|fit| fit.catch >= bound.catch_ratio * fit.harm)
            .map(|fit| Offer {
                fit,
                harmed: fit.harm * right,
                caught: wrong * normal_cdf(separation + normal_quantile(fit.harm)),
            })
            .collect();
        if offers.is_empty() {
            Err(Refusal::Weak)
        } else {
            Ok(offers)
        }
    }
}

/// A threshold, with the claims that it is expected to harm and catch.
#[derive(Clone, Copy)]
struct Offer {
    fit: Fit,
    harmed: f64,
    caught: f64,
}

/// One threshold for each finding, such that their pooled harm is within `bound`. The harm goes,
/// a step at a time, to the finding where it buys the most catches.
pub fn fit_pool(pool: &[&Doubts], bound: Bound) -> Vec<Result<Fit, Refusal>> {
    let offers: Vec<_> = pool.iter().map(|doubts| doubts.offers(bound)).collect();
    let counted = pool.iter().filter(|doubts| doubts.suffice(bound).is_ok());
    let allowed = bound.harm * counted.map(|d| d.right.len()).sum::<usize>() as f64;
    // Solves k + MARGIN_SD * sqrt(k) = allowed, as the harm of rank k has a variance of about k.
    let mut left = (((MARGIN_SD.powi(2) + 4.0 * allowed).sqrt() - MARGIN_SD) / 2.0).powi(2);
    let mut taken = vec![0; pool.len()];
    loop {
        let steps = offers.iter().enumerate().filter_map(|(i, offers)| {
            let (before, rest) = offers.as_ref().ok()?.split_at(taken[i]);
            let (harmed, caught) = before.last().map_or((0.0, 0.0), |o| (o.harmed, o.caught));
            let next = rest.first()?;
            let cost = next.harmed - harmed;
            (cost <= left).then(|| (i, cost, (next.caught - caught) / cost))
        });
        let Some((best, cost, _)) = steps.max_by(|a, b| a.2.total_cmp(&b.2)) else {
            break;
        };
        taken[best] += 1;
        left -= cost;
    }
    let chosen = |(offers, taken): (Result<Vec<Offer>, Refusal>, usize)| {
        let last = offers?[..taken].last().map(|offer| offer.fit);
        last.ok_or(Refusal::Unbounded)
    };
    offers.into_iter().zip(taken).map(chosen).collect()
}
