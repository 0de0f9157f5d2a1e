//! Which defects are compared with which clean places, and which of them are held out together.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use statrs::function::factorial::ln_binomial;

use crate::base::random::Random;
use crate::input::checklist::Rule;
use crate::input::corpus::Corpus;
use crate::input::key::{Key, Place};

pub const FOLDS: usize = 5;

/// More clean cases than this add time but hardly any power.
const MAX_CLEAN_PER_DEFECT: usize = 20;

/// Below these, even a perfect tell might not reach significance.
const MIN_DEFECTS: usize = 8;
const MIN_LABELLINGS: f64 = 1e6;

/// The share of its lines that a note keeps from one planting to another, at the least.
const SAME_NOTE: f64 = 0.8;

/// The files of one defect or twin. Its lines are left out: an auditor is not told them.
pub type Case<'a> = Vec<&'a str>;

/// Cases of one rule in one corpus, among which labels are interchangeable if nothing leaks.
#[derive(Clone)]
pub struct Group<'a> {
    pub sample: usize,
    pub fold: usize,
    pub defects: Vec<Case<'a>>,
    pub clean: Vec<Case<'a>>,
    /// The clean cases are the key's twins, and not just documents without a defect.
    pub twins: bool,
}

pub struct Comparison<'a> {
    /// `None` pools every rule, which shows a leak that they share.
    pub rule: Option<&'a str>,
    pub groups: Vec<Group<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn defects(&self) -> usize {
        self.groups.iter().map(|group| group.defects.len()).sum()
    }

    pub fn clean(&self) -> usize {
        self.groups.iter().map(|group| group.clean.len()).sum()
    }

    pub fn files_in(&self, sample: usize) -> impl Iterator<Item = &'a str> {
        let groups = self
            .groups
            .iter()
            .filter(move |group| group.sample == sample);
        groups.flat_map(|group| group.defects.iter().chain(&group.clean).flatten().copied())
    }

    pub fn is_large_enough(&self) -> bool {
        let ln_labellings = self.groups.iter().map(|group| {
            let (defects, clean) = (group.defects.len() as u64, group.clean.len() as u64);
            ln_binomial(defects + clean, defects)
        });
        let judged = self.groups.iter().filter(|group| !group.clean.is_empty());
        judged
            .clone()
            .map(|group| group.defects.len())
            .sum::<usize>()
            >= MIN_DEFECTS
            && !judged.map(|group| group.fold).all_equal()
            && ln_labellings.sum::<f64>() >= MIN_LABELLINGS.ln()
    }
}

/// One comparison for each rule that has a defect and, if there are several, one for them all.
pub fn comparisons<'a>(
    samples: &'a [(Corpus, Key)],
    rules: &[&'a Rule],
    seed: u64,
) -> Vec<Comparison<'a>> {
    let mut random = Random::new(seed, "probe cases");
    let mut by_rule: Vec<(Option<&str>, Vec<Group>)> = (rules.iter())
        .map(|rule| (Some(&*rule.id), groups_of(samples, rule, &mut random)))
        .filter(|(_, groups)| !groups.is_empty())
        .collect();
    if by_rule.len() > 1 {
        let all = by_rule
            .iter()
            .flat_map(|(_, groups)| groups.clone())
            .collect();
        by_rule.push((None, without_shared_files(all, &mut random)));
    }
    let comparisons = by_rule.into_iter().map(|(rule, groups)| Comparison {
        rule,
        groups: into_folds(groups),
    });
    comparisons.collect()
}

fn files(places: &[Place]) -> Case<'_> {
    places
        .iter()
        .map(|place| &*place.file)
        .sorted()
        .dedup()
        .collect()
}

/// The defects of earlier corpora. One that recurs could be recognised by the note around it, which
/// is memory and not a leak.
#[derive(Default)]
struct Seen<'a> {
    texts: HashSet<Vec<&'a str>>,
    by_files: HashMap<Case<'a>, Vec<HashSet<&'a str>>>,
}

impl<'a> Seen<'a> {
    fn texts(corpus: &'a Corpus, case: &Case) -> Vec<&'a str> {
        case.iter().filter_map(|file| corpus.text(file)).collect()
    }

    fn lines(corpus: &'a Corpus, case: &Case) -> HashSet<&'a str> {
        let texts = Self::texts(corpus, case).into_iter();
        texts.flat_map(str::lines).collect()
    }

    fn add(&mut self, corpus: &'a Corpus, case: &Case<'a>) {
        self.texts.insert(Self::texts(corpus, case));
        (self.by_files.entry(case.clone()).or_default()).push(Self::lines(corpus, case));
    }

    /// Word for word, or in the same notes with another wording of the edit.
    fn has(&self, corpus: &'a Corpus, case: &Case<'a>) -> bool {
        let lines = Self::lines(corpus, case);
        let mut earlier = self.by_files.get(case).into_iter().flatten();
        self.texts.contains(&Self::texts(corpus, case))
            || earlier
                .any(|it| lines.intersection(it).count() as f64 >= SAME_NOTE * lines.len() as f64)
    }
}

fn groups_of<'a>(samples: &'a [(Corpus, Key)], rule: &Rule, random: &mut Random) -> Vec<Group<'a>> {
    let mut seen = Seen::default();
    let mut groups = Vec::new();
    for (sample, (corpus, key)) in samples.iter().enumerate() {
        let planted = key.defects.iter().filter(|defect| defect.rule == rule.id);
        let mut defects = planted
            .map(|defect| files(&defect.at))
            .unique()
            .collect_vec();
        let (mut clean, twins) = clean_cases(corpus, key, rule, &defects);
        defects.retain(|case| !seen.has(corpus, case));
        defects.iter().for_each(|case| seen.add(corpus, case));
        if defects.is_empty() {
            continue;
        }
        random.shuffle(&mut defects);
        random.shuffle(&mut clean);
        clean.truncate(defects.len() * MAX_CLEAN_PER_DEFECT);
        // Two files have more features than one, so unequal cases are cut to a file each.
        if !defects.iter().chain(&clean).map(Vec::len).all_equal() {
            for case in defects.iter_mut().chain(&mut clean) {
                random.shuffle(case);
                case.truncate(1);
            }
        }
        groups.push(Group {
            sample,
            fold: 0,
            defects,
            clean,
            twins,
        });
    }
    groups
}

/// The rule's twins or, where the key has none, the documents without any defect.
fn clean_cases<'a>(
    corpus: &'a Corpus,
    key: &'a Key,
    rule: &Rule,
    defects: &[Case],
) -> (Vec<Case<'a>>, bool) {
    let broken: HashSet<&str> = defects.iter().flatten().copied().collect();
    let twins = (key.twins.iter().filter(|twin| twin.rule == rule.id))
        .map(|twin| files(&twin.at))
        .filter(|case| !case.iter().any(|file| broken.contains(file)))
        .unique()
        .collect_vec();
    if !twins.is_empty() {
        return (twins, true);
    }
    let faulty: HashSet<&str> = (key.defects.iter().flat_map(|defect| files(&defect.at)))
        .chain(key.accepted.iter().flat_map(|judged| files(&judged.at)))
        .collect();
    let others = corpus
        .documents()
        .filter(|path| rule.can_apply_to(path) && !faulty.contains(path));
    (others.map(|path| vec![path]).collect(), false)
}

/// Leaves each file in one group only, since groups are shuffled as if they were independent.
fn without_shared_files<'a>(mut groups: Vec<Group<'a>>, random: &mut Random) -> Vec<Group<'a>> {
    let mut taken = HashSet::new();
    let mut take = |sample: usize, case: &Case<'a>| {
        let free = case.iter().all(|file| !taken.contains(&(sample, *file)));
        if free {
            taken.extend(case.iter().map(|file| (sample, *file)));
        }
        free
    };
    let mut offered = Vec::new();
    for (index, group) in groups.iter_mut().enumerate() {
        group.defects.retain(|case| take(group.sample, case));
        offered.extend(group.clean.drain(..).map(|case| (index, case)));
    }
    random.shuffle(&mut offered);
    for (index, case) in offered {
        if take(groups[index].sample, &case) {
            groups[index].clean.push(case);
        }
    }
    groups
}

/// Holds out whole corpora or, when there are too few of them, equal shares of each.
fn into_folds(mut groups: Vec<Group>) -> Vec<Group> {
    let samples = groups
        .iter()
        .map(|group| group.sample)
        .sorted()
        .dedup()
        .collect_vec();
    if samples.len() >= FOLDS {
        for group in &mut groups {
            group.fold = samples.partition_point(|&other| other < group.sample) % FOLDS;
        }
        return groups;
    }
    let mut shares = Vec::new();
    for group in groups {
        let count = FOLDS.min(group.defects.len()).min(group.clean.len()).max(1);
        for share in 0..count {
            let [defects, clean] = [&group.defects, &group.clean]
                .map(|cases| cases.iter().skip(share).step_by(count).cloned().collect());
            shares.push(Group {
                fold: shares.len() % FOLDS,
                defects,
                clean,
                ..group
            });
        }
    }
    shares
}
