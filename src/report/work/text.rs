//! The work list for a terminal.

use itertools::Itertools;

use super::columns::side_by_side;
use super::{Fault, Weight, WorkList};
use crate::input::gate;
use crate::report::table::one_line;

/// More mechanical faults than this are listed without their source, so as to bury nothing.
const MOST_MECHANICAL_SNIPPETS: usize = 10;
const MOST_REPEATS: usize = 5;
/// In a narrower terminal passages are stacked, and longer lines are hard to read.
const LEAST_COLUMNS: usize = 100;
const MOST_COLUMNS: usize = 160;

impl<'a> WorkList<'a> {
    /// The result comes first, and again last, where it is still on the screen.
    pub fn to_text(&self) -> String {
        let size = console::Term::stdout().size_checked();
        self.to_text_within(size.map_or(0, |(_, columns)| columns.into()))
    }

    fn to_text_within(&self, columns: usize) -> String {
        let is_mechanical = |fault: &&Fault| fault.weight == Weight::Mechanical;
        let are_many = self.faults.iter().filter(is_mechanical).count() > MOST_MECHANICAL_SNIPPETS;
        let (brief, full): (Vec<_>, Vec<_>) =
            (self.faults.iter()).partition(|fault| are_many && is_mechanical(fault));
        let snippets = gate::snippets(self.corpus, full.iter().map(|it| (it.finding, !it.fails)));
        let result = one_line(&self.result);
        let opening = [result.clone()]
            .into_iter()
            .chain(self.summary())
            .join("\n");
        let blocks = std::iter::once(opening)
            .chain(
                (full.iter().zip(&snippets))
                    .map(|(fault, snippet)| self.in_full(fault, snippet, columns)),
            )
            .chain(
                (!brief.is_empty())
                    .then(|| brief.iter().map(|it| it.in_brief(MOST_REPEATS)).join("\n")),
            )
            .chain([result]);
        blocks.map(|block| block + "\n").join("\n")
    }

    fn in_full(&self, fault: &Fault<'a>, snippet: &str, columns: usize) -> String {
        let sides = self.sides(fault);
        if columns >= LEAST_COLUMNS && sides.iter().skip(1).any(|it| !it.text.is_empty()) {
            let notes = [fault.scenario(), self.labels(fault)].into_iter();
            let notes = notes.filter(|note| !note.is_empty()).collect_vec();
            return side_by_side(fault, &sides, &notes, columns.min(MOST_COLUMNS));
        }
        let dated = sides.into_iter().filter(|it| it.changed.is_some());
        let repeats =
            (!fault.repeats.is_empty()).then(|| format!("Also at {}", fault.also_at(MOST_REPEATS)));
        let notes = (repeats.into_iter())
            .chain(dated.map(|side| side.caption()))
            .chain([self.labels(fault)])
            .filter(|note| !note.is_empty());
        snippet.trim_end().to_owned() + &notes.map(|note| format!("\n  = {note}")).join("")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::input::corpus::Corpus;
    use crate::report::table::Tone;
    use crate::report::work::Origins;

    #[test]
    fn passages_stand_side_by_side_only_where_they_fit() {
        let long = format!(
            "Kept 14 days. \u{1b}[2J{} {}",
            "日本".repeat(60),
            "w".repeat(200)
        );
        let files = [("a.md", "Kept 30 days."), ("b.md", &*long)];
        let corpus = Corpus::from_texts(files.map(|(path, text)| (path.into(), text.into())));
        let finding = serde_json::from_value(json!({
            "rule": "contradiction", "file": "a.md", "line": 1, "quote": "Kept 30 days.",
            "claim": "They differ. ".repeat(20), "related": [{"file": "b.md", "line": 1}],
            "failure_scenario": {"input": "A restore.", "observed_break": "No backup."},
        }))
        .unwrap();
        let list = WorkList {
            corpus: &corpus,
            prefix: "",
            result: "Failed.".to_owned(),
            tone: Tone::Bad,
            notes: Vec::new(),
            faults: vec![Fault::new(&finding, true, Weight::High)],
            origins: &Origins::default(),
        };
        let has_both = |text: &str| {
            (text.lines()).any(|line| line.contains("Kept 30") && line.contains("Kept 14"))
        };
        let wide = list.to_text_within(LEAST_COLUMNS);
        assert!(has_both(&wide) && !wide.contains("\u{1b}[2J"), "{wide}");
        let widths = wide.lines().map(console::measure_text_width);
        assert!(widths.max() <= Some(LEAST_COLUMNS), "{wide}");
        assert!(wide.contains("No backup.") && wide.contains("Harm: high."));
        assert!(!has_both(&list.to_text_within(LEAST_COLUMNS - 1)));
    }
}
