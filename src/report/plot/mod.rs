//! The plots of a report: faults against cost, recall and gain along the axis, and recall against cost.

mod chart;
pub mod finds;
mod room;
mod scale;

use anyhow::Result;
use itertools::Itertools;

use super::number::{dollars, percent, percent_range, points, share, whole};
use super::table::{one_line, shortened};
use crate::scoring::analysis::{Analysis, ArmSummary, Axis, axis_value, point_label};
use crate::scoring::stats::{Interval, Reason};
use chart::{Chart, Estimate, Marker, Series, Shape};
use finds::{Finds, deciding_point, is_on_real_faults, mean};
use scale::Scale;

pub struct Plot {
    /// A file stem.
    pub name: &'static str,
    pub svg: String,
}

/// Leaves out a plot that has nothing to show.
pub fn of_run(analysis: &Analysis) -> Result<Vec<Plot>> {
    if analysis.context.is_some() {
        return Ok(Vec::new());
    }
    let charts = [
        ("faults", faults_against_cost(analysis)),
        ("recall", Some(recall(analysis))),
        ("gain", analysis.axis.map(|_| gain(analysis))),
        ("cost", recall_against_cost(analysis)),
    ];
    let mut plots = Vec::new();
    for (name, chart) in charts {
        let Some(mut chart) = chart else { continue };
        chart.series.retain(|series| !series.estimates.is_empty());
        if !chart.series.is_empty() {
            let svg = chart.to_svg()?;
            plots.push(Plot { name, svg });
        }
    }
    Ok(plots)
}

/// The value on the axis of each point of a sweep: its own, or else its index.
fn positions(analysis: &Analysis) -> Vec<f64> {
    (analysis.points.iter().enumerate())
        .map(|(index, at)| axis_value(&at.point).unwrap_or(index as f64))
        .collect()
}

/// A chart of recall along the run's axis, without its series. A plain run's axis is its arms.
fn along_the_axis(analysis: &Analysis) -> Chart {
    let (x, x_label, shape) = match analysis.axis {
        None => (
            Scale::names(analysis.arms.iter().map(|arm| arm.name.clone())),
            "arm",
            Shape::Joined,
        ),
        Some(Axis::Model) => {
            let models = analysis.points.iter().map(|at| point_label(&at.point));
            (Scale::names(models), "model", Shape::Apart)
        }
        Some(axis) => (
            Scale::logarithmic(&positions(analysis), whole),
            axis.unit(),
            Shape::Banded,
        ),
    };
    let crossovers = (analysis.crossovers.iter())
        .filter(|crossover| Some(&*crossover.against) == analysis.baseline)
        .filter_map(|crossover| {
            let x = crossover.found.estimate?;
            let size = crossover.found.estimate_in_figures()?;
            let is_bound = crossover.found.reason == Reason::AtOrBelowSmallest;
            let relation = if is_bound { "≤" } else { "" };
            Some(Marker {
                style: analysis
                    .arms
                    .iter()
                    .position(|arm| arm.name == crossover.arm)?,
                x,
                low: crossover.found.low,
                high: crossover.found.high,
                label: format!("{} crossover: {relation}{size}", crossover.arm),
            })
        });
    Chart {
        title: match is_on_real_faults(analysis) {
            true => "Share of known faults, with 95% intervals",
            false => "Semantic recall, with 95% intervals",
        },
        x,
        x_label: x_label.to_owned(),
        y: Scale::linear(0.0, 1.0, percent),
        y_label: match is_on_real_faults(analysis) {
            true => "known faults found",
            false => "recall",
        },
        series: Vec::new(),
        shape,
        crossovers: crossovers.collect(),
        margin: None,
    }
}

/// One series for each arm. `x` takes an arm's summary and where on the axis it was made.
fn recall_series(analysis: &Analysis, x: impl Fn(&ArmSummary, f64) -> Option<f64>) -> Vec<Series> {
    let series = analysis.arms.iter().enumerate().map(|(index, overall)| {
        let summaries = match analysis.axis {
            None => vec![(overall, index as f64, String::new())],
            Some(_) => (analysis.points.iter().zip(positions(analysis)))
                .map(|(at, position)| {
                    (
                        &at.arms[index],
                        position,
                        format!(" at {}", point_label(&at.point)),
                    )
                })
                .collect(),
        };
        let estimates = summaries.into_iter().filter_map(|(arm, position, at)| {
            let interval = arm.semantic.interval?;
            let recall = share(arm.semantic.hits, arm.semantic.defects);
            let (range, chance) = (percent_range(interval), percent(arm.semantic.chance?));
            Some(Estimate {
                x: x(arm, position)?,
                y: arm.semantic.recall?,
                interval,
                tooltip: format!(
                    "{}{at}: {recall}, interval {range}, chance {chance}",
                    arm.name
                ),
            })
        });
        Series {
            name: overall.name.clone(),
            style: index,
            estimates: estimates.collect(),
        }
    });
    series.collect()
}

fn recall(analysis: &Analysis) -> Chart {
    Chart {
        series: recall_series(analysis, |_, position| Some(position)),
        ..along_the_axis(analysis)
    }
}

fn gain(analysis: &Analysis) -> Chart {
    let base = analysis.baseline.unwrap_or_default();
    let series = analysis.arms.iter().enumerate().map(|(style, arm)| {
        let estimates = (analysis.points.iter().zip(positions(analysis))).filter_map(|(at, x)| {
            let comparison =
                (at.comparisons.iter()).find(|it| it.arm == arm.name && it.against == base);
            let paired = comparison?.paired.as_ref()?;
            let [gain, low, high] = [paired.gain, paired.low, paired.high].map(points);
            Some(Estimate {
                x,
                y: paired.gain,
                interval: Interval {
                    low: paired.low,
                    high: paired.high,
                },
                tooltip: format!(
                    "{} at {}: {gain} ({low} to {high})",
                    arm.name,
                    point_label(&at.point)
                ),
            })
        });
        Series {
            name: format!("{} vs {base}", arm.name),
            style,
            estimates: estimates.collect(),
        }
    });
    let series = series.collect_vec();
    let margin = analysis.verdict.margin;
    let intervals = series
        .iter()
        .flat_map(|it| &it.estimates)
        .map(|it| it.interval);
    let least = intervals.clone().map(|it| it.low).fold(0.0, f64::min);
    let most = intervals.map(|it| it.high).fold(margin, f64::max);
    let (title, y_label) = match is_on_real_faults(analysis) {
        true => ("Gain in known faults, with 95% intervals", "points"),
        false => ("Gain in recall, with 95% intervals", "points of recall"),
    };
    Chart {
        title,
        y: Scale::linear(least, most, points),
        y_label,
        series,
        margin: Some(margin),
        crossovers: Vec::new(),
        ..along_the_axis(analysis)
    }
}

/// What a trial costs: in dollars where every arm's are known, and otherwise in tokens.
struct CostAxis {
    of: fn(&ArmSummary) -> Option<f64>,
    tick: fn(f64) -> String,
    label: String,
}

impl CostAxis {
    fn new(analysis: &Analysis) -> Self {
        let finished = || analysis.arms.iter().filter(|arm| arm.trials.finished > 0);
        let in_dollars = finished().all(|arm| arm.usd_per_trial.is_some())
            && finished().any(|arm| arm.usd_per_trial > Some(0.0));
        let is_estimated = analysis.arms.iter().any(|arm| arm.spend.tokens_estimated);
        let estimated = if is_estimated { "estimated " } else { "" };
        match in_dollars {
            true => Self {
                of: |arm| arm.usd_per_trial,
                tick: dollar_tick,
                label: format!("{estimated}dollars per trial"),
            },
            false => Self {
                of: |arm| arm.tokens_per_trial,
                tick: token_tick,
                label: format!("{estimated}tokens per trial"),
            },
        }
    }
}

/// Planted defects count as confirmed. A sweep is shown at its deciding point.
fn faults_against_cost(analysis: &Analysis) -> Option<Chart> {
    let cost = CostAxis::new(analysis);
    let series = Finds::of_arms(analysis).into_iter().filter_map(|finds| {
        let (x, y) = ((cost.of)(finds.summary)?, finds.per_trial()?);
        let name = format!("{}: {}", finds.summary.name, mean(y));
        let estimate = Estimate {
            x,
            y,
            interval: Interval { low: y, high: y },
            tooltip: format!("{name} for {}", (cost.tick)(x)),
        };
        Some(Series {
            name,
            style: finds.index,
            estimates: vec![estimate],
        })
    });
    let series = series.collect_vec();
    let most = |of: fn(&Estimate) -> f64| {
        let estimates = series.iter().flat_map(|it| &it.estimates);
        estimates.map(of).fold(0.0, f64::max)
    };
    let (dearest, most_found) = (most(|it| it.x), most(|it| it.y));
    let at =
        deciding_point(analysis).map(|it| format!(" with {}", shortened(&point_label(it), 24)));
    (dearest > 0.0).then(|| Chart {
        title: "Confirmed faults against cost",
        x: Scale::linear(0.0, dearest, cost.tick),
        x_label: one_line(&(cost.label + &at.unwrap_or_default())),
        y: Scale::linear(0.0, most_found.max(1.0), mean),
        y_label: match is_on_real_faults(analysis) {
            true => "known faults found per trial",
            false => "planted or real, found per trial",
        },
        series,
        shape: Shape::Named,
        crossovers: Vec::new(),
        margin: None,
    })
}

fn recall_against_cost(analysis: &Analysis) -> Option<Chart> {
    let (cost, is_sweep) = (CostAxis::new(analysis), analysis.axis.is_some());
    // A sweep's costs span decades, and a logarithmic axis has no zero.
    let series = recall_series(analysis, |arm, _| {
        (cost.of)(arm).filter(|&cost| cost > 0.0 || !is_sweep)
    });
    let costs = series.iter().flat_map(|it| &it.estimates).map(|it| it.x);
    let (least, most) = costs
        .minmax()
        .into_option()
        .filter(|&(_, most)| most > 0.0)?;
    Some(Chart {
        title: match is_on_real_faults(analysis) {
            true => "Share of known faults against cost",
            false => "Semantic recall against cost",
        },
        x: if is_sweep {
            Scale::around(least, most, cost.tick)
        } else {
            Scale::linear(0.0, most, cost.tick)
        },
        x_label: cost.label,
        series,
        shape: Shape::Joined,
        crossovers: Vec::new(),
        ..along_the_axis(analysis)
    })
}

fn dollar_tick(usd: f64) -> String {
    let exact = dollars(usd);
    match exact.split_once('.') {
        Some(_) => exact.trim_end_matches('0').trim_end_matches('.').to_owned(),
        None => exact,
    }
}

fn token_tick(tokens: f64) -> String {
    match tokens.round() {
        tokens if tokens >= 1e6 => format!("{}M", tokens / 1e6),
        tokens if tokens >= 1e3 => format!("{}k", tokens / 1e3),
        tokens => tokens.to_string(),
    }
}
