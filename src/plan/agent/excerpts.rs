//! Excerpts as an agent reads them.

use std::fmt::Write;

use crate::input::corpus::Corpus;
use crate::input::search::Excerpts;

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
