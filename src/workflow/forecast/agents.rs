//! The expected calls of one arm in one trial, from the prompts that it would really send.

use anyhow::Result;
use itertools::Itertools;

use super::Bill;
use crate::defects::context::ContextTask;
use crate::plan::agent::{Access, Brief, Conditions, Limits, OnFullWindow};
use crate::plan::arm::{Arm, Task};
use crate::plan::cost::{Price, Prices, Tokens};
use crate::plan::experiment::{Experiment, Purpose, Source};
use crate::plan::model::{self, Traits};
use crate::plan::source::Material;
use crate::plan::stage::{self, Guess, Stage, judge};

/// A reply's reasoning and frame, before any finding.
const REPLY_TOKENS: u64 = 1_500;
const FINDING_TOKENS: u64 = 200;
const TOOL_TURN_TOKENS: u64 = 200;
/// Of notes, for one fault that an exhaustive auditor reports where no key says how many there are.
const BYTES_PER_FAULT: usize = 4_000;
const FILES_PER_TURN: usize = 8;
/// No tokenizer gives numbered Markdown more.
const MOST_BYTES_PER_TOKEN: f64 = 4.5;

pub fn assumptions(experiment: &Experiment, prices: &Prices) -> Result<Vec<String>> {
    let mut assumptions = Vec::new();
    for model in experiment.models() {
        let limits = experiment.agents.limits(&model, prices.get(&model))?;
        assumptions.push(format!(
            "For {model}, a token is {} bytes and a reply's limit is {} tokens.",
            limits.tokenizer.bytes_per_token, limits.max_output_tokens
        ));
    }
    assumptions.extend(assumptions_on_agents(experiment));
    Ok(assumptions)
}

fn assumptions_on_agents(experiment: &Experiment) -> Vec<String> {
    let explores = experiment.agents.access == Access::Tools
        || experiment.source == Source::Context(ContextTask::Command);
    let stages = experiment.arms.iter().flat_map(|arm| stage::of(arm, None));
    let guessed = stages
        .filter_map(|stage| Some(stage.guess(None)?.assumption))
        .unique();
    [
        Some(format!(
            "A reply takes {REPLY_TOKENS} tokens, and {FINDING_TOKENS} more for each \
             defect in its task. No reply is bounced."
        )),
        matches!(experiment.source.purpose(), Purpose::Audit | Purpose::Compare).then(|| format!("Every {BYTES_PER_FAULT} bytes of notes hold one fault; more would cost a judge more.")),
        experiment.arms.iter().any(|arm| arm.rounds() > 1).then(|| "Every round is run.".to_owned()),
        explores.then(|| {
            format!("An agent with tools reads each file once, {FILES_PER_TURN} to a turn.")
        }),
    ]
    .into_iter()
    .flatten()
    .chain(guessed)
    .chain(
        experiment
            .is_adaptive()
            .then(|| "Every point gets every trial; an adaptive sweep spends less.".to_owned()),
    )
    .collect()
}

/// One trial's material and the model that works on it.
pub struct Forecaster<'a> {
    experiment: &'a Experiment,
    pub material: &'a Material,
    traits: Traits,
    price: Option<&'a Price>,
    pub limits: Limits,
}

impl<'a> Forecaster<'a> {
    pub fn new(
        experiment: &'a Experiment,
        material: &'a Material,
        model: &str,
        price: Option<&'a Price>,
    ) -> Result<Self> {
        let traits = model::traits(model)?;
        Ok(Self {
            experiment,
            material,
            traits,
            price,
            limits: experiment.agents.limits(model, price)?,
        })
    }

    pub fn with_room_for_reply(&self) -> Self {
        let window = self
            .limits
            .window
            .map(|window| window - self.limits.max_output_tokens.min(window / 4));
        Self {
            limits: Limits {
                window,
                ..self.limits
            },
            ..*self
        }
    }

    pub fn bill(&self, arm: &Arm) -> Bill {
        let findings = self.material.key.as_ref().map(|key| key.defects.len());
        let mut bill = Bill::NOTHING;
        for stage in stage::of(arm, self.material.recheck.as_ref()) {
            match stage.guess(findings) {
                Some(guess) => bill.add(&self.guessed(&guess)),
                None => bill.add(&self.briefed(arm, &*stage)),
            }
            if bill.calls == 0 {
                break;
            }
        }
        bill
    }

    /// Of the judge, where this is the run's largest corpus and no verdict is reused.
    pub fn judge_bill(&self) -> Bill {
        self.guessed(&judge::guess(
            self.faults_in(&Task::default()),
            &self.limits,
        ))
    }

    fn faults_in(&self, task: &Task) -> usize {
        let corpus = &self.material.corpus;
        let bytes = |path: &str| corpus.text(path).map_or(0, str::len);
        let bytes: usize = match &task.shard {
            Some(shard) => shard.judge.iter().map(|it| bytes(it)).sum(),
            None => corpus.documents().map(bytes).sum(),
        };
        bytes.div_ceil(BYTES_PER_FAULT)
    }

    pub fn briefed(&self, arm: &Arm, stage: &dyn Stage) -> Bill {
        let inputs = self.material.inputs();
        let conditions = Conditions {
            gates: &self.material.gates,
            access: self.experiment.agents.access,
            stance: self.experiment.stance_for(arm),
            own_tools: self.traits.own_tools,
            limits: self.limits,
        };
        let mut bill = Bill::NOTHING;
        let tasks = stage.tasks(
            &self.material.tasks(arm),
            &stage::awaited_handover(),
            inputs,
        );
        for tasks in tasks.chunk_by(Task::shares_documents) {
            let briefing = stage.briefing(&tasks[0], inputs, conditions);
            for (index, task) in tasks.iter().enumerate() {
                let is_warm =
                    (tasks.len() > 1 || arm.rounds() > 1).then_some(index > 0 || task.round() > 1);
                bill.add(&self.agent(
                    &briefing(task),
                    is_warm,
                    self.defects_in(task) + task.claims.len() as u64,
                ));
            }
        }
        bill
    }

    fn guessed(&self, guess: &Guess) -> Bill {
        let mut bill = Bill::NOTHING;
        for call in &guess.calls {
            let tokens = Tokens {
                input: call.prompt_tokens,
                output: self.reply(call.entries),
                ..Tokens::default()
            };
            bill.add(&Bill {
                agents: 1,
                ..self.call(tokens)
            });
        }
        bill
    }

    fn defects_in(&self, task: &Task) -> u64 {
        let rules = task.checklist(&self.material.checklist);
        if self.material.key.is_none() {
            let all = self.material.checklist.rules().count();
            return (self.faults_in(task) * rules.rules().count()).div_ceil(all.max(1)) as u64;
        }
        let defects = self.material.key.iter().flat_map(|key| &key.defects);
        let found = defects.filter(|defect| {
            rules.rule(&defect.rule).is_some()
                && defect.at.iter().any(|place| task.judges(&place.file))
        });
        found.count() as u64
    }

    fn reply(&self, findings: u64) -> u64 {
        (REPLY_TOKENS + findings * FINDING_TOKENS).min(self.limits.max_output_tokens)
    }

    /// `is_warm` is `None` for an agent that shares its prefix with no other.
    fn agent(&self, brief: &Brief, is_warm: Option<bool>, findings: u64) -> Bill {
        let prompt = brief.prompt.estimate_tokens(self.limits.tokenizer);
        if self.limits.window.is_some_and(|window| prompt > window) {
            return Bill {
                agents: 1,
                too_long: 1,
                ..Bill::NOTHING
            };
        }
        let prefix = prompt - self.limits.tokenizer.estimate(&brief.prompt.task);
        let mut cached = if is_warm == Some(true) { prefix } else { 0 };
        let mut bill = Bill {
            agents: 1,
            ..Bill::NOTHING
        };
        let mut history = prompt;
        for read in self.reads(brief) {
            bill.add(&self.call(self.split(history, cached, history, TOOL_TURN_TOKENS)));
            cached = history;
            history += TOOL_TURN_TOKENS + read;
            if let Some(window) = self.limits.window.filter(|&window| history > window) {
                bill.window_filled = u64::from(
                    brief.tools.is_some() && self.limits.on_full_window == OnFullWindow::Fail,
                );
                history = window;
            }
        }
        let worth_caching = match (history > prompt, is_warm) {
            (true, _) => history,
            (false, Some(_)) => prefix,
            (false, None) => 0,
        };
        bill.add(&self.call(self.split(history, cached, worth_caching, self.reply(findings))));
        Bill {
            low_usd: self.least_usd(prompt, if is_warm == Some(true) { prefix } else { 0 }),
            ..bill
        }
    }

    /// Of an agent that replies at once with nothing, and pays for no write.
    fn least_usd(&self, prompt: u64, cached: u64) -> Option<f64> {
        let fewer = (self.limits.tokenizer.bytes_per_token / MOST_BYTES_PER_TOKEN).min(0.9);
        let [prompt, cached] = [prompt, cached].map(|tokens| (tokens as f64 * fewer) as u64);
        Some(self.price?.usd(&self.split(prompt, cached, 0, 0)))
    }

    /// The tokens that each turn with tools brings in.
    fn reads(&self, brief: &Brief) -> Vec<u64> {
        if brief.tools.is_none() && !brief.explore {
            return Vec::new();
        }
        let files: Vec<u64> = brief
            .workspace
            .texts()
            .map(|(_, text)| self.limits.tokenizer.estimate(text))
            .collect();
        let turns = self.limits.max_turns as usize - 1;
        files
            .chunks(FILES_PER_TURN)
            .take(turns)
            .map(|batch| batch.iter().sum())
            .collect()
    }

    /// Sorts a prompt into token classes: the cache holds `cached`, and will hold `to_cache`.
    fn split(&self, prompt: u64, cached: u64, to_cache: u64, output: u64) -> Tokens {
        let least = self
            .price
            .and_then(|price| price.min_cache_tokens)
            .unwrap_or(0);
        let kept = |tokens: u64| {
            if self.traits.caches && tokens >= least {
                tokens
            } else {
                0
            }
        };
        let cache_read = kept(cached);
        let is_write_billed = self.price.is_some_and(|price| price.cache_write.is_some());
        let cache_write = if is_write_billed {
            kept(to_cache).saturating_sub(cache_read)
        } else {
            0
        };
        Tokens {
            input: prompt - cache_read - cache_write,
            cache_write,
            cache_read,
            output,
        }
    }

    fn call(&self, tokens: Tokens) -> Bill {
        let tokenizer = self.limits.tokenizer;
        let most = tokenizer.most_for(
            tokenizer.bytes_in(tokens.prompt()),
            self.limits.max_output_tokens,
        );
        let high_usd = (self.price).map(|price| price.ceiling(most.input, most.output));
        Bill {
            reserve: (most.total(), high_usd.unwrap_or(0.0)),
            calls: 1,
            tokens,
            usd: self.price.map(|price| price.usd(&tokens)),
            low_usd: high_usd.and(Some(0.0)),
            high_usd,
            ..Bill::NOTHING
        }
    }
}
