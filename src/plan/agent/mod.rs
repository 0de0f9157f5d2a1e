//! An agent: one model context at work on one task. Nothing here knows the key.

mod audit;
mod brief;
mod conversation;
mod ending;
mod prompt;
mod tools;
pub mod verifier;

pub use audit::{Desk, Gates, audit_of_one_file};
pub use brief::{Brief, Limits, Prompt};
pub use conversation::{Caller, Outcome, Stopped, work};
pub use ending::{Ending, Standing};
pub use prompt::numbered;
pub use tools::{ToolSet, Toolbox};
