//! The work list for a terminal.

use itertools::Itertools;

use super::{Fault, Weight, WorkList};
use crate::input::gate;
use crate::report::table::one_line;

/// More mechanical faults than this are listed without their source, so as to bury nothing.
const MOST_MECHANICAL_SNIPPETS: usize = 10;
const MOST_REPEATS: usize = 5;

impl<'a> WorkList<'a> {
    /// The result comes first, and again last, where it is still on the screen.
    pub fn to_text(&self) -> String {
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
                (full.iter().zip(&snippets)).map(|(fault, snippet)| self.in_full(fault, snippet)),
            )
            .chain(
                (!brief.is_empty())
                    .then(|| brief.iter().map(|it| it.in_brief(MOST_REPEATS)).join("\n")),
            )
            .chain([result]);
        blocks.map(|block| block + "\n").join("\n")
    }

    fn in_full(&self, fault: &Fault<'a>, snippet: &str) -> String {
        let dated = self
            .sides(fault)
            .into_iter()
            .filter(|it| it.changed.is_some());
        let repeats =
            (!fault.repeats.is_empty()).then(|| format!("Also at {}", fault.also_at(MOST_REPEATS)));
        let notes = (repeats.into_iter())
            .chain(dated.map(|side| side.caption()))
            .chain([self.labels(fault)])
            .filter(|note| !note.is_empty());
        snippet.trim_end().to_owned() + &notes.map(|note| format!("\n  = {note}")).join("")
    }
}
