//! What each of `doctor`'s replies shows.

use serde::Serialize;

use super::requests::TOOL;
use crate::input::finding::parse_object;
use crate::plan::model::{Failure, Reply, Request, Stop, Tokenizer};
use Status::{Fails, Unknown, Works};

const KEY: &str = "key";
const SCHEMA: &str = "schema";
const TOOL_CALL: &str = "tool-call";
const TOKENS: &str = "token-estimate";
const CACHE: &str = "shared-cache";

type Answer = Result<Reply, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Works,
    Fails,
    Unknown,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    /// By the server's count, for the token estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_token: Option<f64>,
}

fn check(name: &'static str, status: Status, detail: impl ToString) -> Check {
    Check {
        name,
        status,
        detail: detail.to_string(),
        bytes_per_token: None,
    }
}

pub fn without_a_reply(failure: &Failure) -> Vec<Check> {
    let untried = [SCHEMA, TOOL_CALL, TOKENS, CACHE].map(|name| check(name, Unknown, "not tried"));
    [check(KEY, Fails, failure)]
        .into_iter()
        .chain(untried)
        .collect()
}

pub fn of_a_program() -> [Check; 3] {
    [TOOL_CALL, TOKENS, CACHE].map(|name| check(name, Unknown, "a program sees to this itself"))
}

pub fn key() -> Check {
    check(KEY, Works, "the model answered")
}

pub fn schema(reply: &Reply) -> Check {
    let fits = parse_object(&reply.text).is_ok_and(|object| object["findings"].is_array());
    match reply.stop {
        Stop::Done if fits => check(SCHEMA, Works, "the reply has the form that was asked for"),
        Stop::CutOff | Stop::WindowFull => check(
            SCHEMA,
            Unknown,
            "the reply was cut off; try a lower --effort",
        ),
        Stop::Refusal => check(SCHEMA, Unknown, "the model refused"),
        _ => check(
            SCHEMA,
            Fails,
            "the schema is not enforced, so a run depends on the model keeping to its prompt",
        ),
    }
}

/// `answered` is what came of sending the tool's result.
pub fn tool_call(asked: &Answer, answered: Option<&Answer>) -> Check {
    let (status, detail) = match (asked, answered) {
        (Err(failure), _) => (Fails, failure.to_string()),
        (_, Some(Err(failure))) => (Fails, format!("its result was not accepted: {failure}")),
        (Ok(reply), Some(_)) if reply.tool_calls.iter().any(|call| call.name == TOOL) => {
            (Works, "it called a tool, and took the result".to_owned())
        }
        (Ok(reply), _) if reply.stop != Stop::Done => {
            (Unknown, "the reply did not finish".to_owned())
        }
        _ => (
            Fails,
            "it did not call the tool; use --access inline".to_owned(),
        ),
    };
    check(TOOL_CALL, status, detail)
}

pub fn tokens(request: &Request, reply: &Reply) -> Check {
    let Some(counted) = reply.usage.map(|usage| usage.tokens.prompt()) else {
        return check(
            TOKENS,
            Fails,
            "the server reports no usage, so no bill can be shown",
        );
    };
    let (bytes, expected) = (request.bytes(), request.tokenizer);
    if bytes < Tokenizer::MEASURABLE_BYTES {
        return check(TOKENS, Unknown, "the window is too small to measure it");
    }
    let measured = Tokenizer::measured(bytes, counted);
    let size = (measured.bytes_per_token * 10.0).floor() / 10.0;
    let (status, advice) = if expected.falls_short_of(measured) {
        (Fails, format!("; give --bytes-per-token {size}"))
    } else if !crate::plan::cost::is_token_size(size) {
        (
            Unknown,
            "; that is too few to be the whole prompt".to_owned(),
        )
    } else if measured.falls_short_of(expected) {
        (
            Works,
            format!("; --bytes-per-token {size} would lower forecasts"),
        )
    } else {
        (Works, String::new())
    };
    let estimated = expected.tokens_in(bytes);
    let detail = format!("{estimated} tokens were estimated and {counted} counted{advice}");
    Check {
        bytes_per_token: Some(size),
        ..check(TOKENS, status, detail)
    }
}

pub fn cache(second: &Answer, is_expected: bool) -> Check {
    let tokens = match second {
        Ok(reply) => reply.usage.map(|usage| usage.tokens).unwrap_or_default(),
        Err(failure) => return check(CACHE, Fails, failure),
    };
    let (read, prompt) = (tokens.cache_read, tokens.prompt());
    let detail = format!("a second agent read {read} of {prompt} tokens from the cache");
    if read > prompt / 2 {
        check(CACHE, Works, detail)
    } else if is_expected {
        check(
            CACHE,
            Fails,
            detail + ", so each agent of a panel may pay in full",
        )
    } else {
        check(
            CACHE,
            Unknown,
            detail + "; this server may not report its cache",
        )
    }
}
