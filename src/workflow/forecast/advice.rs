//! What a budget can detect, and what to change when that is not enough.

use serde::Serialize;

use super::agents::Forecaster;
use super::ruling_out::RulingOut;
use super::sample::Sample;
use super::{Bill, Round};
use crate::plan::arm::{Arm, Kind};
use crate::plan::cost::Prices;
use crate::plan::division;
use crate::plan::experiment::{Experiment, Sweep};
use crate::plan::slot::Slot;
use crate::plan::source::OpenSource;
use crate::report::number::{dollars, whole};
use crate::scoring::analysis::point_label;
use crate::scoring::stats::{detectable_gain, trials_needed};

/// More than one defect to this many documents changes what the corpus is like.
const DOCS_PER_DEFECT: usize = 3;
const MOST_DEFECTS: usize = 60;
const SMALLEST_SAMPLE: usize = 16;

/// For one comparison of two arms; in a sweep, at one point.
#[derive(Serialize)]
pub struct Power {
    pub semantic_defects: usize,
    pub margin: f64,
    pub trials: u32,
    /// The smallest gain in recall that the planned trials detect four times in five.
    pub detectable_gain: f64,
    pub rules_out: RulingOut,
    /// Of as many trials as `--max-usd` or `--max-tokens` pays for.
    pub budget_trials: Option<u32>,
    pub budget_detectable_gain: Option<f64>,
    /// The least change with which the margin is detectable, within the budget if there is one.
    pub suggestion: Option<Suggestion>,
    /// Every trial has the same defects, so the result speaks of those alone.
    pub fixed_corpus: bool,
    /// The share of a trial's semantic defects that any other trial has too.
    pub recurring_share: f64,
}

#[derive(Serialize)]
pub struct Suggestion {
    pub trials: u32,
    pub defects: usize,
    pub docs: usize,
    pub usd: Option<f64>,
}

impl Power {
    pub fn of(
        experiment: &Experiment,
        source: &OpenSource,
        prices: &Prices,
        rounds: &[Round],
    ) -> Option<Self> {
        let Round { bill, sample, .. } = rounds.first()?;
        let compares = experiment.arms.len() > 1
            && !matches!(source, OpenSource::Context(_))
            && bill.calls > 0
            && bill.too_long + bill.window_filled == 0;
        let sample = sample.filter(|it| compares && it.semantic.defects > 0)?;
        let sample = sample.across_trials(experiment, source);
        let is_fixed = !experiment.source.is_fresh_in_each_trial();
        // A defect that recurs counts once, so more trials of one corpus detect no more.
        let gain = |trials: u32| {
            detectable_gain(
                if is_fixed { trials.min(1) } else { trials },
                sample.semantic,
            )
        };
        let budget_trials = affordable_rounds(experiment, rounds.iter().map(|it| &it.bill));
        Some(Self {
            semantic_defects: sample.semantic.defects,
            margin: experiment.thresholds.margin,
            trials: experiment.trials,
            detectable_gain: gain(experiment.trials),
            rules_out: RulingOut::of(
                experiment.trials,
                experiment.thresholds.margin,
                sample.semantic,
                is_fixed,
            ),
            budget_trials,
            budget_detectable_gain: budget_trials.map(gain),
            suggestion: (!is_fixed)
                .then(|| suggest(experiment, source, prices, sample))
                .flatten(),
            fixed_corpus: is_fixed,
            recurring_share: if is_fixed {
                1.0
            } else {
                sample.semantic.recurring
            },
        })
    }
}

/// If each costs the mean of `rounds`.
fn affordable_rounds<'a>(
    experiment: &Experiment,
    rounds: impl IntoIterator<Item = &'a Bill>,
) -> Option<u32> {
    let mut sum = Bill::NOTHING;
    let mut count = 0.0;
    for round in rounds {
        sum.add(round);
        count += 1.0;
    }
    let by_usd = (experiment.spending.max_usd.zip(sum.usd))
        .map(|(most, usd)| (most - sum.reserve.1) * count / usd);
    let by_tokens = (experiment.spending.max_tokens)
        .map(|most| most.saturating_sub(sum.reserve.0) as f64 * count / sum.tokens.total() as f64);
    (by_usd.into_iter().chain(by_tokens))
        .filter(|rounds| rounds.is_finite())
        .map(|rounds| rounds as u32)
        .min()
}

/// Defects cost little and documents much, so it adds defects first and then halves the sample.
/// Each plan is forecast in full, since a corpus may not yield the defects that are asked of it.
fn suggest(
    experiment: &Experiment,
    source: &OpenSource,
    prices: &Prices,
    now: Sample,
) -> Option<Suggestion> {
    let is_size_free = !matches!(experiment.sweep, Some(Sweep::Sizes { .. }));
    let mut plan = source.clone();
    let mut docs = now.docs;
    let mut defects = (docs / DOCS_PER_DEFECT)
        .clamp(1, MOST_DEFECTS)
        .max(now.defects);
    loop {
        plan.amounts_mut()?.defects = Some(defects);
        let Round { bill, sample, .. } = Round::first(experiment, &plan, prices).ok()?;
        let is_affordable =
            |trials| affordable_rounds(experiment, [&bill]).is_none_or(|most| trials <= most);
        let mut sample = sample?;
        // Planting more trials is slow, and can only make a plan dearer.
        if is_affordable(trials_needed(
            experiment.thresholds.margin,
            sample.semantic,
        )?) {
            sample = sample.across_trials(experiment, &plan);
        }
        // A smaller sample draws on the same sites, so it cannot mend too many recurring defects.
        let trials = trials_needed(experiment.thresholds.margin, sample.semantic)?;
        if sample.defects < defects {
            defects = sample.defects;
        } else if is_affordable(trials) {
            let usd = bill.usd.map(|each| each * f64::from(trials));
            return Some(Suggestion {
                trials,
                defects,
                docs,
                usd,
            });
        } else {
            docs = Some(docs / 2).filter(|&docs| is_size_free && docs >= SMALLEST_SAMPLE)?;
            defects = defects.min(docs / DOCS_PER_DEFECT);
            plan.amounts_mut()?.docs = Some(docs);
        }
    }
}

pub fn on_budget(experiment: &Experiment, total: &Bill) -> Option<String> {
    let usd = experiment
        .spending
        .max_usd
        .zip(total.usd)
        .filter(|(most, usd)| usd + total.reserve.1 > *most);
    let tokens = experiment
        .spending
        .max_tokens
        .filter(|&most| total.tokens.total() + total.reserve.0 > most);
    let limit = usd
        .map(|(most, _)| dollars(most))
        .or(tokens.map(|most| whole(most as f64) + " tokens"))?;
    Some(format!(
        "the plan, with what is set aside for one call, exceeds the budget of {limit}, so the run may stop early"
    ))
}

pub fn on_overflow(
    forecaster: &Forecaster,
    arm: &Arm,
    slot: &Slot,
    bill: &Bill,
    shards: Option<usize>,
) -> String {
    let at = slot
        .point
        .as_ref()
        .map(|point| format!(" at {}", point_label(point)))
        .unwrap_or_default();
    let window = whole(forecaster.limits.window.unwrap_or_default() as f64);
    let offer = match shards {
        Some(k) => format!(
            "On the same {k} shards, --arms shard:{k},grid:{k} still sets one agent against {}",
            forecaster.material.checklist.lenses.len()
        ),
        None => "Some document is too long for any shard; try --access tools".to_owned(),
    };
    format!(
        "{}{at}: {} of {} prompts will not fit the window of {window} tokens. {offer}",
        arm.name, bill.too_long, bill.agents
    )
}

/// Near the fewest shards whose prompts all leave room for their context and a reply.
pub fn fitting_shards(forecaster: &Forecaster) -> Option<usize> {
    let (corpus, roomy) = (
        &forecaster.material.corpus,
        forecaster.with_room_for_reply(),
    );
    let is_too_long = |path| {
        let tokens = roomy
            .limits
            .tokenizer
            .estimate(corpus.text(path).unwrap_or_default());
        roomy.limits.window.is_some_and(|window| tokens > window)
    };
    if corpus.documents().any(is_too_long) {
        return None;
    }
    let docs = corpus.documents().count();
    let least = division::shards_needed(corpus, forecaster.material.room);
    let counts = std::iter::successors(Some(least.min(docs).max(2)), |&k| {
        (k < docs).then(|| (k + k.div_ceil(4)).min(docs))
    });
    counts.into_iter().find(|&k| {
        roomy
            .bill(&Arm {
                k: Some(k),
                // Context takes only the room that is left, so it need not be searched for.
                hops: Some(0),
                ..Arm::of(Kind::Shard)
            })
            .too_long
            == 0
    })
}
