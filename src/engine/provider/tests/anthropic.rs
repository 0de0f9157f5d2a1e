use super::server::anthropic_events;
use super::*;

const MODEL: &str = "anthropic/m";

/// The text of each block that carries a cache breakpoint.
fn breakpoints(body: &Value) -> Vec<&str> {
    let messages = body["messages"].as_array().unwrap().iter();
    let blocks = messages.flat_map(|message| message["content"].as_array().unwrap());
    let marked = blocks.filter(|block| block.get("cache_control").is_some());
    marked
        .map(|block| block["text"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn cumulative_usage_is_overwritten_and_never_added() {
    let mut events = anthropic_events("größer 🙂", &[], "end_turn", BILLED);
    let delta = events.len() - 2;
    events[delta]["usage"]["cache_read_input_tokens"] = Value::Null;
    let response = Response::sse(&events).split_inside_characters();
    let reply = outcome(MODEL, response).await.unwrap();
    assert_eq!(reply.text, "größer 🙂");
    assert_eq!(classes(&reply), [10, 200, 3_000, 4]);
}

#[tokio::test]
async fn the_request_holds_only_what_current_models_accept() {
    let server = serving(Response::anthropic("{}", &[], BILLED));
    let mut connection = connection(MODEL, Some(&server));
    connection.effort = Some("high".into());
    send(&connection, &request()).await.unwrap();
    let content = ["The corpus.", "The lens."].map(|text| json!({"type": "text", "text": text}));
    let format = json!({"type": "json_schema", "schema": {"title": "portable"}});
    let expected = json!({
        "model": "m",
        "stream": true,
        "max_tokens": 500,
        "system": "You audit.",
        "messages": [{"role": "user", "content": content}],
        "thinking": {"type": "adaptive"},
        "output_config": {"format": format, "effort": "high"},
    });
    assert_eq!(last_body(&server), expected);
    assert_eq!(
        server.requests()[0].headers["anthropic-version"],
        "2023-06-01"
    );
}

#[tokio::test]
async fn breakpoints_go_only_where_the_request_says() {
    let server = serving(Response::anthropic("{}", &[], BILLED));
    let silent = Turn::Assistant {
        text: String::new(),
        raw: json!([]),
    };
    let turns = ["one", "two", "three"].map(|text| [silent.clone(), Turn::User(text.into())]);
    for (cache_shared, cache_turns, expected) in [
        (false, false, &[][..]),
        (true, false, &["The corpus."]),
        (false, true, &["two", "three"]),
        (true, true, &["The corpus.", "two", "three"]),
    ] {
        let request = Request {
            cache_shared,
            cache_turns,
            turns: turns.concat(),
            ..request()
        };
        send(&connection(MODEL, Some(&server)), &request)
            .await
            .unwrap();
        assert_eq!(breakpoints(&last_body(&server)), expected);
    }
    assert_eq!(
        last_body(&server)["messages"][1]["content"][0]["text"],
        "(empty reply)"
    );
}

#[tokio::test]
async fn thinking_goes_back_unchanged_and_one_message_answers_every_call() {
    let mut events = anthropic_events("", &two_calls(), "tool_use", BILLED);
    for index in events.iter_mut().filter_map(|event| event.get_mut("index")) {
        *index = json!(index.as_u64().unwrap() + 2);
    }
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let thinking = [
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "sig"}}),
        json!({"type": "content_block_start", "index": 1, "content_block": redacted}),
        json!({"type": "an_event_of_the_future"}),
    ];
    events.splice(1..1, thinking);
    let server = serving(Response::sse(&events));
    let connection = connection(MODEL, Some(&server));
    let reply = send(&connection, &request_with_tools()).await.unwrap();
    assert_eq!(
        arguments(&reply),
        [r#"{"path":"é.md"}"#, r#"{"path":"b.md"}"#]
    );

    let mut next = answering(&reply);
    next.turns.push(Turn::User("Last turn.".into()));
    send(&connection, &next).await.unwrap();
    let body = last_body(&server);
    let [_, assistant, user] = &body["messages"].as_array().unwrap()[..] else {
        panic!("{body}");
    };
    let (echo, answers) = (&assistant["content"], &user["content"]);
    assert_eq!(
        echo[0],
        json!({"type": "thinking", "thinking": "", "signature": "sig"})
    );
    assert_eq!(echo[1], redacted);
    assert_eq!(
        echo[3],
        json!({"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {"path": "b.md"}})
    );
    assert_eq!(answers[0]["is_error"], true);
    assert_eq!(answers[1]["tool_use_id"], "toolu_1");
    assert_eq!(answers[2]["text"], "Last turn.");
}

#[tokio::test]
async fn only_a_finished_reply_runs_its_tools() {
    for (reason, stop) in [
        ("max_tokens", Stop::CutOff),
        ("model_context_window_exceeded", Stop::WindowFull),
        ("pause_turn", Stop::Paused),
        ("refusal", Stop::Refusal),
        ("schema_enforcement_failed", Stop::Unusable),
    ] {
        let events = anthropic_events("text", &two_calls(), reason, BILLED);
        let reply = outcome(MODEL, Response::sse(&events)).await.unwrap();
        assert_eq!((reply.stop, reply.tool_calls.len()), (stop, 0));
        assert_eq!(reply.raw, json!([{"type": "text", "text": "text"}]));
    }
}

#[tokio::test]
async fn a_refusal_names_its_category_even_unstreamed() {
    let message =
        json!({"content": [], "stop_reason": "refusal", "stop_details": {"category": "cyber"}});
    let reply = outcome(MODEL, Response::json(200, &message)).await.unwrap();
    assert_eq!(
        (reply.stop, &*reply.text),
        (Stop::Refusal, "[refusal: cyber]")
    );
}

#[tokio::test]
async fn a_stream_that_fails_or_ends_early_is_discarded() {
    let events = anthropic_events("{}", &[], "end_turn", BILLED);
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    for (response, cause) in [
        (Response::sse(&events[..events.len() - 1]), "ended before"),
        (Response::sse(&events).broken_off(), "broke"),
        (
            Response::sse(&[&events[..4], &[overloaded]].concat()),
            "overloaded_error",
        ),
    ] {
        let failure = outcome(MODEL, response).await.unwrap_err();
        assert_eq!(
            (failure.kind, failure.usage),
            (FailureKind::Transient, None)
        );
        assert!(failure.message.contains(cause), "{failure}");
    }
}

#[tokio::test]
async fn a_model_without_adaptive_thinking_gets_a_budget_for_its_effort() {
    let server = serving(Response::anthropic("{}", &[], BILLED));
    let mut connection = connection("anthropic/claude-haiku-4-5", Some(&server));
    connection.effort = Some("high".into());
    let request = Request {
        max_output_tokens: 10_000,
        ..request()
    };
    send(&connection, &request).await.unwrap();
    let body = last_body(&server);
    assert_eq!(
        body["thinking"],
        json!({"type": "enabled", "budget_tokens": 5_000})
    );
    assert_eq!(body["output_config"].get("effort"), None);
    connection.effort = Some("keen".into());
    assert!(connect(&connection).is_err());
}
