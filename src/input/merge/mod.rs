//! Unions findings into connected groups. Pure, and blind to the order of its input.

mod join;
mod sets;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::{Finding, Quotes};
use join::{Place, join_ends, join_overlapping};
pub use sets::DisjointSets;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub finding: Finding,
    pub agent: String,
}

/// A merged finding. Its members are sorted, and are never none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub members: Vec<Member>,
}

impl Group {
    /// How many distinct agents raised it.
    pub fn votes(&self) -> usize {
        let agents = self.members.iter().map(|member| &member.agent);
        agents.collect::<BTreeSet<_>>().len()
    }

    /// The member to show where there is room for one: the first by rule, file and line.
    pub fn representative(&self) -> &Finding {
        &self.members[0].finding
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.members.iter().map(|member| &member.finding)
    }
}

/// When two findings are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// For a score against a key, which gives each defect a rule: they share a rule and a paragraph.
    RuleAndPlace,
    /// For a reader and for a pool: they point at the same words, whatever their rules.
    Fault,
}

/// Merges `(agent, finding)` pairs. Under either identity, two findings that point at each other
/// join too. Groups come sorted by the rule, file and line of their first member.
pub fn merge(
    findings: impl IntoIterator<Item = (impl Into<String>, Finding)>,
    identity: Identity,
    corpus: &Corpus,
    checklist: &Checklist,
) -> Vec<Group> {
    let members: Vec<Member> = findings
        .into_iter()
        .map(|(agent, finding)| Member {
            finding,
            agent: agent.into(),
        })
        .sorted()
        .dedup()
        .collect();

    let mut quotes = Quotes::new(corpus);
    let places =
        (members.iter()).map(|it| Place::of(&it.finding, identity, &mut quotes, checklist));
    let places = places.collect_vec();
    let mut sets = DisjointSets::new(members.len());
    join_overlapping(&places, &mut sets);
    join_ends(&places, &mut sets);

    let mut groups = vec![Vec::new(); members.len()];
    for (index, member) in members.into_iter().enumerate() {
        groups[sets.root(index)].push(member);
    }
    groups.retain(|members| !members.is_empty());
    groups
        .into_iter()
        .map(|members| Group { members })
        .collect()
}
