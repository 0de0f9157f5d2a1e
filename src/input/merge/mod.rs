//! Unions findings into connected groups. Pure, and blind to the order of its input.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub finding: Finding,
    pub agent: String,
}

/// A merged finding. Its members share a rule, are sorted, and are never none.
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

    /// The member to show where there is room for one: the first by file and line.
    pub fn representative(&self) -> &Finding {
        &self.members[0].finding
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.members.iter().map(|member| &member.finding)
    }
}

/// Merges `(agent, finding)` pairs. Groups come sorted by rule, file and line.
pub fn merge(
    findings: impl IntoIterator<Item = (impl Into<String>, Finding)>,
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

    let mut sets = DisjointSets::new(members.len());
    let mut first_in_block = HashMap::new();
    let mut pointing: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, Member { finding, .. }) in members.iter().enumerate() {
        let block = corpus.block_at(&finding.file, finding.line);
        let place = (&finding.rule, &finding.file, block);
        sets.join(index, *first_in_block.entry(place).or_insert(index));
        if let Some(other) = only_related_file(finding)
            && checklist.rule(&finding.rule).is_some_and(|rule| rule.pair)
        {
            let direction = (&finding.rule, &finding.file, other);
            pointing.entry(direction).or_default().push(index);
        }
    }
    for (&(rule, from, to), indices) in &pointing {
        if let Some(answering) = pointing.get(&(rule, to, from)) {
            for &index in indices {
                sets.join(index, answering[0]);
            }
        }
    }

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

fn only_related_file(finding: &Finding) -> Option<&String> {
    let files = finding.related.iter().map(|related| &related.file);
    files.dedup().exactly_one().ok()
}

/// Union-find in which the root of a set is its least index, whatever the order of the joins.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn new(len: usize) -> Self {
        Self((0..len).collect())
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other)] = one.min(other);
    }
}
