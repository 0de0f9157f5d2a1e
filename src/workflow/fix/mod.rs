//! From the faults of an audit or a comparison to a patch that was checked.

mod agents;
mod fault;
mod links;
mod names;
mod notes;
mod patch;
mod questions;
mod result;
mod sarif;
mod screen;
mod source;
mod start;
mod text;
mod work;

pub use result::finish;
pub use start::Prepared;
pub use work::is_of;
