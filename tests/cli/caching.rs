//! Bills from a server that caches by Anthropic's rules.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::figure;
use crate::support::lab::{Lab, NOTHING_FOUND, PRICED};
use crate::support::server::{Billed, Received, Response, Server};

const MIN_PREFIX_TOKENS: u64 = 1_024;
const MAX_BREAKPOINTS: usize = 4;
const LOOK_BACK_BLOCKS: usize = 20;

/// A request up to the end of one block.
struct Prefix {
    hash: Vec<u8>,
    tokens: u64,
    is_breakpoint: bool,
}

fn prefixes(request: &Received) -> Vec<Prefix> {
    let body = &request.json;
    let messages = body["messages"].as_array().unwrap().iter();
    let blocks = messages.flat_map(|message| message["content"].as_array().unwrap());
    // A change of output format voids the cache, as a change of tools does.
    let head = json!([
        body["model"],
        body["tools"],
        body["output_config"],
        body["system"]
    ]);
    let (mut hasher, mut tokens) = (Sha256::new(), 0);
    let prefix = |block: &Value| {
        let mut block = block.clone();
        let mark = block
            .as_object_mut()
            .and_then(|it| it.shift_remove("cache_control"));
        let text = block.to_string();
        hasher.update(&text);
        tokens += text.len() as u64 / 4;
        Prefix {
            hash: hasher.clone().finalize().to_vec(),
            tokens,
            is_breakpoint: mark.is_some(),
        }
    };
    std::iter::once(&head).chain(blocks).map(prefix).collect()
}

/// An agent with tools reads one note in each of its first three turns.
fn caching_server(min_tokens: u64) -> Server {
    let cache = Mutex::new(HashSet::new());
    Server::start(move |request| {
        let prefixes = prefixes(request);
        let marked: Vec<_> = (0..prefixes.len())
            .filter(|&at| prefixes[at].is_breakpoint)
            .collect();
        if marked.len() > MAX_BREAKPOINTS {
            return Response::error(400, "invalid_request_error", "Too many breakpoints");
        }
        let in_reach =
            (marked.iter()).flat_map(|&at| &prefixes[at.saturating_sub(LOOK_BACK_BLOCKS)..=at]);
        let cached = in_reach.filter(|prefix| cache.lock().unwrap().contains(&prefix.hash));
        let cache_read = cached.map(|prefix| prefix.tokens).max().unwrap_or(0);
        let written = marked.iter().map(|&at| &prefixes[at]);
        let written: Vec<_> = written
            .filter(|prefix| prefix.tokens >= min_tokens)
            .collect();
        let cached_up_to = written.last().map_or(0, |prefix| prefix.tokens);

        // An entry can be read only once its response starts.
        std::thread::sleep(Duration::from_millis(100));
        (cache.lock().unwrap()).extend(written.iter().map(|prefix| prefix.hash.clone()));
        let billed = Billed {
            input: prefixes.last().unwrap().tokens - cached_up_to,
            cache_write: cached_up_to - cache_read,
            cache_read,
            output: 0,
        };
        let turn = request.json["messages"].as_array().unwrap().len() / 2;
        if request.json["tools"].is_array() && turn < 3 {
            let read = ("read_file", json!({"path": format!("note-{turn}.md")}));
            return Response::anthropic("", &[read], billed);
        }
        Response::anthropic(NOTHING_FOUND, &[], billed)
    })
}

/// The named arms of a run on five notes of `tokens` in all.
fn arms<const N: usize>(
    server: &Server,
    tokens: usize,
    flags: &str,
    names: [&str; N],
) -> [Value; N] {
    let lab = Lab::of_size(5, tokens * 4 / 5, "");
    let report = lab.run(PRICED, server, flags).exits(0).json();
    let all = report["arms"].as_array().unwrap();
    names.map(|name| all.iter().find(|arm| arm["name"] == name).unwrap().clone())
}

#[test]
fn a_panels_input_bill_is_at_most_1_7_times_solos_and_5_times_without_a_cache() {
    for (min_tokens, expected) in [(MIN_PREFIX_TOKENS, 1.64..1.7), (u64::MAX, 4.98..5.0)] {
        let server = caching_server(min_tokens);
        let [solo, panel] = arms(&server, 100_000, "--arms solo,panel", ["solo", "panel"]);
        assert!(figure(&solo, "/tokens/input") > 100_000.0);
        let ratio = |bill| figure(&panel, bill) / figure(&solo, "/usd");
        println!(
            "{:.3} billed, {:.3} uncached",
            ratio("/usd"),
            ratio("/usd_uncached")
        );
        assert!(expected.contains(&ratio("/usd")), "{}", ratio("/usd"));
        assert!((4.98..5.0).contains(&ratio("/usd_uncached")));
    }
}

#[test]
fn no_arm_trial_or_run_rides_on_anothers_cache() {
    let server = caching_server(MIN_PREFIX_TOKENS);
    let bills = |flags| {
        let arms = arms(&server, 5_000, flags, ["solo", "panel", "repeat"]);
        arms.map(|arm| {
            ["input", "cache_write", "cache_read"]
                .map(|class| figure(&arm, &format!("/tokens/{class}")))
        })
    };
    let first = bills("--arms solo,panel,repeat --jobs 1");
    assert_eq!(bills("--arms repeat,panel,solo --jobs 1"), first);
    assert_eq!(bills("--arms panel,solo,repeat"), first);
    let doubled = first.map(|arm| arm.map(|tokens| tokens * 2.0));
    assert_eq!(
        bills("--arms solo,panel,repeat --trials 2 --jobs 1"),
        doubled
    );
    let [_, [_, written, read], _] = first;
    assert!(written > 5_000.0 && read == written * 4.0);
}

#[test]
fn a_lone_call_pays_for_no_cache_write() {
    let server = caching_server(MIN_PREFIX_TOKENS);
    for arm in arms(&server, 10_000, "--arms solo,shard", ["solo", "shard"]) {
        assert!(figure(&arm, "/tokens/input") > 10_000.0);
        assert_eq!(arm["tokens"]["cache_write"], 0);
    }
}

#[test]
fn an_agent_with_tools_writes_its_history_once_and_reads_it_after() {
    let server = caching_server(MIN_PREFIX_TOKENS);
    let [solo] = arms(&server, 10_000, "--arms solo --access tools", ["solo"]);
    let sizes = server.requests().into_iter();
    let sizes: Vec<_> = sizes
        .map(|it| prefixes(&it).pop().unwrap().tokens)
        .collect();
    assert_eq!(solo["tokens"]["cache_write"], sizes[3]);
    assert_eq!(solo["tokens"]["cache_read"], sizes[1] + sizes[2]);
}
