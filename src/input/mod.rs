//! What fanaudit reads, and what can be decided about it without a model or a run.

pub mod checklist;
pub mod corpus;
pub mod edit;
pub mod finding;
pub mod gate;
pub mod git;
pub mod key;
pub mod merge;
pub mod passage;
pub mod pool;
pub mod recheck;
pub mod search;
pub mod verdicts;
