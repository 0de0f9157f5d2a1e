//! The two ways in which findings join: by standing in one place, and by pointing at each other.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::{DisjointSets, Identity};
use crate::input::checklist::{Checklist, Tier};
use crate::input::finding::{Finding, Quotes};

/// Where a finding stands.
pub struct Place<'a> {
    finding: &'a Finding,
    /// Set where it may join only findings under this rule.
    rule: Option<&'a str>,
    /// Findings in one file join when these overlap.
    extent: Range<usize>,
    /// The paragraphs in which another finding points at it.
    lines: [u32; 2],
    /// The lines of its own words, at which it does not point.
    own_lines: [u32; 2],
    has_two_ends: bool,
}

impl<'a> Place<'a> {
    pub fn of(
        finding: &'a Finding,
        identity: Identity,
        quotes: &mut Quotes,
        checklist: &Checklist,
    ) -> Self {
        let (rule, corpus) = (checklist.rule(&finding.rule), quotes.corpus());
        let block = |line| corpus.block_at(&finding.file, line);
        match identity {
            Identity::RuleAndPlace => {
                let lines = block(finding.line);
                Self {
                    finding,
                    rule: Some(&finding.rule),
                    extent: lines[0] as usize..lines[0] as usize + 1,
                    lines,
                    own_lines: lines,
                    has_two_ends: rule.is_some_and(|rule| rule.pair),
                }
            }
            Identity::Fault => {
                let words = quotes.words_or_line(&finding.file, finding.line, &finding.quote);
                // A broken link and a wrong statement are two faults, though they share words.
                let is_mechanical = rule.is_none_or(|rule| rule.tier == Tier::Mechanical);
                Self {
                    finding,
                    rule: is_mechanical.then_some(&finding.rule),
                    extent: words.extent,
                    lines: [block(words.lines[0])[0], block(words.lines[1])[1]],
                    own_lines: words.lines,
                    has_two_ends: !is_mechanical,
                }
            }
        }
    }

    fn home(&self) -> (Option<&'a str>, &'a str) {
        (self.rule, &self.finding.file)
    }

    /// Naming only a note points at all of it, unless it is the finding's own or one of several.
    fn points_at(&self, other: &Self) -> bool {
        let (own_file, related) = (&self.finding.file, &self.finding.related);
        let holds = |[first, last]: [u32; 2], line| (first..=last).contains(&line);
        let mut cited = related.iter().filter(|it| it.file == other.finding.file);
        cited.any(|cited| match cited.line {
            Some(line) => {
                holds(other.lines, line)
                    && !(cited.file == *own_file && holds(self.own_lines, line))
            }
            None => cited.file != *own_file && related.iter().all(|it| it.file == cited.file),
        })
    }
}

pub fn join_overlapping(places: &[Place], sets: &mut DisjointSets) {
    let in_order =
        (0..places.len()).sorted_by_key(|&it| (places[it].home(), places[it].extent.start));
    let mut furthest: Option<usize> = None;
    for index in in_order {
        let place = &places[index];
        let open = furthest.filter(|&it| {
            places[it].home() == place.home() && place.extent.start < places[it].extent.end
        });
        if let Some(open) = open {
            sets.join(index, open);
        }
        furthest = Some(
            open.filter(|&it| places[it].extent.end > place.extent.end)
                .unwrap_or(index),
        );
    }
}

/// Joins two groups that point at each other. A pointer gives a line at best, so where one group
/// is answered by two that it cannot tell apart, none is joined.
pub fn join_ends(places: &[Place], sets: &mut DisjointSets) {
    let mut by_direction: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, place) in places.iter().enumerate().filter(|(_, it)| it.has_two_ends) {
        for to in place.finding.related.iter().map(|it| &*it.file).unique() {
            by_direction
                .entry((place.home(), to))
                .or_default()
                .push(index);
        }
    }
    let mut pairs = BTreeSet::new();
    for (&((rule, from), to), asking) in &by_direction {
        let answering = by_direction.get(&((rule, to), from)).into_iter().flatten();
        for (&one, &other) in asking.iter().cartesian_product(answering) {
            let (one_place, other_place) = (&places[one], &places[other]);
            if one_place.points_at(other_place)
                && other_place.points_at(one_place)
                && sets.root(one) != sets.root(other)
            {
                pairs.insert((sets.root(one), sets.root(other)));
            }
        }
    }
    let answers = pairs.iter().copied().into_group_map();
    let is_clear = |group: usize, answer: usize| {
        let is_its_twin = |&rival: &usize| {
            rival != answer
                && places[rival].home() == places[answer].home()
                && (places[rival].lines == places[answer].lines
                    || places[group]
                        .finding
                        .related
                        .iter()
                        .any(|it| it.line.is_none()))
        };
        !answers[&group].iter().any(is_its_twin)
    };
    for &(one, other) in pairs
        .iter()
        .filter(|&&(one, other)| is_clear(one, other) && is_clear(other, one))
    {
        sets.join(one, other);
    }
}
