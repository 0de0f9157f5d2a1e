//! A server that caches and bills by the documented rules of OpenAI (`/responses`) and OpenRouter
//! (`/chat/completions`), at the rates that Claude Sonnet 5.6 and GPT-6.2 Sol share.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::lab::NOTHING_FOUND;
use super::server::{Billed, Received, Response, Server, chat_events};

const MIN_PREFIX_TOKENS: u64 = 1_024;
/// OpenRouter's share of a call that is paid with the user's own provider key.
const FEE: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Terms {
    pub bytes_per_token: f64,
    pub output_tokens: u64,
    pub is_byok: bool,
}

pub struct Hosted {
    pub server: Server,
    usd: Arc<Mutex<f64>>,
}

impl Hosted {
    /// Bills input alone.
    pub fn start(bytes_per_token: f64) -> Self {
        Self::on(Terms {
            bytes_per_token,
            output_tokens: 0,
            is_byok: false,
        })
    }

    pub fn on(terms: Terms) -> Self {
        let (cache, usd) = (Mutex::default(), Arc::new(Mutex::new(0.0)));
        let meter = usd.clone();
        let server = Server::start(move |request| {
            let billed = Billed {
                output: terms.output_tokens,
                ..count(request, terms.bytes_per_token, &cache)
            };
            let millionths = billed.input as f64 * 2.0
                + billed.cache_write as f64 * 2.5
                + billed.cache_read as f64 * 0.1
                + billed.output as f64 * 10.0;
            let upstream = millionths / 1e6;
            let fee = if terms.is_byok { upstream * FEE } else { 0.0 };
            *meter.lock().unwrap() += upstream + fee;
            if request.path.ends_with("/responses") {
                return Response::reply_to(request, NOTHING_FOUND, billed);
            }
            let is_first = request.json["messages"][2].is_null();
            let mut events = match request.json["tools"].is_array() && is_first {
                true => {
                    let read = ("read_file", json!({"path": "note-0.md"}));
                    chat_events("", &[read], "tool_calls", billed)
                }
                false => chat_events(NOTHING_FOUND, &[], "stop", billed),
            };
            let last = events.len() - 2;
            let usage = &mut events[last]["usage"];
            usage["cost"] = json!(if terms.is_byok { fee } else { upstream });
            usage["is_byok"] = json!(terms.is_byok);
            usage["cost_details"] = json!({"upstream_inference_cost": upstream});
            Response::sse(&events)
        });
        Self { server, usd }
    }

    pub fn bill(&self) -> f64 {
        *self.usd.lock().unwrap()
    }
}

/// A request up to the end of one part of a message.
struct Prefix {
    hash: Vec<u8>,
    tokens: u64,
    is_marked: bool,
}

fn prefixes(body: &Value, mark: &str, bytes_per_token: f64) -> Vec<Prefix> {
    let head = ["model", "tools", "text", "response_format", "instructions"].map(|it| &body[it]);
    let mut parts = vec![(json!(head).to_string(), false)];
    let messages = body["input"].as_array().or(body["messages"].as_array());
    for message in messages.unwrap() {
        let text = |text: &Value| text.as_str().unwrap_or_default().to_owned();
        match message["content"].as_array() {
            Some(all) => parts.extend(
                all.iter()
                    .map(|it| (text(&it["text"]), it[mark].is_object())),
            ),
            None => parts.push((text(&message["content"]), false)),
        }
    }
    let (mut hasher, mut bytes) = (Sha256::new(), 0);
    let prefix = |(text, is_marked): (String, bool)| {
        hasher.update(&text);
        bytes += text.len();
        Prefix {
            hash: hasher.clone().finalize().to_vec(),
            tokens: (bytes as f64 / bytes_per_token) as u64,
            is_marked,
        }
    };
    parts.into_iter().map(prefix).collect()
}

/// Claude writes its cache only at marks. GPT writes it at marks and, unless told not to, at the
/// end of the prompt.
fn count(request: &Received, bytes_per_token: f64, cache: &Mutex<HashSet<Vec<u8>>>) -> Billed {
    let body = &request.json;
    let is_claude = body["model"].to_string().contains("claude");
    let mark = if is_claude {
        "cache_control"
    } else {
        "prompt_cache_breakpoint"
    };
    let mut prefixes = prefixes(body, mark, bytes_per_token);
    let whole = prefixes.last_mut().unwrap();
    whole.is_marked |= !is_claude && body["prompt_cache_options"]["mode"] != "explicit";
    let prompt = whole.tokens;
    prefixes.retain(|prefix| prefix.tokens >= MIN_PREFIX_TOKENS);
    while prefixes.pop_if(|prefix| !prefix.is_marked).is_some() {}
    let cached_up_to = prefixes.last().map_or(0, |prefix| prefix.tokens);
    let hit = (prefixes.iter()).rfind(|prefix| cache.lock().unwrap().contains(&prefix.hash));
    let cache_read = hit.map_or(0, |prefix| prefix.tokens);

    // An entry can be read only once its response starts.
    std::thread::sleep(Duration::from_millis(50));
    let written = prefixes.into_iter().filter(|prefix| prefix.is_marked);
    cache
        .lock()
        .unwrap()
        .extend(written.map(|prefix| prefix.hash));
    Billed {
        input: prompt - cached_up_to,
        cache_write: cached_up_to - cache_read,
        cache_read,
        output: 0,
    }
}
