//! A finding as a reviewer sees it: no arm, no agent, no votes and no outcome.

use std::fmt::Write;

use super::queue::Question;
use crate::base::text::printable;
use crate::input::gate;
use crate::report::table::one_line;

/// Shown on each side of a cited line when more is asked for.
const CONTEXT_LINES: usize = 8;

pub fn card(question: &Question, number: usize, total: usize) -> String {
    let (finding, trial) = question.shown();
    let rule = trial.checklist.rule(&finding.rule);
    // The answer covers these as well, so they must be seen.
    let others = question.verdicts(true, None).into_iter().skip(1);
    let others = others.map(|it| {
        one_line(&format!(
            "Also at {}:{}: {}",
            it.at.file, it.at.line, it.claim
        )) + "\n"
    });
    format!(
        "Finding {number} of {total}\n{}{}The rule: {}\n",
        gate::snippet(&trial.corpus, finding),
        others.collect::<String>(),
        one_line(rule.map_or("", |rule| rule.holds.trim()))
    )
}

/// The lines around every place that the finding cites.
pub fn context(question: &Question) -> String {
    let (finding, trial) = question.shown();
    let related = finding.related.iter().map(|it| (&it.file, it.line));
    let mut text = String::new();
    for (file, line) in [(&finding.file, Some(finding.line))]
        .into_iter()
        .chain(related)
    {
        let _ = writeln!(text, "\n{file}");
        let first = (line.unwrap_or(1) as usize).saturating_sub(CONTEXT_LINES + 1);
        let lines = (1..).zip(trial.corpus.text(file).unwrap_or_default().lines());
        for (number, source) in lines.skip(first).take(2 * CONTEXT_LINES + 1) {
            let mark = if Some(number) == line { '>' } else { '|' };
            let _ = writeln!(text, "{number:>5} {mark} {source}");
        }
    }
    printable(&text)
}
