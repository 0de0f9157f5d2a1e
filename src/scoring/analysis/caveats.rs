//! What a reader must know before trusting the figures.

use itertools::Itertools;

use super::comparison::Comparison;
use super::summary::ArmSummary;
use super::trial::ScoredTrial;
use super::{Spend, point_label};
use crate::base::number::plural;
use crate::input::key::REVIEW_LABEL;
use crate::record::run::Standing;

pub fn of_run(
    trials: &[ScoredTrial],
    arms: &[ArmSummary],
    comparisons: &[Comparison],
) -> Vec<String> {
    let mut caveats = of_design(trials);
    for arm in arms {
        caveats.extend(of_endings(arm, trials));
        caveats.extend(of_spend(&arm.name, &arm.spend));
    }
    caveats.extend(comparisons.iter().filter_map(of_comparison));
    if arms.iter().any(|arm| arm.spend.tokens_estimated) {
        caveats.push("Figures marked ~ are estimated from the length of the text.".into());
    }
    let mut models = arms.iter().flat_map(|arm| &arm.models);
    if models.any(|model| crate::record::run::is_inbox(model)) {
        caveats
            .push("How inbox agents read their packets is not observed, nor is their time.".into());
    }
    let has_key = trials.iter().any(|trial| trial.record.key.is_some());
    let is_pooled = trials.iter().any(|trial| trial.record.pool.is_some());
    if has_key && !is_pooled && arms.iter().any(|arm| arm.counts.unjudged > 0) {
        caveats.push(
            "Findings outside the key are unjudged, not false; `fanaudit review` judges them."
                .into(),
        );
    }
    caveats
}

fn of_design(trials: &[ScoredTrial]) -> Vec<String> {
    let mut caveats = Vec::new();
    if trials.iter().any(|it| it.record.has_real_faults()) {
        caveats.push("Recall is a share of the known faults: those that some arm found and that were confirmed. The corpus may hold many more.".into());
    }
    if trials.iter().any(|trial| trial.record.key.is_none()) {
        caveats
            .push("There is no key, so there is no recall, and a finding is unjudged until it has a verdict.".into());
    } else if trials.iter().map(|trial| trial.record.number).all_equal() {
        caveats.push("This is one trial: it cannot show how much results vary.".into());
    } else if trials
        .iter()
        .any(|trial| trial.record.true_tally().is_some())
    {
        caveats
            .push("Every trial checks the same script, so the intervals speak of it alone.".into());
    } else if trials.iter().map(|trial| trial.cluster).all_equal() {
        caveats.push(
            "Every trial has the same defects, so more trials would narrow the intervals little."
                .into(),
        );
    } else {
        caveats.extend(of_recurrence(trials));
    }
    let accepted = (trials.iter().filter_map(|trial| trial.record.key.as_ref()))
        .flat_map(|key| &key.accepted)
        .filter_map(|judged| judged.label.as_deref())
        .filter(|&label| label != REVIEW_LABEL);
    let labels = accepted.unique().sorted().join(", ");
    if !labels.is_empty() {
        caveats.push(format!("The key's accepted findings are marked: {labels}."));
    }
    caveats
}

/// Sizes of one seed share their defects by design, so it counts at one point only.
fn of_recurrence(trials: &[ScoredTrial]) -> Option<String> {
    let at_first_point = trials
        .iter()
        .filter(|trial| trial.record.point == trials[0].record.point);
    let defects = at_first_point.flat_map(|trial| &trial.defects);
    let identities = defects
        .filter(|it| it.is_semantic())
        .map(|it| it.identity)
        .collect_vec();
    let (all, distinct) = (identities.len(), identities.iter().unique().count());
    let at = trials[0].record.point.as_ref().map(point_label);
    (distinct * 4 < all * 3).then(|| {
        format!(
            "Of the {all} semantic defects{}, only {distinct} are distinct; intervals count one that recurs once.",
            at.map(|at| format!(" at {at}")).unwrap_or_default()
        )
    })
}

fn of_endings(arm: &ArmSummary, trials: &[ScoredTrial]) -> Vec<String> {
    let name = &arm.name;
    let endings = |standing| {
        let endings = arm
            .endings
            .iter()
            .filter(|(ending, _)| ending.standing() == standing);
        let listed =
            (endings.map(|(&ending, count)| format!("{count} {}", ending.label()))).join(", ");
        if listed.is_empty() {
            listed
        } else {
            format!(" (agents: {listed})")
        }
    };
    let share = |count| format!("{count} of {}", plural(arm.trials.planned, "trial"));
    let mut caveats = Vec::new();
    if arm.trials.with_failures > 0 {
        caveats.push(format!(
            "{name} had a failure of its own in {}{}; what a failed agent did not report counts as missed.",
            share(arm.trials.with_failures),
            endings(Standing::OwnFailure)
        ));
    }
    if arm.trials.unfinished > 0 {
        caveats.push(format!(
            "{name} has not finished {}{}, which recall and comparisons leave out; `fanaudit resume` carries on.",
            share(arm.trials.unfinished),
            endings(Standing::Open)
        ));
    }
    if arm.trials.did_not_fit > 0 {
        let points = (trials.iter().filter_map(|trial| trial.arm(name)))
            .filter(|result| result.arm.standing == Standing::DoesNotFit)
            .filter_map(|result| result.trial.record.point.as_ref());
        let at = points.sorted().dedup().map(point_label).join(", ");
        caveats.push(format!(
            "{name}'s prompt does not fit the window in {}{}; that is a limit of its own, and no part of recall or a crossover.",
            share(arm.trials.did_not_fit),
            if at.is_empty() { at } else { format!(" (at {at})") }
        ));
    }
    if arm.trials.voided > 0 {
        caveats.push(format!(
            "{name} is voided in {}: a transcript holds the key's canary, so nothing there counts but the cost.",
            share(arm.trials.voided)
        ));
    }
    caveats
}

fn of_spend(name: &str, spend: &Spend) -> Option<String> {
    let lacking = [
        (spend.tokens.is_some(), spend.calls_without_usage, "tokens"),
        (spend.usd.is_some(), spend.calls_without_usd, "dollars"),
    ];
    let mut parts = (lacking.into_iter())
        .filter(|&(is_shown, calls, _)| is_shown && calls > 0)
        .map(|(_, calls, sum)| format!("its {sum} lack {calls} of {}", plural(spend.calls, "call")))
        .collect_vec();
    if spend.lost_calls > 0 {
        let lost = plural(spend.lost_calls, "call");
        parts.insert(0, format!("{lost} lost, at an unknown cost"));
    }
    (!parts.is_empty()).then(|| format!("{name}: {}.", parts.join("; ")))
}

fn of_comparison(comparison: &Comparison) -> Option<String> {
    let Comparison { arm, against, .. } = comparison;
    let causes = comparison.confounded_by.join(" and ");
    (!causes.is_empty())
        .then(|| format!("{arm} against {against} is confounded: they also differ in {causes}."))
}
