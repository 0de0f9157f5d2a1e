//! Shards: which documents each one judges, and what it is shown beside them.

mod budget;
mod halves;
mod memory;
mod pack;
mod room;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use budget::{Budget, CONTEXT_PERCENT, Size};
pub use halves::{halves_by_links, halves_by_subject};
pub use memory::Memory;
pub use room::room;

use super::arm::{Arm, Shard, shard};
use crate::base::progress;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::search::{ChangedLines, Choice, Related, Search};

pub struct Divider<'a> {
    corpus: &'a Corpus,
    arm: &'a Arm,
    budget: Budget<'a>,
    memory: Option<&'a Memory>,
    changed: Option<&'a ChangedLines>,
    related: OnceCell<Related>,
}

impl<'a> Divider<'a> {
    pub fn new(corpus: &'a Corpus, lint: &[Finding], arm: &'a Arm, room: u64) -> Self {
        Self {
            corpus,
            arm,
            budget: Budget::new(corpus, lint, room),
            memory: None,
            changed: None,
            related: OnceCell::new(),
        }
    }

    /// With `changed`, context is chosen for the change alone.
    pub fn for_audit(mut self, memory: &'a Memory, changed: Option<&'a ChangedLines>) -> Self {
        if let Some(changed) = changed {
            self.budget.narrow_to(self.corpus, changed);
        }
        Self {
            memory: Some(memory),
            changed,
            ..self
        }
    }

    /// For a `shard` or `grid` arm. One with no `k` takes as many shards as the window needs.
    pub fn of_arm(&self, checklist: &Checklist) -> Vec<Shard> {
        let groups = shard::groups(self.corpus, self.arm.k(checklist));
        let is_fixed = self.arm.k.is_some() || self.budget.room == 0;
        match is_fixed || groups.iter().all(|group| self.fit_together(group)) {
            true => self.shards(&groups.iter().map(Vec::as_slice).collect_vec()),
            false => self.by_window(None),
        }
    }

    /// An audit divides whatever does not fit. `scope` is the documents that it judges, where that
    /// is not all of them. `None` leaves the division to the arm.
    pub fn of_audit(
        &self,
        checklist: &Checklist,
        scope: Option<&BTreeSet<String>>,
    ) -> Option<Vec<Shard>> {
        let fits = || match self.arm.is_sharded() {
            true => (shard::groups(self.corpus, self.arm.k(checklist)).iter())
                .all(|group| self.fit_together(group)),
            // Links are followed only if the documents alone leave room.
            false => {
                self.budget.bytes_of(self.corpus.documents()) <= self.budget.room
                    && self.budget.bytes_of(Shard::whole(self.corpus).files()) <= self.budget.room
            }
        };
        (scope.is_some() || !fits()).then(|| self.by_window(scope))
    }

    fn by_window(&self, scope: Option<&BTreeSet<String>>) -> Vec<Shard> {
        let documents = match scope {
            Some(scope) => scope.iter().map(String::as_str).collect_vec(),
            None => self.corpus.documents().collect(),
        };
        // Packing tries each document in many runs, so its size is looked up once.
        let sizes = self.budget.sizes_of(&documents);
        let groups = pack::pack(&documents, |run| {
            self.fit_with_sizes(&documents[run.clone()], &sizes[run])
        });
        let mut shards = self.shards(&groups);
        shards.iter_mut().for_each(|shard| self.trim(shard));
        shards
    }

    fn fit_together(&self, documents: &[&str]) -> bool {
        self.fit_with_sizes(documents, &self.budget.sizes_of(documents))
    }

    fn fit_with_sizes(&self, documents: &[&str], sizes: &[&Size]) -> bool {
        let budget = &self.budget;
        let judged = budget::total(sizes);
        let context = || match self.arm.hops {
            Some(hops) => {
                budget.bytes_of(self.linked(documents, hops).context.iter().map(|it| &**it))
            }
            None => budget.least_context(sizes),
        };
        judged <= budget.room && judged + context() <= budget.room
    }

    fn linked(&self, documents: &[&str], hops: usize) -> Shard {
        Shard::around(self.corpus, owned(documents), hops)
    }

    fn shards(&self, groups: &[&[&str]]) -> Vec<Shard> {
        if let Some(hops) = self.arm.hops {
            return groups.iter().map(|it| self.linked(it, hops)).collect();
        }
        if groups.is_empty() {
            return Vec::new();
        }
        let corpus = self.corpus;
        let _shown = progress::spinner("choosing the context of each shard");
        let judged = groups.par_iter().map(|group| owned(group));
        let judged = judged.zip(self.budget.contexts(groups));
        if let Some(changed) = self.changed {
            let search = Search::new(corpus);
            let of_change = |(judge, bytes)| {
                let excerpts = search.beside_change(corpus, &judge, changed, bytes);
                Shard::showing(corpus, judge, excerpts)
            };
            return judged.map(of_change).collect();
        }
        let related = self.related.get_or_init(|| Related::new(corpus));
        let memory = self.memory;
        let by_subject = |(judge, bytes)| {
            let choose = |earlier: Option<&Choice>| related.beside(&judge, bytes, earlier);
            let excerpts = match memory {
                Some(memory) => memory.choose(corpus, &judge, bytes, choose),
                None => choose(None).0,
            };
            Shard::showing(corpus, judge, excerpts)
        };
        judged.map(by_subject).collect()
    }

    /// A note that links to more than fits keeps as many of those files as it can.
    fn trim(&self, shard: &mut Shard) {
        if self.arm.hops.is_none() {
            return;
        }
        let bytes = |path: &String| self.budget.bytes_of([path.as_str()]);
        let mut used: u64 = shard.judge.iter().map(bytes).sum();
        let linked = std::mem::take(&mut shard.context).into_iter();
        let kept = linked.sorted_by_key(bytes).take_while(|path| {
            used += bytes(path);
            used <= self.budget.room
        });
        shard.context = kept.collect();
    }
}

/// About how many shards of `room` bytes the corpus fills, with their context.
pub fn shards_needed(corpus: &Corpus, room: u64) -> usize {
    let judged = corpus.documents().filter_map(|path| corpus.text(path));
    let bytes = judged.map(|text| text.len() as u64).sum::<u64>();
    (bytes * (100 + CONTEXT_PERCENT) / 100).div_ceil(room.max(1)) as usize
}

fn owned(paths: &[&str]) -> BTreeSet<String> {
    paths.iter().map(|&path| path.to_owned()).collect()
}
