//! Corpora and keys made from public labelled data.

pub mod scitab;
