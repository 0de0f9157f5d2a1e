//! The figures behind a verdict, in words.

use itertools::Itertools;

use super::comparison::{Comparison, ConfirmedFault, Price};
use super::crossover::Crossover;
use super::point_label;
use crate::base::number::{dollars, percent, plural, points, times};
use crate::base::text::first_few;
use crate::plan::experiment::{Experiment, Purpose};
use crate::scoring::stats::Added;

/// How many confirmed faults of each arm a sentence names.
const NAMED: usize = 3;

pub fn of_gain(comparison: &Comparison, experiment: &Experiment) -> String {
    let Comparison { arm, against, .. } = comparison;
    let Some(paired) = &comparison.paired else {
        return match comparison.trials {
            0 => format!("{arm} and {against} have not both finished any trial."),
            _ if experiment.source.purpose() == Purpose::Compare => {
                format!("there is no confirmed fault on which to compare {arm} with {against}.")
            }
            _ => format!("there is no semantic defect on which to compare {arm} with {against}."),
        };
    };
    let interval = format!("{} to {}", points(paired.low), points(paired.high));
    let result = if paired.tie {
        format!("{arm} ties with {against}, and the data allow any gain from {interval} points")
    } else {
        let gain = points(paired.gain);
        let measure = match experiment.source.purpose() {
            Purpose::Compare => "the known faults",
            _ => "semantic recall",
        };
        format!(
            "the gain of {arm} over {against} is {gain} points of {measure} (95% interval {interval})"
        )
    };
    let trials = match comparison.trials {
        1 => "only one trial".to_owned(),
        trials => plural(trials, "trial"),
    };
    let price = of_price(&comparison.price, experiment);
    let price = price
        .map(|price| format!(" It takes {price}."))
        .unwrap_or_default();
    format!(
        "in {trials}, {result}; the margin is {}.{}{}{price}",
        margin(experiment),
        of_confirmed(comparison),
        of_additions(comparison, experiment)
    )
}

pub fn of_crossover(
    crossover: &Crossover,
    overall: &Comparison,
    experiment: &Experiment,
) -> String {
    if overall.paired.is_none() {
        return of_gain(overall, experiment);
    }
    let found = crossover.found.sentence(crossover.axis.unit());
    let (first, rest) = found.split_at(1);
    let Crossover { arm, against, .. } = crossover;
    let mut grounds = format!(
        "for {arm} against {against}, {}{rest} The margin is {} points.",
        first.to_lowercase(),
        margin(experiment)
    );
    grounds += &of_confirmed(overall);
    if crossover.found.estimate.is_none() {
        grounds += &of_additions(overall, experiment);
    }
    if let Some(cost) = &crossover.cost
        && let Some(price) = of_price(&cost.price, experiment)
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
fn of_price(price: &Price, experiment: &Experiment) -> Option<String> {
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

/// A sentence after a space, unless the arm adds nothing.
fn of_additions(comparison: &Comparison, experiment: &Experiment) -> String {
    let (arm, added) = (&comparison.arm, comparison.added);
    let Added {
        right, unjudged, ..
    } = added;
    if added.count() == 0 {
        return String::new();
    }
    let is = |count| if count == 1 { "is" } else { "are" };
    let open = match unjudged {
        0 => String::new(),
        _ => format!(
            " and {unjudged} {} unjudged until `fanaudit review`",
            is(unjudged)
        ),
    };
    format!(
        " {right} of the {} that {arm} adds {} right{open}; it needs {}.",
        plural(added.count(), "finding"),
        is(right),
        percent(experiment.thresholds.min_precision)
    )
}

/// A sentence after a space, unless neither arm has a confirmed fault.
fn of_confirmed(comparison: &Comparison) -> String {
    let Comparison {
        arm,
        against,
        only_arm,
        only_against,
        ..
    } = comparison;
    if comparison.price.confirmed_faults == 0 {
        return String::new();
    }
    let alone = |faults: &[ConfirmedFault], finder: &str, other: &str| {
        if faults.is_empty() {
            return format!("{finder} found none that {other} missed");
        }
        let places = faults.iter().map(|fault| match fault.line {
            Some(line) => format!("{}:{line}", fault.file),
            None => fault.file.clone(),
        });
        format!(
            "{finder} found {} that {other} missed ({})",
            faults.len(),
            first_few(places, NAMED)
        )
    };
    format!(
        " Confirmed faults count beside the key's defects: {}, and {}.",
        alone(only_arm, arm, against),
        alone(only_against, against, arm)
    )
}

/// Sentences, each after a space, on what could make the answer mislead.
pub fn reservations(comparison: &Comparison) -> impl Iterator<Item = String> {
    let causes = comparison.confounded_by.join(" and ");
    let confounded = (!causes.is_empty())
        .then(|| format!(" The comparison is confounded: the arms also differ in {causes}."));
    let with_failures = (comparison.trials_with_failures > 0).then(|| {
        let trials = plural(comparison.trials_with_failures, "trial");
        let without = (comparison.paired_without_failures.as_ref())
            .map(|paired| format!("; in the others the gain is {} points", points(paired.gain)));
        format!(
            " This counts {trials} in which an agent failed{}.",
            without.unwrap_or_default()
        )
    });
    let left_out = (comparison.trials > 0 && comparison.trials_left_out > 0).then(|| {
        let trials = plural(comparison.trials_left_out, "trial");
        format!(" This leaves out {trials} that an arm did not finish.")
    });
    [confounded, with_failures, left_out].into_iter().flatten()
}
