//! The leak probe: can a learner that understands nothing tell defects from their clean twins?
//!
//! Each rule is tested once per channel. A learner is fitted on some seeds and scored on the
//! others, and the whole procedure is repeated with the labels shuffled to get a p-value.

mod cases;
mod features;
mod learner;
mod report;
mod surface;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::time::SystemTime;

use rayon::prelude::*;

use crate::base::random::Random;
use crate::input::checklist::{Checklist, Tier};
use crate::input::corpus::Corpus;
use crate::input::key::Key;
use cases::Comparison;
use features::Channel;
use learner::Learner;
use report::{ChannelResult, LeakResult, RuleResult, Tell};
use surface::Surface;

pub use report::ProbeReport;

/// The most that the chance of any false alarm in one report can be.
const ALPHA: f64 = 0.01;

/// When each file of one corpus was last modified.
pub type Timestamps = HashMap<String, SystemTime>;

/// Probes corpora in memory. Each key must fit its corpus.
pub fn run(samples: &[(Corpus, Key)], checklist: &Checklist, seed: u64) -> ProbeReport {
    run_with_timestamps(samples, &[], checklist, seed)
}

/// `timestamps` runs parallel to `samples`.
pub fn run_with_timestamps(
    samples: &[(Corpus, Key)],
    timestamps: &[Timestamps],
    checklist: &Checklist,
    seed: u64,
) -> ProbeReport {
    let rules: Vec<_> = checklist
        .rules()
        .filter(|rule| rule.tier == Tier::Semantic)
        .collect();
    let comparisons = cases::comparisons(samples, &rules, seed);
    let surfaces: Vec<Surface> = (samples.par_iter().enumerate())
        .map(|(sample, (corpus, _))| {
            let files = comparisons
                .iter()
                .flat_map(|comparison| comparison.files_in(sample));
            Surface::new(corpus, timestamps.get(sample), &files.collect())
        })
        .collect();
    let tests = Channel::ALL.len()
        * comparisons
            .iter()
            .filter(|one| one.is_large_enough())
            .count();
    let results = comparisons
        .par_iter()
        .map(|one| judge(one, &surfaces, tests, seed));
    ProbeReport::new(samples.len(), seed, results.collect())
}

/// `tests` is the number of tests in the whole report, for Bonferroni's correction.
fn judge(comparison: &Comparison, surfaces: &[Surface], tests: usize, seed: u64) -> RuleResult {
    let mut channels = Vec::new();
    if comparison.is_large_enough() {
        let tested = Channel::ALL.par_iter();
        channels
            .par_extend(tested.map(|&channel| test(comparison, channel, surfaces, tests, seed)));
    }
    let p_value = channels
        .iter()
        .map(|one| one.p_adjusted)
        .min_by(f64::total_cmp);
    RuleResult {
        rule: comparison.rule.map(str::to_owned),
        verdict: match p_value {
            None => LeakResult::TooFew,
            Some(p) if p <= ALPHA => LeakResult::Leak,
            Some(_) => LeakResult::NoneFound,
        },
        p_value,
        defects: comparison.defects(),
        clean: comparison.clean(),
        against_twins: comparison.groups.iter().all(|group| group.twins),
        channels,
    }
}

fn test(
    comparison: &Comparison,
    channel: Channel,
    surfaces: &[Surface],
    tests: usize,
    seed: u64,
) -> ChannelResult {
    let learner = Learner::new(&comparison.groups, |sample, case| {
        surfaces[sample].features(case, channel)
    });
    let label = format!("probe {} {channel:?}", comparison.rule.unwrap_or_default());
    // Enough shuffles for the corrected p-value to reach half of ALPHA.
    let shuffles = (2.0 * tests as f64 / ALPHA) as usize;
    let p_value = learner.p_value(shuffles, &mut Random::new(seed, &label));
    let p_adjusted = (p_value * tests as f64).min(1.0);
    let strongest = if p_adjusted <= ALPHA {
        learner.strongest()
    } else {
        Vec::new()
    };
    let tells = strongest.into_iter().map(|found| Tell {
        feature: surfaces[found.sample].describe(found.case, channel, found.feature),
        defects: found.defects,
        clean: found.clean,
        example: found.case.join(" and "),
    });
    ChannelResult {
        channel,
        p_value,
        p_adjusted,
        auc: learner.held_out_auc(),
        tells: tells.collect(),
    }
}
