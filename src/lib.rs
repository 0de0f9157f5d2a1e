//! fanaudit measures whether a panel of LLM auditors finds more than one auditor, and at what
//! price.
//!
//! The command line, its JSON output and its file formats are the stable interface. The modules
//! are layers, and each imports only those before it:
//!
//! ```text
//! base → input → defects → plan → record → engine ─────────┬→ workflow → cli
//!                                       └→ scoring → report ┘
//! ```

mod base;
mod cli;
mod defects;
mod engine;
mod input;
mod plan;
mod record;
mod report;
mod scoring;
mod workflow;

pub use cli::main;
