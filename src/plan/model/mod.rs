//! Models as the rest of fanaudit sees them: requests, replies, and what is known of each provider
//! without reaching it.

mod call;
mod catalogue;
mod family;

pub use call::*;
pub use catalogue::{Service, Traits, look_up, traits};
pub use family::Family;
