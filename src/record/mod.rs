//! The run folder: what is written to it, and reading it back offline.

mod damage;
pub mod folder;
pub mod index;
pub mod journal;
mod load;
pub mod manifest;
mod parts;
pub mod pooled;
pub mod reopening;
pub mod run;
pub mod shared;
mod transcript;
pub mod trial_plan;

pub use damage::refuse_damaged;
pub use load::load;
pub use parts::{are_parts_of_one_sweep, combine};
