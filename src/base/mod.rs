//! Plumbing that knows nothing of audits.

pub mod draft;
pub mod file;
pub mod number;
pub mod path;
pub mod platform;
pub mod progress;
pub mod random;
pub mod saved;
pub mod text;
