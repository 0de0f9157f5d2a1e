//! Which notes were set beside each other. A conflict between any others is missed.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use crate::input::corpus::Corpus;
use crate::plan::arm::Shard;
use crate::record::run::{AgentRecord, Ending};

/// Pairs of documents of which at least one was to be judged.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Pairs {
    /// An agent that replied judged one, and was shown all of the other.
    pub compared: u64,
    /// It was shown excerpts of the other.
    pub compared_in_part: u64,
    pub never_compared: u64,
}

impl Pairs {
    pub fn of(corpus: &Corpus, agents: &[AgentRecord]) -> Self {
        let whole = std::cell::LazyCell::new(|| Shard::whole(corpus));
        let by_shard = (agents.iter())
            .into_group_map_by(|agent| agent.task.shard.as_ref().map(|shard| &shard.judge));
        let shards = by_shard.values().map(|agents| {
            let shard = agents[0].task.shard.as_deref().unwrap_or_else(|| &whole);
            let have_replied = agents.iter().all(|it| it.ending == Ending::Replied);
            (shard, have_replied)
        });
        Self::over(corpus, &shards.collect_vec())
    }

    /// Each shard comes with whether it was read.
    fn over(corpus: &Corpus, shards: &[(&Shard, bool)]) -> Self {
        let documents = corpus.documents().count();
        let judged = shards.iter().flat_map(|(shard, _)| &shard.judge);
        let judged = judged.unique().count();
        let read = shards.iter().filter(|(_, is_read)| *is_read);
        let read = read.map(|&(shard, _)| shard).collect_vec();
        let [compared, at_all] = [false, true].map(|it| shown_together(corpus, &read, it));
        let all = among(documents) - among(documents.saturating_sub(judged));
        Self {
            compared,
            compared_in_part: at_all - compared,
            never_compared: all.saturating_sub(at_all),
        }
    }
}

fn among(count: usize) -> u64 {
    (count as u64 * count.saturating_sub(1) as u64) / 2
}

/// The pairs of a judged document and another that was shown with it. So that they need not be
/// listed, they are counted by sets of documents that the same shards judge.
fn shown_together(corpus: &Corpus, shards: &[&Shard], with_excerpts: bool) -> u64 {
    let judged = (shards.iter().enumerate())
        .flat_map(|(number, shard)| shard.judge.iter().map(move |path| (&**path, number)));
    let by_document = judged.into_group_map().into_iter();
    let sets = by_document.map(|(path, numbers)| (numbers, path));
    let sets = sets.into_group_map().into_iter().collect_vec();
    let homes: HashMap<&str, usize> = (sets.iter().enumerate())
        .flat_map(|(home, (_, paths))| paths.iter().map(move |&path| (path, home)))
        .collect();
    let mut shown: HashMap<(usize, usize), u64> = HashMap::new();
    let mut pairs = 0;
    for (here, (numbers, paths)) in sets.iter().enumerate() {
        pairs += among(paths.len());
        let files = numbers.iter().flat_map(|&number| {
            let in_part = shards[number].excerpts.files().filter(|_| with_excerpts);
            shards[number].files().chain(in_part)
        });
        let is_other =
            |path: &&str| corpus.document(path).is_some() && homes.get(path) != Some(&here);
        for path in files.filter(is_other).unique() {
            pairs += paths.len() as u64;
            if let Some(&home) = homes.get(path) {
                *shown.entry((here, home)).or_default() += 1;
            }
        }
    }
    let twice = (shown.iter().filter(|((here, home), _)| here < home))
        .filter_map(|(&(here, home), count)| Some(count * shown.get(&(home, here))?));
    pairs - twice.sum::<u64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_that_two_shards_show_counts_once_and_an_unread_shard_compares_nothing() {
        let names = |letters: &str| letters.chars().map(|it| format!("{it}.md")).collect();
        let corpus = Corpus::from_texts("abcde".chars().map(|it| (format!("{it}.md"), "".into())));
        let shard = |judge, context| Shard {
            judge: names(judge),
            context: names(context),
            ..Shard::default()
        };
        let (first, second) = (shard("ab", "c"), shard("cd", "a"));
        let counts = |is_read| {
            let pairs = Pairs::over(&corpus, &[(&first, true), (&second, is_read)]);
            [pairs.compared, pairs.never_compared]
        };
        assert_eq!([counts(true), counts(false)], [[5, 5], [3, 7]]);

        // A narrow lens judges some documents a second time, and adds only `b` beside `e`.
        let (wide, narrow) = (shard("abc", ""), shard("b", "ae"));
        let pairs = Pairs::over(&corpus, &[(&wide, true), (&narrow, true)]);
        assert_eq!([pairs.compared, pairs.never_compared], [4, 5]);
    }
}
