use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::base::platform::CommandOutput;

/// Nothing is run, so nothing is left open.
pub fn gap() -> Option<String> {
    None
}

pub fn run(
    _dir: &Path,
    _command: &str,
    _tools: &[PathBuf],
    _timeout: Duration,
    _max_output: usize,
) -> Result<CommandOutput> {
    bail!(
        "checks are Unix shell commands, which fanaudit does not run on Windows; use WSL, or give `run` and `sweep` --no-checks"
    )
}
