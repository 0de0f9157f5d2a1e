//! Sources of known defects: each makes a corpus with its key.

pub mod context;
pub mod generate;
pub mod import;
pub mod plant;
pub mod probe;
