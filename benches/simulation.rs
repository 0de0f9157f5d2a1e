//! Checks the statistics on simulated auditors whose true recall is known, and exits with 1 when
//! a target is missed.
//!
//! `cargo bench --bench simulation [-- FIRST_SEED]`

// The benchmark needs only part of each module.
#[allow(dead_code)]
#[path = "../src/base"]
mod base {
    pub mod random;
}
#[allow(dead_code, unused_imports)]
#[path = "../src/scoring/stats/mod.rs"]
mod stats;

#[path = "simulation/auditors.rs"]
mod auditors;
#[path = "simulation/comparisons.rs"]
mod comparisons;
#[path = "simulation/sweeps.rs"]
mod sweeps;
#[path = "simulation/targets.rs"]
mod targets;

use std::process::ExitCode;

/// The method's constants were chosen on seeds from 0, so the published figures start elsewhere.
const FIRST_SEED: u64 = 1_000_000;
const RUNS: u64 = 2000;

fn main() -> ExitCode {
    let first = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(FIRST_SEED);
    let seeds = first..first + RUNS;
    println!("Simulated auditors, {RUNS} runs for each figure, seeds from {first}.");
    let mut targets = targets::Targets::default();
    sweeps::check(&seeds, &mut targets);
    comparisons::check(&seeds, &mut targets);
    targets.conclude()
}
