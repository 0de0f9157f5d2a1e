//! Auditing a corpus that has no key: what to read, which findings count, and how to say so.

mod baseline;
mod change;
mod coverage;
mod earlier;
mod gates;
mod levels;
mod outcome;
mod sarif;
mod shards;
mod terms;
mod text;

pub use crate::input::git::prefix as path_in_repository;
pub use baseline::Baseline;
pub use change::Change;
pub use gates::{FALSE_GREEN_CHECK, findings as gate_findings};
pub use levels::warned_rules;
pub use outcome::{Outcome, Status};
pub use shards::divide;
pub use terms::Terms;
