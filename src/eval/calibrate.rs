//! Fits probabilities and thresholds to labelled images. `docs/calibration.md` gives the method.

use super::conformal::{Bound, Doubts, Fit, Refusal, fit_pool};
use super::manifest::Case;
use super::stats::platt;
use super::{COMMON, Observed};
use crate::domain::*;
use crate::verdict::{is_grave, place};

const fn edit(harm: f64, catch_ratio: f64) -> Bound {
    Bound {
        harm,
        catch_ratio,
        true_claims_min: 30,
        false_claims_min: 10,
    }
}

const fn flag(harm: f64) -> Bound {
    Bound {
        harm,
        catch_ratio: 2.0,
        true_claims_min: 10,
        false_claims_min: 5,
    }
}

/// A bound for each of the two policies that edit.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub safe: Bound,
    pub balanced: Bound,
}

pub const NEGATE: Bounds = Bounds {
    safe: edit(0.02, 10.0),
    balanced: edit(0.06, 4.0),
};
pub const ASSERT: Bounds = Bounds {
    safe: edit(0.01, 10.0),
    balanced: edit(0.04, 4.0),
};
const SIDE: Bounds = Bounds {
    safe: edit(0.02, 10.0),
    balanced: edit(0.04, 4.0),
};
const ZONE: Bounds = Bounds {
    safe: edit(0.01, 10.0),
    balanced: edit(0.03, 4.0),
};
pub const FLAG: Bound = flag(0.15);
/// For findings that are neither common nor grave, where a flag is right less often and matters less.
const MINOR_FLAG: Bound = flag(0.10);
const ZONE_FLAG: Bound = flag(0.05);
const OMISSION: Bound = edit(0.02, 5.0);
pub const ALARM: Bound = edit(0.01, 5.0);
/// A handful of AP films in a mostly PA set must not switch on assertions for all AP films.
const AP_DENIALS_MIN: usize = 200;
/// Sides that score this nearly alike are never doubted, in logits.
const SIDE_DOUBT_MIN: f32 = 0.25;

/// What a threshold is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Negate(Finding, View),
    Assert(Finding, View),
    Side,
    Zone,
    Alarm(View),
}

/// What became of one threshold.
#[derive(Debug, Clone, Copy)]
pub struct Note {
    pub subject: Subject,
    pub policy: Policy,
    pub true_claims: usize,
    pub outcome: Result<Fit, Refusal>,
}

#[derive(Debug, Clone)]
pub struct Calibrated {
    pub calibration: Calibration,
    pub fair_images: usize,
    pub selected_images: usize,
    /// Empty where the images are all selected, since nothing is fitted to those.
    pub notes: Vec<Note>,
    /// The thresholds that selected images made more cautious.
    pub tightened: Vec<(Subject, Policy)>,
}

type Film<'a> = (&'a Case, &'a Evidence);

/// Fits `findings` on the checked adults among `observed`. Where they are too few, an edit is
/// switched off, while the probabilities, flags, omissions and alarm of `base` stay.
pub fn fit<'a>(
    observed: impl IntoIterator<Item = &'a Observed>,
    findings: &[Finding],
    base: &Calibration,
) -> Calibrated {
    let adults = (observed.into_iter()).filter(|o| !o.examination.child && !o.case.unfit);
    let (selected, fair): (Vec<Film>, Vec<Film>) = adults
        .filter_map(|o| Some((&o.case, o.evidence()?)))
        .filter(|(case, _)| findings.iter().any(|&f| case.best_label(f).is_some()))
        .partition(|(case, _)| case.selected);
    let mut fitted = Calibrated {
        calibration: base.clone(),
        fair_images: fair.len(),
        selected_images: selected.len(),
        notes: Vec::new(),
        tightened: Vec::new(),
    };
    if !fair.is_empty() {
        for &finding in findings {
            fitted.fit_probability(&fair, finding);
        }
        let (common, others): (Vec<Finding>, _) = findings.iter().partition(|f| COMMON.contains(f));
        for view in [View::Pa, View::Ap] {
            let films = Vec::from_iter(fair.iter().copied().filter(|(_, e)| e.view == view));
            for pool in std::iter::once(&common[..]).chain(others.chunks(1)) {
                fitted.fit_claims(&films, pool, view, Way::Stated);
                fitted.fit_claims(&films, pool, view, Way::Denied);
            }
            for &finding in findings {
                fitted.fit_unmentioned(&films, finding, view);
            }
        }
        fitted.fit_places(&fair);
    }
    for &finding in findings {
        for view in [View::Pa, View::Ap] {
            fitted.tighten(&selected, finding, view);
            untangle(fitted.thresholds(finding, view));
        }
    }
    fitted
}

/// The two ways to claim a finding.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Stated,
    Denied,
}

impl Way {
    fn doubts(self, films: &[Film], finding: Finding, weak_too: bool) -> Doubts {
        Doubts::new(
            scores(films, finding, weak_too).map(|(score, present)| match self {
                Self::Stated => (-score, present),
                Self::Denied => (score, !present),
            }),
        )
    }

    /// By experts' labels if there are enough for `bound`, and else by weak ones too.
    fn best_doubts(self, films: &[Film], finding: Finding, bound: Bound) -> Doubts {
        let expert = self.doubts(films, finding, false);
        match expert.suffice(bound) {
            Ok(()) => expert,
            Err(_) => self.doubts(films, finding, true),
        }
    }

    fn bounds(self, view: View) -> [(Policy, Bound); 2] {
        let bounds = if self == Self::Stated { NEGATE } else { ASSERT };
        bounds.each().map(|(policy, mut bound)| {
            if (self, view) == (Self::Denied, View::Ap) {
                bound.true_claims_min = AP_DENIALS_MIN;
            }
            (policy, bound)
        })
    }

    fn test(self, thresholds: &mut Thresholds) -> &mut Test {
        match self {
            Self::Stated => &mut thresholds.negate,
            Self::Denied => &mut thresholds.assert,
        }
    }

    fn subject(self, finding: Finding, view: View) -> Subject {
        match self {
            Self::Stated => Subject::Negate(finding, view),
            Self::Denied => Subject::Assert(finding, view),
        }
    }
}

impl Bounds {
    fn each(self) -> [(Policy, Bound); 2] {
        [(Policy::Safe, self.safe), (Policy::Balanced, self.balanced)]
    }
}

fn scores(films: &[Film], finding: Finding, weak_too: bool) -> impl Iterator<Item = (f32, bool)> {
    films.iter().filter_map(move |(case, evidence)| {
        let label = match weak_too {
            true => case.best_label(finding),
            false => case.labels.get(&finding).copied(),
        };
        Some((evidence.get(finding)?.score, label?))
    })
}

/// A new threshold; the old one where there were too few cases to say.
fn refit(old: Option<f32>, outcome: Result<Fit, Refusal>) -> Option<f32> {
    match outcome {
        Ok(fit) => Some(fit.threshold),
        Err(Refusal::Weak) => None,
        Err(_) => old,
    }
}

impl Calibrated {
    fn thresholds(&mut self, finding: Finding, view: View) -> &mut Thresholds {
        let own = self.calibration.findings.entry(finding).or_default();
        own.on_mut(view)
    }

    /// Records an outcome, and gives its threshold.
    fn note(
        &mut self,
        (subject, policy): (Subject, Policy),
        doubts: &Doubts,
        outcome: Result<Fit, Refusal>,
    ) -> Option<f32> {
        self.notes.push(Note {
            subject,
            policy,
            true_claims: doubts.true_claims(),
            outcome,
        });
        outcome.ok().map(|fit| fit.threshold)
    }

    fn fit_probability(&mut self, films: &[Film], finding: Finding) {
        let scored = Vec::from_iter(scores(films, finding, false));
        let positives = scored.iter().filter(|(_, present)| *present).count();
        if positives > 0 && scored.len() - positives >= NEGATE.safe.true_claims_min {
            let own = self.calibration.findings.entry(finding).or_default();
            (own.slope, own.intercept) = platt(&scored);
        }
    }

    /// The flags and edits of one way of claiming the findings of `pool`, which share their bounds.
    fn fit_claims(&mut self, films: &[Film], pool: &[Finding], view: View, way: Way) {
        let major = pool.iter().all(|f| COMMON.contains(f) || is_grave(*f));
        let bound = if major { FLAG } else { MINOR_FLAG };
        let doubts = Vec::from_iter(pool.iter().map(|&f| way.best_doubts(films, f, bound)));
        for (&finding, outcome) in pool.iter().zip(fit_pool(&Vec::from_iter(&doubts), bound)) {
            let test = way.test(self.thresholds(finding, view));
            test.flag = refit(test.flag, outcome);
        }

        for (policy, bound) in way.bounds(view) {
            // A weak positive is nearly always a true one, but a weak negative often is not. So
            // weak labels can stand in only for negation, and do so only where experts' are scarce.
            let borrows = |finding| {
                let expert = way.doubts(films, finding, false).suffice(bound);
                (way, view) == (Way::Stated, View::Ap) && expert.is_err()
            };
            let doubts = Vec::from_iter(pool.iter().map(|&f| way.doubts(films, f, borrows(f))));
            let outcomes = fit_pool(&Vec::from_iter(&doubts), bound);
            for ((&finding, doubts), outcome) in pool.iter().zip(&doubts).zip(outcomes) {
                let mut threshold =
                    self.note((way.subject(finding, view), policy), doubts, outcome);
                // Reports mention the plainer cases, which flatters a threshold fitted on them.
                if borrows(finding)
                    && let Some(pa) = *way.test(self.thresholds(finding, View::Pa)).edit(policy)
                {
                    threshold = threshold.map(|own| own.max(pa));
                }
                *way.test(self.thresholds(finding, view)).edit(policy) = threshold;
            }
        }
    }

    fn fit_unmentioned(&mut self, films: &[Film], finding: Finding, view: View) {
        let fit = |bound: Bound| {
            let expert = Way::Denied.doubts(films, finding, false);
            match expert.fit(bound) {
                // Missed findings among weak negatives can only raise the threshold.
                Err(refusal) if refusal != Refusal::Weak => {
                    let all = Way::Denied.doubts(films, finding, true);
                    (all.fit(bound), all)
                }
                outcome => (outcome, expert),
            }
        };
        let own = self.calibration.of(finding);
        let even_odds = -own.intercept / own.slope;
        let omission = refit(own.on(view).omission, fit(OMISSION).0);
        self.thresholds(finding, view).omission = omission.map(|t| t.max(even_odds));
        if finding == Finding::PNEUMOTHORAX {
            let (outcome, doubts) = fit(ALARM);
            self.note((Subject::Alarm(view), Policy::Safe), &doubts, outcome);
            self.thresholds(finding, view).alarm = refit(own.on(view).alarm, outcome);
        }
    }

    /// Sides and zones, pooled over findings and views since boxes are few.
    fn fit_places(&mut self, films: &[Film]) {
        let (mut sides, mut zones) = (Vec::new(), Vec::new());
        for &(case, evidence) in films {
            for (finding, side) in case.sided_findings() {
                let Some(seen) = place::locator(evidence, finding) else {
                    continue;
                };
                let doubt = place::side_doubt(seen, side);
                sides.extend([(finding, doubt, true), (finding, -doubt, false)]);
                let seen = place::halves(seen, side).map_or(seen.location, |h| h.0.location);
                for (zone, right) in case.zones_of(finding, side, &evidence.anatomy) {
                    let indicated = evidence.anatomy.regions[zone as usize];
                    let doubt = place::zone_doubt(&evidence.anatomy, indicated, seen);
                    zones.push((finding, doubt, right));
                }
            }
        }
        let Calibration { side, zone, .. } = self.calibration;
        let side = self.fit_place(side, Subject::Side, &sides, (FLAG, SIDE), SIDE_DOUBT_MIN);
        let zone = self.fit_place(zone, Subject::Zone, &zones, (ZONE_FLAG, ZONE), 0.0);
        (self.calibration.side, self.calibration.zone) = (side, zone);
    }

    fn fit_place(
        &mut self,
        mut test: Test,
        subject: Subject,
        claims: &[(Finding, f32, bool)],
        (flag, edits): (Bound, Bounds),
        floor: f32,
    ) -> Test {
        let doubts = |policy| {
            let edited = |finding| policy != Policy::Safe || !is_grave(finding);
            Doubts::new(claims.iter().filter(|c| edited(c.0)).map(|c| (c.1, c.2)))
        };
        test.flag = refit(test.flag, doubts(Policy::Advise).fit(flag));
        for (policy, bound) in edits.each() {
            let doubts = doubts(policy);
            *test.edit(policy) = self.note((subject, policy), &doubts, doubts.fit(bound));
        }
        test.at_least(floor);
        test
    }

    /// Readers decide on what was edited or flagged, so their labels show where a threshold is too
    /// bold, and cannot show that it is too shy.
    fn tighten(&mut self, selected: &[Film], finding: Finding, view: View) {
        let films = Vec::from_iter(selected.iter().copied().filter(|(_, e)| e.view == view));
        for way in [Way::Stated, Way::Denied] {
            let doubts = way.doubts(&films, finding, false);
            for (policy, bound) in way.bounds(View::Pa) {
                if doubts.true_claims() < bound.true_claims_min {
                    continue;
                }
                let rank = (bound.harm * (doubts.true_claims() + 1) as f64).max(1.0);
                let floor = doubts.at(rank).threshold;
                let threshold = way.test(self.thresholds(finding, view)).edit(policy);
                if threshold.is_some_and(|t| t < floor) {
                    *threshold = Some(floor);
                    self.tightened.push((way.subject(finding, view), policy));
                }
            }
        }
    }
}

/// Lets `balanced` make every edit that `safe` does, and leaves no score that counts against both
/// a finding and its denial, so that a corrected report passes a second check.
fn untangle(thresholds: &mut Thresholds) {
    let Thresholds { negate, assert, .. } = thresholds;
    for test in [&mut *negate, &mut *assert] {
        test.balanced = [test.balanced, test.safe]
            .into_iter()
            .flatten()
            .reduce(f32::min);
    }
    let lowest = |t: &Test| [t.flag, t.balanced].into_iter().flatten().reduce(f32::min);
    if let (Some(against), Some(towards)) = (lowest(negate), lowest(assert))
        && -against > towards
    {
        let middle = (towards - against) / 2.0;
        negate.at_least(-middle);
        assert.at_least(middle);
    }
}
