//! Whether fan-out pays, by the thresholds that were set beforehand.

use itertools::Itertools;
use serde::Serialize;

use super::choice::{self, Choice, Value};
use super::comparison::{Comparison, Price};
use super::crossover::Crossover;
use super::grounds;
use super::spend::per;
use super::{PointSummary, baseline};
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::{Experiment, Point};
use crate::scoring::stats::{self, Added, Precise, Reason};

/// In rising order of promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    DoesNotPay,
    Undecided,
    Pays,
}

impl Answer {
    pub fn label(self) -> &'static str {
        match self {
            Self::DoesNotPay => "does not pay",
            Self::Undecided => "undecided",
            Self::Pays => "pays",
        }
    }
}

#[derive(Serialize)]
pub struct Verdict {
    pub answer: Answer,
    pub sentence: String,
    /// The arm that pays, or else the baseline.
    pub winner: Option<String>,
    /// In a sweep of models, the one that the sentence is about.
    pub model: Option<String>,
    /// What `--export-arm` writes. In a sweep of models it need not be the winner.
    pub export: Option<Choice>,
    pub margin: f64,
    pub min_precision: f64,
    pub max_usd_per_hit: Option<f64>,
}

/// Pays when the whole interval of the gain is above the margin, enough of what the arm adds is
/// right, and the price is within the limit.
pub fn of_gain(
    paired: Option<&stats::Comparison>,
    added: &Added,
    price: &Price,
    experiment: &Experiment,
) -> Answer {
    let Some(paired) = paired else {
        return Answer::Undecided;
    };
    let by_gain = if paired.low > experiment.thresholds.margin {
        Answer::Pays
    } else if paired.high <= experiment.thresholds.margin {
        Answer::DoesNotPay
    } else {
        Answer::Undecided
    };
    let by_precision = match added.is_precise(experiment.thresholds.min_precision) {
        Precise::Yes => Answer::Pays,
        Precise::Unsettled => Answer::Undecided,
        Precise::No => Answer::DoesNotPay,
    };
    by_gain
        .min(by_precision)
        .min(of_price(paired, price, experiment))
}

/// Too dear only when even the largest gain that the data allow would be.
fn of_price(paired: &stats::Comparison, price: &Price, experiment: &Experiment) -> Answer {
    let Some(limit) = experiment.thresholds.max_usd_per_hit else {
        return Answer::Pays;
    };
    let Some(extra_usd) = price.extra_usd else {
        return Answer::Undecided;
    };
    let extra_hits = (price.extra_hits + price.extra_confirmed) as f64;
    let most_extra_hits =
        extra_hits + (paired.high - paired.gain) * (price.defects + price.confirmed_faults) as f64;
    if extra_usd <= limit * extra_hits.max(0.0) {
        Answer::Pays
    } else if extra_usd > limit * most_extra_hits {
        Answer::DoesNotPay
    } else {
        Answer::Undecided
    }
}

/// `beyond` holds the comparisons at and past the crossover; the best price among those that
/// are precise enough decides.
pub fn of_crossover(reason: Reason, beyond: &[&Comparison], experiment: &Experiment) -> Answer {
    match reason {
        Reason::NoneInRange => Answer::DoesNotPay,
        Reason::TooFewTrials | Reason::PrecisionUnsettled | Reason::NoTrials => Answer::Undecided,
        Reason::Found | Reason::AtOrBelowSmallest => (beyond.iter())
            .filter(|at| at.added.is_precise(experiment.thresholds.min_precision) == Precise::Yes)
            .filter_map(|at| Some(of_price(at.paired.as_ref()?, &at.price, experiment)))
            .max()
            .unwrap_or(Answer::Undecided),
    }
}

/// One rival's claim to be the answer.
struct Candidate<'a> {
    answer: Answer,
    comparison: &'a Comparison,
    model: Option<&'a String>,
    grounds: String,
}

pub fn of_run(
    experiment: &Experiment,
    comparisons: &[Comparison],
    crossovers: &[Crossover],
    points: &[PointSummary],
) -> Verdict {
    let base = baseline(experiment).map(|arm| arm.name.clone());
    let arm = |name: &str| experiment.arms.iter().find(|arm| arm.name == name);
    let mut candidates = candidates(experiment, comparisons, crossovers, points);
    candidates.retain(|candidate| {
        Some(&candidate.comparison.against) == base.as_ref()
            && arm(&candidate.comparison.arm).is_some_and(Arm::uses_model)
    });
    // Another single agent, such as one with a verifier, says nothing about fan-out.
    let fans_out =
        |candidate: &Candidate| arm(&candidate.comparison.arm).is_some_and(divides_or_repeats);
    let about_fan_out = candidates.iter().any(fans_out);
    candidates.retain(|candidate| fans_out(candidate) == about_fan_out);

    let gain = |candidate: &Candidate| {
        (candidate.comparison.paired.as_ref()).map_or(f64::MIN, |it| it.gain)
    };
    let tokens =
        |candidate: &Candidate| candidate.comparison.price.extra_tokens.unwrap_or(f64::MAX);
    let best = candidates.iter().min_by(|one, other| {
        (other.answer.cmp(&one.answer))
            .then(gain(other).total_cmp(&gain(one)))
            .then(tokens(one).total_cmp(&tokens(other)))
    });
    let margin = experiment.thresholds.margin;
    let best = best.map(|best| paying_with(&candidates, best.model, margin).unwrap_or(best));
    let answer = best.map_or(Answer::Undecided, |candidate| candidate.answer);
    let opening = match (answer, about_fan_out) {
        (Answer::Pays, true) => "Fan-out pays",
        (Answer::Pays, false) => "Another arm pays",
        (Answer::DoesNotPay, true) => "Fan-out does not pay",
        (Answer::DoesNotPay, false) => "No other arm pays",
        (Answer::Undecided, _) => "Undecided",
    };
    let mut sentence = match best {
        Some(candidate) => format!("{opening}: {}", candidate.grounds),
        None => format!("{opening}: a verdict needs two arms with a model."),
    };
    if let Some(best) = best {
        sentence.extend(grounds::reservations(best.comparison));
        let others = candidates
            .iter()
            .filter(|candidate| candidate.answer == Answer::Pays && candidate.model == best.model);
        let others = others
            .map(|candidate| &candidate.comparison.arm)
            .filter(|&arm| *arm != best.comparison.arm);
        let others = others.unique().join(", ");
        if !others.is_empty() {
            sentence += &format!(" Other arms that pay, but find less or cost more: {others}.");
        }
    }
    let export = base
        .as_deref()
        .map(|base| export(&candidates, base, points, experiment));
    if let Some(Choice {
        arm,
        model: Some(model),
        ..
    }) = &export
    {
        sentence += &format!(" Across the models, {arm} with {model} finds most for its cost.");
    }
    let paying = best.filter(|candidate| candidate.answer == Answer::Pays);
    Verdict {
        answer,
        sentence,
        winner: paying
            .map(|candidate| candidate.comparison.arm.clone())
            .or(base),
        model: best.and_then(|candidate| candidate.model.cloned()),
        export,
        margin,
        min_precision: experiment.thresholds.min_precision,
        max_usd_per_hit: experiment.thresholds.max_usd_per_hit,
    }
}

/// The best value among the arms that pay with a model.
fn paying_with<'a, 'b>(
    candidates: &'b [Candidate<'a>],
    model: Option<&String>,
    margin: f64,
) -> Option<&'b Candidate<'a>> {
    let paying = (candidates.iter()).filter(|it| it.answer == Answer::Pays && it.model == model);
    let valued = paying.filter_map(|candidate| {
        let Comparison {
            paired,
            price,
            trials,
            ..
        } = candidate.comparison;
        let value = Value {
            finds: paired.as_ref()?.gain,
            usd: per(price.extra_usd, *trials as f64),
            tokens: per(price.extra_tokens, *trials as f64),
        };
        Some((candidate, value))
    });
    choice::best_value(valued.collect(), margin)
}

/// Each model is taken with the arm that pays for it, or else with the baseline.
fn export(
    candidates: &[Candidate],
    base: &str,
    points: &[PointSummary],
    experiment: &Experiment,
) -> Choice {
    let thresholds = &experiment.thresholds;
    let arm_for = |model: Option<&String>| {
        paying_with(candidates, model, thresholds.margin).map_or(base, |it| &it.comparison.arm)
    };
    let model = choice::best_model(points, |model| arm_for(Some(model)), thresholds);
    let answers = (candidates.iter().filter(|it| it.model == model)).map(|it| it.answer);
    Choice {
        arm: arm_for(model).to_owned(),
        model: model.cloned(),
        is_default: answers
            .max()
            .is_none_or(|answer| answer == Answer::Undecided),
    }
}

fn divides_or_repeats(arm: &Arm) -> bool {
    arm.kind != Kind::Solo || arm.rounds() > 1
}

fn candidates<'a>(
    experiment: &Experiment,
    comparisons: &'a [Comparison],
    crossovers: &[Crossover],
    points: &'a [PointSummary],
) -> Vec<Candidate<'a>> {
    let plain = |comparison: &'a Comparison, model: Option<&'a String>| Candidate {
        answer: comparison.answer,
        comparison,
        model,
        grounds: model.map_or(String::new(), |model| format!("with {model}, "))
            + &grounds::of_gain(comparison, experiment),
    };
    if points.is_empty() {
        return comparisons.iter().map(|it| plain(it, None)).collect();
    }
    let of_models = points.iter().filter_map(|at| match &at.point {
        Point::Model(model) => Some(at.comparisons.iter().map(|it| plain(it, Some(model)))),
        Point::Size(_) | Point::Rules(_) | Point::Tokens(_) => None,
    });
    let of_crossovers = crossovers
        .iter()
        .zip(comparisons)
        .map(|(crossover, comparison)| Candidate {
            answer: crossover.answer,
            comparison,
            model: None,
            grounds: grounds::of_crossover(crossover, comparison, experiment),
        });
    of_models.flatten().chain(of_crossovers).collect()
}
