//! Everything that differs between Linux, macOS and Windows. No other module asks which it is on.
//!
//! `unix/` and `windows/` offer the same items. They are documented in `unix/`.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod watch;

pub use system::file::{
    create, has_other_names, identity, is_executable, open_locked, private_folder, read_exact_at,
    symlink,
};
pub use system::process::{ProcessTree, split_command};
pub use system::shell;
pub use system::signal::interruption;
pub use watch::Watch;

/// How a shell command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandOutput {
    /// `None` after a timeout or a signal.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }
}
