//! Excerpts as an agent reads them.

use std::fmt::Write;

use rayon::prelude::*;

use super::prompt;
use crate::input::corpus::Corpus;
use crate::input::search::{Excerpt, Excerpts};
use crate::plan::arm::Shard;

pub const CONTEXT_HEADING: &str = "\n# Files for context only\n";

const IN_PART: &str = "\nOf a file marked (excerpts) you see only the passages on the same \
subjects, so what it seems to lack may still be there.\n";

/// What a shard shows beside the documents that it judges.
pub fn context(corpus: &Corpus, shard: &Shard) -> String {
    let whole = prompt::files(corpus, shard.context.iter().map(String::as_str));
    match shard.excerpts.is_empty() {
        true => whole,
        false => format!("{IN_PART}{whole}{}", excerpted(corpus, &shard.excerpts)),
    }
}

/// Each file under its header, with true line numbers. A `…` stands for lines that are left out.
pub fn excerpted(corpus: &Corpus, excerpts: &Excerpts) -> String {
    let is_filled = |line: &str| !line.trim().is_empty();
    let section = |excerpt: Excerpt| {
        let mark = match excerpt.is_whole() {
            true => "",
            false => " (excerpts)",
        };
        let mut shown = format!("\n=== {} ==={mark}\n", excerpt.path.replace('\n', " "));
        let mut next = 1;
        for (number, line) in excerpt.lines() {
            let rest = || excerpt.text.starting_at(next).unwrap_or_default();
            if number > next && rest().lines().take((number - next) as usize).any(is_filled) {
                shown.push_str("…\n");
            }
            if is_filled(line) {
                let _ = writeln!(shown, "{number}| {line}");
            }
            next = number + 1;
        }
        shown
    };
    excerpts.each(corpus).map(section).collect()
}
