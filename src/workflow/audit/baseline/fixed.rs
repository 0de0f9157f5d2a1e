//! The entries of a baseline whose faults are gone. Left in it, they would let those faults back.

use itertools::Itertools;

use super::{Baseline, Entry, unignored};
use crate::input::corpus::Corpus;
use crate::input::finding::Quotes;
use crate::workflow::audit::AuditResult;
use crate::workflow::audit::gates::{FAILING_CHECK, UNREADABLE_NOTE, is_linted};

impl Baseline {
    /// What is fixed, and the baseline without it. An agent's silence fixes nothing: its entry
    /// goes when the quoted words do, at either end of the fault.
    pub fn pruned(&self, result: &AuditResult) -> (Vec<Entry>, Self) {
        let corpus = &*result.trial.corpus;
        let items = || unignored(result);
        let mut of_gates = (items().filter(|item| item.group.is_none()))
            .map(|item| item.finding)
            .counts_by(|it| (it.file.clone(), it.rule.clone(), it.quote.clone()));
        let of_agents = (items().filter_map(|item| item.group))
            .flat_map(|group| group.findings())
            .into_group_map_by(|finding| &finding.file);
        let by_file = (self.known.iter().filter(|it| it.fingerprint.is_none()))
            .into_group_map_by(|entry| &entry.file);
        let mut quotes = Quotes::new(corpus);
        let mut is_fixed = |entry: &Entry| {
            if !was_looked_at(entry, result) {
                return false;
            } else if entry.fingerprint.is_some() {
                let key = (entry.file.clone(), entry.rule.clone(), entry.quote.clone());
                let left = of_gates.entry(key).or_default();
                return std::mem::replace(left, left.saturating_sub(1)) == 0;
            }
            let mut is_gone = |it: &Entry| {
                was_looked_at(it, result) && quotes.locate(&it.file, 1, &it.quote).is_none()
            };
            let is_other_end = |it: &&Entry| {
                it.rule == entry.rule && it.with.as_ref().is_none_or(|with| *with == entry.file)
            };
            let near = entry.with.as_ref().and_then(|with| by_file.get(with));
            let other_ends = (near.into_iter().flatten().copied())
                .filter(|it| *it != entry)
                .filter(is_other_end)
                .collect_vec();
            if is_gone(entry) {
                return true;
            }
            let stands_alone = !other_ends.is_empty() && other_ends.iter().all(|it| is_gone(it));
            let mut raised = of_agents.get(&entry.file).into_iter().flatten();
            stands_alone && !raised.any(|it| entry.covers(it, &other_ends, &mut quotes))
        };
        let (fixed, known): (Vec<&Entry>, Vec<&Entry>) =
            self.known.iter().partition(|it| is_fixed(it));
        let rest = Self {
            version: self.version,
            folder: self.folder.clone(),
            known: known.into_iter().cloned().collect(),
        };
        (fixed.into_iter().cloned().collect(), rest)
    }
}

/// Whether the audit would have seen the entry's fault, were it still there.
pub(super) fn was_looked_at(entry: &Entry, result: &AuditResult) -> bool {
    let was_checked = match &*entry.rule {
        _ if entry.fingerprint.is_none() => true,
        FAILING_CHECK => result.coverage.checks_run,
        rule => rule == UNREADABLE_NOTE || is_linted(rule, &result.trial.checklist),
    };
    was_checked
        && (result.part.is_none() && result.missing_parts.is_empty())
        && result.terms.selection.holds(&entry.file)
        && is_read_or_removed(&entry.file, &result.trial.corpus)
}

fn is_read_or_removed(file: &str, corpus: &Corpus) -> bool {
    let holds = |path: &str| std::path::Path::new(file).starts_with(path);
    let excluded = corpus.excluded().iter().map(String::as_str);
    match corpus.path(file) {
        Some(_) => corpus.text(file).is_some(),
        None => !excluded.chain(corpus.unread_documents()).any(holds),
    }
}
