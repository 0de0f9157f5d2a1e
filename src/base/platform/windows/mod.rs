//! Windows.

pub mod file;
pub mod process;
pub mod shell;
pub mod signal;
