//! The tasks of an audit. Each is sent the documents to which its rules apply.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::search;
use crate::plan::arm::{Arm, Task};
use crate::plan::division::Divider;

/// A prompt of its own holds about three times what it judges and is paid in full, while a shared
/// one is read from the cache. So a task with more of the text than this shares.
const MOST_PERCENT_APART: usize = 20;

pub struct Division<'a> {
    pub corpus: &'a Corpus,
    pub checklist: &'a Checklist,
    pub arm: &'a Arm,
    pub divider: Divider<'a>,
    /// `None` is the whole corpus.
    pub scope: Option<&'a BTreeSet<String>>,
    /// The provider charges less for a prefix that tasks share.
    pub caches: bool,
}

/// Whether an agent with this checklist has anything to decide about a document.
pub fn asks_about(checklist: &Checklist, path: &str) -> bool {
    (checklist.rules()).any(|rule| !rule.is_stated() && rule.can_apply_to(path))
}

impl Division<'_> {
    /// Tasks on the same documents stand side by side, and so share a cache.
    pub fn tasks(&self) -> Vec<Task> {
        let groups = (self.arm.tasks_over(None, self.checklist).into_iter())
            .map(|task| (self.own_documents(&task), task.lenses));
        let groups = groups.into_group_map().into_iter().sorted();
        let tasks = groups.flat_map(|(documents, lenses)| {
            let tasks = self.tasks_on(documents.as_ref()).into_iter();
            tasks.filter(move |task| lenses.contains(&task.lenses))
        });
        let has_work = |task: &Task| {
            let rules = task.checklist(self.checklist);
            match &task.shard {
                Some(shard) => shard.judge.iter().any(|path| asks_about(&rules, path)),
                None => self.corpus.documents().any(|path| asks_about(&rules, path)),
            }
        };
        tasks.filter(has_work).collect()
    }

    /// `None` for a task that takes all that the audit judges.
    fn own_documents(&self, task: &Task) -> Option<BTreeSet<String>> {
        let all = match self.scope {
            Some(scope) => scope.iter().map(String::as_str).collect_vec(),
            None => self.corpus.documents().collect(),
        };
        let rules = task.checklist(self.checklist);
        let own = all.iter().copied().filter(|path| asks_about(&rules, path));
        let own = own.collect_vec();
        let shares = own.len() == all.len()
            || (self.caches && self.bytes(&own) * 100 > self.bytes(&all) * MOST_PERCENT_APART);
        (!shares).then(|| own.into_iter().map(str::to_owned).collect())
    }

    /// Of the documents and their evidence.
    fn bytes(&self, documents: &[&str]) -> usize {
        let evidence = (documents.iter()).flat_map(|path| search::evidence(self.corpus, path));
        let files = documents.iter().copied().chain(evidence).unique();
        let texts = files.filter_map(|path| self.corpus.text(path));
        texts.map(str::len).sum()
    }

    /// Those of every lens.
    fn tasks_on(&self, documents: Option<&BTreeSet<String>>) -> Vec<Task> {
        let of_arm = || (self.arm.is_sharded()).then(|| self.divider.of_arm(self.checklist));
        let shards = self
            .divider
            .of_audit(self.checklist, documents.or(self.scope));
        self.arm.tasks_over(shards.or_else(of_arm), self.checklist)
    }
}
