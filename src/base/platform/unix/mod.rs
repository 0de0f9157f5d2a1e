//! Linux and macOS.

pub mod file;
