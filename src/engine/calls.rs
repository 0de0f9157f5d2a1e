//! One agent's calls to its model: replay, the shared cache, the budget, the journal and retries.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::budget::{self, Charge};
use super::models::Model;
use super::prefix_cache::{PrefixCache, PrefixUse};
use super::provider::FirstOutput;
use super::spender::{Halt, Spender};
use crate::base::file::{create_folder_for, write_whole};
use crate::base::text;
use crate::plan::agent::{Caller, Ending, Kept, Stopped};
use crate::plan::cost::{Day, Price, Tokens, Usage};
use crate::plan::model::{Failure, FailureKind, Reply, Request, Stop, Tokenizer, Turn};
use crate::record::index::{AgentLog, Saved};
use crate::record::journal::{Answer, Answered, Event, PromptParts, Sent};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A service that asks for a longer wait is left to `resume`.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct AgentCalls<'a> {
    pub spender: &'a Spender<'a>,
    pub model: &'a Model,
    pub agent: &'a str,
    pub nonce: &'a str,
    pub rank: usize,
    /// Its number among the copies of one task, from 1.
    pub copy: Option<usize>,
    pub log: Option<&'a AgentLog>,
    pub cache: Option<&'a PrefixCache>,
    /// The text of every reply so far, by turn.
    pub texts: Vec<(u32, String)>,
    /// Replies to keep for later runs if the agent ends well.
    pub fresh: Vec<(PathBuf, Kept)>,
    /// The files of the replies that earlier runs kept.
    pub reused: Vec<PathBuf>,
}

impl Caller for AgentCalls<'_> {
    async fn call(&mut self, turn: u32, request: &Request) -> Result<Reply, Stopped> {
        let saved = self.log.map_or(Ok(None), |log| log.saved(turn));
        let reply = match self.saving(saved)? {
            Some(Saved::Reply(reply)) => *reply,
            Some(Saved::TooLong) => return Err(Stopped::TooLong),
            None => self.reuse_or_ask(turn, request).await?,
        };
        if reply.tool_calls.is_empty() {
            self.texts.push((turn, reply.text.clone()));
        }
        Ok(reply)
    }
}

impl AgentCalls<'_> {
    fn saving<T>(&self, result: Result<T>) -> Result<T, Stopped> {
        self.spender
            .or_stop(result)
            .ok_or(Stopped::Open(Ending::Unfinished))
    }

    async fn reuse_or_ask(&mut self, turn: u32, request: &Request) -> Result<Reply, Stopped> {
        let Some(folder) = self.spender.reuse else {
            return self.ask(turn, request).await;
        };
        // Copies of one task are separate rolls, so the number is part of what must match.
        let copy = self.copy.map(|number| format!("copy-{number}"));
        let workspace = request.explore.then(|| request.workspace.hash());
        let Request {
            system,
            shared,
            task,
            turns,
            tools,
            ..
        } = request;
        let asked = json!([
            self.model.fingerprint,
            copy,
            system,
            Kept::key(shared),
            task,
            turns,
            tools,
            workspace
        ]);
        let path = folder.join(text::sha256(asked.to_string()) + ".json");
        let kept = std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Kept>(&bytes).ok())
            .filter(|kept| kept.is_true_of(shared));
        let Some(Kept { reply, .. }) = kept else {
            let reply = self.ask(turn, request).await?;
            self.fresh.push((path, Kept::new(reply.clone(), shared)));
            return Ok(reply);
        };
        self.reused.push(path);
        self.saving(self.log_sent(turn, request, Tokens::default()))?;
        self.saving(self.log_answer(Answer::Reused(reply.clone())))?;
        Ok(reply)
    }

    pub fn keep_for_reuse(&self) -> Result<()> {
        for (path, kept) in self
            .fresh
            .iter()
            .filter(|(_, kept)| kept.reply.stop != Stop::Unusable)
        {
            create_folder_for(path)?;
            write_whole(path, &serde_json::to_string(kept)?)?;
        }
        Ok(())
    }

    /// Lets the next run ask afresh. The folder may be read-only, which is no reason to stop.
    pub fn forget_reused(&self) {
        for path in &self.reused {
            let _ = std::fs::remove_file(path);
        }
    }

    async fn ask(&self, turn: u32, request: &Request) -> Result<Reply, Stopped> {
        let mut retries = 0;
        loop {
            let failure = match self.attempt(turn, request).await? {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let wait =
                wait_before_retry(&failure, retries).filter(|_| retries < self.spender.retries);
            let said = format!("{}: {}", self.agent, failure.message);
            match (failure.kind, wait) {
                (FailureKind::Awaiting, _) => return Err(Stopped::Open(Ending::Awaited)),
                (FailureKind::TooLong, _) => {
                    self.spender.progress.notice(&format!("too long: {said}"));
                    return Err(Stopped::TooLong);
                }
                (FailureKind::Fatal, _) => return Err(Stopped::Open(Ending::ServiceFailed)),
                (FailureKind::Rejected, _) | (_, None) => {
                    self.spender.progress.notice(&format!("failed: {said}"));
                    return Err(Stopped::Open(Ending::ServiceFailed));
                }
                (FailureKind::Transient | FailureKind::Throttled, Some(wait)) => {
                    retries += 1;
                    let (most, seconds) = (self.spender.retries, wait.as_secs_f64());
                    self.spender
                        .progress
                        .notice(&format!("retry {retries}/{most} in {seconds:.1} s: {said}"));
                    let mut halt = self.spender.halt.subscribe();
                    let _ = tokio::time::timeout(wait, halt.wait_for(Option::is_some)).await;
                }
            }
        }
    }

    async fn attempt(
        &self,
        turn: u32,
        request: &Request,
    ) -> Result<Result<Reply, Failure>, Stopped> {
        let spender = self.spender;
        let may_go_on = || {
            spender
                .stopped()
                .map_or(Ok(()), |ending| Err(Stopped::Open(ending)))
        };
        let (permit, cache_use) = match self.cache {
            Some(cache) => {
                let (permit, cache_use) = cache.enter(&spender.throttle, self.rank).await;
                (permit, Some(cache_use))
            }
            None => (spender.throttle.enter(self.rank).await, None),
        };
        may_go_on()?;
        let (price, excess) = (self.model.price_on(Day::today()), &self.model.excess);
        let (reserved, price) = (
            excess.of_tokens(budget::most_tokens(request)),
            price.as_ref(),
        );
        let most = Charge::of(&reserved, None, price).dearer_by(excess.of_usd());
        if self.model.traits.own_tools && spender.budget.take_overrun_warning() {
            spender.progress.notice(
                "note: an agent that runs its own loop reports its usage only at its end, \
                 so those that are running can overrun the cap",
            );
        }
        if let Err(why) = spender.budget.reserve(most).await {
            spender.stop(Halt::Budget(why));
            return Err(Stopped::Open(Ending::BudgetSpent));
        }
        if let Err(stopped) =
            may_go_on().and_then(|()| self.saving(self.log_sent(turn, request, reserved)))
        {
            spender.budget.settle(most, Charge::default());
            return Err(stopped);
        }

        let release_others = || cache_use.iter().for_each(PrefixUse::reply_started);
        let request = Request {
            id: text::sha256(format!("{} {} {turn}", self.nonce, self.agent))[..16].to_owned(),
            system: format!("{}\n{}", self.nonce, request.system).into(),
            ..request.clone()
        };
        let first_output = FirstOutput::new(&release_others);
        let result = self.model.provider.call(&request, &first_output).await;

        let (usage, answer) = match &result {
            Ok(reply) => (reply.usage, Answer::Reply(reply.clone())),
            Err(failure) => (failure.usage, Answer::Failure(failure.clone())),
        };
        if let Some(usage) = usage.filter(|_| !self.model.traits.own_tools) {
            self.correct_estimates(&request, &usage, price);
        }
        // A packet that is out will be answered, so what was set aside for it stays so.
        let is_out = matches!(&result, Err(failure) if failure.kind == FailureKind::Awaiting);
        let known = usage.as_ref().filter(|_| !is_out);
        spender
            .budget
            .settle(most, Charge::of(&reserved, known, price));
        match &result {
            Ok(_) => permit.succeeded(),
            Err(failure) if failure.kind == FailureKind::Throttled => permit.throttled(),
            Err(failure) if failure.kind == FailureKind::Fatal => {
                spender.stop(Halt::Failed(failure.message.clone()))
            }
            Err(_) => {}
        }
        self.saving(self.log_answer(answer))?;
        Ok(result)
    }

    fn correct_estimates(&self, request: &Request, usage: &Usage, price: Option<&Price>) {
        (self.model.excess).observe(&budget::most_tokens(request), usage, price);
        let (bytes, expected) = (request.bytes(), request.tokenizer);
        let measured = Tokenizer::measured(bytes, usage.tokens.prompt());
        if bytes >= Tokenizer::MEASURABLE_BYTES
            && expected.falls_short_of(measured)
            && !self.model.is_estimate_corrected.replace(true)
        {
            self.spender.progress.notice(&format!(
                "note: the server counts a token for every {0:.1} bytes, not {1}; \
                 --bytes-per-token {0:.1} corrects forecasts and shards",
                measured.bytes_per_token, expected.bytes_per_token
            ));
        }
    }

    fn log_sent(&self, turn: u32, request: &Request, reserved: Tokens) -> Result<()> {
        let folder = self.spender.folder;
        let prompt = || -> Result<_> {
            Ok(PromptParts {
                system: folder.put_text(&request.system)?,
                shared: folder.put_text(&request.shared)?,
                task: folder.put_text(&request.task)?,
                form: folder.put(&Form {
                    tools: &request.tools,
                    schema: &request.schema,
                })?,
            })
        };
        self.spender.journal.append(&Event::Sent(Sent {
            agent: self.agent.to_owned(),
            turn,
            at_ms: now_ms(),
            reserved,
            prompt: request.turns.is_empty().then(prompt).transpose()?,
            added: request
                .turns
                .last()
                .filter(|last| !matches!(last, Turn::Assistant { .. }))
                .cloned(),
        }))
    }

    fn log_answer(&self, answer: Answer) -> Result<()> {
        let answered = Answered {
            agent: self.agent.to_owned(),
            at_ms: now_ms(),
            answer,
        };
        self.spender.journal.append(&Event::Answered(answered))
    }
}

#[derive(serde::Serialize)]
struct Form<'a> {
    tools: &'a [crate::plan::model::ToolSpec],
    schema: &'a crate::plan::model::ReplySchema,
}

fn now_ms() -> u64 {
    jiff::Timestamp::now().as_millisecond().unsigned_abs()
}

/// What the service asks for, or else a doubling wait, less up to a quarter so that agents part.
fn wait_before_retry(failure: &Failure, retries: u32) -> Option<Duration> {
    let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
    let backoff = (FIRST_WAIT * (1 << retries.min(8)))
        .min(LONGEST_BACKOFF)
        .mul_f64(1.0 - jitter / 4.0);
    Some(
        failure
            .retry_after_ms
            .map_or(backoff, Duration::from_millis),
    )
    .filter(|&wait| wait <= LONGEST_WAIT)
}
