//! Plumbing that knows nothing of audits.

pub mod random;
pub mod text;
