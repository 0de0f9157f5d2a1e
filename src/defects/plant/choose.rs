//! Chooses the sites that become defects: evenly over lenses, then over each lens's planters.

use std::collections::{HashSet, VecDeque};

use itertools::Itertools;

use super::site::Site;
use crate::base::random::Random;
use crate::input::checklist::Checklist;

/// As many as the leak probe can use.
const TWINS_PER_DEFECT: usize = 5;

pub struct Choice<'a> {
    pub defects: Vec<&'a Site>,
    /// Sites of the same planters that were left clean.
    pub twins: Vec<&'a Site>,
}

/// `admit` has the last word on a site, and is told of no other.
pub fn choose<'a>(
    planters: &'a [Vec<Site>],
    checklist: &Checklist,
    count: usize,
    random: &mut Random,
    mut admit: impl FnMut(&Site) -> bool,
) -> Choice<'a> {
    let mut lenses = Vec::new();
    for lens in &checklist.lenses {
        let fits = |site: &&Site| {
            let mut rules = lens.rules.iter();
            rules.any(|rule| rule.id == site.rule && rule.can_apply_to(&site.at[0].file))
        };
        let mut pools: Vec<Vec<&Site>> = planters
            .iter()
            .map(|sites| sites.iter().filter(fits).collect())
            .collect();
        pools.iter_mut().for_each(|pool| random.shuffle(pool));
        pools.retain(|pool| !pool.is_empty());
        random.shuffle(&mut pools);
        lenses.push(pools);
    }
    // A lens with few sites picks first, before another takes the notes that it needs.
    lenses.sort_by_key(|pools| pools.iter().map(Vec::len).sum::<usize>());

    // At first a planter keeps half its sites, for twins and so that seeds differ.
    let mut chosen: Vec<(&Site, &[&Site])> = Vec::new();
    for share in [2, 1] {
        let mut turns: VecDeque<VecDeque<_>> = lenses
            .iter()
            .map(|pools| pools.iter().map(|pool| Turn::new(pool, share)).collect())
            .collect();
        while chosen.len() < count
            && let Some(mut lens) = turns.pop_front()
        {
            while let Some(mut turn) = lens.pop_front() {
                if let Some(site) = turn.next_free(&chosen, &mut admit) {
                    chosen.push((site, turn.pool));
                    lens.push_back(turn);
                    turns.push_back(lens);
                    break;
                }
            }
        }
    }

    let defects = chosen.iter().map(|(site, _)| *site).collect_vec();
    let mut twins = Vec::<&Site>::new();
    let mut seen = HashSet::new();
    for (_, pool) in chosen {
        let has_look_alikes = pool.iter().any(|site| !site.is_edit());
        let is_clean = |site: &Site| {
            let mut same_rule = defects.iter().filter(|other| other.rule == site.rule);
            !same_rule.any(|other| other.clashes_with(site))
        };
        let clean = pool
            .iter()
            .filter(|site| site.is_edit() != has_look_alikes)
            .filter(|site| seen.insert(std::ptr::from_ref(**site)) && is_clean(site));
        twins.extend(clean.take(TWINS_PER_DEFECT));
    }
    Choice { defects, twins }
}

/// One planter's place in the rotation.
struct Turn<'a, 'p> {
    pool: &'p [&'a Site],
    untried: std::slice::Iter<'p, &'a Site>,
    allowance: usize,
}

impl<'a, 'p> Turn<'a, 'p> {
    /// It may edit one in `share` of the notes that it has sites in.
    fn new(pool: &'p [&'a Site], share: usize) -> Self {
        let edits = pool.iter().filter(|site| site.is_edit());
        let notes = edits.unique_by(|site| &site.file).count();
        Self {
            pool,
            untried: pool.iter(),
            allowance: notes.div_ceil(share),
        }
    }

    fn next_free(
        &mut self,
        chosen: &[(&Site, &[&Site])],
        admit: &mut impl FnMut(&Site) -> bool,
    ) -> Option<&'a Site> {
        self.allowance = self.allowance.checked_sub(1)?;
        let is_free = |site: &Site| !chosen.iter().any(|(other, _)| other.clashes_with(site));
        let found = (self.untried).find(|site| site.is_edit() && is_free(site) && admit(site));
        found.copied()
    }
}
