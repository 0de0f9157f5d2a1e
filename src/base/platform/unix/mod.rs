//! Linux and macOS.

pub mod file;
#[cfg(target_os = "linux")]
mod landlock;
pub mod process;
pub mod shell;
pub mod signal;
