//! What code checks of the edits, whoever proposed them.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::fault::{Cause, Fault, Outcome, Question, edits_of};
use super::notes::Notes;
use crate::input::corpus::Corpus;
use crate::input::edit::{Edit, Edits};
use crate::input::finding::Finding;

/// A rule, a file and a claim. Lines move, so they are no part of it.
type Complaint = (String, String, String);

/// Leaves each fault that names a changed file, since the change may have mended it another way.
pub fn leave_changed(faults: &mut [Fault], changed: &BTreeSet<String>) {
    for fault in faults.iter_mut().filter(|fault| !fault.is_left()) {
        let first = fault.files().into_iter().find(|it| changed.contains(*it));
        if let Some(file) = first.map(str::to_owned) {
            fault.leave(Cause::Changed, format!("{file} is not as it was audited"));
        }
    }
}

pub fn leave_dismissed(faults: &mut [Fault], numbers: &BTreeSet<usize>) {
    for fault in faults.iter_mut().filter(|it| numbers.contains(&it.number)) {
        fault.leave(Cause::Dismissed, "The run no longer shows this fault.");
    }
}

/// Leaves each fault of `lint`'s own that is gone without an edit, as when the missing file was made.
pub fn leave_settled(faults: &mut [Fault], notes: &Notes) {
    let (then, now) = notes.lint_then_and_now();
    let settled = &placed(then) - &placed(now);
    for fault in faults.iter_mut().filter(|fault| !fault.is_left()) {
        let Finding {
            file, line, claim, ..
        } = fault.finding.clone();
        if settled.contains(&(file, line, claim)) {
            fault.leave(Cause::Changed, "lint no longer finds it");
        }
    }
}

/// Of two faults whose edits cannot both be made, leaves the later.
pub fn leave_overlaps(faults: &mut [Fault]) {
    let mut taken = Taken::default();
    for fault in faults {
        if let Some(why) = taken.clash(fault.edits()) {
            fault.leave(Cause::Overlap, why);
        }
        taken.add(fault);
    }
}

/// By file, each edit with the number of its fault.
#[derive(Default)]
struct Taken(HashMap<String, Vec<(usize, Edit)>>);

impl Taken {
    fn add(&mut self, fault: &Fault) {
        for edit in fault.edits() {
            (self.0.entry(edit.file.clone()).or_default()).push((fault.number, edit.clone()));
        }
    }

    fn clash(&self, edits: &[Edit]) -> Option<String> {
        let (number, _) = edits.iter().find_map(|edit| {
            let mut others = self.0.get(&edit.file)?.iter();
            others.find(|(_, other)| edit.clashes_with(other))
        })?;
        Some(format!(
            "the edit for fault {number} changes the same words"
        ))
    }
}

/// Leaves each question with an answer that cannot follow the patch, or makes `lint` worse after it.
pub fn leave_spoilt_questions(faults: &mut [Fault], notes: &Notes) {
    let (mut taken, before) = (Taken::default(), complaints(notes, &Edits::default()));
    faults.iter().for_each(|fault| taken.add(fault));
    let kept = faults.iter().flat_map(Fault::edits).cloned().collect_vec();
    let spoilt = |edits: &[Edit]| match taken.clash(edits) {
        Some(why) => Some((Cause::Overlap, why)),
        None => flaw(&kept.iter().chain(edits).collect(), notes, &before)
            .map(|why| (Cause::LintWorse, why)),
    };
    for fault in faults {
        if let Some(Question {
            question, choices, ..
        }) = fault.question()
            && let Some((cause, why)) = choices.iter().find_map(|it| spoilt(&it.edits))
        {
            fault.leave(cause, format!("{why}; the question was: {question}"));
        }
    }
}

/// What is wrong with the edits together. `before` is what `lint` says without them.
fn flaw(edits: &Edits, notes: &Notes, before: &HashMap<Complaint, usize>) -> Option<String> {
    edits.refusal(&notes.audited).or_else(|| {
        let after = complaints(notes, edits).into_iter();
        let new = after.filter(|(it, count)| before.get(it).is_none_or(|old| old < count));
        new.map(|((_, file, claim), _)| format!("{file}: {claim}"))
            .min()
    })
}

/// Leaves each fault whose edits give `lint` something new to say, or change a command between them.
pub fn leave_worse(faults: &mut [Fault], notes: &Notes) {
    let before = complaints(notes, &Edits::default());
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
        let all = kept.iter().chain(&edits).collect();
        match (flaw(&all, notes, &before), &group[..]) {
            (None, _) | (_, []) => kept.extend(edits),
            (Some(why), &[only]) => faults[only].leave(Cause::LintWorse, why),
            (Some(_), _) => {
                groups.extend(group.chunks(group.len().div_ceil(2)).rev().map(Into::into))
            }
        }
    }
}

/// Leaves each fault of `lint`'s own that it still finds after the edits.
pub fn leave_unmended(faults: &mut [Fault], notes: &Notes) {
    let edits = edits_of(faults);
    let found = placed(notes.lint(&edits));
    let stands = |fault: &Fault| {
        let (file, claim) = (fault.finding.file.clone(), fault.finding.claim.clone());
        let line = edits.line_after(&file, fault.finding.line);
        fault.remedy().is_some() && found.contains(&(file, line, claim))
    };
    for position in faults.iter().positions(stands).collect_vec() {
        faults[position].leave(Cause::FailedCheck, "lint still finds it");
    }
}

fn placed(findings: Vec<Finding>) -> BTreeSet<(String, u32, String)> {
    let findings = findings.into_iter();
    findings.map(|it| (it.file, it.line, it.claim)).collect()
}

fn complaints(notes: &Notes, edits: &Edits) -> HashMap<Complaint, usize> {
    let findings = notes.lint(edits).into_iter();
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
            && fault.remedy().is_some()
            && let Some((number, _)) = dropped.iter().find(is_read)
        {
            let why =
                format!("it passed only beside the edit for fault {number}, which is left out");
            fault.leave(Cause::FailedCheck, why);
        }
    }
}
