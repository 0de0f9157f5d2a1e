//! Models as the rest of fanaudit sees them: requests, replies, and what is known of each provider
//! without reaching it.

mod call;
mod catalogue;
mod defaults;
mod family;
mod header;
mod tokenizer;

pub use call::*;
pub use catalogue::{OLLAMA_WINDOW, Service, Traits, look_up, traits};
pub use defaults::ModelDefaults;
pub use family::Family;
pub use header::split_header;
pub use tokenizer::Tokenizer;
