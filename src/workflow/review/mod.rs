//! Verdicts on findings that no key covers: asking for them, keeping them and applying them.

mod apply;
mod card;
mod dismissal;
mod queue;
mod session;

pub use apply::{HitChecks, apply};
pub use card::card;
pub use queue::questions;
pub use session::{Keyboard, conduct};
