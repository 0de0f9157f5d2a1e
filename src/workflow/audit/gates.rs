//! The findings of an audit that need no model.

use crate::input::corpus::Corpus;
use crate::input::finding::{FailureScenario, Finding};
use crate::input::gate;
use crate::plan::agent::Gates;
use crate::workflow::review::Passage;

pub const FAILING_CHECK: &str = "failing-check";
pub const UNREADABLE_NOTE: &str = "unreadable-note";

/// Each rule with what holds in a clean corpus. They apply whatever the lenses.
pub const RULES: [(&str, &str); 5] = [
    (
        "dangling-link",
        "Every reference and link names something that exists.",
    ),
    ("missing-check", "Every finding note has a check."),
    (
        "orphan-experiment",
        "Some finding note derives from every experiment.",
    ),
    (FAILING_CHECK, "Every check passes."),
    (
        UNREADABLE_NOTE,
        "Every note is text, with valid front matter if it has any.",
    ),
];

/// What the `prove` arm decides, whatever the lenses. Agents may be asked about it too.
pub const FALSE_GREEN_CHECK: (&str, &str) = (
    "false-green-check",
    "Every check can fail, and none is satisfied by its own output.",
);

pub fn is_linted(rule: &str) -> bool {
    RULES.iter().any(|(id, _)| *id == rule) && ![FAILING_CHECK, UNREADABLE_NOTE].contains(&rule)
}

pub fn findings(corpus: &Corpus, gates: &Gates) -> Vec<Finding> {
    let finding = |rule: &str, file: &str, line, claim: &str, [input, broke]: [&str; 2]| Finding {
        rule: rule.to_owned(),
        file: file.to_owned(),
        line,
        quote: Passage::of_line(corpus, file, line).map_or(file.to_owned(), |it| it.quote),
        claim: claim.to_owned(),
        failure_scenario: FailureScenario {
            input: input.to_owned(),
            observed_break: broke.to_owned(),
        },
        related: Vec::new(),
    };
    let unreadable = gate::problems(corpus).into_iter().map(|problem| {
        let scenario = [
            "A tool reads the note.",
            &format!("It stops: {}.", problem.message),
        ];
        let claim = "The note cannot be read in full.";
        finding(
            UNREADABLE_NOTE,
            &problem.file,
            problem.line,
            claim,
            scenario,
        )
    });
    let failing = gates.verify.iter().flatten().filter_map(|(file, summary)| {
        let reason = summary.strip_prefix(&format!("FAIL {file}"))?;
        let line = corpus.document(file)?.field("check")?.lines[0];
        let scenario = ["Someone runs the check.", &format!("It fails{reason}.")];
        Some(finding(
            FAILING_CHECK,
            file,
            line,
            "The note's check fails.",
            scenario,
        ))
    });
    gates
        .lint
        .iter()
        .cloned()
        .chain(unreadable)
        .chain(failing)
        .collect()
}
