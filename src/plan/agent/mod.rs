//! An agent: one model context at work on one task. Nothing here knows the key.

mod audit;
mod brief;
mod conditions;
mod conversation;
mod ending;
pub mod excerpts;
mod kept;
pub mod prompt;
mod tools;

pub use audit::{Gates, SharedBrief, audit_of_one_file};
pub use brief::{Brief, Prompt};
pub use conditions::{Access, Conditions, Limits, OnFullWindow};
pub use conversation::{AgentEnd, Caller, Stopped, work};
pub use ending::{Ending, Standing};
pub use excerpts::excerpted;
pub use kept::Kept;
pub use prompt::numbered;
pub use tools::{ToolSet, Toolbox};
