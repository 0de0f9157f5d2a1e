//! Smaller shards in place of one that the model found too long. There are two of about equal
//! text. A lone note gives up half of its context instead, and one that has none gives nothing.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::budget::CONTEXT_PERCENT;
use crate::input::corpus::Corpus;
use crate::input::search::Related;
use crate::plan::agent::{excerpts, prompt};
use crate::plan::arm::Shard;

pub fn halves_by_subject(shard: &Shard, corpus: &Corpus, related: &Related) -> Vec<Shard> {
    let bytes = |paths: &BTreeSet<String>| {
        prompt::files(corpus, paths.iter().map(String::as_str)).len() as u64
    };
    let context = excerpts::context(corpus, shard).len() as u64;
    let showing = |judge: BTreeSet<String>, bytes| {
        let (excerpts, _) = related.beside(&judge, bytes, None);
        Shard::showing(corpus, judge, excerpts)
    };
    let Some(parts) = judged_halves(shard, corpus) else {
        let smaller = [context / 2, 0]
            .into_iter()
            .map(|bytes| showing(shard.judge.clone(), bytes));
        let is_smaller = |it: &Shard| (excerpts::context(corpus, it).len() as u64) < context;
        return smaller.filter(is_smaller).take(1).collect();
    };
    // More than half, so that a corpus which was tried whole does not lose all context.
    let most = (bytes(&shard.judge) + context) / 3 * 2;
    let part = |judge: BTreeSet<String>| {
        let judged = bytes(&judge);
        let wanted = (judged * CONTEXT_PERCENT / 100).max(context / 2);
        showing(judge, wanted.min(most.saturating_sub(judged)))
    };
    parts.map(part).into()
}

pub fn halves_by_links(shard: &Shard, corpus: &Corpus, hops: usize) -> Vec<Shard> {
    if let Some(parts) = judged_halves(shard, corpus) {
        let part = |judge| {
            let mut part = Shard::around(corpus, judge, hops);
            part.context.retain(|path| shard.shows(path));
            part
        };
        return parts.map(part).into();
    }
    let context = shard
        .context
        .iter()
        .sorted_by_key(|path| size(corpus, path));
    let context = context.collect_vec();
    let mut smaller = shard.clone();
    smaller.context = owned(&context[..middle(&context, corpus)]);
    Vec::from_iter((!context.is_empty()).then_some(smaller))
}

fn judged_halves(shard: &Shard, corpus: &Corpus) -> Option<[BTreeSet<String>; 2]> {
    let judged = shard.judge.iter().collect_vec();
    let (first, second) = judged.split_at_checked(middle(&judged, corpus).max(1))?;
    (!second.is_empty()).then(|| [owned(first), owned(second)])
}

/// How many of `paths` it takes to reach half of their text.
fn middle(paths: &[&String], corpus: &Corpus) -> usize {
    let mut left = paths.iter().map(|path| size(corpus, path)).sum::<usize>() / 2;
    let within =
        (paths.iter()).map_while(|path| left.checked_sub(size(corpus, path)).map(|it| left = it));
    within.count().min(paths.len().saturating_sub(1))
}

fn size(corpus: &Corpus, path: &str) -> usize {
    corpus.text(path).map_or(0, str::len)
}

fn owned(paths: &[&String]) -> BTreeSet<String> {
    paths.iter().map(|&path| path.clone()).collect()
}
