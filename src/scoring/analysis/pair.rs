//! Two arms in a trial that both finished: which found each defect and each confirmed fault, and
//! what the rival added to the base's findings.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::axis_value;
use super::claim::{Claim, Claims, hash};
use super::trial::{ArmInTrial, ScoredTrial};
use crate::input::checklist::Tier;
use crate::input::key::Judged;
use crate::input::merge;
use crate::record::run::Standing;
use crate::scoring::score::Outcome;
use crate::scoring::stats::{Addition, PairedDefect, PairedTrial};

#[derive(Clone)]
pub struct Pair<'a> {
    pub rival: ArmInTrial<'a>,
    pub base: ArmInTrial<'a>,
    /// The semantic faults outside the key's defects that either arm reported and the key accepts.
    /// One that neither reported is left out, or finding it in one trial would be a miss in all others.
    pub confirmed: Vec<Confirmed<'a>>,
    added: Vec<Addition>,
}

#[derive(Clone, Copy)]
pub struct Confirmed<'a> {
    pub verdict: &'a Judged,
    pub found: PairedDefect,
}

pub fn finished_pairs<'a>(
    trials: impl IntoIterator<Item = &'a ScoredTrial<'a>>,
    rival: &str,
    base: &str,
) -> Vec<Pair<'a>> {
    let pairs = trials.into_iter().filter_map(|trial| {
        let finished = |name| trial.arm(name).filter(|side| side.arm.is_finished());
        Some(Pair::new(finished(rival)?, finished(base)?))
    });
    pairs.collect()
}

impl<'a> Pair<'a> {
    fn new(rival: ArmInTrial<'a>, base: ArmInTrial<'a>) -> Self {
        let new_hits = (rival.results().zip(base.results()))
            .filter(|((_, rival), (_, base))| rival.is_hit() && !base.is_hit())
            .map(|((target, _), _)| target.identity);
        let is_right = |id| Addition {
            id,
            right: Some(true),
        };
        let mut added = new_hits.map(is_right).collect_vec();

        let mut confirmed = BTreeMap::<u64, Confirmed>::new();
        for fault in faults_without_a_hit(rival, base) {
            if let Some(this) = fault.confirmed() {
                let known = &mut confirmed.entry(this.found.id).or_insert(this).found;
                known.base |= this.found.base;
                known.rival |= this.found.rival;
            } else {
                added.extend(fault.unconfirmed_addition());
            }
        }
        let found = confirmed.values().map(|fault| fault.found);
        added.extend(
            (found.filter(|found| found.rival && !found.base)).map(|found| is_right(found.id)),
        );

        let checklist = &base.trial.record.checklist;
        let is_semantic = |fault: &Confirmed| {
            (checklist.rule(&fault.verdict.rule)).is_some_and(|rule| rule.tier == Tier::Semantic)
        };
        Self {
            rival,
            base,
            confirmed: confirmed.into_values().filter(is_semantic).collect(),
            added,
        }
    }

    pub fn for_statistics(&self) -> PairedTrial {
        let trial = self.base.trial;
        let results = self
            .base
            .semantic_results()
            .zip(self.rival.semantic_results());
        let defects = results.map(|((target, base), (_, rival))| PairedDefect {
            id: target.identity,
            note: target.note,
            base: base.is_hit(),
            rival: rival.is_hit(),
        });
        let confirmed = self.confirmed.iter().map(|fault| fault.found);
        PairedTrial {
            seed: trial.cluster,
            axis: (trial.record.point.as_ref().and_then(axis_value)).unwrap_or(1.0),
            defects: defects.chain(confirmed).collect(),
            added: self.added.clone(),
        }
    }

    pub fn has_failure(&self) -> bool {
        [self.rival, self.base]
            .iter()
            .any(|side| side.arm.standing != Standing::Valid)
    }
}

/// A merged finding of one arm.
#[derive(Clone, Copy)]
struct Report<'a> {
    outcome: Outcome,
    claim: Claim<'a>,
}

/// What each arm reported of one fault, true or not.
struct Fault<'a> {
    rival: Vec<Report<'a>>,
    base: Vec<Report<'a>>,
}

/// Merges the reports of both arms, so that they agree on a fault as two agents of one arm would.
fn faults_without_a_hit<'a>(rival: ArmInTrial<'a>, base: ArmInTrial<'a>) -> Vec<Fault<'a>> {
    let trial = base.trial.record;
    let claims = Claims::new(trial);
    let mut reports = HashMap::new();
    for (side, arm) in [("rival", rival.arm), ("base", base.arm)] {
        for raised in arm.reported() {
            let report = Report {
                outcome: raised.outcome,
                claim: claims.of(&raised.group),
            };
            reports.extend(
                raised
                    .group
                    .findings()
                    .map(|finding| ((side, finding), report)),
            );
        }
    }
    let findings = reports.keys().copied();
    let groups = match trial.pool {
        Some(_) => trial.merge(findings),
        // A confirmed fault counts once, under however many rules it was filed.
        None => merge::merge(
            findings.map(|(side, it)| (side, it.clone())),
            merge::Identity::Fault,
            &trial.corpus,
            &trial.checklist,
        ),
    };
    let faults = groups.iter().map(|group| {
        let [rival, base] = ["rival", "base"].map(|side| {
            let own = group.members.iter().filter(|member| member.agent == side);
            own.map(|member| reports[&(side, &member.finding)])
                .collect()
        });
        Fault { rival, base }
    });
    let is_hit = |report: Report| matches!(report.outcome, Outcome::Hit | Outcome::Duplicate);
    faults
        .filter(|fault| !fault.reports().any(is_hit))
        .collect()
}

impl<'a> Fault<'a> {
    fn reports(&self) -> impl Iterator<Item = Report<'a>> {
        self.rival.iter().chain(&self.base).copied()
    }

    fn confirmed(&self) -> Option<Confirmed<'a>> {
        let accepted = self
            .reports()
            .filter(|report| report.outcome == Outcome::Accepted);
        let claim = accepted
            .map(|report| report.claim)
            .min_by_key(|claim| claim.identity)?;
        let verdict = claim.verdict?;
        // An arm has the fault too if the verdict was given on the other's wording of it.
        let has = |reports: &[Report]| {
            (reports.iter())
                .any(|report| matches!(report.outcome, Outcome::Accepted | Outcome::Unjudged))
        };
        let found = PairedDefect {
            id: claim.identity,
            note: verdict.at.first().map(|place| hash(&place.file)),
            base: has(&self.base),
            rival: has(&self.rival),
        };
        Some(Confirmed { verdict, found })
    }

    fn unconfirmed_addition(&self) -> Option<Addition> {
        let first = self.rival.first().filter(|_| self.base.is_empty())?;
        let is_unjudged = self
            .reports()
            .any(|report| report.outcome == Outcome::Unjudged);
        Some(Addition {
            id: first.claim.identity,
            right: (!is_unjudged).then_some(false),
        })
    }
}
