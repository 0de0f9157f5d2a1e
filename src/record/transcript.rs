//! An agent's requests and replies, for reading.

use anyhow::Result;

use super::index::AgentLog;
use super::journal::{Answer, Event};
use super::run::Message;
use crate::plan::model::Turn;

impl AgentLog {
    /// The corpus is only pointed to: it is the same for many agents, and may be large.
    pub fn transcript(&self) -> Result<Vec<Message>> {
        let Some((folder, journal)) = self.store.as_deref() else {
            return Ok(Vec::new());
        };
        let mut messages = Vec::new();
        let mut say = |role, text| messages.push(Message { role, text });
        let mut shown_turn = None;
        for attempt in &self.attempts {
            let is_new_turn = shown_turn.replace(attempt.turn) != Some(attempt.turn);
            if is_new_turn && let Event::Sent(sent) = journal.event(attempt.sent)? {
                if let Some(prompt) = sent.prompt {
                    say("system", folder.get_text(&prompt.system)?);
                    say(
                        "corpus",
                        format!("Saved in the run folder as {}.", prompt.shared.path()),
                    );
                    say("user", folder.get_text(&prompt.task)?);
                }
                match sent.added {
                    Some(Turn::User(text)) => say("user", text),
                    Some(Turn::ToolResults(results)) => {
                        results
                            .into_iter()
                            .for_each(|result| say("tool", result.content));
                    }
                    Some(Turn::Assistant { .. }) | None => {}
                }
            }
            match attempt
                .answer
                .map(|answer| journal.event(answer.span))
                .transpose()?
            {
                Some(Event::Answered(answered)) => match answered.answer {
                    Answer::Reply(reply) | Answer::Reused(reply) => {
                        let calls = reply
                            .tool_calls
                            .iter()
                            .map(|call| format!("\n{} {}", call.name, call.arguments));
                        say("assistant", reply.text + &calls.collect::<String>());
                    }
                    Answer::Failure(failure) => say("service", failure.message),
                },
                _ => say(
                    "service",
                    "This call was lost: no answer is on record.".to_owned(),
                ),
            }
        }
        Ok(messages)
    }
}
