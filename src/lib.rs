//! fanaudit measures whether a panel of LLM auditors finds more than one auditor, and at what
//! price.
//!
//! The command line, its JSON output and its file formats are the stable interface. Modules
//! follow the flow of a run:
//!
//! ```text
//! corpus + checklist → arm → tasks → agents → findings → merge → score → statistics → report
//! ```

mod base;
mod cli;
mod defects;
mod engine;
mod input;
mod plan;
mod report;
mod run;
mod scoring;
mod workflow;

pub use cli::main;
