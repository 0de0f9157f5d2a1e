//! Spending: runs every agent of the plan that is still open. It never sees a key.

mod budget;
mod calls;
pub mod doctor;
mod excess;
mod models;
mod prefix_cache;
mod progress;
mod provider;
mod schedule;
mod spender;
mod throttle;

pub use models::Models;
pub use schedule::spend;
pub use spender::Halt;
