//! The top of an experiment's page, in words that need no statistics.

use itertools::Itertools;

use crate::input::pool::{FaultStatus, Harm};
use crate::plan::arm::{Arm, Kind, Policy};
use crate::report::number::{dollars_of, plural, tokens_of};
use crate::report::plot::finds::{Finds, deciding_point, is_on_real_faults, mean};
use crate::report::table::one_line;
use crate::scoring::analysis::{Analysis, Answer, point_label};

pub struct Banner {
    pub headline: String,
    /// What the arms' figures are of.
    pub scope: String,
    pub arms: Vec<ArmLine>,
    pub next: Option<Step>,
    pub has_faults_to_fix: bool,
}

pub struct ArmLine {
    pub name: String,
    pub explanation: String,
    pub outcome: String,
}

pub struct Step {
    pub advice: String,
    pub commands: &'static [&'static str],
}

impl Banner {
    pub fn of(analysis: &Analysis) -> Self {
        let lines = Finds::of_arms(analysis).into_iter().map(|finds| {
            let arm = &analysis.run.experiment.arms[finds.index];
            let outcome = match &analysis.context {
                Some(context) => {
                    let policy = &context.policies[finds.index];
                    let trials = plural(policy.trials, "trial");
                    format!("It was right in {} of {trials}.", policy.right)
                }
                None => found(analysis, &finds),
            };
            ArmLine {
                name: one_line(&arm.name),
                explanation: one_line(&explanation(arm)),
                outcome: outcome + &cost(analysis, &finds),
            }
        });
        let is_context = analysis.context.is_some();
        Self {
            headline: one_line(&match is_context {
                true => analysis.verdict.sentence.clone(),
                false => headline(analysis),
            }),
            scope: one_line(&match deciding_point(analysis) {
                _ if is_context => "A verifier checks the same edits under each policy:".to_owned(),
                Some(point) => format!("In an average trial with {}:", point_label(point)),
                None if analysis.scored.len() == 1 => "In one trial:".to_owned(),
                None => "In an average trial:".to_owned(),
            }),
            arms: lines.collect(),
            next: (!is_context).then(|| next_step(analysis)),
            has_faults_to_fix: !analysis.run.is_shared()
                && (analysis.faults.iter()).any(|it| it.count(FaultStatus::Confirmed) > 0),
        }
    }
}

fn rivals<'a>(analysis: &'a Analysis) -> impl Iterator<Item = &'a Arm> {
    let arms = analysis.run.experiment.arms.iter();
    arms.filter(|arm| arm.uses_model() && Some(arm.name.as_str()) != analysis.baseline)
}

fn headline(analysis: &Analysis) -> String {
    let (verdict, base) = (&analysis.verdict, analysis.baseline.unwrap_or_default());
    let winner = verdict.winner.as_deref().unwrap_or_default();
    // Where any arm has several auditors, the verdict is about those arms alone.
    let others = match rivals(analysis).any(|arm| arm.kind != Kind::Solo) {
        true => "using more auditors",
        false => "another arm",
    };
    let with_model = (verdict.model.iter()).map(|model| format!(" with {model}"));
    let from_size = (analysis.crossovers.iter())
        .filter(|it| it.arm == winner && it.against == base)
        .filter_map(|it| Some((it.found.estimate_in_figures()?, it.axis.unit())))
        .map(|(size, unit)| format!(" from about {size} {unit} on"));
    let condition: String = with_model.chain(from_size).collect();
    match verdict.answer {
        _ if rivals(analysis).next().is_none() => {
            "This run compares nothing: that takes two arms with a model.".to_owned()
        }
        Answer::Pays => format!("{winner} pays: it finds clearly more than {base}{condition}."),
        Answer::DoesNotPay => format!("Stay with {base}: {others} does not pay here{condition}."),
        Answer::Undecided => format!("This run cannot tell whether {others} pays{condition}."),
    }
}

fn explanation(arm: &Arm) -> String {
    let count = arm.k.map_or("Several".to_owned(), |k| k.to_string());
    let division = match (arm.policy, arm.kind) {
        (Some(Policy::Fresh), _) => "It is given only the file and the task.".to_owned(),
        (Some(Policy::Author), _) => "It is also told that it wrote the edit.".to_owned(),
        (Some(Policy::Contaminated), _) => {
            "It is also shown the diff, and a report that all is fixed.".to_owned()
        }
        (_, Kind::Solo) => "One auditor checks every note against every rule.".to_owned(),
        (_, Kind::Panel) => {
            "Several auditors share out the rules, and each checks every note.".to_owned()
        }
        (_, Kind::Repeat) => format!("{count} auditors each do the whole job."),
        (_, Kind::Shard) => {
            format!("{count} auditors share out the notes, and each checks every rule.")
        }
        (_, Kind::Grid) => "Auditors share out both the notes and the rules.".to_owned(),
        (_, Kind::Lint) => "No model: only the mechanical rules.".to_owned(),
        (_, Kind::Prove) => "No model: each check is tested for whether it can fail.".to_owned(),
    };
    let additions = [
        (arm.rounds.filter(|&rounds| rounds > 1)).map(|rounds| {
            format!("It runs up to {rounds} rounds, each for what is not yet found.")
        }),
        (arm.min_votes).map(|votes| format!("A finding needs {}.", plural(votes, "vote"))),
        (arm.verifier).then(|| "Another agent tries to refute each finding.".to_owned()),
        (arm.model.as_ref()).map(|model| format!("It uses {model}.")),
        (arm.stance.as_ref()).map(|_| "It has a stance of its own.".to_owned()),
    ];
    std::iter::once(division)
        .chain(additions.into_iter().flatten())
        .join(" ")
}

fn found(analysis: &Analysis, finds: &Finds) -> String {
    let (trials, recall) = (finds.summary.trials, finds.summary.semantic);
    if trials.finished == 0 {
        return match trials.did_not_fit {
            0 => "It has finished no trial.",
            _ => "The notes do not fit its model's window.",
        }
        .to_owned();
    }
    let each = |count: usize| mean(count as f64 / trials.finished as f64);
    let counted = |count: usize, noun: &str| match count == trials.finished {
        true => format!("1 {noun}"),
        false => format!("{} {noun}s", each(count)),
    };
    let noun = match is_on_real_faults(analysis) {
        true => "known fault",
        false => "semantic defect",
    };
    let mut parts = Vec::new();
    if recall.defects > 0 {
        let all = counted(recall.defects, noun);
        parts.push(format!("{} of {all}", each(recall.hits)));
    }
    if finds.confirmed > 0 || recall.defects == 0 {
        parts.push(counted(finds.confirmed, "confirmed real fault"));
    }
    let mut text = format!("It found {}", parts.join(" and "));
    text += &format!(", with {}", counted(finds.wrong, "false alarm"));
    if finds.unjudged > 0 {
        text += &format!(" and {} not yet judged", counted(finds.unjudged, "finding"));
    }
    if trials.with_failures > 0 {
        let failed = plural(trials.with_failures, "trial");
        text += &format!("; an agent failed in {failed}");
    }
    text + "." + &misleading(analysis, finds).unwrap_or_default()
}

/// A sentence after a space. The faults name their arms over all trials, so it takes a run of one.
fn misleading(analysis: &Analysis, finds: &Finds) -> Option<String> {
    let faults = (analysis.faults.as_ref()).filter(|_| analysis.scored.len() == 1)?;
    let misleading = faults.faults.iter().filter(|it| {
        it.status == FaultStatus::Confirmed && it.harm.is_some_and(Harm::is_misleading)
    });
    let name = &*analysis.run.experiment.arms[finds.index].name;
    let all = Some(misleading.clone().count()).filter(|&all| all > 0)?;
    let found = misleading.filter(|it| it.arms.contains(&name)).count();
    Some(format!(
        " Of {} that would mislead a reader, it found {found}.",
        plural(all, "fault")
    ))
}

/// A sentence after a space, unless the arm has no cost to tell of.
fn cost(analysis: &Analysis, finds: &Finds) -> String {
    let arm = finds.summary;
    if arm.trials.finished == 0 || arm.models.is_empty() {
        return String::new();
    }
    let tokens = (arm.tokens_per_trial).map(|it| tokens_of(&arm.spend, Some(it)) + " tokens");
    let usd = (arm.usd_per_trial.filter(|_| analysis.has_a_bill()))
        .map(|usd| dollars_of(&arm.spend, Some(usd)));
    match (usd, tokens) {
        (Some(usd), Some(tokens)) => format!(" A trial cost {usd} ({tokens})."),
        (Some(cost), None) | (None, Some(cost)) => format!(" A trial cost {cost}."),
        (None, None) => " Its cost is unknown.".to_owned(),
    }
}

fn next_step(analysis: &Analysis) -> Step {
    let step = |advice: &str, commands: &'static [&'static str]| Step {
        advice: one_line(advice),
        commands,
    };
    let (verdict, arms) = (&analysis.verdict, &analysis.arms);
    let mut with_model = arms.iter().filter(|arm| !arm.models.is_empty());
    if arms.iter().any(|arm| arm.trials.unfinished > 0) {
        step("Finish the run.", &["fanaudit resume RUN"])
    } else if let Some(choice) = (verdict.export.as_ref()).filter(|it| !it.is_default) {
        let model = choice.model.as_ref().map(|model| format!(" and {model}"));
        let advice = format!("Audit with {}{}.", choice.arm, model.unwrap_or_default());
        let commands = &[
            "fanaudit report RUN --export-arm arm.toml",
            "fanaudit audit DIR --arm arm.toml",
        ];
        step(&advice, commands)
    } else if rivals(analysis).next().is_none() {
        step(
            "Run it again with two arms, such as --arms solo,panel.",
            &[],
        )
    } else if analysis.comparisons.iter().any(|it| it.added.unjudged > 0)
        || (is_on_real_faults(analysis) && arms.iter().any(|arm| arm.counts.unjudged > 0))
    {
        let advice = "Judge the findings that nobody has judged.";
        step(advice, &["fanaudit review RUN", "fanaudit report RUN"])
    } else if verdict.max_usd_per_hit.is_some() && arms.iter().any(|it| it.spend.usd.is_none()) {
        let advice = "Run it again with the model's price, which the limit on a hit's cost needs.";
        step(advice, &[])
    } else if is_on_real_faults(analysis) {
        let advice = "Compare on more notes, since the answer rests on how many faults are known.";
        step(advice, &[])
    } else if with_model.all(|arm| arm.semantic.recall.is_none_or(|recall| recall >= 0.95)) {
        let advice = "Every arm finds all or nearly all of these defects, so compare them on the \
                      real faults of your own notes.";
        step(advice, &["fanaudit compare DIR --model MODEL"])
    } else {
        let advice =
            "Measure on more defects: more trials, each on a newly planted or generated corpus.";
        step(advice, &[])
    }
}
