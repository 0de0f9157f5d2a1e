//! Runs someone else's shell command within the limits of `Options`.

use std::path::Path;

use anyhow::Result;

use super::Options;
use crate::base::platform::shell;
pub use crate::base::platform::{CommandOutput, shell::gap};

/// Runs `command` in `dir`, which it may change: pass a copy.
pub fn run(dir: &Path, command: &str, options: &Options) -> Result<CommandOutput> {
    shell::run(
        dir,
        command,
        &options.tools,
        options.timeout,
        options.max_output,
    )
}
