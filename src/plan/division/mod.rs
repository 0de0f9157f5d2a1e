//! Shards: which documents each one judges, and what it is shown beside them.

mod halves;
mod pack;
mod room;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

pub use halves::{halves_by_links, halves_by_subject};
pub use room::room;

use super::agent::numbered;
use super::arm::{Arm, Shard, shard};
use crate::base::progress;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::gate;
use crate::input::search::{self, ChangedLines, Search};

/// The context of a shard, for every 100 bytes that it judges. With the rules, which each shard
/// repeats, all shards then hold about three times the corpus.
const CONTEXT_PERCENT: u64 = 185;
/// Less would hold too few passages to be of use.
const MIN_CONTEXT_BYTES: u64 = 2_000;
/// A change is often one line, and what bears on it is all that there is to pay for.
const CHANGE_CONTEXT_BYTES: u64 = 40_000;
/// A file's header and its line of `verify` output, beside its path.
const FRAME_BYTES: u64 = 32;

/// The documents that an audit judges, where that is not all of them.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub documents: &'a BTreeSet<String>,
    /// With these, context is chosen for the change alone.
    pub changed: Option<&'a ChangedLines>,
}

pub struct Divider<'a> {
    corpus: &'a Corpus,
    arm: &'a Arm,
    room: u64,
    /// Of each text file in a prompt, with what the gates say of it.
    bytes: HashMap<&'a str, u64>,
}

impl<'a> Divider<'a> {
    pub fn new(corpus: &'a Corpus, lint: &[Finding], arm: &'a Arm, room: u64) -> Self {
        let size = |(path, text): (&'a str, &str)| {
            let bytes = numbered(text).len() + 2 * path.len();
            (path, bytes as u64 + FRAME_BYTES)
        };
        let mut bytes: HashMap<_, _> = corpus.texts().map(size).collect();
        for finding in lint {
            if let Some(bytes) = bytes.get_mut(&*finding.file) {
                *bytes += gate::lint_summary(std::slice::from_ref(finding)).len() as u64;
            }
        }
        Self {
            corpus,
            arm,
            room,
            bytes,
        }
    }

    /// For a `shard` or `grid` arm. One with no `k` takes as many shards as the window needs.
    pub fn of_arm(&self, checklist: &Checklist) -> Vec<Shard> {
        let groups = shard::groups(self.corpus, self.arm.k(checklist));
        let is_fixed = self.arm.k.is_some() || self.room == 0;
        match is_fixed || groups.iter().all(|group| self.fit_together(group)) {
            true => self.shards(&groups, None),
            false => self.by_window(None),
        }
    }

    /// An audit divides whatever does not fit. `None` leaves the division to the arm.
    pub fn of_audit(&self, checklist: &Checklist, scope: Option<Scope>) -> Option<Vec<Shard>> {
        let fits = || match self.arm.is_sharded() {
            true => (shard::groups(self.corpus, self.arm.k(checklist)).iter())
                .all(|group| self.fit_together(group)),
            false => self.bytes_of(Shard::whole(self.corpus).files()) <= self.room,
        };
        (scope.is_some() || !fits()).then(|| self.by_window(scope))
    }

    fn by_window(&self, scope: Option<Scope>) -> Vec<Shard> {
        let documents = match scope {
            Some(scope) => scope.documents.iter().map(String::as_str).collect_vec(),
            None => self.corpus.documents().collect(),
        };
        let groups = pack::pack(&documents, |group| self.fit_together(group));
        let mut shards = self.shards(&groups, scope.and_then(|scope| scope.changed));
        shards.iter_mut().for_each(|shard| self.trim(shard));
        shards
    }

    fn bytes_of<'f>(&self, files: impl IntoIterator<Item = &'f str>) -> u64 {
        files.into_iter().map(|path| self.bytes[path]).sum()
    }

    fn fit_together(&self, documents: &[&str]) -> bool {
        let judged = self.bytes_of(documents.iter().copied());
        let context = || match self.arm.hops {
            Some(hops) => {
                self.bytes_of(self.linked(documents, hops).context.iter().map(|it| &**it))
            }
            None => self.wanted_context(documents),
        };
        judged <= self.room && judged + context() <= self.room
    }

    /// It follows from sizes alone, so no search is needed to tell whether documents fit. Evidence
    /// that would leave them no room is only excerpted.
    fn wanted_context(&self, documents: &[&str]) -> u64 {
        let judged = self.bytes_of(documents.iter().copied());
        let mut evidence: BTreeSet<&str> = (documents.iter())
            .flat_map(|path| search::evidence(self.corpus, path))
            .filter(|&path| self.bytes[path] <= self.room / 4 * 3)
            .collect();
        for path in documents {
            evidence.remove(path);
        }
        // Evidence leaves some room for what no link leads to.
        (self.bytes_of(evidence) + judged / 2)
            .max(judged * CONTEXT_PERCENT / 100)
            .max(MIN_CONTEXT_BYTES.min(self.room / 2))
    }

    fn linked(&self, documents: &[&str], hops: usize) -> Shard {
        Shard::around(self.corpus, owned(documents), hops)
    }

    fn shards<'p>(
        &self,
        groups: &[impl AsRef<[&'p str]> + Sync],
        changed: Option<&ChangedLines>,
    ) -> Vec<Shard> {
        if let Some(hops) = self.arm.hops {
            let linked = groups.iter().map(|group| self.linked(group.as_ref(), hops));
            return linked.collect();
        }
        let _shown = progress::spinner("choosing the context of each shard");
        let search = Search::new(self.corpus);
        let by_subject = |documents: &[&str]| {
            let least = changed.map_or(0, |_| CHANGE_CONTEXT_BYTES);
            let free = (self.room).saturating_sub(self.bytes_of(documents.iter().copied()));
            let bytes = self.wanted_context(documents).max(least).min(free);
            let judge = owned(documents);
            let excerpts = search.beside(&judge, changed, bytes);
            Shard::showing(self.corpus, judge, excerpts)
        };
        (groups.par_iter().map(|group| by_subject(group.as_ref()))).collect()
    }

    /// A note that links to more than fits keeps as many of those files as it can.
    fn trim(&self, shard: &mut Shard) {
        if self.arm.hops.is_none() {
            return;
        }
        let mut used = self.bytes_of(shard.judge.iter().map(String::as_str));
        let linked = std::mem::take(&mut shard.context).into_iter();
        let kept = (linked.sorted_by_key(|path| self.bytes[&**path])).take_while(|path| {
            used += self.bytes[&**path];
            used <= self.room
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
