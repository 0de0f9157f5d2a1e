//! Pools the findings of an audit or a comparison into faults, and settles each by its verdicts.

use std::collections::HashMap;

use itertools::Itertools;

use super::matching::Matcher;
use crate::base::random::Random;
use crate::input::checklist::Tier;
use crate::input::finding::Finding;
use crate::input::merge::{self, DisjointSets, Identity};
use crate::input::pool::{Fault, Pool, Ruling};
use crate::input::verdicts::FindingVerdict;
use crate::plan::experiment::Purpose;
use crate::record::run::RunRecord;

/// `rulings` are a judge's, each with the findings that it was given on.
pub fn pool(
    run: &RunRecord,
    rulings: &[(Vec<Finding>, Ruling)],
    verdicts: &[FindingVerdict],
) -> Pool {
    let Some(whole) = run.largest_trial() else {
        return Pool::default();
    };
    // Every arm gets the mechanical faults from `lint`, so a comparison leaves them out.
    let is_pooled = |finding: &&Finding| {
        run.experiment.source.purpose() != Purpose::Compare
            || (whole.checklist.rule(&finding.rule)).is_some_and(|it| it.tier == Tier::Semantic)
    };
    let arms = run.trials.iter().flat_map(|trial| &trial.arms);
    let findings = arms
        .flat_map(|arm| arm.raised().map(|(_, finding)| finding))
        .filter(is_pooled);
    let groups = merge::merge(
        findings.map(|it| ("", it.clone())),
        Identity::Fault,
        &whole.corpus,
        &whole.checklist,
    );

    let ruling_on: HashMap<&Finding, &Ruling> = (rulings.iter())
        .flat_map(|(findings, ruling)| findings.iter().map(move |it| (it, ruling)))
        .collect();
    let mut sets = DisjointSets::new(groups.len());
    let mut first_called = HashMap::new();
    for (index, group) in groups.iter().enumerate() {
        for same in group
            .findings()
            .filter_map(|it| ruling_on.get(it)?.same.as_ref())
        {
            sets.join(index, *first_called.entry(same).or_insert(index));
        }
    }
    let joined = (groups.iter().enumerate()).into_group_map_by(|&(index, _)| sets.root(index));

    let mut reviews = Matcher::new(verdicts, &whole.corpus);
    let faults = joined.into_values().map(|groups| {
        // The wording that is shown must say nothing of the arm that it came from.
        let findings = (groups
            .iter()
            .flat_map(|(_, group)| group.findings().cloned()))
        .sorted_by_cached_key(|it| {
            Random::new(run.experiment.seed, &format!("wording {it:?}")).bits()
        })
        .collect_vec();
        let rulings = findings.iter().filter_map(|it| ruling_on.get(it).copied());
        Fault {
            id: String::new(),
            ruling: rulings.rev().max_by_key(|it| (it.right, it.harm)).cloned(),
            reviewed: reviews.on_fault(&findings).map(|verdict| verdict.right),
            findings,
        }
    });
    let place = |fault: &Fault| {
        fault
            .findings
            .iter()
            .map(|it| (it.file.clone(), it.line, it.clone()))
            .min()
    };
    Pool::new(faults.sorted_by_cached_key(place).collect())
}
