//! A finding: a claim that a rule is broken.

mod contract;
mod quote;
mod reply;
mod retry;
pub mod schema;

pub use contract::{check, check_file};
pub use quote::Quotes;
pub use reply::{parse_list, parse_object};
pub use retry::{MAX_BOUNCED, Settled, settle};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub file: String,
    pub line: u32,
    pub quote: String,
    pub claim: String,
    pub failure_scenario: FailureScenario,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FailureScenario {
    pub input: String,
    pub observed_break: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Related {
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Finding {
    /// Where it stands, and then what it cites.
    pub fn places(&self) -> impl Iterator<Item = (&str, u32)> {
        std::iter::once((&*self.file, self.line)).chain(self.related.iter().map(Related::place))
    }
}

impl Related {
    /// A whole file is cited at its first line.
    pub fn place(&self) -> (&str, u32) {
        (&self.file, self.line.unwrap_or(1))
    }
}
