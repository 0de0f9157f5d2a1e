//! Every provider against scripted servers and stand-in programs.

mod anthropic;
mod compat;
mod faults;
mod inbox;
mod ollama;
mod openai;
mod programs;
#[path = "../../../../tests/cli/support/server.rs"]
mod server;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::input::corpus::Corpus;
use server::{Billed, Response, Server};

const BILLED: Billed = Billed {
    input: 10,
    cache_write: 200,
    cache_read: 3_000,
    output: 4,
};

fn request() -> Request {
    Request {
        id: "a1".into(),
        system: "You audit.".into(),
        shared: "The corpus.".into(),
        task: "The lens.".into(),
        turns: Vec::new(),
        tools: Vec::new(),
        schema: ReplySchema {
            portable: Arc::new(json!({"title": "portable"})),
            tight: Arc::new(json!({"title": "tight"})),
        },
        max_output_tokens: 500,
        tokenizer: Tokenizer::USUAL,
        cache_shared: false,
        cache_turns: false,
        workspace: Arc::new(Corpus::from_texts([("notes/a.md".into(), "# A\n".into())])),
        explore: false,
    }
}

fn request_with_tools() -> Request {
    let tools = vec![ToolSpec {
        name: "read_file".into(),
        description: "Reads a file.".into(),
        parameters: json!({"type": "object"}),
    }];
    Request { tools, ..request() }
}

fn request_of_about(tokens: usize) -> Request {
    let shared = "the ".repeat(tokens).into();
    Request {
        shared,
        ..request()
    }
}

/// The turn after `reply`, in which its first call has failed.
fn answering(reply: &Reply) -> Request {
    let results = (reply.tool_calls.iter().enumerate()).map(|(number, call)| ToolResult {
        id: call.id.clone(),
        name: call.name.clone(),
        content: format!("result {number}"),
        is_error: number == 0,
    });
    let (text, raw) = (reply.text.clone(), reply.raw.clone());
    Request {
        turns: vec![
            Turn::Assistant { text, raw },
            Turn::ToolResults(results.collect()),
        ],
        ..request_with_tools()
    }
}

fn two_calls() -> [(&'static str, Value); 2] {
    ["é.md", "b.md"].map(|path| ("read_file", json!({"path": path})))
}

fn connection(model: &str, server: Option<&Server>) -> Connection {
    Connection {
        model: model.into(),
        base_url: server.map(Server::url),
        headers: Vec::new(),
        effort: None,
        window: None,
        timeout: Duration::from_secs(60),
        max_turns: 7,
        inbox: "unused".into(),
    }
}

fn serving(response: Response) -> Server {
    Server::start(move |_| response.clone())
}

async fn send(connection: &Connection, request: &Request) -> Result<Reply, Failure> {
    let notices = AtomicUsize::new(0);
    let notify = || {
        notices.fetch_add(1, Ordering::Relaxed);
    };
    let (provider, first_output) = (connect(connection).unwrap(), FirstOutput::new(&notify));
    let result = provider.call(request, &first_output).await;
    let has_output = result.as_ref().is_ok_and(|it| it.stop != Stop::Refusal);
    if has_output && traits(&connection.model).unwrap().caches {
        assert_eq!(
            notices.into_inner(),
            1,
            "the first output is announced once"
        );
    }
    result
}

/// The outcome of a plain request that `response` answers.
async fn outcome(model: &str, response: Response) -> Result<Reply, Failure> {
    send(&connection(model, Some(&serving(response))), &request()).await
}

fn last_body(server: &Server) -> Value {
    server.requests().pop().unwrap().json
}

fn classes(reply: &Reply) -> [u64; 4] {
    let tokens = reply.usage.unwrap().tokens;
    [
        tokens.input,
        tokens.cache_write,
        tokens.cache_read,
        tokens.output,
    ]
}

fn arguments(reply: &Reply) -> Vec<&str> {
    reply.tool_calls.iter().map(|it| &*it.arguments).collect()
}

#[test]
fn a_model_needs_a_known_provider_and_a_name() {
    let error = |model| traits(model).unwrap_err().to_string();
    assert!(error("gpt-6-luna").contains("one of anthropic, openai, compat"));
    assert!(error("ollama").contains("ollama/NAME"));
    assert!(error("ollama/ ").contains("ollama/NAME"));
    assert!(!traits("compat/vendor/model").unwrap().own_tools);
}

#[tokio::test]
async fn a_base_url_may_stop_anywhere_before_the_route() {
    let server = serving(Response::error(400, "any", "any"));
    for (model, written, reached) in [
        ("compat/m", "", "/v1/chat/completions"),
        ("compat/m", "/v1/", "/v1/chat/completions"),
        ("compat/m", "/v1/chat/completions", "/v1/chat/completions"),
        (
            "compat/m",
            "/v1beta/openai?a=b",
            "/v1beta/openai/chat/completions?a=b",
        ),
        ("openai/m", "", "/v1/responses"),
        ("anthropic/m", "/v1", "/v1/messages"),
        ("anthropic/m", "/gateway", "/gateway/v1/messages"),
        ("ollama/m", "/v1", "/api/chat"),
    ] {
        let mut connection = connection(model, None);
        connection.base_url = Some(server.url() + written);
        send(&connection, &request()).await.unwrap_err();
        assert_eq!(server.requests().pop().unwrap().path, reached);
    }
}

#[test]
fn a_missing_or_malformed_base_url_is_refused_before_any_call() {
    for (url, cause) in [
        (None, "needs --base-url"),
        (Some("localhost:80"), "http://"),
    ] {
        let mut connection = connection("compat/m", None);
        connection.base_url = url.map(Into::into);
        let error = connect(&connection).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn calls_share_a_connection() {
    let server = serving(Response::chat("{}", &[], BILLED));
    let provider = connect(&connection("compat/m", Some(&server))).unwrap();
    for _ in 0..20 {
        provider
            .call(&request(), &FirstOutput::ignored())
            .await
            .unwrap();
    }
    assert!(server.requests()[19].connection < 3);
}
