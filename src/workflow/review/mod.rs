//! Verdicts on findings that no key covers: asking for them, keeping them and applying them.

mod apply;
mod card;
mod matching;
mod pooling;
mod queue;
mod rulings;
mod session;

pub use apply::{HitChecks, apply};
pub use card::card;
pub use matching::{Matcher, verdicts_on};
pub use queue::{Sampling, questions};
pub use rulings::{Judging, Rulings, STAGE_PREFIX};
pub use session::{Keyboard, conduct};
