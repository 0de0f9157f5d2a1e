//! The gates: what can be decided about a corpus without a model.

mod lint;
mod prove;
pub mod sandbox;
mod scratch;
mod snippet;
mod stated;
mod verify;

use std::path::PathBuf;
use std::time::Duration;

pub use lint::{
    BUILT_IN_RULES, Problem, UNREADABLE_NOTE, Unchecked, links_to_removed_pages, lint,
    lint_summary, problems, unchecked_links,
};
pub use prove::{FALSE_GREEN_CHECK, Proof, prove, prove_findings};
pub use snippet::{snippet, snippets};
pub use stated::{lint_by, refuse_unstated_rules};
pub use verify::{Check, Status, Verification, verify};

/// Limits on running checks.
#[derive(Clone, Debug)]
pub struct Options {
    /// For one command.
    pub timeout: Duration,
    /// Bytes kept of each of stdout and stderr. The rest is dropped.
    pub max_output: usize,
    /// Checks run at once, each in its own copy of the corpus.
    pub jobs: usize,
    /// Folders of programs beyond the system's. A check may read them, and finds them and their
    /// `bin` on its search path.
    pub tools: Vec<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            max_output: 64 << 10,
            jobs: std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)),
            tools: Vec::new(),
        }
    }
}
