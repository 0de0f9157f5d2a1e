//! What code checks of the edits, whoever proposed them.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::fault::{Cause, Fault, Outcome, edits_of};
use crate::input::corpus::Corpus;
use crate::input::edit::{Edit, Edits};
use crate::input::gate;

/// A rule, a file and a claim. Lines move, so they are no part of it.
type Complaint = (String, String, String);

/// Leaves each fault that names a changed file, since the change may have mended it another way.
pub fn leave_changed(faults: &mut [Fault], changed: &BTreeSet<String>) {
    for fault in faults.iter_mut().filter(|fault| !fault.is_left()) {
        let choices = match &fault.outcome {
            Outcome::Question { choices, .. } => &choices[..],
            _ => &[],
        };
        let offered = choices
            .iter()
            .flat_map(|it| &it.edits)
            .map(|edit| &*edit.file);
        let files = (fault.places().into_iter().map(|(file, _)| file)).chain(offered);
        let first = files
            .filter(|file| changed.contains(*file))
            .min()
            .map(str::to_owned);
        if let Some(file) = first {
            fault.leave(Cause::Changed, format!("{file} is not as it was audited"));
        }
    }
}

/// Of two faults whose edits cannot both be made, leaves the later. A question gives way to an edit.
pub fn leave_overlaps(faults: &mut [Fault]) {
    let mut taken: HashMap<String, Vec<(usize, Edit)>> = HashMap::new();
    let clash = |taken: &HashMap<String, Vec<(usize, Edit)>>, edit: &Edit| {
        let mut others = taken.get(&edit.file)?.iter();
        let (number, _) = others.find(|(_, other)| edit.clashes_with(other))?;
        Some(format!(
            "the edit for fault {number} changes the same words"
        ))
    };
    for fault in faults.iter_mut() {
        if let Some(why) = fault.edits().iter().find_map(|edit| clash(&taken, edit)) {
            fault.leave(Cause::Overlap, why);
        }
        for edit in fault.edits() {
            (taken.entry(edit.file.clone()).or_default()).push((fault.number, edit.clone()));
        }
    }
    leave_questions(faults, Cause::Overlap, |edits| {
        edits.iter().find_map(|edit| clash(&taken, edit))
    });
}

fn leave_questions(faults: &mut [Fault], cause: Cause, flaw: impl Fn(&[Edit]) -> Option<String>) {
    for fault in faults {
        if let Outcome::Question { question, choices } = &fault.outcome
            && let Some(why) = choices.iter().find_map(|choice| flaw(&choice.edits))
        {
            fault.leave(cause, format!("{why}; the fixer asked: {question}"));
        }
    }
}

/// Leaves each fault whose edits give `lint` something new to say, or change a command between them.
pub fn leave_worse(faults: &mut [Fault], corpus: &Corpus) {
    let before = complaints(corpus);
    let flaw = |edits: &Edits| {
        edits.refusal(corpus).or_else(|| {
            let after = complaints(&edits.apply(corpus)).into_iter();
            let new = after.filter(|(it, count)| before.get(it).is_none_or(|old| old < count));
            new.map(|((_, file, claim), _)| format!("{file}: {claim}"))
                .min()
        })
    };
    // Most edits pass, so they are tried all at once, and only a group that fails is halved.
    let mut kept: Vec<Edit> = Vec::new();
    let mut groups = vec![
        faults
            .iter()
            .positions(|it| it.remedy().is_some())
            .collect_vec(),
    ];
    while let Some(group) = groups.pop() {
        let edits = group
            .iter()
            .flat_map(|&it| faults[it].edits().to_vec())
            .collect_vec();
        match (flaw(&kept.iter().chain(&edits).collect()), &group[..]) {
            (None, _) | (_, []) => kept.extend(edits),
            (Some(why), &[only]) => faults[only].leave(Cause::LintWorse, why),
            (Some(_), _) => {
                groups.extend(group.chunks(group.len().div_ceil(2)).rev().map(Into::into))
            }
        }
    }
    leave_questions(faults, Cause::LintWorse, |edits| {
        flaw(&kept.iter().chain(edits).collect())
    });
}

/// Leaves each fault of `lint`'s own that it still finds after the edits.
pub fn leave_unmended(faults: &mut [Fault], corpus: &Corpus) {
    let edits = edits_of(faults);
    let found = gate::lint(&edits.apply(corpus)).into_iter();
    let found: BTreeSet<_> = found.map(|it| (it.file, it.line, it.claim)).collect();
    let stands = |fault: &Fault| {
        let (file, claim) = (fault.finding.file.clone(), fault.finding.claim.clone());
        let line = edits.line_after(&file, fault.finding.line);
        fault.remedy().is_some() && found.contains(&(file, line, claim))
    };
    for position in faults.iter().positions(stands).collect_vec() {
        faults[position].leave(Cause::FailedCheck, "lint still finds it");
    }
}

fn complaints(corpus: &Corpus) -> HashMap<Complaint, usize> {
    let findings = gate::lint(corpus).into_iter();
    findings.map(|it| (it.rule, it.file, it.claim)).counts()
}

/// Leaves each fault that passed its check in text that an edit had changed which is now left out.
/// `checked` are the faults as the checkers saw them.
pub fn leave_dependants(faults: &mut [Fault], checked: &[Fault], corpus: &Corpus) {
    let kept: BTreeSet<Edit> = faults.iter().flat_map(|it| it.edits().to_vec()).collect();
    let dropped = (checked.iter())
        .flat_map(|fault| fault.edits().iter().map(|edit| (fault.number, edit)))
        .filter(|(_, edit)| !kept.contains(edit))
        .collect_vec();
    for (fault, then) in faults.iter_mut().zip(checked) {
        let places = then.places();
        let is_read = |(_, edit): &&(usize, &Edit)| {
            places.iter().any(|&(file, line)| {
                let [first, last] = corpus.block_at(file, line);
                edit.file == file && edit.line <= last && first <= edit.last_line()
            })
        };
        if matches!(then.outcome, Outcome::Proposed(_))
            && !fault.is_left()
            && let Some((number, _)) = dropped.iter().find(is_read)
        {
            let why =
                format!("it passed only beside the edit for fault {number}, which is left out");
            fault.leave(Cause::FailedCheck, why);
        }
    }
}
