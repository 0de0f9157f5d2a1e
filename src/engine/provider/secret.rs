//! Keeps credentials out of everything that a provider hands back.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde_json::Value;

use super::{Attempt, Failure, FirstOutput, Provider, Reply, Request, fault};

const REDACTED: &str = "REDACTED";
const MAX_MESSAGE_CHARS: usize = 600;

/// Local servers take stand-in keys such as `x` or `ollama`. Hiding those would garble messages,
/// and would corrupt the quotes in a reply.
const SHORTEST_IN_MESSAGE: usize = 4;
const SHORTEST_IN_REPLY: usize = 16;

/// A `--base-url` as it may be shown or saved. One without credentials is returned unchanged.
pub(super) fn redact_url(url: &str) -> String {
    let Some(mut parsed) = Url::parse(url).ok().filter(Url::has_host) else {
        let may_hold_secret = url.contains(['@', '?']);
        return if may_hold_secret { REDACTED } else { url }.to_owned();
    };
    if in_url(&parsed).is_empty() {
        return url.to_owned();
    }
    // These fail only for a URL without a host.
    let _ = parsed.set_username("");
    let _ = parsed.set_password(None);
    let shown = |(name, value): (_, _)| match is_public_parameter(name) {
        true => format!("{name}={value}"),
        false => format!("{name}={REDACTED}"),
    };
    let query = parsed.query().map(|query| {
        let parameters: Vec<_> = parameters(query).map(shown).collect();
        parameters.join("&")
    });
    parsed.set_query(query.as_deref());
    parsed.into()
}

/// The credentials that a child program inherits, and so might print.
pub(super) fn in_environment() -> Vec<String> {
    let is_credential = |name: &str| {
        let endings = ["KEY", "TOKEN", "SECRET", "PASSWORD"];
        endings.iter().any(|ending| name.ends_with(ending))
    };
    std::env::vars_os()
        .filter(|(name, _)| is_credential(&name.to_string_lossy().to_uppercase()))
        .map(|(_, value)| value.to_string_lossy().trim().to_owned())
        .collect()
}

/// The user name, password and query values of `url`, both as written and decoded.
pub(super) fn in_url(url: &Url) -> Vec<String> {
    parameters(url.query().unwrap_or_default())
        .filter(|(name, _)| !is_public_parameter(name))
        .map(|(_, value)| value)
        .chain([url.username(), url.password().unwrap_or_default()])
        .filter(|secret| !secret.is_empty())
        .flat_map(|secret| {
            [
                secret.into(),
                percent_decode_str(secret).decode_utf8_lossy(),
            ]
        })
        .map(String::from)
        .collect()
}

fn parameters(query: &str) -> impl Iterator<Item = (&str, &str)> {
    query
        .split('&')
        .map(|pair| pair.split_once('=').unwrap_or(("", pair)))
}

fn is_public_parameter(name: &str) -> bool {
    name == "api-version"
}

/// Wraps `provider` so that no reply or failure of it holds one of `secrets`.
pub(super) fn guard(
    provider: impl Provider + 'static,
    mut secrets: Vec<String>,
) -> Arc<dyn Provider> {
    // Longest first, in case one holds another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    Arc::new(Guarded { provider, secrets })
}

struct Guarded<P> {
    provider: P,
    secrets: Vec<String>,
}

impl<P> Guarded<P> {
    fn hide(&self, text: &mut String, shortest: usize) {
        for secret in &self.secrets {
            if secret.len() >= shortest && text.contains(secret) {
                *text = text.replace(secret, REDACTED);
            }
        }
    }

    fn hide_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.hide(text, SHORTEST_IN_REPLY),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_within(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.hide_within(item)),
            _ => {}
        }
    }

    fn clean_reply(&self, mut reply: Reply) -> Reply {
        self.hide(&mut reply.text, SHORTEST_IN_REPLY);
        for call in &mut reply.tool_calls {
            self.hide(&mut call.arguments, SHORTEST_IN_REPLY);
        }
        self.hide_within(&mut reply.raw);
        self.hide_within(&mut reply.raw_usage);
        reply
    }

    /// Shortens only after hiding, since half a secret would no longer be recognised.
    fn clean_failure(&self, mut failure: Failure) -> Failure {
        let message = &mut failure.message;
        self.hide(message, SHORTEST_IN_MESSAGE);
        if let Some((end, _)) = message.char_indices().nth(MAX_MESSAGE_CHARS) {
            message.replace_range(end.., "…");
        }
        let words: Vec<_> = message.split_whitespace().collect();
        *message = crate::base::text::printable(&words.join(" "));
        failure
    }
}

impl<P: Provider> Provider for Guarded<P> {
    fn call<'a>(&'a self, request: &'a Request, first_output: &'a FirstOutput) -> Attempt<'a> {
        Box::pin(async move {
            let result = self.provider.call(request, first_output).await;
            result
                .map(|reply| self.clean_reply(reply))
                .or_else(|failure| fault::refusal_if_blocked(self.clean_failure(failure)))
        })
    }
}
