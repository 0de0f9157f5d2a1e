//! One arm against another, on the semantic defects and confirmed faults of the trials that both
//! finished.

use itertools::Itertools;
use serde::Serialize;

use super::baseline;
use super::pair::{Pair, finished_pairs};
use super::spend::{self, Spend, per};
use super::trial::{ArmInTrial, ScoredTrial};
use super::verdict::{self, Answer};
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::Experiment;
use crate::scoring::stats::{self, Added, PairedDefect};

#[derive(Clone, Serialize)]
pub struct Comparison {
    pub arm: String,
    pub against: String,
    /// Those that both arms finished.
    pub trials: usize,
    pub trials_left_out: usize,
    /// What the arms differ in besides the division of the work.
    pub confounded_by: Vec<&'static str>,
    pub paired: Option<stats::Comparison>,
    /// The findings that the arm reported and the other did not.
    pub added: Added,
    /// The confirmed faults that, in some trial, only the arm reported, and only the other.
    pub only_arm: Vec<ConfirmedFault>,
    pub only_against: Vec<ConfirmedFault>,
    pub trials_with_failures: usize,
    /// Where some trials had a failed agent: the same on the others.
    pub paired_without_failures: Option<stats::Comparison>,
    #[serde(flatten)]
    pub price: Price,
    pub answer: Answer,
}

/// What the arm costs beyond the other, summed over the paired trials.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Price {
    /// Semantic defects, counted in every trial.
    pub defects: usize,
    pub extra_hits: i64,
    /// Those that either arm reported, counted in every trial.
    pub confirmed_faults: usize,
    pub extra_confirmed: i64,
    pub extra_false_positives: i64,
    pub extra_unjudged: i64,
    pub token_ratio: Option<f64>,
    pub usd_ratio: Option<f64>,
    pub time_ratio: Option<f64>,
    pub extra_tokens: Option<f64>,
    pub extra_usd: Option<f64>,
    /// Confirmed faults count as hits here. Unknown also where there is no extra one.
    pub tokens_per_extra_hit: Option<f64>,
    pub usd_per_extra_hit: Option<f64>,
    pub tokens_estimated: bool,
}

/// Where the key's verdict places a confirmed fault.
#[derive(Clone, Serialize)]
pub struct ConfirmedFault {
    pub rule: String,
    pub file: String,
    pub line: Option<u32>,
}

/// The distinct confirmed faults that some trial has as `wanted`.
fn confirmed_faults(pairs: &[Pair], wanted: fn(&PairedDefect) -> bool) -> Vec<ConfirmedFault> {
    let faults = (pairs.iter().flat_map(|pair| &pair.confirmed))
        .filter(|fault| wanted(&fault.found))
        .unique_by(|fault| fault.found.id);
    let placed = faults.filter_map(|fault| {
        let place = fault.verdict.at.first()?;
        Some(ConfirmedFault {
            rule: fault.verdict.rule.clone(),
            file: place.file.clone(),
            line: place.lines.map(|[first, _]| first),
        })
    });
    placed
        .sorted_by_key(|fault| (fault.file.clone(), fault.line))
        .collect()
}

/// As `(rival, base)`: every arm against the baseline, then every arm that divides the work
/// against `repeat`, which spends as much and divides nothing.
pub fn match_ups(experiment: &Experiment) -> Vec<(&Arm, &Arm)> {
    let Some(base) = baseline(experiment) else {
        return Vec::new();
    };
    let rivals = || experiment.arms.iter().filter(|arm| arm.name != base.name);
    let control = rivals().find(|arm| arm.kind == Kind::Repeat);
    let dividing =
        rivals().filter(|arm| matches!(arm.kind, Kind::Panel | Kind::Shard | Kind::Grid));
    (rivals().map(|rival| (rival, base)))
        .chain(dividing.cartesian_product(control))
        .collect()
}

pub fn of_arms(experiment: &Experiment, trials: &[&ScoredTrial]) -> Vec<Comparison> {
    let compare = |(rival, base): (&Arm, &Arm)| {
        let pairs = finished_pairs(trials.iter().copied(), &rival.name, &base.name);
        let statistics = |pairs: &[Pair]| pairs.iter().map(Pair::for_statistics).collect_vec();
        let mut faultless = pairs.clone();
        faultless.retain(|pair| !pair.has_failure());
        let trials_with_failures = pairs.len() - faultless.len();
        let all = statistics(&pairs);
        let (paired, added, price) = (stats::compare(&all), Added::of(&all), Price::of(&pairs));
        Comparison {
            arm: rival.name.clone(),
            against: base.name.clone(),
            trials: pairs.len(),
            trials_left_out: trials.len() - pairs.len(),
            confounded_by: confounders(experiment, rival, base, trials),
            answer: verdict::of_gain(paired.as_ref(), &added, &price, experiment),
            paired,
            added,
            only_arm: confirmed_faults(&pairs, |found| found.rival && !found.base),
            only_against: confirmed_faults(&pairs, |found| found.base && !found.rival),
            trials_with_failures,
            paired_without_failures: (trials_with_failures > 0)
                .then(|| stats::compare(&statistics(&faultless)))
                .flatten(),
            price,
        }
    };
    match_ups(experiment).into_iter().map(compare).collect()
}

fn confounders(
    experiment: &Experiment,
    rival: &Arm,
    base: &Arm,
    trials: &[&ScoredTrial],
) -> Vec<&'static str> {
    if !rival.uses_model() || !base.uses_model() {
        return Vec::new();
    }
    let models_differ = trials.iter().any(|trial| {
        let model = |arm: &Arm| trial.arm(&arm.name).map(|side| &side.arm.record.model);
        model(rival) != model(base)
    });
    let causes = [
        ("model", models_differ),
        (
            "stance",
            experiment.stance_for(rival) != experiment.stance_for(base),
        ),
    ];
    (causes.into_iter())
        .filter_map(|(cause, differs)| differs.then_some(cause))
        .collect()
}

/// One arm's totals over the paired trials.
struct Side {
    hits: i64,
    false_positives: i64,
    unjudged: i64,
    spend: Spend,
    seconds: Option<f64>,
}

impl Side {
    fn of(trials: &[ArmInTrial]) -> Self {
        let arms = || trials.iter().map(|trial| trial.arm);
        let results = trials.iter().flat_map(|trial| trial.semantic_results());
        Self {
            hits: results.filter(|(_, result)| result.is_hit()).count() as i64,
            false_positives: arms().map(|arm| arm.counts.false_positives as i64).sum(),
            unjudged: arms().map(|arm| arm.counts.unjudged as i64).sum(),
            spend: Spend::of(arms().flat_map(|arm| arm.agents_and_verifiers())),
            seconds: arms()
                .map(|arm| spend::seconds(arm.agents_and_verifiers()))
                .sum(),
        }
    }
}

impl Price {
    fn of(pairs: &[Pair]) -> Self {
        let rival = Side::of(&pairs.iter().map(|pair| pair.rival).collect_vec());
        let base = Side::of(&pairs.iter().map(|pair| pair.base).collect_vec());
        let both = |amount: fn(&Side) -> Option<f64>| {
            amount(&rival)
                .zip(amount(&base))
                .filter(|_| !pairs.is_empty())
        };
        let tokens = both(|side| side.spend.comparable_tokens());
        let usd = both(|side| side.spend.comparable_usd());
        let ratio = |(rival, base)| per(Some(rival), base);
        let extra_tokens = tokens.map(|(rival, base)| rival - base);
        let extra_usd = usd.map(|(rival, base)| rival - base);
        let extra_hits = rival.hits - base.hits;
        let confirmed = || pairs.iter().flat_map(|pair| &pair.confirmed);
        let extra_confirmed: i64 = confirmed()
            .map(|fault| i64::from(fault.found.rival) - i64::from(fault.found.base))
            .sum();
        let extra_found = (extra_hits + extra_confirmed) as f64;
        Self {
            defects: pairs
                .iter()
                .map(|pair| pair.base.semantic_results().count())
                .sum(),
            extra_hits,
            confirmed_faults: confirmed().count(),
            extra_confirmed,
            extra_false_positives: rival.false_positives - base.false_positives,
            extra_unjudged: rival.unjudged - base.unjudged,
            token_ratio: tokens.and_then(ratio),
            usd_ratio: usd.and_then(ratio),
            time_ratio: both(|side| side.seconds).and_then(ratio),
            extra_tokens,
            extra_usd,
            tokens_per_extra_hit: per(extra_tokens, extra_found),
            usd_per_extra_hit: per(extra_usd, extra_found),
            tokens_estimated: rival.spend.tokens_estimated || base.spend.tokens_estimated,
        }
    }
}
