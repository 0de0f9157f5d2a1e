//! Tells a hosted model which prefix of a request to cache, in its maker's words.

use serde_json::{Value, json};

use super::Request;
use crate::base::text::sha256;

/// Claude caches nothing that is not marked, also behind a gateway.
pub(super) fn mark_for_claude(part: &mut Value) {
    part["cache_control"] = json!({"type": "ephemeral"});
}

pub(super) fn mark_for_gpt(part: &mut Value) {
    part["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
}

/// Left to itself, GPT bills a write of the whole prompt, which only a later turn can read.
pub(super) fn set_gpt_options(body: &mut Value, request: &Request) {
    if !request.cache_turns {
        body["prompt_cache_options"] = json!({"mode": "explicit"});
    }
    if request.cache_shared || request.cache_turns {
        // Requests with one key go to the machine that holds their entry.
        let prefix = sha256([&*request.system, &*request.shared].concat());
        body["prompt_cache_key"] = prefix[..32].into();
    }
}
