//! Groups of documents that fill a window and stay put when a note is edited, so that replies can
//! be reused.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use crate::base::text::sha256;

/// No more runs than this are packed with regard to each other, which bounds what an edit moves.
const RUNS_PACKED_TOGETHER: usize = 16;

/// Runs of `documents`, which are in path order. Only a run of one may fail to fit.
pub fn pack<'d, 'p>(
    documents: &'d [&'p str],
    fit_together: impl Fn(Range<usize>) -> bool,
) -> Vec<&'d [&'p str]> {
    // Cuts fall between folders first. Paths alone rank them, so an edit moves no cut unless a
    // run stops or starts to fit.
    let rank = |(before, after): (&&str, &&str)| {
        let pairs = before.split('/').zip(after.split('/'));
        (pairs.take_while(|(a, b)| a == b).count(), sha256(after))
    };
    let ranks = documents.iter().tuple_windows().map(rank).collect_vec();
    let fits = |run: Range<usize>| run.len() == 1 || fit_together(run);
    let (mut runs, mut open) = (Vec::new(), Vec::from_iter(Some(0..documents.len())));
    while let Some(all) = open.pop().filter(|all| !all.is_empty()) {
        if fits(all.clone()) {
            runs.push(&documents[all]);
            continue;
        }
        let free = free_cuts(all.clone(), &fits).into_iter().flatten();
        let rank = |cut: &usize| &ranks[cut - 1];
        let any = || all.clone().skip(1).min_by_key(rank);
        let cut = free
            .min_by_key(rank)
            .or_else(any)
            .expect("a run of one fits");
        open.extend([cut..all.end, all.start..cut]);
    }
    runs
}

/// The cuts that cost no more runs than `all` needs. There are none if it needs many.
fn free_cuts(
    all: Range<usize>,
    fits: &impl Fn(Range<usize>) -> bool,
) -> Vec<RangeInclusive<usize>> {
    let Range { start, end } = all;
    let latest = greedy_cuts(all.len(), |run| fits(start + run.start..start + run.end));
    let earliest = greedy_cuts(all.len(), |run| fits(end - run.end..end - run.start));
    let (Some(latest), Some(earliest)) = (latest, earliest) else {
        return Vec::new();
    };
    let bounds = earliest.into_iter().rev().zip(latest);
    (bounds.map(|(from_end, from_start)| end - from_end..=start + from_start)).collect()
}

/// Where runs end if each is as long as fits, but for the last.
fn greedy_cuts(count: usize, fits: impl Fn(Range<usize>) -> bool) -> Option<Vec<usize>> {
    let mut cuts = Vec::new();
    while cuts.len() < RUNS_PACKED_TOGETHER {
        let start = cuts.last().copied().unwrap_or(0);
        // Steps that double and then halve, so that the work grows with the run alone.
        let (mut end, mut step) = (start + 1, 1);
        while step > 0 {
            (end, step) = match end + step <= count && fits(start..end + step) {
                true => (end + step, step * 2),
                false => (end, step / 2),
            };
        }
        if end == count {
            return Some(cuts);
        }
        cuts.push(end);
    }
    None
}
