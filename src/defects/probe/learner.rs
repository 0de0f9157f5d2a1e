//! A linear learner, scored on held-out folds, and the permutation test of its score.
//!
//! A feature's weight grows with the cube of its z-score in the training folds, so that one strong
//! tell is not drowned by thousands of words, while many weak ones still add up. The learner is
//! fitted afresh for every shuffle, which makes the test exact whatever the features are.

use std::collections::HashMap;

use itertools::Itertools;

use super::cases::{Case, FOLDS, Group};
use super::features::Feature;
use crate::base::random::Random;

/// A feature in fewer cases cannot be both learnt and tested.
const MIN_CASES: usize = 3;
/// A z-score up to this earns no weight.
const NOISE_Z: f64 = 1.0;
/// Keeps the z-scores of very rare features modest.
const EXTRA_VARIANCE: f64 = 0.5;
/// Shuffling stops once this many shuffles have done as well as the true labels.
const ENOUGH_MATCHES: usize = 20;
const TELLS_SHOWN: usize = 3;

pub struct Learner<'a> {
    groups: &'a [Group<'a>],
    /// For each group and case, defects first, the columns that it has.
    rows: Vec<Vec<Vec<u32>>>,
    columns: Vec<Column>,
}

/// One feature, standing for all that occur in exactly the same cases.
struct Column {
    feature: Feature,
    /// In how many of each fold's defects it would occur by chance, on average.
    expected: [f64; FOLDS],
    expected_total: f64,
    /// The standard deviation of that count over all the other folds.
    training_spread: [f64; FOLDS],
}

/// In how many of each fold's defects a feature occurs.
type Counts = [u32; FOLDS];

pub struct Strong<'a> {
    pub feature: Feature,
    pub defects: usize,
    pub clean: usize,
    /// A defect that has the feature.
    pub sample: usize,
    pub case: &'a Case<'a>,
}

impl Column {
    /// `cases` holds the group and row of each occurrence, in order.
    fn new(feature: Feature, cases: &[(usize, usize)], groups: &[Group]) -> Self {
        let (mut expected, mut variance) = ([0.0; FOLDS], [0.0; FOLDS]);
        for run in cases.chunk_by(|a, b| a.0 == b.0) {
            let group = &groups[run[0].0];
            let (defects, clean) = (group.defects.len() as f64, group.clean.len() as f64);
            let share = run.len() as f64 / (defects + clean);
            expected[group.fold] += defects * share;
            variance[group.fold] +=
                share * (1.0 - share) * defects * clean / (defects + clean - 1.0).max(1.0);
        }
        let total_variance: f64 = variance.iter().sum();
        Self {
            feature,
            expected,
            expected_total: expected.iter().sum(),
            training_spread: variance.map(|own| (total_variance - own + EXTRA_VARIANCE).sqrt()),
        }
    }

    /// The weight learnt from every fold but this one.
    fn weight(&self, counts: &Counts, total: u32, fold: usize) -> f64 {
        let excess = f64::from(total - counts[fold]) - (self.expected_total - self.expected[fold]);
        let clear = excess / self.training_spread[fold] - NOISE_Z;
        if clear > 0.0 {
            clear * clear * clear / self.training_spread[fold]
        } else {
            0.0
        }
    }

    /// By how much the weights favour held-out defects over what chance would give them.
    fn held_out_score(&self, counts: &Counts, total: u32) -> f64 {
        let mut score = 0.0;
        for (fold, &count) in counts.iter().enumerate() {
            score += self.weight(counts, total, fold) * (f64::from(count) - self.expected[fold]);
        }
        score
    }
}

impl<'a> Learner<'a> {
    pub fn new(groups: &'a [Group<'a>], features: impl Fn(usize, &Case) -> Vec<Feature>) -> Self {
        let mut occurrences: HashMap<Feature, Vec<(usize, usize)>> = HashMap::new();
        let mut rows = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            rows.push(vec![Vec::new(); group.defects.len() + group.clean.len()]);
            for (row, case) in group.defects.iter().chain(&group.clean).enumerate() {
                for feature in features(group.sample, case) {
                    occurrences.entry(feature).or_default().push((index, row));
                }
            }
        }
        let distinct = (occurrences
            .into_iter()
            .filter(|(_, cases)| cases.len() >= MIN_CASES))
        .sorted_unstable_by_key(|(feature, _)| *feature)
        .collect_vec();
        let mut columns = Vec::new();
        for (feature, cases) in distinct.iter().unique_by(|(_, cases)| cases) {
            for &(group, row) in cases {
                rows[group][row].push(columns.len() as u32);
            }
            columns.push(Column::new(*feature, cases, groups));
        }
        Self {
            groups,
            rows,
            columns,
        }
    }

    /// The chance that shuffled labels score as well, by the sequential rule of Besag and Clifford.
    pub fn p_value(&self, max_shuffles: usize, random: &mut Random) -> f64 {
        let mut order = self.true_order();
        let observed = self.score(&order);
        // Equal scores may differ in their rounding, and must count as matches.
        let to_match = observed - 1e-9 * (1.0 + observed.abs());
        let mut matches = 0;
        for shuffles in 1..=max_shuffles {
            for (group, rows) in self.groups.iter().zip(&mut order) {
                for next in 0..group.defects.len() {
                    let drawn = next + random.below(rows.len() - next);
                    rows.swap(next, drawn);
                }
            }
            matches += usize::from(self.score(&order) >= to_match);
            if matches == ENOUGH_MATCHES {
                return matches as f64 / shuffles as f64;
            }
        }
        (matches + 1) as f64 / (max_shuffles + 1) as f64
    }

    /// How often a held-out defect outscores a clean case of its group; a tie counts half.
    pub fn held_out_auc(&self) -> f64 {
        let (counts, totals) = self.count(&self.true_order());
        let (mut wins, mut pairs) = (0.0, 0);
        for (group, rows) in self.groups.iter().zip(&self.rows) {
            let weight = |&at: &u32| {
                let at = at as usize;
                self.columns[at].weight(&counts[at], totals[at], group.fold)
            };
            let mut scores: Vec<f64> = rows
                .iter()
                .map(|row| row.iter().map(weight).sum())
                .collect();
            let (defects, clean) = scores.split_at_mut(group.defects.len());
            clean.sort_by(f64::total_cmp);
            for defect in &*defects {
                let below = clean.partition_point(|score| score < defect);
                wins += (below + clean.partition_point(|score| score <= defect)) as f64 / 2.0;
            }
            pairs += defects.len() * clean.len();
        }
        wins / pairs.max(1) as f64
    }

    /// The features that add most to the held-out score.
    pub fn strongest(&self) -> Vec<Strong<'a>> {
        let (counts, totals) = self.count(&self.true_order());
        let scores = (self.columns.iter().enumerate())
            .map(|(at, column)| (at, column.held_out_score(&counts[at], totals[at])))
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .collect_vec();
        let worth_showing = scores.first().map_or(0.0, |(_, best)| best / 10.0);
        let best = scores
            .iter()
            .take(TELLS_SHOWN)
            .filter(|(_, score)| *score > worth_showing);
        best.filter_map(|&(at, _)| {
            let has = |row: &&Vec<u32>| row.binary_search(&(at as u32)).is_ok();
            let (sample, case) = self
                .groups
                .iter()
                .zip(&self.rows)
                .find_map(|(group, rows)| {
                    let (case, _) = group.defects.iter().zip(rows).find(|(_, row)| has(row))?;
                    Some((group.sample, case))
                })?;
            let defects = totals[at] as usize;
            let clean = self.rows.iter().flatten().filter(has).count() - defects;
            Some(Strong {
                feature: self.columns[at].feature,
                defects,
                clean,
                sample,
                case,
            })
        })
        .collect()
    }

    /// An order lists each group's rows, those labelled as defects first.
    fn true_order(&self) -> Vec<Vec<usize>> {
        self.rows
            .iter()
            .map(|rows| (0..rows.len()).collect())
            .collect()
    }

    fn count(&self, order: &[Vec<usize>]) -> (Vec<Counts>, Vec<u32>) {
        let mut counts = vec![[0; FOLDS]; self.columns.len()];
        let mut totals = vec![0; self.columns.len()];
        let (by_fold, overall) = (counts.as_mut_slice(), totals.as_mut_slice());
        for ((group, rows), order) in self.groups.iter().zip(&self.rows).zip(order) {
            for &row in &order[..group.defects.len()] {
                for &column in &rows[row] {
                    by_fold[column as usize][group.fold] += 1;
                    overall[column as usize] += 1;
                }
            }
        }
        (counts, totals)
    }

    fn score(&self, order: &[Vec<usize>]) -> f64 {
        let (counts, totals) = self.count(order);
        let mut score = 0.0;
        for (at, &total) in totals.iter().enumerate() {
            if total > 0 {
                score += self.columns[at].held_out_score(&counts[at], total);
            }
        }
        score
    }
}
