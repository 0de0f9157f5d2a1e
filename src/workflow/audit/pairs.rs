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
        let by_shard = agents.iter().into_group_map_by(|agent| {
            (agent.task.shard.as_ref()).map(|shard| (shard.judge.first(), shard.judge.len()))
        });
        let shards = by_shard.values().map(|agents| {
            let shard = agents[0].task.shard.as_deref().unwrap_or_else(|| &whole);
            let have_replied = agents.iter().all(|it| it.ending == Ending::Replied);
            (shard, have_replied)
        });
        Self::over(corpus, &shards.collect_vec())
    }

    /// Each shard comes with whether it was read.
    fn over(corpus: &Corpus, shards: &[(&Shard, bool)]) -> Self {
        let among = |count: usize| (count as u64 * count.saturating_sub(1) as u64) / 2;
        let documents = corpus.documents().count();
        let judged: usize = shards.iter().map(|(shard, _)| shard.judge.len()).sum();
        let read = shards.iter().filter(|(_, is_read)| *is_read);
        let read = read.map(|&(shard, _)| shard).collect_vec();
        let within: u64 = read.iter().map(|shard| among(shard.judge.len())).sum();
        let compared = within + across(corpus, &read, false);
        let at_all = within + across(corpus, &read, true);
        let all = among(documents) - among(documents.saturating_sub(judged));
        Self {
            compared,
            compared_in_part: at_all - compared,
            never_compared: all.saturating_sub(at_all),
        }
    }
}

/// The pairs of a judged document and one of its context, counted shard by shard so that they
/// need not be listed.
fn across(corpus: &Corpus, shards: &[&Shard], with_excerpts: bool) -> u64 {
    let homes = shards.iter().enumerate();
    let homes: HashMap<&str, usize> = homes
        .flat_map(|(home, shard)| shard.judge.iter().map(move |path| (&**path, home)))
        .collect();
    let mut shown: HashMap<(usize, usize), u64> = HashMap::new();
    let mut pairs = 0;
    for (here, shard) in shards.iter().enumerate() {
        let in_part = shard.excerpts.files().filter(|_| with_excerpts);
        let files = shard.context.iter().map(String::as_str).chain(in_part);
        for path in files.filter(|path| corpus.document(path).is_some()) {
            pairs += shard.judge.len() as u64;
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
    }
}
