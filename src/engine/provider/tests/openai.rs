use super::*;

const MODEL: &str = "openai/m";

fn message(part: Value) -> Value {
    json!({"type": "message", "role": "assistant", "content": [part]})
}

fn says(text: &str) -> Value {
    message(json!({"type": "output_text", "text": text}))
}

fn call() -> Value {
    json!({"type": "function_call", "call_id": "c1", "name": "read_file", "arguments": "{}"})
}

fn events(output: &[Value], status: &str, reason: Option<&str>) -> Vec<Value> {
    let response = json!({
        "status": status,
        "error": null,
        "incomplete_details": reason.map(|reason| json!({"reason": reason})),
        "output": output,
        "usage": {
            "input_tokens": 3_210,
            "input_tokens_details": {"cached_tokens": 3_000, "cache_write_tokens": 200},
            "output_tokens": 4,
            "output_tokens_details": {"reasoning_tokens": 3},
        },
    });
    let mut events = vec![json!({"type": "response.created", "response": {"error": null}})];
    for (item, step) in itertools::iproduct!(output, ["added", "done"]) {
        events.push(json!({"type": format!("response.output_item.{step}"), "item": item}));
    }
    events.push(json!({"type": format!("response.{status}"), "response": response}));
    events
}

#[tokio::test]
async fn the_last_message_is_the_reply_and_nothing_is_stored() {
    let server = serving(Response::sse(&events(
        &[says("Looking."), says("{}")],
        "completed",
        None,
    )));
    let mut connection = connection(MODEL, Some(&server));
    connection.effort = Some("low".into());
    let reply = send(&connection, &request()).await.unwrap();
    assert_eq!(reply.text, "{}");
    assert_eq!(classes(&reply), [10, 200, 3_000, 4]);
    let body = last_body(&server);
    assert_eq!(body["store"], false);
    assert_eq!(body["reasoning"]["effort"], "low");
    assert_eq!(body["text"]["format"]["schema"]["title"], "portable");
    assert_eq!(body.get("temperature"), None);
}

#[tokio::test]
async fn every_output_item_is_replayed_before_the_results() {
    let output = [
        json!({"type": "reasoning", "encrypted_content": "opaque"}),
        call(),
    ];
    let mut events = events(&output, "completed", None);
    events.last_mut().unwrap()["response"]["output"] = json!([]);
    let server = serving(Response::sse(&events));
    let connection = connection(MODEL, Some(&server));
    let reply = send(&connection, &request_with_tools()).await.unwrap();
    send(&connection, &answering(&reply)).await.unwrap();
    let body = last_body(&server);
    let result =
        json!({"type": "function_call_output", "call_id": "c1", "output": "Error: result 0"});
    assert_eq!(
        body["input"].as_array().unwrap()[2..],
        [&output[..], &[result]].concat()
    );
    assert_eq!(body["tools"][0]["name"], "read_file");
}

#[tokio::test]
async fn a_reply_that_did_not_finish_says_why_and_runs_no_tools() {
    let refusal = message(json!({"type": "refusal", "refusal": "No."}));
    for (events, stop) in [
        (
            events(&[call()], "incomplete", Some("max_output_tokens")),
            Stop::CutOff,
        ),
        (
            events(&[call()], "incomplete", Some("content_filter")),
            Stop::Refusal,
        ),
        (events(&[refusal, call()], "completed", None), Stop::Refusal),
    ] {
        let reply = outcome(MODEL, Response::sse(&events)).await.unwrap();
        assert_eq!((reply.stop, reply.tool_calls.len()), (stop, 0));
    }
}

#[tokio::test]
async fn a_stream_that_fails_or_ends_early_is_classified() {
    let start = &events(&[says("{}")], "completed", None)[..3];
    let failed = |code: &str| json!({"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}});
    for (last, kind) in [
        (
            json!({"type": "response.in_progress"}),
            FailureKind::Transient,
        ),
        (failed("server_error"), FailureKind::Transient),
        (failed("rate_limit_exceeded"), FailureKind::Throttled),
        (failed("context_length_exceeded"), FailureKind::TooLong),
        (
            json!({"type": "error", "code": "insufficient_quota", "message": "No."}),
            FailureKind::Fatal,
        ),
    ] {
        let response = Response::sse(&[start, &[last]].concat());
        assert_eq!(outcome(MODEL, response).await.unwrap_err().kind, kind);
    }
}

#[tokio::test]
async fn a_block_by_policy_is_a_billed_refusal() {
    for code in ["bio_policy", "misalignment_policy_violation"] {
        let mut events = events(&[], "failed", None);
        let error = json!({"code": code, "message": "No."});
        events.last_mut().unwrap()["response"]["error"] = error.clone();
        let reply = outcome(MODEL, Response::sse(&events)).await.unwrap();
        assert_eq!(
            (reply.stop, classes(&reply)),
            (Stop::Refusal, [10, 200, 3_000, 4])
        );
        let up_front = Response::json(403, &json!({"error": error}));
        assert_eq!(outcome(MODEL, up_front).await.unwrap().stop, Stop::Refusal);
    }
}

#[tokio::test]
async fn commentary_and_reasoning_are_never_the_reply() {
    let mut commentary = says("{}");
    commentary["phase"] = json!("commentary");
    for item in [
        commentary,
        message(json!({"type": "reasoning_text", "text": "{}"})),
    ] {
        let response = Response::sse(&events(&[item], "completed", None));
        assert_eq!(outcome(MODEL, response).await.unwrap().text, "");
    }
}

#[tokio::test]
async fn cache_marks_go_to_no_model_that_is_known_or_found_to_refuse_them() {
    let server = Server::start(
        |request| match request.json.to_string().contains("prompt_cache") {
            true => Response::error(400, "any", "prompt_cache_breakpoint is not supported"),
            false => Response::reply_to(request, "{}", BILLED),
        },
    );
    let request = Request {
        cache_shared: true,
        ..request()
    };
    let old = connection("openai/gpt-5.5", Some(&server));
    send(&old, &request).await.unwrap();
    let provider = connect(&connection("openai/my-deployment", Some(&server))).unwrap();
    let failure = provider
        .call(&request, &FirstOutput::ignored())
        .await
        .unwrap_err();
    assert_eq!(failure.kind, FailureKind::Transient);
    provider
        .call(&request, &FirstOutput::ignored())
        .await
        .unwrap();
}
