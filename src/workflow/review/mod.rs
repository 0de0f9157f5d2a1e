//! Verdicts on findings that no key covers: asking for them, keeping them and applying them.

mod apply;
mod card;
mod dismissal;
mod passage;
mod queue;
mod session;
mod verdicts;

pub use apply::{HitChecks, apply};
pub use card::card;
pub use passage::{Passage, is_within, source_line};
pub use queue::questions;
pub use session::{Keyboard, conduct};
pub use verdicts::{DEFAULT_FILE, Ledger, Verdicts};
