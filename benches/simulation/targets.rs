//! Prints figures and keeps the list of those that miss their target.

use std::process::ExitCode;

use crate::stats::{Added, PairedTrial, Precise, Thresholds, compare};

/// The defaults of an experiment.
pub const USUAL: Thresholds = Thresholds {
    margin: 0.1,
    min_precision: 0.5,
};

/// The most false verdicts accepted of a test at 5%: three standard errors above, at 2,000 runs.
pub const RARE: Target = Target::AtMost(0.065);

/// The least coverage accepted of a 95% interval: four standard errors below, at 2,000 runs.
pub const COVERAGE: Target = Target::AtLeast(0.93);

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// The figure is shown for information, or marks a known limit.
    None,
}

#[derive(Default)]
pub struct Targets {
    missed: Vec<String>,
}

impl Targets {
    pub fn row(&mut self, scenario: &str, figures: &[(&str, f64, Target)]) {
        print!("{scenario:<46}");
        for &(name, value, target) in figures {
            let (met, bound) = match target {
                Target::AtLeast(least) => (value >= least, format!(" (>= {least:.3})")),
                Target::AtMost(most) => (value <= most, format!(" (<= {most:.3})")),
                Target::None => (true, String::new()),
            };
            print!("  {name} {value:.3}{bound}");
            if !met {
                self.missed
                    .push(format!("{scenario}: {name} {value:.3}{bound}"));
            }
        }
        println!();
    }

    pub fn conclude(self) -> ExitCode {
        if self.missed.is_empty() {
            println!("\nEvery target is met.");
            return ExitCode::SUCCESS;
        }
        println!("\nMissed:\n  {}", self.missed.join("\n  "));
        ExitCode::FAILURE
    }
}

/// The verdict of a single run, at no limit of price.
pub fn pays(trials: &[PairedTrial]) -> bool {
    compare(trials).is_some_and(|comparison| comparison.low > USUAL.margin)
        && Added::of(trials).is_precise(USUAL.min_precision) == Precise::Yes
}

pub fn share<T>(items: &[T], holds: impl Fn(&T) -> bool) -> f64 {
    items.iter().filter(|item| holds(item)).count() as f64 / items.len() as f64
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
