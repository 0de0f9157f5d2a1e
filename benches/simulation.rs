//! Checks the statistics on simulated auditors whose true recall is known, and exits with 1 when
//! a target is missed.
//!
//! `cargo bench --bench simulation [-- FIRST_SEED PART...]`

// The benchmark needs only part of each module.
#[allow(dead_code, unused_imports)]
#[path = "../src/base"]
mod base {
    pub mod number;
    pub mod random;
}
#[allow(dead_code, unused_imports)]
#[path = "../src/scoring/stats/mod.rs"]
mod stats;

#[path = "simulation/auditors.rs"]
mod auditors;
#[path = "simulation/comparisons.rs"]
mod comparisons;
#[path = "simulation/guessers.rs"]
mod guessers;
#[path = "simulation/pool.rs"]
mod pool;
#[path = "simulation/real_faults.rs"]
mod real_faults;
#[path = "simulation/sweeps.rs"]
mod sweeps;
#[path = "simulation/targets.rs"]
mod targets;

use std::ops::Range;
use std::process::ExitCode;

/// The method's constants were chosen on seeds from 0, so the published figures start elsewhere.
const FIRST_SEED: u64 = 1_000_000;
const RUNS: u64 = 2000;

type Check = fn(&Range<u64>, &mut targets::Targets);

const PARTS: [(&str, Check); 5] = [
    ("sweeps", sweeps::check),
    ("comparisons", comparisons::check),
    ("guessers", guessers::check),
    ("real-faults", real_faults::check_runs),
    ("real-sweeps", real_faults::check_sweeps),
];

fn main() -> ExitCode {
    let first = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(FIRST_SEED);
    let seeds = first..first + RUNS;
    println!("Simulated auditors, {RUNS} runs for each figure, seeds from {first}.");
    let mut targets = targets::Targets::default();
    let is_named = |part: &str| std::env::args().any(|argument| argument == part);
    let runs_all = !PARTS.iter().any(|(part, _)| is_named(part));
    for (part, check) in PARTS {
        if runs_all || is_named(part) {
            check(&seeds, &mut targets);
        }
    }
    targets.conclude()
}
