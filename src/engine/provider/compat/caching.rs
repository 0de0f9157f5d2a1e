//! Cache marks in chat messages, for the hosted models that share no prefix without them.

use serde_json::{Value, json};

use crate::engine::provider::cache_marks::{mark_for_claude, mark_for_gpt, set_gpt_options};
use crate::plan::model::{Family, Request};

pub(super) fn needs_marks(family: Family) -> bool {
    matches!(family, Family::Claude(_)) || family.has_cache_breakpoints()
}

/// `body` has the system message, the opening and then the turns.
pub(super) fn mark(body: &mut Value, request: &Request, family: Family) {
    let is_claude = matches!(family, Family::Claude(_));
    let part = |text: &str| json!({"type": "text", "text": text});
    let opening = [&request.shared, &request.task].into_iter();
    let opening = opening.filter(|text| !text.trim().is_empty());
    let mut opening: Vec<_> = opening.map(|text| part(text)).collect();
    if let ([shared, _], true) = (&mut opening[..], request.cache_shared) {
        match is_claude {
            true => mark_for_claude(shared),
            false => mark_for_gpt(shared),
        }
    }
    body["messages"][1]["content"] = opening.into();
    if !is_claude {
        set_gpt_options(body, request);
    } else if request.cache_turns
        && let Some(messages) = body["messages"].as_array_mut()
    {
        // The ends of this request and of the one before, as for Anthropic's own API.
        let is_reply = |message: &Value| message["role"] == "assistant";
        let ends = messages.split_mut(is_reply).filter_map(<[_]>::last_mut);
        for message in ends.rev().take(2) {
            if let Some(text) = message["content"].as_str().filter(|text| !text.is_empty()) {
                message["content"] = json!([part(text)]);
            }
            let parts = message["content"].as_array_mut();
            (parts.and_then(|parts| parts.last_mut()).into_iter()).for_each(mark_for_claude);
        }
    }
}
