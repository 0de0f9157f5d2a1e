//! An arm's results by lens, by votes, and by the rule, difficulty and position of the defects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::spend::{Spend, per};
use super::target::Target;
use super::trial::{ArmInTrial, DefectResult};
use crate::input::key::Difficulty;
use crate::plan::arm::Arm;
use crate::record::run::AgentRecord;
use crate::scoring::score;

#[derive(Serialize)]
pub struct Breakdown {
    /// Empty where every agent has every lens.
    pub lenses: Vec<LensSummary>,
    /// Empty where no two agents agreed and the arm sets no `min_votes`.
    pub by_votes: Vec<AtLeastVotes>,
    pub by_rule: Vec<Slice>,
    pub by_difficulty: Vec<Slice>,
    pub by_position: Vec<Slice>,
}

/// The agents that share one lens, or one set of lenses.
#[derive(Serialize)]
pub struct LensSummary {
    pub lens: String,
    pub agents: usize,
    #[serde(flatten)]
    pub credit: Credit,
    #[serde(flatten)]
    pub spend: Spend,
    pub usd_per_hit: Option<f64>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Credit {
    pub hits: usize,
    /// Hits that no other lens of the arm made.
    pub unique_hits: usize,
    /// Hits that the baseline missed in the same trial; unknown where it finished none.
    pub hits_beyond_baseline: Option<usize>,
    pub false_positives: usize,
}

/// What `min_votes = votes` would report, before any verifier.
#[derive(Debug, PartialEq, Serialize)]
pub struct AtLeastVotes {
    pub votes: usize,
    pub hits: usize,
    pub false_positives: usize,
}

/// The defects of finished trials that have one property.
#[derive(Debug, PartialEq, Serialize)]
pub struct Slice {
    pub name: String,
    pub hits: usize,
    pub defects: usize,
}

pub fn of_arm(all: &[ArmInTrial], finished: &[ArmInTrial], baseline: Option<&Arm>) -> Breakdown {
    let difficulty = |target: &Target| {
        let difficulty = target.defect.difficulty.filter(|_| target.is_semantic())?;
        let name = match difficulty {
            Difficulty::Blunt => "blunt",
            Difficulty::Subtle => "subtle",
            Difficulty::Distant => "distant",
        };
        Some((difficulty as usize, name))
    };
    let position = |target: &Target| {
        let name = ["first third", "middle third", "last third"][target.third];
        // Real faults were not placed, and a shared result has no lengths.
        (target.is_semantic() && target.note.is_none()).then_some((target.third, name))
    };
    Breakdown {
        lenses: lenses(all, baseline),
        by_votes: by_votes(all),
        by_rule: slices(finished, |target| Some((0, target.defect.rule.as_str()))),
        by_difficulty: slices(finished, difficulty),
        by_position: slices(finished, position),
    }
}

/// `slice_of` gives the rank and the name of a defect's slice.
fn slices<'a>(
    trials: &[ArmInTrial<'a>],
    slice_of: impl Fn(&'a Target<'a>) -> Option<(usize, &'a str)>,
) -> Vec<Slice> {
    let mut slices = BTreeMap::new();
    for (target, result) in trials.iter().flat_map(|trial| trial.results()) {
        if let Some((rank, name)) = slice_of(target) {
            let slice = slices.entry((rank, name)).or_insert_with(|| Slice {
                name: name.to_owned(),
                hits: 0,
                defects: 0,
            });
            slice.hits += usize::from(result.is_hit());
            slice.defects += 1;
        }
    }
    slices.into_values().collect()
}

fn by_votes(trials: &[ArmInTrial]) -> Vec<AtLeastVotes> {
    let mut exactly = BTreeMap::<usize, [usize; 2]>::new();
    for ArmInTrial { arm, .. } in trials {
        let votes: Vec<usize> = arm.raised.iter().map(|found| found.group.votes()).collect();
        for result in &arm.results {
            if let Some(most) = result.raised.iter().map(|&group| votes[group]).max() {
                exactly.entry(most).or_default()[0] += 1;
            }
        }
        for (raised, votes) in arm.raised.iter().zip(votes) {
            exactly.entry(votes).or_default()[1] += usize::from(raised.outcome.is_false_positive());
        }
    }
    let most = exactly.keys().max().copied().unwrap_or_default();
    let sets_a_minimum = (trials.iter()).any(|trial| trial.arm.record.arm.min_votes.is_some());
    if most < 2 && !sets_a_minimum {
        return Vec::new();
    }
    let (mut hits, mut false_positives) = (0, 0);
    let rows = (1..=most).rev().map(|votes| {
        let [more_hits, more_false_positives] = exactly.get(&votes).copied().unwrap_or_default();
        hits += more_hits;
        false_positives += more_false_positives;
        AtLeastVotes {
            votes,
            hits,
            false_positives,
        }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.reverse();
    rows
}

/// The agents whose own reported findings name the defect, perhaps more than once each.
pub fn finders<'a>(
    trial: ArmInTrial<'a>,
    target: &'a Target,
    result: &'a DefectResult,
) -> impl Iterator<Item = &'a str> {
    (result.raised.iter())
        .map(move |&group| &trial.arm.raised[group])
        .filter(|raised| raised.removed.is_none())
        .flat_map(|raised| &raised.group.members)
        .filter(|member| score::names(&member.finding, target.defect))
        .map(|member| member.agent.as_str())
}

fn lenses(trials: &[ArmInTrial], baseline: Option<&Arm>) -> Vec<LensSummary> {
    let is_divided = |trial: &ArmInTrial| {
        let all = trial.trial.record.checklist.lenses.len();
        (trial.arm.record.agents.iter()).any(|agent| agent.task.lenses.len() < all)
    };
    if !trials.iter().any(is_divided) {
        return Vec::new();
    }
    let mut by_lens = BTreeMap::<String, (Vec<&AgentRecord>, Credit)>::new();
    for &trial in trials {
        let base = baseline.and_then(|base| trial.trial.arm(&base.name));
        let base = base.filter(|base| base.arm.is_finished());
        let mut lens_of = HashMap::new();
        for agent in &trial.arm.record.agents {
            let lens = agent.task.lens_label();
            let (agents, credit) = by_lens.entry(lens.clone()).or_default();
            agents.push(agent);
            if base.is_some() {
                credit.hits_beyond_baseline.get_or_insert(0);
            }
            lens_of.insert(agent.id.as_str(), lens);
        }
        let mut credit_to = |agents: Vec<&str>, change: &dyn Fn(&mut Credit, bool)| {
            let lenses: BTreeSet<_> = agents.iter().filter_map(|id| lens_of.get(id)).collect();
            for &lens in &lenses {
                if let Some((_, credit)) = by_lens.get_mut(lens) {
                    change(credit, lenses.len() == 1);
                }
            }
        };
        for (index, (target, result)) in trial.results().enumerate() {
            let base_missed = base.is_some_and(|base| !base.arm.results[index].is_hit());
            credit_to(
                finders(trial, target, result).collect(),
                &|credit, alone| {
                    credit.hits += 1;
                    credit.unique_hits += usize::from(alone);
                    if let Some(beyond) = &mut credit.hits_beyond_baseline {
                        *beyond += usize::from(base_missed);
                    }
                },
            );
        }
        for raised in (trial.arm.reported()).filter(|raised| raised.outcome.is_false_positive()) {
            let agents = raised.group.members.iter().map(|member| &*member.agent);
            credit_to(agents.collect(), &|credit, _| credit.false_positives += 1);
        }
    }
    let summaries = by_lens.into_iter().map(|(lens, (agents, credit))| {
        let spend = Spend::of(agents.iter().copied());
        LensSummary {
            lens,
            agents: agents.len(),
            credit,
            spend,
            usd_per_hit: per(spend.comparable_usd(), credit.hits as f64),
        }
    });
    summaries.collect()
}
