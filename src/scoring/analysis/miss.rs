//! Why an arm missed a defect.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::Defect;
use crate::plan::agent::Access;
use crate::plan::arm::{Shard, Task};
use crate::record::run::{AgentRecord, ArmRecord, Standing, TrialRecord, is_inbox};
use crate::scoring::score::rules_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    /// No agent had the rule, the places and the evidence in one context.
    Unattainable,
    NeverRead,
    /// One of its places was read, but not everything that it takes to see it.
    PartlyRead,
    ReadAndMissed,
    /// An agent could have read it, and nothing shows whether it did.
    NotObserved,
    /// Raised by fewer agents than `min_votes`.
    Outvoted,
    /// Raised, and removed by the verifier.
    Refuted,
    AgentFailed,
    /// In an arm with no model.
    BeyondTheGate,
    DoesNotFit,
    Unfinished,
    Voided,
}

impl Miss {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unattainable => "never in one context",
            Self::NeverRead => "never read",
            Self::PartlyRead => "read without its evidence",
            Self::ReadAndMissed => "read and missed",
            Self::NotObserved => "reading not observed",
            Self::Outvoted => "too few votes",
            Self::Refuted => "removed by the verifier",
            Self::AgentFailed => "agent failed",
            Self::BeyondTheGate => "beyond the gate",
            Self::DoesNotFit => "prompt does not fit",
            Self::Unfinished => "not finished",
            Self::Voided => "voided",
        }
    }
}

/// Finds the agents of an arm that were in a position to see a defect.
pub struct Reach<'a> {
    checklist: &'a Checklist,
    /// Files that an agent of the whole corpus is not shown, since nothing refers to them.
    left_out: BTreeSet<&'a str>,
    /// Nobody knows all that it takes to see a real fault, so to judge its note has to do.
    are_real_faults: bool,
    of_whole_corpus: Vec<&'a AgentRecord>,
    by_judged_file: HashMap<&'a str, Vec<&'a AgentRecord>>,
}

impl<'a> Reach<'a> {
    pub fn new(arm: &'a ArmRecord, trial: &'a TrialRecord, left_out: BTreeSet<&'a str>) -> Self {
        let mut of_whole_corpus = Vec::new();
        let mut by_judged_file: HashMap<_, Vec<_>> = HashMap::new();
        for agent in &arm.agents {
            let Some(shard) = &agent.task.shard else {
                of_whole_corpus.push(agent);
                continue;
            };
            for file in &shard.judge {
                by_judged_file.entry(file.as_str()).or_default().push(agent);
            }
        }
        Self {
            checklist: &trial.checklist,
            are_real_faults: trial.has_real_faults(),
            left_out,
            of_whole_corpus,
            by_judged_file,
        }
    }

    /// Those that judge one of its places by one of its rules, and can see all that it takes.
    pub fn agents_for(&self, defect: &Defect) -> Vec<&'a AgentRecord> {
        let lenses: Vec<&String> = (self.checklist.lenses.iter())
            .filter(|lens| {
                (lens.rules.iter()).any(|rule| rules_of(defect).any(|id| *id == rule.id))
            })
            .map(|lens| &lens.name)
            .collect();
        let in_shards = (defect.at.iter())
            .filter_map(|place| self.by_judged_file.get(place.file.as_str()))
            .flatten();
        let mut taken = BTreeSet::new();
        let is_shown = needed_files(defect).all(|file| !self.left_out.contains(file.as_str()));
        let of_whole_corpus = self.of_whole_corpus.iter().filter(|_| is_shown);
        (of_whole_corpus.chain(in_shards).copied())
            .filter(|agent| agent.task.lenses.iter().any(|lens| lenses.contains(&lens)))
            .filter(|agent| self.are_real_faults || is_in_sight(defect, &agent.task))
            .filter(|agent| taken.insert(&agent.id))
            .collect()
    }
}

/// Of the files that it takes to see `defects`, those that an inline prompt leaves out.
pub fn left_out<'a>(
    defects: impl Iterator<Item = &'a Defect>,
    corpus: &Corpus,
    access: Access,
) -> BTreeSet<&'a str> {
    let whole = std::cell::LazyCell::new(|| Shard::whole(corpus));
    let needed = defects
        .flat_map(needed_files)
        .filter(|file| access == Access::Inline && corpus.document(file).is_none());
    needed
        .filter(|file| !whole.context.contains(*file))
        .map(String::as_str)
        .collect()
}

/// A key gives no lines for evidence, so an excerpt of it counts only where it shows a place.
fn is_in_sight(defect: &Defect, task: &Task) -> bool {
    let is_place = |file: &String| defect.at.iter().any(|place| place.file == *file);
    (defect.at.iter()).all(|place| task.can_see(&place.file, place.lines))
        && (defect.evidence.iter()).all(|file| is_place(file) || task.can_see(file, None))
}

fn needed_files(defect: &Defect) -> impl Iterator<Item = &String> {
    let places = defect.at.iter().map(|place| &place.file);
    places.chain(&defect.evidence)
}

/// Why none of `agents`, who could have seen the defect, raised it.
pub fn of_agents(
    agents: &[&AgentRecord],
    defect: &Defect,
    arm: &ArmRecord,
    access: Access,
) -> Miss {
    let Some(model) = &arm.model else {
        return Miss::BeyondTheGate;
    };
    // Whoever answers a packet is free to skim it.
    let prompt_is_read = access == Access::Inline && !is_inbox(model);
    let of_agent = |agent: &&AgentRecord| match (agent.ending.standing(), &agent.seen) {
        (Standing::Void, _) => Miss::Voided,
        (Standing::Open, _) => Miss::Unfinished,
        (Standing::DoesNotFit, _) => Miss::DoesNotFit,
        (Standing::OwnFailure, _) => Miss::AgentFailed,
        (Standing::Valid, None) if prompt_is_read => Miss::ReadAndMissed,
        (Standing::Valid, None) => Miss::NotObserved,
        (Standing::Valid, Some(seen)) => {
            if needed_files(defect).all(|file| seen.contains(file)) {
                Miss::ReadAndMissed
            } else if defect.at.iter().any(|place| seen.contains(&place.file)) {
                Miss::PartlyRead
            } else {
                Miss::NeverRead
            }
        }
    };
    let misses: BTreeSet<Miss> = agents.iter().map(of_agent).collect();
    let most_telling_first = [
        Miss::Voided,
        Miss::Unfinished,
        Miss::ReadAndMissed,
        Miss::NotObserved,
        Miss::PartlyRead,
        Miss::NeverRead,
        Miss::AgentFailed,
        Miss::DoesNotFit,
    ];
    (most_telling_first.into_iter())
        .find(|miss| misses.contains(miss))
        .unwrap_or(Miss::Unattainable)
}
