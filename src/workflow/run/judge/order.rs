//! The order in which judges get the faults. Only the seed and the cited places decide it.

use std::collections::HashMap;

use itertools::Itertools;

use crate::base::random::Random;
use crate::input::corpus::Corpus;
use crate::input::merge::DisjointSets;
use crate::plan::arm::Claim;
use crate::plan::stage::judge::Batches;

/// Batches of about equal size, at most `largest`. Claims about one note, and claims that stand in
/// or cite one paragraph, tend to share a batch: they share passages, and may be one fault.
pub fn batches(
    mut claims: Vec<Claim>,
    largest: usize,
    corpus: &Corpus,
    random: &mut Random,
) -> Batches {
    random.shuffle(&mut claims);
    let mut sets = DisjointSets::new(claims.len());
    let (mut first_at, mut first_in) = (HashMap::new(), HashMap::new());
    for (index, claim) in claims.iter().enumerate() {
        let shown = &claim[0];
        first_in.entry(shown.file.clone()).or_insert(index);
        let cited = shown
            .related
            .iter()
            .filter_map(|it| Some((&it.file, it.line?)));
        for (file, line) in cited.chain([(&shown.file, shown.line)]) {
            sets.join(
                index,
                *first_at
                    .entry((file, corpus.block_at(file, line)))
                    .or_insert(index),
            );
        }
    }
    let ordered = (0..claims.len()).sorted_by_cached_key(|&index| {
        let root = sets.root(index);
        (first_in[&claims[root][0].file], root)
    });
    let ordered = ordered.map(|index| claims[index].clone()).collect_vec();
    let size = ordered
        .len()
        .div_ceil(ordered.len().div_ceil(largest).max(1));
    let mut batches = ordered.chunks(size.max(1)).map(<[_]>::to_vec).collect_vec();
    batches.iter_mut().for_each(|batch| random.shuffle(batch));
    batches
}
