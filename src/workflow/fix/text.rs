//! A fix for a terminal: the edits, the questions, what is left, and last what to do.

use std::path::Path;

use itertools::Itertools;

use super::fault::{Cause, Fault, Outcome, Question};
use super::result::FixResult;
use crate::base::text::first_few;
use crate::input::edit::Edit;
use crate::report::number::{dollars_of, plural, total_tokens};
use crate::report::table::one_line;
use crate::scoring::analysis::Status;

/// JSON output lists every one.
const MAX_PLACES_NAMED: usize = 5;

impl FixResult {
    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        if self.open == 0 {
            lines.extend([self.mended_part(), self.question_part(), self.left_part()].concat());
        }
        lines.extend(self.summary().into_iter().map(|line| (0, line)));
        let line =
            |(depth, text): (usize, String)| format!("{}{}\n", "  ".repeat(depth), one_line(&text));
        lines.into_iter().map(line).collect()
    }

    fn mended_part(&self) -> Vec<Line> {
        let entries = self.faults.iter().filter_map(|fault| {
            let remedy = fault.remedy()?;
            let evidence = remedy
                .evidence
                .iter()
                .map(|it| format!("{}:{}", it.file, it.line));
            let because = match evidence.unique().join(", ") {
                none if none.is_empty() => format!("No model: {}.", remedy.reason),
                places => format!("{} ({places})", remedy.reason),
            };
            Some(
                [
                    vec![headline(fault)],
                    edit_lines(2, &remedy.edits),
                    vec![(2, because)],
                ]
                .concat(),
            )
        });
        part("Mended", entries.concat())
    }

    fn asked(&self) -> impl Iterator<Item = (&Fault, &Question)> {
        (self.faults.iter()).filter_map(|fault| Some((fault, fault.question()?)))
    }

    /// Each question once, under all of its faults, and next to any that it overlaps.
    fn question_part(&self) -> Vec<Line> {
        let distinct = self.asked().filter(|(_, it)| it.repeats.is_none());
        let (checked, unchecked): (Vec<_>, Vec<_>) = distinct
            .sorted_by_key(|(fault, it)| it.overlaps.unwrap_or(fault.number))
            .partition(|(_, it)| it.checked);
        let lines = |(fault, question): (&Fault, &Question)| {
            let again = (self.asked()).filter(|(_, it)| it.repeats == Some(fault.number));
            let mut lines = vec![headline(fault)];
            lines.extend(again.map(|(fault, _)| headline(fault)));
            lines.push((2, question.question.clone()));
            lines.extend(question.overlaps.map(|other| {
                let advice =
                    format!("Decide this with {other}: their answers edit the same words.");
                (2, advice)
            }));
            for (letter, choice) in ('a'..='z').zip(&question.choices) {
                lines.push((2, format!("{}{letter}) {}", fault.number, choice.answer)));
                lines.extend(edit_lines(3, &choice.edits));
            }
            lines
        };
        let parts = [
            ("Edits to confirm", checked),
            (
                "Questions (the edits of each answer passed lint, but no model checked them)",
                unchecked,
            ),
        ];
        let parts = parts.map(|(title, asked)| part(title, asked.into_iter().map(lines).concat()));
        parts.concat()
    }

    fn left_part(&self) -> Vec<Line> {
        let left = self.faults.iter().filter_map(|fault| match &fault.outcome {
            Outcome::Left {
                cause,
                reason,
                edits,
            } => Some((*cause, (fault, reason, edits))),
            _ => None,
        });
        let by_cause = left
            .into_group_map()
            .into_iter()
            .sorted_by_key(|(cause, _)| *cause);
        let parts = by_cause.map(|(cause, left)| {
            let lines = match cause {
                Cause::NeedsModel | Cause::NoTarget => {
                    let places = left.iter().map(|(fault, ..)| place(fault));
                    vec![(1, first_few(places, MAX_PLACES_NAMED))]
                }
                _ => (left.iter())
                    .flat_map(|(fault, reason, edits)| {
                        [
                            vec![headline(fault)],
                            edit_lines(2, edits),
                            vec![(2, (*reason).clone())],
                        ]
                        .concat()
                    })
                    .collect(),
            };
            part(&format!("Left, since {}", cause.clause()), lines)
        });
        parts.concat()
    }

    fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.agents > 0 {
            lines.push(format!(
                "{}. Tokens: {}. Cost: {}.",
                plural(self.agents, "agent"),
                total_tokens(&self.spend),
                dollars_of(&self.spend, self.spend.usd)
            ));
        }
        let faults = plural(self.faults.len(), "fault");
        let Some(patch) = &self.patch else {
            lines.push(format!(
                "Fix INCOMPLETE: {} of {faults} wait for an agent. No patch is written, and no note changed.",
                self.open
            ));
            return lines;
        };
        if self.applied {
            lines.push(format!(
                "The notes now hold the edits of {}.",
                patch.display()
            ));
        } else if self.mended > 0 {
            lines.push(format!(
                "No note changed. Read {}, then run: fanaudit fix {} --apply",
                patch.display(),
                word(&self.folder)
            ));
        }
        if let Some((first, _)) = self.asked().next() {
            let patch = self.patch_of_answer(first, 'a');
            let command = match self.notes.are_patched_from(Path::new(".")) {
                true => format!("git apply {}", word(&patch)),
                false => format!("git -C {} apply < {}", word(&self.notes.root), word(&patch)),
            };
            lines.push(format!(
                "Each answer has its own patch, to apply after the main one. For {}a: {command}",
                first.number
            ));
        }
        let distinct = self.asked().filter(|(_, it)| it.repeats.is_none()).count();
        let folded = match distinct < self.questions {
            true => format!(" in {}", plural(distinct, "question")),
            false => String::new(),
        };
        lines.push(format!(
            "Fix {}: of {faults}, {} mended, {} to answer{folded} and {} left.",
            match self.status {
                Status::Complete => "complete",
                Status::Incomplete => "INCOMPLETE",
            },
            self.mended,
            self.questions,
            self.left
        ));
        lines
    }
}

impl Cause {
    fn clause(self) -> &'static str {
        match self {
            Self::FailedCheck => "the edit failed its check",
            Self::LintWorse => "lint is worse after the edit",
            Self::Overlap => "the edit overlaps another",
            Self::NoValidReply => "no valid answer came",
            Self::Declined => "the fixer proposed no edit",
            Self::Changed => "a note changed after the audit",
            Self::Dismissed => "it was dismissed after this fix began",
            Self::NotAnEdit => "an edit of prose cannot mend it",
            Self::NeedsModel => "it needs a model (give --model, and another --out)",
            Self::NoTarget => "nothing in the corpus is like the link's target",
        }
    }
}

/// How deep it is indented, and its text.
type Line = (usize, String);

fn part(title: &str, lines: Vec<Line>) -> Vec<Line> {
    match lines.is_empty() {
        true => lines,
        false => [
            vec![(0, format!("{title}:"))],
            lines,
            vec![(0, String::new())],
        ]
        .concat(),
    }
}

fn place(fault: &Fault) -> String {
    format!("{}:{}", fault.finding.file, fault.finding.line)
}

fn headline(fault: &Fault) -> Line {
    let Fault {
        number, finding, ..
    } = fault;
    (
        1,
        format!(
            "{number}. {} [{}] {}",
            place(fault),
            finding.rule,
            finding.claim
        ),
    )
}

fn edit_lines(depth: usize, edits: &[Edit]) -> Vec<Line> {
    let line = |edit: &Edit| {
        let Edit {
            file,
            line,
            old,
            new,
            ..
        } = edit;
        (depth, format!("{file}:{line}: [-{old}-] {{+{new}+}}"))
    };
    edits.iter().map(line).collect()
}

/// A path as one word of a shell command.
fn word(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
