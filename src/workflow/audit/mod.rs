//! Auditing a corpus that has no key: what to read, which findings count, and how to say so.

mod baseline;
mod change;
mod coverage;
mod earlier;
mod gates;
mod levels;
mod origins;
mod pairs;
mod result;
pub mod sarif;
mod steps;
mod stores;
mod tasks;
mod terms;
mod text;

pub use levels::{Level, warned_by};
pub use result::{AuditResult, Status};
pub use steps::{Policy, Prepared, conclude, spend};
pub use stores::create_run;
pub use terms::Terms;

use baseline::Baseline;
use change::Change;
