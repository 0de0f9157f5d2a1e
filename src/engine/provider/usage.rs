//! Each provider's way of counting, turned into the four disjoint token classes.

use serde_json::Value;

use crate::plan::cost::{Tokens, Usage};

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// No prompt is empty, so a count of zero is a server's way of not saying.
fn reported(tokens: Tokens) -> Option<Usage> {
    (tokens.prompt() > 0).then_some(Usage {
        tokens,
        ..Usage::default()
    })
}

/// For providers whose cache counts are parts of `prompt`.
pub(super) fn from_subsets(
    prompt: &Value,
    cache_read: &Value,
    cache_write: &Value,
    output: Option<u64>,
) -> Option<Usage> {
    let prompt = prompt.as_u64()?;
    let cache_read = count(cache_read).min(prompt);
    let cache_write = count(cache_write).min(prompt - cache_read);
    reported(Tokens {
        input: prompt - cache_read - cache_write,
        cache_write,
        cache_read,
        output: output?,
    })
}

pub(super) fn of_chat_completions(usage: &Value) -> Option<Usage> {
    let (prompt, details) = (&usage["prompt_tokens"], &usage["prompt_tokens_details"]);
    // Gemini leaves thinking out of `completion_tokens`, and bills it.
    let beyond_prompt = usage["total_tokens"].as_u64();
    let beyond_prompt = beyond_prompt.map(|total| total.saturating_sub(count(prompt)));
    let output = usage["completion_tokens"].as_u64().max(beyond_prompt);
    let (read, write) = (&details["cached_tokens"], &details["cache_write_tokens"]);
    Some(Usage {
        reported_usd: of_openrouter(usage),
        ..from_subsets(prompt, read, write, output)?
    })
}

pub(super) fn of_responses(usage: &Value) -> Option<Usage> {
    let details = &usage["input_tokens_details"];
    let (read, write) = (&details["cached_tokens"], &details["cache_write_tokens"]);
    let output = usage["output_tokens"].as_u64();
    Some(Usage {
        reported_usd: of_openrouter(usage),
        ..from_subsets(&usage["input_tokens"], read, write, output)?
    })
}

/// With the user's own provider key, `cost` is only OpenRouter's fee. Without one it is the whole
/// bill, and the upstream figure repeats it.
fn of_openrouter(usage: &Value) -> Option<f64> {
    let cost = dollars(&usage["cost"])?;
    match usage["is_byok"] == true {
        true => Some(cost + dollars(&usage["cost_details"]["upstream_inference_cost"])?),
        false => Some(cost),
    }
}

pub(super) fn of_messages(usage: &Value) -> Option<Usage> {
    let tokens = Tokens {
        input: usage["input_tokens"].as_u64()?,
        cache_write: count(&usage["cache_creation_input_tokens"]),
        cache_read: count(&usage["cache_read_input_tokens"]),
        output: usage["output_tokens"].as_u64()?,
    };
    Some(Usage {
        reported_usd: of_openrouter(usage),
        ..reported(tokens)?
    })
}

/// `usage` covers the main loop, and `modelUsage` any helper calls too. A failed run may have
/// only one of them.
pub(super) fn of_claude_code(result: &Value) -> Option<Usage> {
    let mut all_models = Tokens::default();
    for (_, usage) in result["modelUsage"].as_object().into_iter().flatten() {
        all_models += Tokens {
            input: count(&usage["inputTokens"]),
            cache_write: count(&usage["cacheCreationInputTokens"]),
            cache_read: count(&usage["cacheReadInputTokens"]),
            output: count(&usage["outputTokens"]),
        };
    }
    let reported_usd = dollars(&result["total_cost_usd"]);
    let counts = [of_messages(&result["usage"]), reported(all_models)];
    match counts
        .into_iter()
        .flatten()
        .max_by_key(|it| it.tokens.total())
    {
        Some(usage) => Some(Usage {
            reported_usd,
            ..usage
        }),
        None => (result["is_error"] == true && reported_usd == Some(0.0)).then(Usage::default),
    }
}

fn dollars(amount: &Value) -> Option<f64> {
    amount.as_f64().filter(|amount| *amount >= 0.0)
}

/// For providers that count nothing. What an exploring agent read cannot even be estimated.
pub(super) fn estimated(request: &super::Request, prompt: &str, reply: &str) -> Option<Usage> {
    (!request.explore).then(|| Usage {
        tokens: Tokens {
            input: request.tokenizer.estimate(prompt),
            output: request.tokenizer.estimate(reply),
            ..Tokens::default()
        },
        estimated: true,
        reported_usd: None,
    })
}
