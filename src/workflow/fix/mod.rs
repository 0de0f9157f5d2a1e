//! From the faults of an audit or a comparison to a patch that was checked.

mod agents;
mod fault;
mod finish;
mod links;
mod names;
mod notes;
mod patch;
mod questions;
mod result;
mod sarif;
mod screen;
mod source;
mod spelling;
mod start;
mod text;
mod work;

pub use finish::finish;
pub use source::dismissed_since;
pub use start::Prepared;
pub use work::is_of;
