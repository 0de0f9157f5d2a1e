//! Excerpts as an agent reads them.

use std::fmt::Write;

use super::prompt;
use crate::input::corpus::Corpus;
use crate::input::search::Excerpts;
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
    let mut shown = String::new();
    for path in excerpts.files() {
        let mark = match excerpts.is_whole(corpus, path) {
            true => "",
            false => " (excerpts)",
        };
        let _ = writeln!(shown, "\n=== {} ==={mark}", path.replace('\n', " "));
        let mut next = 1;
        for (number, line) in excerpts.lines(corpus, path) {
            let rest = corpus.text_from_line(path, next).unwrap_or_default();
            if rest.lines().take((number - next) as usize).any(is_filled) {
                shown.push_str("…\n");
            }
            if is_filled(line) {
                let _ = writeln!(shown, "{number}| {line}");
            }
            next = number + 1;
        }
    }
    shown
}
