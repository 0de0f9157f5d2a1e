//! What a person must decide: the fixers' questions, and edits that state what no cited note does.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::fault::{Fault, Outcome, Question};
use super::names;
use crate::input::corpus::Corpus;
use crate::input::edit::Edit;
use crate::plan::fix::fixer::Choice;

/// Turns each agent's edit that brings in a name of its own into a question.
pub fn ask_about_new_names(faults: &mut [Fault], corpus: &Corpus) {
    for fault in faults {
        let Some(remedy) = fault.remedy().filter(|it| !it.evidence.is_empty()) else {
            continue;
        };
        let names = names::unsupported(&remedy.edits, &fault.files(), corpus);
        if names.is_empty() {
            continue;
        }
        let names = names.iter().map(|name| format!("`{name}`")).join(" and ");
        let question = format!(
            "The edit states {names}, which no note that it cites has. Is that right? \
             The fixer's reason: {}",
            remedy.reason
        );
        let yes = Choice {
            answer: "Yes.".to_owned(),
            edits: remedy.edits.clone(),
        };
        fault.outcome = Outcome::Question(Question {
            checked: true,
            ..Question::new(question, vec![yes])
        });
    }
}

/// Ties each question to the first whose answers edit the same words.
pub fn relate(faults: &mut [Fault]) {
    let mut asked: Vec<(usize, Question)> = Vec::new();
    for fault in faults {
        let Outcome::Question(question) = &mut fault.outcome else {
            continue;
        };
        let first = |fits: fn(&Question, &Question) -> bool| {
            let found = asked.iter().find(|(_, earlier)| fits(earlier, question));
            found.map(|(number, _)| *number)
        };
        let repeats = first(|one, other| outcomes(one) == outcomes(other));
        let overlaps = first(overlap).filter(|_| repeats.is_none());
        (question.repeats, question.overlaps) = (repeats, overlaps);
        asked.push((fault.number, question.clone()));
    }
}

fn outcomes(question: &Question) -> BTreeSet<&[Edit]> {
    question.choices.iter().map(|it| &it.edits[..]).collect()
}

fn overlap(one: &Question, other: &Question) -> bool {
    (one.edits()).any(|mine| other.edits().any(|it| mine == it || mine.clashes_with(it)))
}
