//! The findings of an audit that need no model.

use crate::input::checklist::{Checklist, Rule};
use crate::input::finding::{FailureScenario, Finding};
use crate::input::gate;
use crate::input::passage::Passage;
use crate::plan::source::Material;

pub const FAILING_CHECK: &str = "failing-check";
pub const UNREADABLE_NOTE: &str = gate::UNREADABLE_NOTE;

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
    gate::FALSE_GREEN_CHECK,
    "Every check can fail, and none is satisfied by its own output.",
);

pub fn is_linted(rule: &str, checklist: &Checklist) -> bool {
    gate::BUILT_IN_RULES.contains(&rule) || checklist.rule(rule).is_some_and(Rule::is_stated)
}

pub fn findings(material: &Material, lint: Vec<Finding>) -> Vec<Finding> {
    let corpus = &material.corpus;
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
    let failed = material.checks.iter().filter(|check| check.has_failed());
    let failing = failed.filter_map(|check| {
        // A note whose check cannot be read is an unreadable note.
        let line = corpus.document(&check.file)?.field("check")?.lines[0];
        let reason = check
            .reason
            .as_ref()
            .map(|reason| format!(" ({reason})"))
            .unwrap_or_default();
        let scenario = ["Someone runs the check.", &format!("It fails{reason}.")];
        Some(finding(
            FAILING_CHECK,
            &check.file,
            line,
            "The note's check fails.",
            scenario,
        ))
    });
    lint.into_iter().chain(unreadable).chain(failing).collect()
}
