//! The smallest value of an axis at which an arm pays: its gain exceeds a margin, and enough of
//! what it adds is right.

use serde::Serialize;

use super::curve::{Point, Thresholds, curve};
use super::{PairedTrial, Precise, TAIL, boundary};
use crate::base::number::{two_digits, whole};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Found,
    /// The arm already pays at the smallest value measured.
    AtOrBelowSmallest,
    /// That it pays is ruled out at every value measured.
    NoneInRange,
    /// A gain above the margin is neither shown nor ruled out.
    TooFewTrials,
    /// A gain above the margin is shown, but not that enough of what the arm adds there is right.
    PrecisionUnsettled,
    /// No trial that both arms finished has a defect.
    NoTrials,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Crossover {
    pub estimate: Option<f64>,
    /// The low end of the 95% interval; `None` also when it lies below the range measured.
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub reason: Reason,
    /// With too few trials, about how many more each value of the axis needs. Unknown for real
    /// faults, of which no number of trials brings more.
    pub more_trials: Option<u32>,
    /// The gain or the precision clearly falls again further on, so one crossover describes it poorly.
    pub poor_fit: bool,
    /// At some value the gain is above the margin, and too little of what the arm adds is right.
    pub imprecise: bool,
}

/// Finds where the arm first pays, with its results joined by straight lines on a log axis.
pub fn crossover(trials: &[PairedTrial], thresholds: Thresholds) -> Crossover {
    let points = curve(trials, thresholds);
    let without_numbers = |reason, more_trials| Crossover {
        estimate: None,
        low: None,
        high: None,
        reason,
        more_trials,
        poor_fit: false,
        imprecise: points.iter().any(is_imprecise),
    };
    let awaits_precision = |point: &Point| point.is_decisive() && !point.is_ruled_out();
    if let Some(decisive) = points.iter().position(Point::pays) {
        locate(&points, decisive, thresholds)
    } else if points.is_empty() {
        without_numbers(Reason::NoTrials, None)
    } else if points.iter().all(Point::is_ruled_out) {
        without_numbers(Reason::NoneInRange, None)
    } else if points.iter().any(awaits_precision) {
        without_numbers(Reason::PrecisionUnsettled, None)
    } else {
        let has_plants = points.iter().any(|point| !point.sample.is_real);
        without_numbers(
            Reason::TooFewTrials,
            has_plants.then(|| more_trials(&points)),
        )
    }
}

fn is_imprecise(point: &Point) -> bool {
    point.excess > 0.0 && point.precise == Precise::No
}

/// The gain, or one edge of its band.
type Line = fn(&Point) -> f64;

fn locate(points: &[Point], decisive: usize, thresholds: Thresholds) -> Crossover {
    let gain: Line = |point| point.gain.estimate;
    let (lower, upper): (Line, Line) = (|point| point.band.low, |point| point.band.high);
    let crossing = |line, below: usize| crossing(line, &points[below], &points[below + 1]);
    // Walking back from the decisive point keeps one lucky earlier point from moving the answer.
    let last_below = |line: Line| {
        points[..decisive]
            .iter()
            .rposition(|point| line(point) <= point.margin || point.precise != Precise::Yes)
    };
    let ruled_out = points[..decisive]
        .iter()
        .take_while(|point| point.is_ruled_out())
        .count();

    let smallest = points[0].axis;
    let mut low = ruled_out.checked_sub(1).map(|below| crossing(upper, below));
    let mut high = last_below(lower).map_or(smallest, |below| crossing(lower, below));
    let mut estimate = smallest;
    let gap = last_below(gain);
    if let Some(below) = gap {
        let precise = precise_from(&points[below], &points[below + 1], thresholds.min_precision);
        estimate = crossing(gain, below).max(precise);
        // Nothing was measured inside this gap, and the gain may jump anywhere in it.
        low = low.map(|low| low.min(points[below].axis));
        high = high.max(points[below + 1].axis);
    }
    // The precision was measured with an error too, and may truly be reached only further on.
    let is_shown_precise = |point: &&Point| {
        point.added.count() == 0 || point.added.interval.low >= thresholds.min_precision
    };
    let shown = points[gap.map_or(0, |below| below + 1)..]
        .iter()
        .find(is_shown_precise);
    high = high.max(shown.unwrap_or(&points[points.len() - 1]).axis);
    Crossover {
        estimate: Some(estimate),
        low,
        high: Some(high),
        reason: if high > smallest {
            Reason::Found
        } else {
            Reason::AtOrBelowSmallest
        },
        more_trials: None,
        poor_fit: falls_again(&points[decisive..]),
        imprecise: points.iter().any(is_imprecise),
    }
}

/// Where a line passes the margin between two neighbouring points. The band narrows between them
/// as far as their errors are independent.
fn crossing(line: Line, from: &Point, to: &Point) -> f64 {
    let correlation = from.sample.correlation(&to.sample);
    let is_below = |share: f64| {
        let gain = (1.0 - share) * from.gain.estimate + share * to.gain.estimate;
        let left = (1.0 - share) * (line(from) - from.gain.estimate);
        let right = share * (line(to) - to.gain.estimate);
        let reach = (left * left + right * right + 2.0 * correlation * left * right).sqrt();
        gain + reach.copysign(left + right) <= from.margin
    };
    from.axis * (to.axis / from.axis).powf(boundary(0.0, 1.0, is_below))
}

/// Where the precision of the additions reaches `least`, which it has done at `to`.
fn precise_from(from: &Point, to: &Point, least: f64) -> f64 {
    let [start, end] = [from, to].map(|point| point.added.least_precision());
    let share = if start < least {
        (least - start) / (end - start)
    } else {
        0.0
    };
    from.axis * (to.axis / from.axis).powf(share)
}

fn falls_again(points: &[Point]) -> bool {
    let mut shown = f64::NEG_INFINITY;
    points.iter().any(|point| {
        shown = shown.max(point.band.low);
        point.band.high < shown || point.precise == Precise::No
    })
}

/// The further trials that would settle the matter four times in five if the gains are as seen:
/// by showing any one gain above the margin or, when none is, by ruling out them all.
fn more_trials(points: &[Point]) -> u32 {
    let to_show = points
        .iter()
        .filter(|point| point.excess > 0.0 && !point.is_ruled_out())
        .map(|point| point.seeds_to_reach(point.decisive_excess));
    let to_rule_out = points
        .iter()
        .filter(|point| !point.is_ruled_out())
        .map(|point| point.seeds_to_reach(point.gain.clustering.critical(TAIL)));
    to_show.min().or_else(|| to_rule_out.max()).unwrap_or(1)
}

impl Crossover {
    /// The estimate, with no more digits than an interpolation can mean.
    pub fn estimate_in_figures(&self) -> Option<String> {
        let is_measured = self.reason == Reason::AtOrBelowSmallest;
        self.estimate.map(|estimate| match estimate {
            1000.0.. if !is_measured => whole(two_digits(estimate)),
            _ => rounded(estimate, f64::round),
        })
    }

    /// Rounding outwards keeps the printed interval at least as wide as the real one.
    pub fn interval_in_figures(&self) -> [Option<String>; 2] {
        [
            self.low.map(|low| rounded(low, f64::floor)),
            self.high.map(|high| rounded(high, f64::ceil)),
        ]
    }

    /// The result in words. `unit` is the plural name of the axis, such as "documents".
    pub fn sentence(&self, unit: &str) -> String {
        let (estimate, [low, high]) = (self.estimate_in_figures(), self.interval_in_figures());
        let passes = if self.imprecise {
            "The gain passes the margin, with enough of what the arm adds right,"
        } else {
            "The gain passes the margin"
        };
        let mut sentence = match (self.reason, estimate.zip(high)) {
            (Reason::Found, Some((estimate, high))) => {
                let low = low.unwrap_or("from below the range measured".into());
                format!(
                    "{passes} at about {estimate} {unit} (95% interval {low} to {high})."
                )
            }
            (Reason::AtOrBelowSmallest, Some((smallest, _))) => {
                format!(
                    "The gain is already above the margin at {smallest} {unit}, the fewest measured."
                )
            }
            (Reason::NoneInRange, _) if self.imprecise => {
                "No crossover in this range: wherever the gain may pass the margin, too little of what the arm adds is right.".into()
            }
            (Reason::PrecisionUnsettled, _) => {
                "The gain passes the margin, but too little of what the arm adds there is known to be right.".into()
            }
            (Reason::NoneInRange, _) => {
                format!(
                    "No crossover in this range: the gain is below the margin at every number of {unit} measured."
                )
            }
            (Reason::NoTrials, _) => "No trial that both arms finished has a defect to compare.".into(),
            _ => match self.more_trials {
                Some(more) => format!(
                    "Too few trials to show or rule out a crossover: about {more} more needed at each number of {unit}."
                ),
                None => "Too few trials or known faults to show or rule out a crossover.".into(),
            },
        };
        if self.poor_fit {
            sentence
                .push_str(" The arm does worse again further on, so one crossover is a poor fit.");
        }
        sentence
    }
}

/// Whole numbers from ten up, and tenths below.
fn rounded(value: f64, round: fn(f64) -> f64) -> String {
    match value {
        10.0.. => whole(round(value)),
        _ => (round(value * 10.0) / 10.0).to_string(),
    }
}
