//! What a dismissal hides in an audit. Findings merge by paragraph, so one merged finding may be
//! about several sentences, and a verdict on one of them says nothing of the others.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use crate::input::finding::Finding;
use crate::input::key::Place;
use crate::input::merge::Group;
use crate::input::passage::{Passage, is_within};
use crate::input::verdicts::FindingVerdict;
use crate::record::run::TrialRecord;

/// Returns the findings that are dismissed, and drops from `placed` each dismissal whose paragraph
/// belongs to a merged finding with any other member.
pub fn narrow(
    placed: &mut Vec<(&FindingVerdict, Place)>,
    trial: &TrialRecord,
) -> BTreeSet<Finding> {
    let dismissals = placed.iter().filter(|(verdict, _)| !verdict.right);
    let by_file = dismissals
        .flat_map(|entry @ (verdict, _)| {
            let passages = verdict.evidence.iter().chain([&verdict.at]);
            passages.map(move |passage| ((&verdict.rule, &passage.file), entry))
        })
        .into_group_map();
    let is_dismissed = |finding: &&Finding| {
        let mut near = by_file
            .get(&(&finding.rule, &finding.file))
            .into_iter()
            .flatten();
        near.any(|(verdict, place)| is_about(verdict, place, finding, trial))
    };
    let groups = (trial.arms.iter())
        .flat_map(|arm| arm.merged(trial))
        .collect_vec();
    let members = groups.iter().flat_map(Group::findings);
    let dismissed: BTreeSet<Finding> = members.filter(is_dismissed).cloned().collect();
    let open: HashSet<_> = (groups.iter())
        .filter(|group| !group.findings().all(|it| dismissed.contains(it)))
        .flat_map(Group::findings)
        .map(|it| {
            (
                &it.rule,
                &it.file,
                Some(trial.corpus.block_at(&it.file, it.line)),
            )
        })
        .collect();
    placed.retain(|(verdict, place)| {
        verdict.right || !open.contains(&(&verdict.rule, &place.file, place.lines))
    });
    dismissed
}

/// Whether a finding quotes nothing but the words that were judged, from either side of a pair.
pub fn is_about(
    verdict: &FindingVerdict,
    place: &Place,
    finding: &Finding,
    trial: &TrialRecord,
) -> bool {
    let (evidence, related) = (&verdict.evidence, &finding.related);
    let from_this_side = || {
        let cites_the_same = evidence.is_empty()
            || related.is_empty()
            || (related.iter()).any(|cited| evidence.iter().any(|it| it.file == cited.file));
        place.covers(&finding.file, finding.line)
            && cites_the_same
            && (is_within(&finding.quote, &verdict.at.quote)
                || Passage::of(finding, &trial.corpus).quote == verdict.at.quote)
    };
    let from_the_other_side = || {
        trial
            .checklist
            .rule(&finding.rule)
            .is_some_and(|rule| rule.pair)
            && (evidence.iter())
                .any(|it| it.file == finding.file && is_within(&finding.quote, &it.quote))
            && related.iter().any(|cited| match cited.line {
                Some(line) => place.covers(&cited.file, line),
                None => place.file == cited.file,
            })
    };
    finding.rule == verdict.rule && (from_this_side() || from_the_other_side())
}
