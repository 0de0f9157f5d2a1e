//! The one mechanism behind every arm: shards × lens groups × copies.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::{Itertools, iproduct};

use super::{Arm, Kind, Shard, Task};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;

impl Arm {
    pub fn is_sharded(&self) -> bool {
        matches!(self.kind, Kind::Shard | Kind::Grid)
    }

    /// With this default, `repeat` and `shard` field as many agents as `panel`.
    pub fn k(&self, checklist: &Checklist) -> usize {
        self.k.unwrap_or(checklist.lenses.len())
    }

    /// Says so if the arm asks for more votes than it has agents with any one rule and document.
    pub fn unreachable_votes(&self, checklist: &Checklist) -> Option<String> {
        let most = match self.kind {
            Kind::Repeat => self.k(checklist),
            _ => 1,
        };
        let votes = self.min_votes.filter(|&votes| votes > most)?;
        Some(format!(
            "arm `{}` can report nothing but what its tasks happen to share: it wants {votes} votes, \
             and each rule on each document goes to {most} of its agents",
            self.name
        ))
    }

    /// The tasks on the given shards, or on the whole corpus.
    pub fn tasks_over(&self, shards: Option<Vec<Shard>>, checklist: &Checklist) -> Vec<Task> {
        if !self.uses_model() {
            return Vec::new();
        }
        let shards: Vec<(Option<String>, Option<Arc<Shard>>)> = match shards {
            Some(shards) => (1..)
                .zip(shards)
                .map(|(number, shard)| (Some(format!("shard-{number}")), Some(Arc::new(shard))))
                .collect(),
            None => vec![(None, None)],
        };
        let lenses = checklist
            .lenses
            .iter()
            .map(|lens| lens.name.clone())
            .collect_vec();
        let groups: Vec<(Option<String>, &[String])> = match self.kind {
            Kind::Panel | Kind::Grid => lenses
                .chunks(self.lenses_per_agent.unwrap_or(1))
                .map(|group| (Some(group.join("+")), group))
                .collect(),
            _ => vec![(None, &lenses)],
        };
        let copies: Vec<Option<String>> = match self.kind {
            Kind::Repeat => (1..=self.k(checklist))
                .map(|n| Some(format!("copy-{n}")))
                .collect(),
            _ => vec![None],
        };
        iproduct!(&shards, &groups, &copies)
            .map(|((shard_id, shard), (group_id, lenses), copy_id)| {
                let id = [shard_id, group_id, copy_id]
                    .into_iter()
                    .flatten()
                    .join("/");
                Task {
                    id: if id.is_empty() { "all".to_owned() } else { id },
                    lenses: lenses.to_vec(),
                    shard: shard.clone(),
                    ..Task::default()
                }
            })
            .collect()
    }
}

impl Task {
    /// The documents that it judges and that its agent's tools never showed whole. `seen` is `None`
    /// where that is not observed.
    pub fn unopened<'a>(
        &self,
        seen: Option<&BTreeSet<String>>,
        corpus: &'a Corpus,
    ) -> Vec<&'a str> {
        let Some(seen) = seen else {
            return Vec::new();
        };
        let is_blank = |path| corpus.text(path).is_none_or(|text| text.trim().is_empty());
        (corpus.documents())
            .filter(|path| self.judges(path) && !seen.contains(*path) && !is_blank(path))
            .collect()
    }

    pub fn checklist(&self, whole: &Checklist) -> Checklist {
        let lenses = whole
            .lenses
            .iter()
            .filter(|lens| self.lenses.contains(&lens.name));
        Checklist {
            lenses: lenses.cloned().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::checklist::builtin_notebook;
    use crate::plan::source::Material;

    #[test]
    fn every_arm_gives_each_document_and_lens_to_the_expected_number_of_agents() {
        let (corpus, checklist) = (builtin_notebook(), Checklist::load(&[]).unwrap());
        let material = Material::new(corpus.clone(), checklist.clone());
        for (name, agents, cover) in [
            ("solo", 1, 1),
            ("panel", 5, 1),
            ("panel:2", 3, 1),
            ("repeat", 5, 5),
            ("shard:3", 3, 1),
            ("grid:2", 10, 1),
            ("lint", 0, 0),
        ] {
            let tasks = material.tasks(&name.parse().unwrap());
            assert_eq!(
                tasks.iter().map(|task| &task.id).unique().count(),
                agents,
                "{name}"
            );
            for (path, lens) in iproduct!(corpus.documents().collect_vec(), &checklist.lenses) {
                let on_it = |task: &&Task| task.judges(path) && task.lenses.contains(&lens.name);
                assert_eq!(tasks.iter().filter(on_it).count(), cover, "{name} {path}");
            }
        }
    }
}
