//! Groups of documents that fit a window and stay put when a note is edited, so that replies can
//! be reused.

use std::ops::Range;

use itertools::Itertools;

use crate::base::text::sha256;

/// Runs of `documents`, which are in path order. Only a run of one may fail to fit.
pub fn pack<'d, 'p>(
    documents: &'d [&'p str],
    fit_together: impl Fn(&[&str]) -> bool,
) -> Vec<&'d [&'p str]> {
    // Cuts fall between folders first. Paths alone rank them, so an edit moves no cut unless a
    // run stops or starts to fit.
    let rank = |(before, after): (&&str, &&str)| {
        let pairs = before.split('/').zip(after.split('/'));
        (pairs.take_while(|(a, b)| a == b).count(), sha256(after))
    };
    let ranks = documents.iter().tuple_windows().map(rank).collect_vec();
    let runs = runs(0..documents.len(), &ranks, &|run| {
        fit_together(&documents[run])
    });
    runs.into_iter().map(|run| &documents[run]).collect()
}

fn runs(
    all: Range<usize>,
    ranks: &[(usize, String)],
    fits: &impl Fn(Range<usize>) -> bool,
) -> Vec<Range<usize>> {
    if all.is_empty() {
        return Vec::new();
    }
    let cuts = all.start + 1..all.end;
    let cut = cuts.min_by_key(|&cut| &ranks[cut - 1]);
    let Some(cut) = cut.filter(|_| !fits(all.clone())) else {
        return vec![all];
    };
    let mut before = runs(all.start..cut, ranks, fits);
    let mut after = runs(cut..all.end, ranks, fits).into_iter().peekable();
    if let Some(last) = before.last_mut()
        && let Some(next) = after.next_if(|next| fits(last.start..next.end))
    {
        last.end = next.end;
    }
    before.extend(after);
    before
}
