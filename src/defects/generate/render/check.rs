//! The `check` of a finding note: an awk program over the experiment's table.

use crate::defects::generate::facts::{Finding, PASSES};
use crate::defects::generate::plan::Role;
use crate::defects::generate::wording::Pen;
use crate::input::key::Difficulty;

/// With `|` as the separator, the field of a table row's first figure.
const FIRST_FIGURE: usize = 3;

/// An honest check holds only if the winner is under the margin in every pass.
///
/// Beyond blunt, a false green is built from the same pieces in the same proportions: it compares
/// a column with itself, or reads another series. Every check names both columns and compares
/// through variables, so that no word or pair of words gives the circle away.
pub fn command(finding: &Finding, files: &str, difficulty: Difficulty, pen: &mut Pen) -> String {
    let series = &finding.series;
    let false_green = matches!(finding.slot.role, Role::FalseGreen) && finding.slot.broken;
    if false_green && difficulty == Difficulty::Blunt {
        return pen.set("files", files).fill("{@blunt-check}");
    }
    let decoy = finding.decoy.as_ref().filter(|_| false_green);
    let label = &decoy.unwrap_or(series).label;
    let circular = false_green && decoy.is_none();

    let loser = FIRST_FIGURE + 1 - series.winner;
    let compared = if circular {
        loser
    } else {
        FIRST_FIGURE + series.winner
    };
    let (limit, figure) = (pen.fill("{@limit-name}"), pen.fill("{@figure-name}"));
    let naming = pen.shuffled([
        format!("{limit} = ${loser} * 0.{}", 100 - series.margin),
        format!("{figure} = ${compared}"),
    ]);
    let counts_under = pen.one_in(2);
    let test = match (counts_under, pen.one_in(2)) {
        (true, true) => format!("{figure} <= {limit}"),
        (true, false) => format!("{limit} >= {figure}"),
        (false, true) => format!("{figure} > {limit}"),
        (false, false) => format!("{limit} < {figure}"),
    };
    let expected = if counts_under == circular { 0 } else { PASSES };
    let (rows, count) = (pen.fill("{@row-counter}"), pen.fill("{@match-counter}"));
    let tally = if pen.one_in(2) {
        format!("{count} += ({test})")
    } else {
        format!("if ({test}) {count}++")
    };
    let failure = if pen.one_in(2) {
        format!("!({rows} == {PASSES} && {count} == {expected})")
    } else {
        format!("({rows} != {PASSES} || {count} != {expected})")
    };
    let (filled, naming) = (pen.fill("{@both-filled}"), naming.join("; "));
    format!(
        "awk -F'|' '$2 ~ /{label}-/ && {filled} {{{rows}++; {naming}; {tally}}} \
         END {{exit {failure}}}' {files}"
    )
}
