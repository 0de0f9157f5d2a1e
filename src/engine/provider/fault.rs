//! Decides what a fault means: retry, slow down, give up this request, or stop the run.
//!
//! One classifier serves every provider, because gateways pass on each other's errors.

use std::fmt::{self, Display};
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::FailureKind::{Fatal, Rejected, Throttled, TooLong, Transient};
use super::response::{items_of, text_of};
use super::{Failure, FailureKind, Reply, Stop, usage};
use crate::plan::cost::Usage;

/// No wait helps, whatever the status says.
const OUT_OF_MONEY: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "billing_not_active",
    "billing_error",
    "spend_limit_",
    "specified api usage limits",
    "specified workspace api usage limits",
    "hit your usage limit",
    "hit your limit",
];

/// How Claude Code and Codex say the same. A server's passing limit may use these words too, as
/// Gemini's "Quota exceeded" does.
const PLAN_USED_UP: &[&str] = &[
    "you've hit your",
    "you've reached your",
    "out of usage",
    "out of extra usage",
    "seat type doesn't include",
    "usage allocation has been disabled",
    "usage limit is set to",
    "requires usage credits",
    "quota exceeded",
    "out of credits",
    "spend cap",
];

/// The provider's policy stopped this prompt or reply, and would again.
const BLOCKED: &[&str] = &[
    "bio_policy",
    "cyber_policy",
    "misalignment_policy_violation",
    "content_policy_violation",
    "content_filter",
];

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "request_too_large",
    "input_too_large",
    "exceeds the maximum length of",
    "prompt is too long",
    "prompt too long",
    "ran out of room in the model",
    "maximum context length",
    "exceeds the context",
    "exceeds the available context",
    "longer than the context length",
    "exceed context limit",
    "exceeds the maximum number of tokens",
];

/// Some servers report these with a 400 or a 500.
const MISCONFIGURED: &[&str] = &[
    "authentication_error",
    "permission_error",
    "not_found_error",
    "invalid_api_key",
    "invalid api key",
    "api key not valid",
    "valid api key",
    "not logged in",
    "401 unauthorized",
    "model_not_found",
    "not a valid model",
    "does not support tools",
    "does not support thinking",
    "requires --jinja",
    "--enable-auto-tool-choice",
    "requires more system memory",
    // An agent CLI that is too old for one of its flags.
    "error: unknown option",
    "error: unexpected argument",
];

const THROTTLED: &[&str] = &["rate_limit", "rate limit", "too many requests"];
const INVALID: &[&str] = &["invalid_request", "invalid_prompt"];

impl Failure {
    /// The request was turned away before any work was done.
    pub(super) fn unbilled(kind: FailureKind, message: impl Display) -> Self {
        Self {
            usage: Some(Usage::default()),
            ..Self::perhaps_billed(kind, message)
        }
    }

    pub(super) fn perhaps_billed(kind: FailureKind, message: impl Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            retry_after_ms: None,
            usage: None,
        }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// A response that broke off or makes no sense.
pub(super) fn garbled(message: impl Display) -> Failure {
    Failure::perhaps_billed(Transient, message)
}

pub(super) fn ended_early() -> Failure {
    garbled("the stream ended before the reply did")
}

fn mentions(description: &str, phrases: &[&str]) -> bool {
    let description = description.to_lowercase().replace('’', "'");
    phrases.iter().any(|phrase| description.contains(phrase))
}

/// A block by policy comes as an error, and is the model's refusal all the same.
pub(super) fn refusal_if_blocked(failure: Failure) -> Result<Reply, Failure> {
    if failure.kind != Rejected || !mentions(&failure.message, BLOCKED) {
        return Err(failure);
    }
    Ok(Reply {
        text: failure.message,
        stop: Stop::Refusal,
        usage: failure.usage,
        ..Reply::default()
    })
}

/// As `classify`, for what an agent program said.
pub(super) fn classify_for_program(status: Option<u16>, description: &str) -> FailureKind {
    match mentions(description, PLAN_USED_UP) {
        true => Fatal,
        false => classify(status, description),
    }
}

/// `description` is whatever the other side said, error codes included.
fn classify(status: Option<u16>, description: &str) -> FailureKind {
    let mentions = |phrases| mentions(description, phrases);
    match status {
        _ if mentions(OUT_OF_MONEY) => Fatal,
        Some(429) => Throttled,
        _ if mentions(OVERFLOW) => TooLong,
        _ if mentions(BLOCKED) => Rejected,
        _ if mentions(MISCONFIGURED) => Fatal,
        Some(401..=405 | 407) => Fatal,
        Some(413) => TooLong,
        Some(408 | 409 | 500..) => Transient,
        Some(_) => Rejected,
        None if mentions(THROTTLED) => Throttled,
        None if mentions(INVALID) => Rejected,
        None => Transient,
    }
}

pub(super) fn of_status(status: u16, headers: &HeaderMap, body: &[u8]) -> Failure {
    let parsed = serde_json::from_slice(body).ok();
    let error = parsed.as_ref().map(|body| error_in(body).unwrap_or(body));
    let description = error.map_or_else(|| String::from_utf8_lossy(body).into_owned(), describe);
    let kind = match (
        classify(Some(status), &description),
        header(headers, "x-should-retry"),
    ) {
        (Transient | Throttled, Some("false")) => Rejected,
        (Rejected, Some("true")) => Transient,
        (kind, _) => kind,
    };
    // A gateway that gave up waiting may have left the model working.
    let turned_away = !matches!(status, 504 | 524);
    Failure {
        kind,
        message: format!("HTTP {status}: {description}"),
        retry_after_ms: retry_after(headers).or_else(|| retry_delay(error?)),
        usage: turned_away.then(Usage::default),
    }
}

/// Fails if a body or an event that came with status 200 reports an error.
pub(super) fn check(body: &Value) -> Result<(), Failure> {
    let Some(error) = error_in(body) else {
        return Ok(());
    };
    let status = error["code"]
        .as_u64()
        .filter(|code| (400..600).contains(code));
    let description = describe(error);
    let kind = classify(status.map(|status| status as u16), &description);
    let counts = &body.get("response").unwrap_or(body)["usage"];
    Err(Failure {
        retry_after_ms: retry_delay(error),
        usage: usage::of_responses(counts).or_else(|| usage::of_chat_completions(counts)),
        ..Failure::perhaps_billed(kind, description)
    })
}

pub(super) fn of_transport(error: reqwest::Error, peer: &str, timeout: Duration) -> Failure {
    let (never_connected, timed_out) = (error.is_connect(), error.is_timeout());
    let error = anyhow::Error::new(error.without_url());
    let cause = error.root_cause().to_string();
    if never_connected {
        let kind = if cause.contains("certificate") {
            Fatal
        } else {
            Transient
        };
        Failure::unbilled(kind, format!("cannot connect to {peer}: {cause}"))
    } else if timed_out {
        garbled(format!("{peer} was silent for {timeout:?}"))
    } else {
        garbled(format!("the connection to {peer} broke: {cause}"))
    }
}

fn error_in(body: &Value) -> Option<&Value> {
    // Gemini wraps its errors in an array.
    let body = body.get(0).unwrap_or(body);
    let nested = [body, &body["choices"][0], &body["response"]]
        .into_iter()
        .map(|holder| &holder["error"])
        .find(|error| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty()));
    nested.or((body["type"] == "error" || body["object"] == "error").then_some(body))
}

/// The message of an error, then its codes.
fn describe(error: &Value) -> String {
    let Some(message) = error.as_str().or(error["message"].as_str()) else {
        return error.to_string();
    };
    let codes = [
        &error["type"],
        &error["code"],
        &error["status"],
        &error["details"]["error_code"],
        &error["metadata"]["raw"],
    ];
    let codes: Vec<_> = codes.into_iter().filter_map(Value::as_str).collect();
    if codes.is_empty() {
        message.to_owned()
    } else {
        format!("{message} [{}]", codes.join(", "))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// Gemini names its wait in the body, as `"41s"`.
fn retry_delay(error: &Value) -> Option<u64> {
    items_of(&error["details"]).iter().find_map(|detail| {
        let seconds: f64 = text_of(&detail["retryDelay"])
            .strip_suffix('s')?
            .parse()
            .ok()?;
        (seconds >= 0.0).then(|| (seconds * 1000.0).ceil() as u64)
    })
}

fn retry_after(headers: &HeaderMap) -> Option<u64> {
    let number = |name| {
        let number: f64 = header(headers, name)?.parse().ok()?;
        (number.is_finite() && number >= 0.0).then_some(number)
    };
    let until_date = || {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        let wait = date.duration_since(SystemTime::now()).unwrap_or_default();
        Some(wait.as_secs_f64())
    };
    number("retry-after-ms")
        .or_else(|| Some(number("retry-after").or_else(until_date)? * 1000.0))
        .map(|milliseconds| milliseconds.ceil() as u64)
}
