//! The two stages of a fix. Each is handed its batches by the workflow, since what a checker is shown
//! depends on `lint` and on the notes as they are on disk.

pub mod batch;
pub mod checker;
pub mod fixer;
