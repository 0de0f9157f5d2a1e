//! What `compare` adds to the figures of a run: its faults, and how the arms differ on them.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::comparison::Comparison;
use super::growth::{self, Growth};
use super::pair::finished_pairs;
use super::spend::per;
use super::trial::ScoredTrial;
use super::{JudgeSummary, Verdict, baseline, point_label};
use crate::base::number::{dollars, plural, points, whole};
use crate::input::key::REVIEW_LABEL;
use crate::input::pool::{Fault, FaultStatus, Harm, MODEL_LABEL, Pool};
use crate::plan::experiment::{Experiment, Point};
use crate::scoring::stats;

#[derive(Serialize)]
pub struct FaultsSummary<'a> {
    /// Confirmed first, and among those the most harmful.
    pub faults: Vec<FaultSummary<'a>>,
    /// For each comparison; in a sweep, at each point.
    pub differences: Vec<Difference>,
    /// In a sweep, at the last point.
    pub growth: Vec<Growth>,
}

#[derive(Serialize)]
pub struct FaultSummary<'a> {
    pub id: &'a str,
    pub status: FaultStatus,
    pub harm: Option<Harm>,
    /// Who decided the status.
    pub label: Option<&'static str>,
    pub at: Vec<At<'a>>,
    /// Those that reported it in some trial.
    pub arms: Vec<&'a str>,
    pub rule: &'a str,
    pub quote: &'a str,
    pub claim: &'a str,
    /// The judge's.
    pub reason: Option<&'a str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct At<'a> {
    pub file: &'a str,
    pub line: u32,
}

/// Counts are summed over the trials that both arms finished.
#[derive(Serialize)]
pub struct Difference {
    pub arm: String,
    pub against: String,
    pub point: Option<Point>,
    pub trials: usize,
    pub only_arm: FaultCount,
    pub only_against: FaultCount,
    /// The gain on the faults of medium harm or more.
    pub misleading: Option<stats::Comparison>,
    pub usd_per_extra_misleading: Option<f64>,
    pub tokens_per_extra_misleading: Option<f64>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct FaultCount {
    pub confirmed: usize,
    pub misleading: usize,
    /// Confirmed by a review alone, and so of unknown harm.
    pub unrated: usize,
}

/// The trials at one point, or all those of a plain run, with their comparisons.
pub struct AtPoint<'s> {
    pub point: Option<&'s Point>,
    pub trials: &'s [&'s ScoredTrial<'s>],
    pub comparisons: &'s [Comparison],
}

impl<'a> FaultsSummary<'a> {
    pub fn new(pool: &'a Pool, experiment: &'a Experiment, points: &[AtPoint]) -> Self {
        let mut arms = vec![BTreeSet::new(); pool.faults.len()];
        for trial in points.iter().flat_map(|it| it.trials) {
            for (index, arm) in trial.arms.iter().enumerate() {
                for fault in arm
                    .reported()
                    .filter_map(|it| pool.position(it.group.representative()))
                {
                    arms[fault].insert(index);
                }
            }
        }
        let faults = pool.faults.iter().zip(arms).map(|(fault, arms)| {
            FaultSummary::new(
                fault,
                arms.into_iter()
                    .map(|it| &*experiment.arms[it].name)
                    .collect(),
            )
        });
        let last = points.last().map_or(&[][..], |it| it.trials);
        Self {
            faults: faults
                .sorted_by_key(|it| (it.status, std::cmp::Reverse(it.harm)))
                .collect(),
            differences: (points.iter())
                .flat_map(|at| {
                    at.comparisons
                        .iter()
                        .map(|it| Difference::new(it, at, pool))
                })
                .collect(),
            growth: experiment
                .arms
                .iter()
                .filter_map(|arm| growth::of_arm(arm, last))
                .collect(),
        }
    }

    /// The verdict's sentence, after one on how the winner, or else the best rival, differs from the
    /// baseline at the last point.
    pub fn sentence(
        &self,
        verdict: &Verdict,
        experiment: &Experiment,
        points: &[AtPoint],
        judge: Option<&JudgeSummary>,
    ) -> String {
        let unjudged = self.count(FaultStatus::Unjudged);
        if unjudged > 0 {
            let cause = match judge {
                Some(judge) if !judge.passed => "the judge failed its controls, so ",
                _ => "",
            };
            let (all, is) = (
                plural(self.faults.len(), "fault"),
                if unjudged == 1 { "is" } else { "are" },
            );
            return format!(
                "No verdict: {cause}{unjudged} of {all} {is} unjudged. `fanaudit review` asks about each."
            );
        }
        let base = baseline(experiment).map(|arm| &arm.name);
        let comparisons = points.iter().flat_map(|at| at.comparisons);
        let last = points.last().and_then(|at| at.point);
        let best = (self.differences.iter().zip(comparisons))
            .filter(|(it, _)| {
                it.point.as_ref() == last && Some(&it.against) == base && it.trials > 0
            })
            .max_by_key(|(it, comparison)| {
                (
                    Some(&it.arm) == verdict.winner.as_ref(),
                    comparison.price.extra_hits,
                )
            });
        let difference = best.map(|(difference, comparison)| difference.sentence(comparison));
        difference.iter().chain([&verdict.sentence]).join(" ")
    }

    pub fn count(&self, status: FaultStatus) -> usize {
        self.faults.iter().filter(|it| it.status == status).count()
    }
}

impl<'a> FaultSummary<'a> {
    fn new(fault: &'a Fault, arms: Vec<&'a str>) -> Self {
        let (shown, ruling) = (&fault.findings[0], fault.ruling.as_ref());
        let at = fault.findings.iter().map(|it| At {
            file: &it.file,
            line: it.line,
        });
        Self {
            id: &fault.id,
            status: fault.status(),
            harm: fault.harm(),
            label: (fault.reviewed.map(|_| REVIEW_LABEL)).or(ruling.map(|_| MODEL_LABEL)),
            at: at.sorted().dedup().collect(),
            arms,
            rule: &shown.rule,
            quote: &shown.quote,
            claim: &shown.claim,
            reason: ruling.map(|it| &*it.reason),
        }
    }
}

impl Difference {
    fn new(comparison: &Comparison, at: &AtPoint, pool: &Pool) -> Self {
        let pairs = finished_pairs(
            at.trials.iter().copied(),
            &comparison.arm,
            &comparison.against,
        );
        let (mut only_arm, mut only_against) = (FaultCount::default(), FaultCount::default());
        let mut misleading = Vec::new();
        for pair in &pairs {
            let mut paired = pair.for_statistics();
            let targets = pair.base.semantic_results().map(|(target, _)| target);
            let harms = targets
                .map(|it| pool.by_id(&it.defect.id).and_then(Fault::harm))
                .collect_vec();
            for (defect, harm) in paired
                .defects
                .iter()
                .zip(&harms)
                .filter(|(it, _)| it.rival != it.base)
            {
                let count = if defect.rival {
                    &mut only_arm
                } else {
                    &mut only_against
                };
                count.confirmed += 1;
                count.misleading += usize::from(harm.is_some_and(Harm::is_misleading));
                count.unrated += usize::from(harm.is_none());
            }
            let mut harms = harms.into_iter();
            paired
                .defects
                .retain(|_| harms.next().flatten().is_some_and(Harm::is_misleading));
            misleading.push(paired);
        }
        let extra = only_arm.misleading as f64 - only_against.misleading as f64;
        Self {
            arm: comparison.arm.clone(),
            against: comparison.against.clone(),
            point: at.point.cloned(),
            trials: pairs.len(),
            only_arm,
            only_against,
            misleading: stats::compare(&misleading),
            usd_per_extra_misleading: per(comparison.price.extra_usd, extra),
            tokens_per_extra_misleading: per(comparison.price.extra_tokens, extra),
        }
    }

    /// Such as `The panel arm found 32 confirmed faults that solo missed, 12 of them misleading, and
    /// missed none of solo's, for $0.01 each.`
    pub fn sentence(&self, comparison: &Comparison) -> String {
        let Self {
            arm,
            against,
            only_arm,
            only_against,
            ..
        } = self;
        let setting = [
            self.point
                .as_ref()
                .map(|point| format!("at {}", point_label(point))),
            (self.trials > 1).then(|| format!("summed over {} trials", self.trials)),
        ];
        let setting = setting.into_iter().flatten().join(" and ");
        let opening = match setting.split_at_checked(1) {
            Some((first, rest)) => format!("{}{rest}, the", first.to_uppercase()),
            None => "The".to_owned(),
        };
        let missed = match only_against.confirmed {
            0 => format!("none of {against}'s"),
            count => format!("{count} of {against}'s{}", only_against.of_them()),
        };
        let price = &comparison.price;
        let each = (price
            .usd_per_extra_hit
            .filter(|&usd| usd > 0.0)
            .map(dollars))
        .or(price
            .tokens_per_extra_hit
            .filter(|&it| it > 0.0)
            .map(|it| whole(it) + " tokens"));
        let each = each.map(|each| {
            let about = if price.tokens_estimated { "about " } else { "" };
            let unit = if only_against.confirmed == 0 {
                "each"
            } else {
                "for each fault that it is ahead"
            };
            format!(", for {about}{each} {unit}")
        });
        let on_misleading = self.misleading.as_ref().map(|it| {
            format!(
                " On misleading faults alone, its gain is {} points (95% interval {} to {}).",
                points(it.gain),
                points(it.low),
                points(it.high)
            )
        });
        format!(
            "{opening} {arm} arm found {} that {against} missed{}, and missed {missed}{}.{}",
            plural(only_arm.confirmed, "confirmed fault"),
            only_arm.of_them(),
            each.unwrap_or_default(),
            on_misleading.unwrap_or_default()
        )
    }
}

impl FaultCount {
    fn of_them(self) -> String {
        match self.unrated {
            unrated if unrated == self.confirmed => String::new(),
            0 => format!(", {} of them misleading", self.misleading),
            _ => format!(", at least {} of them misleading", self.misleading),
        }
    }
}
