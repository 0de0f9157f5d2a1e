//! Whether fan-out pays, by the margin and the price per extra hit that were set beforehand.

use itertools::Itertools;
use serde::Serialize;

use super::comparison::{Comparison, Price};
use super::crossover::Crossover;
use super::{PointSummary, baseline, point_label};
use crate::base::number::{dollars, plural, points, times};
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::{Experiment, Point};
use crate::scoring::stats::{self, Reason};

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
    pub margin: f64,
    pub max_usd_per_hit: Option<f64>,
}

/// Pays when the whole interval of the gain is above the margin and the price is within the limit.
pub fn of_gain(
    paired: Option<&stats::Comparison>,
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
    by_gain.min(of_price(paired, price, experiment))
}

/// Too dear only when even the largest gain that the data allow would be.
fn of_price(paired: &stats::Comparison, price: &Price, experiment: &Experiment) -> Answer {
    let Some(limit) = experiment.thresholds.max_usd_per_hit else {
        return Answer::Pays;
    };
    let Some(extra_usd) = price.extra_usd else {
        return Answer::Undecided;
    };
    let extra_hits = price.extra_hits as f64;
    let most_extra_hits = extra_hits + (paired.high - paired.gain) * price.defects as f64;
    if extra_usd <= limit * extra_hits.max(0.0) {
        Answer::Pays
    } else if extra_usd > limit * most_extra_hits {
        Answer::DoesNotPay
    } else {
        Answer::Undecided
    }
}

/// `beyond` holds the comparisons at and past the crossover; the best price among them decides.
pub fn of_crossover(reason: Reason, beyond: &[&Comparison], experiment: &Experiment) -> Answer {
    match reason {
        Reason::NoneInRange => Answer::DoesNotPay,
        Reason::TooFewTrials | Reason::NoTrials => Answer::Undecided,
        Reason::Found | Reason::AtOrBelowSmallest => (beyond.iter())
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
        sentence.extend(reservations(best.comparison));
        let others = candidates
            .iter()
            .filter(|candidate| candidate.answer == Answer::Pays && candidate.model == best.model);
        let others = others
            .map(|candidate| &candidate.comparison.arm)
            .filter(|&arm| *arm != best.comparison.arm);
        let others = others.unique().join(", ");
        if !others.is_empty() {
            sentence += &format!(" Other arms that pay, with no larger gain: {others}.");
        }
    }
    let paying = best.filter(|candidate| candidate.answer == Answer::Pays);
    Verdict {
        answer,
        sentence,
        winner: paying
            .map(|candidate| candidate.comparison.arm.clone())
            .or(base),
        model: best.and_then(|candidate| candidate.model.cloned()),
        margin: experiment.thresholds.margin,
        max_usd_per_hit: experiment.thresholds.max_usd_per_hit,
    }
}

/// Sentences, each after a space, on what could make the answer mislead.
fn reservations(comparison: &Comparison) -> impl Iterator<Item = String> {
    let causes = comparison.confounded_by.join(" and ");
    let confounded = (!causes.is_empty())
        .then(|| format!(" The comparison is confounded: the arms also differ in {causes}."));
    let with_failures = (comparison.trials_with_failures > 0).then(|| {
        let trials = plural(comparison.trials_with_failures, "trial");
        format!(" This counts {trials} in which an agent failed.")
    });
    let left_out = (comparison.trials > 0 && comparison.trials_left_out > 0).then(|| {
        let trials = plural(comparison.trials_left_out, "trial");
        format!(" This leaves out {trials} that an arm did not finish.")
    });
    [confounded, with_failures, left_out].into_iter().flatten()
}

fn divides_or_repeats(arm: &Arm) -> bool {
    arm.kind != Kind::Solo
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
            + &gain_grounds(comparison, experiment),
    };
    if points.is_empty() {
        return comparisons.iter().map(|it| plain(it, None)).collect();
    }
    let of_models = points.iter().filter_map(|at| match &at.point {
        Point::Model(model) => Some(at.comparisons.iter().map(|it| plain(it, Some(model)))),
        Point::Size(_) | Point::Rules(_) => None,
    });
    let of_crossovers = crossovers
        .iter()
        .zip(comparisons)
        .map(|(crossover, comparison)| Candidate {
            answer: crossover.answer,
            comparison,
            model: None,
            grounds: crossover_grounds(crossover, comparison, experiment),
        });
    of_models.flatten().chain(of_crossovers).collect()
}

fn gain_grounds(comparison: &Comparison, experiment: &Experiment) -> String {
    let Comparison { arm, against, .. } = comparison;
    let Some(paired) = &comparison.paired else {
        return match comparison.trials {
            0 => format!("{arm} and {against} have not both finished any trial."),
            _ => format!("there is no semantic defect on which to compare {arm} with {against}."),
        };
    };
    let interval = format!("{} to {}", points(paired.low), points(paired.high));
    let result = if paired.tie {
        format!("{arm} ties with {against}, and the data allow any gain from {interval} points")
    } else {
        let gain = points(paired.gain);
        format!(
            "the gain of {arm} over {against} is {gain} points of semantic recall above chance (95% interval {interval})"
        )
    };
    let trials = match comparison.trials {
        1 => "only one trial".to_owned(),
        trials => plural(trials, "trial"),
    };
    let price = price_grounds(&comparison.price, experiment);
    let price = price
        .map(|price| format!(" It takes {price}."))
        .unwrap_or_default();
    format!(
        "in {trials}, {result}; the margin is {}.{price}",
        margin(experiment)
    )
}

fn crossover_grounds(
    crossover: &Crossover,
    overall: &Comparison,
    experiment: &Experiment,
) -> String {
    if overall.paired.is_none() {
        return gain_grounds(overall, experiment);
    }
    let found = crossover.found.sentence(crossover.axis.unit());
    let (first, rest) = found.split_at(1);
    let Crossover { arm, against, .. } = crossover;
    let mut grounds = format!(
        "for {arm} against {against}, {}{rest} The margin is {} points.",
        first.to_lowercase(),
        margin(experiment)
    );
    if let Some(cost) = &crossover.cost
        && let Some(price) = price_grounds(&cost.price, experiment)
    {
        grounds += &format!(" At {} it takes {price}.", point_label(&cost.point));
    }
    if overall
        .paired
        .as_ref()
        .is_some_and(|paired| paired.seeds == 1)
    {
        grounds += " This rests on only one seed.";
    }
    grounds
}

/// Such as `2.00× the tokens and $0.50 per extra hit`.
fn price_grounds(price: &Price, experiment: &Experiment) -> Option<String> {
    let estimated = if price.tokens_estimated {
        "an estimated "
    } else {
        ""
    };
    let tokens = price
        .token_ratio
        .map(|ratio| format!("{estimated}{} the tokens", times(ratio)));
    let limit = experiment
        .thresholds
        .max_usd_per_hit
        .map(|limit| format!(", where an extra hit may cost {}", dollars(limit)));
    let usd = match price.usd_per_extra_hit.filter(|&usd| usd > 0.0) {
        Some(usd) => Some(format!("{estimated}{} per extra hit", dollars(usd))),
        None => (limit.is_some() && price.extra_usd.is_none())
            .then(|| "an unknown number of dollars".to_owned()),
    };
    let spent = [tokens, usd].into_iter().flatten().join(" and ");
    (!spent.is_empty()).then(|| spent + &limit.unwrap_or_default())
}

fn margin(experiment: &Experiment) -> String {
    points(experiment.thresholds.margin)
        .trim_start_matches('+')
        .to_owned()
}
