//! Pure functions from a recorded run to its figures.

pub mod analysis;
pub mod score;
pub mod stats;
