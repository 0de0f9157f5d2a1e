//! How many bytes of a prompt documents take, and how much context they get. Both follow from
//! sizes alone, so no search is needed to tell whether documents fit.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::gate;
use crate::input::search::{self, ChangedLines};
use crate::plan::agent::numbered;

/// The context of a shard, for every 100 bytes that it judges. With the rules, which each shard
/// repeats, all shards then hold at most about three times the corpus.
pub const CONTEXT_PERCENT: u64 = 185;
/// It may shrink to this to save a shard, since notes that are judged together meet for free.
const LEAST_CONTEXT_PERCENT: u64 = 150;
/// Less would hold too few passages to be of use.
const MIN_CONTEXT_BYTES: u64 = 2_000;
/// What a small change is judged with, notes and context together. With the rules, that is just
/// under 30,000 tokens.
const CHANGE_BYTES: u64 = 112_000;
/// Its context, however many notes it bears on.
const MIN_CHANGE_CONTEXT_BYTES: u64 = 16_000;
/// About what one more shard repeats of the rules.
const RULES_BYTES: u64 = 6_000;
/// A file's header and its line of `verify` output, beside its path.
const FRAME_BYTES: u64 = 32;

pub struct Size<'a> {
    path: &'a str,
    /// In a prompt, with what the gates say of it.
    bytes: u64,
    /// The part of those that context is chosen for.
    subject: u64,
    evidence: BTreeSet<&'a str>,
}

pub struct Budget<'a> {
    pub room: u64,
    sizes: HashMap<&'a str, Size<'a>>,
    is_for_change: bool,
}

impl<'a> Budget<'a> {
    pub fn new(corpus: &'a Corpus, lint: &[Finding], room: u64) -> Self {
        let size = |(path, text): (&'a str, &str)| {
            let bytes = (numbered(text).len() + 2 * path.len()) as u64 + FRAME_BYTES;
            let size = Size {
                path,
                bytes,
                subject: bytes,
                evidence: search::evidence(corpus, path),
            };
            (path, size)
        };
        let texts = corpus.texts().collect_vec();
        let mut sizes: HashMap<_, _> = texts.into_par_iter().map(size).collect();
        for finding in lint {
            if let Some(size) = sizes.get_mut(&*finding.file) {
                size.bytes += gate::lint_summary(std::slice::from_ref(finding)).len() as u64;
                size.subject = size.bytes;
            }
        }
        Self {
            room,
            sizes,
            is_for_change: false,
        }
    }

    /// Context then grows with the changed lines alone.
    pub fn narrow_to(&mut self, corpus: &Corpus, changed: &ChangedLines) {
        self.is_for_change = true;
        for (&path, size) in &mut self.sizes {
            size.subject = changed.get(path).map_or(0, |changed| {
                let lines = (1..).zip(corpus.text(path).unwrap_or_default().lines());
                let lines = lines.filter(|(number, _)| changed.contains(number));
                lines.map(|(_, line)| line.len() as u64).sum()
            });
        }
    }

    pub fn bytes_of<'f>(&self, files: impl IntoIterator<Item = &'f str>) -> u64 {
        files.into_iter().map(|path| self.sizes[path].bytes).sum()
    }

    pub fn sizes_of(&self, documents: &[&str]) -> Vec<&Size<'a>> {
        documents.iter().map(|&path| &self.sizes[path]).collect()
    }

    pub fn least_context(&self, documents: &[&Size]) -> u64 {
        self.context(documents, LEAST_CONTEXT_PERCENT)
    }

    /// For each group. What a small change leaves unspent goes to the groups that hold it.
    pub fn contexts(&self, groups: &[&[&str]]) -> Vec<u64> {
        let groups = groups.iter().map(|it| self.sizes_of(it)).collect_vec();
        let holds_change = |group: &[&Size]| self.is_for_change && subject(group) > 0;
        let wanted = groups.iter().map(|it| self.context(it, CONTEXT_PERCENT));
        let wanted = wanted.collect_vec();
        let spent = groups.iter().map(|it| total(it) + RULES_BYTES);
        let spent = spent.chain(wanted.iter().copied()).sum();
        let holders = groups.iter().filter(|it| holds_change(it)).count() as u64;
        let share = (CHANGE_BYTES + RULES_BYTES).saturating_sub(spent) / holders.max(1);
        let granted = |(group, wanted): (&Vec<&Size>, u64)| {
            let more = if holds_change(group) { share } else { 0 };
            (wanted + more).min(self.room.saturating_sub(total(group)))
        };
        groups.iter().zip(wanted).map(granted).collect()
    }

    /// Evidence that would leave the documents no room is only excerpted.
    fn context(&self, documents: &[&Size], percent: u64) -> u64 {
        let mut evidence: BTreeSet<&str> = (documents.iter())
            .flat_map(|size| size.evidence.iter().copied())
            .filter(|path| self.sizes[path].bytes <= self.room / 4 * 3)
            .collect();
        for size in documents {
            evidence.remove(size.path);
        }
        let subject = subject(documents);
        let least = match self.is_for_change {
            true => MIN_CHANGE_CONTEXT_BYTES,
            false => MIN_CONTEXT_BYTES,
        };
        // Evidence leaves some room for what no link leads to.
        (self.bytes_of(evidence) + subject / 2)
            .max(subject * percent / 100)
            .max(least.min(self.room / 2))
    }
}

pub fn total(documents: &[&Size]) -> u64 {
    documents.iter().map(|size| size.bytes).sum()
}

fn subject(documents: &[&Size]) -> u64 {
    documents.iter().map(|size| size.subject).sum()
}
