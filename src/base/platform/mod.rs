//! Everything that differs between Linux, macOS and Windows. No other module asks which it is on.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use system::file::{create, identity, is_executable, symlink};
