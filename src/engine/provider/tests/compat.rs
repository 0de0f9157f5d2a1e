use super::server::chat_events;
use super::*;

const MODEL: &str = "compat/m";

fn whole(message: Value, usage: Value) -> Response {
    let choice = json!({"message": message, "finish_reason": "stop"});
    Response::json(200, &json!({"choices": [choice], "usage": usage}))
}

#[tokio::test]
async fn a_stream_split_inside_characters_gives_the_text_and_disjoint_counts() {
    let text = "größer als 日本 🙂";
    let response = Response::chat(text, &[], BILLED).split_inside_characters();
    let reply = outcome(MODEL, response).await.unwrap();
    assert_eq!((&*reply.text, reply.stop), (text, Stop::Done));
    assert_eq!(classes(&reply), [10, 200, 3_000, 4]);
}

#[tokio::test]
async fn a_schema_goes_out_only_without_tools() {
    let server = serving(Response::chat("{}", &[], BILLED));
    let connection = connection(MODEL, Some(&server));
    send(&connection, &request()).await.unwrap();
    let body = last_body(&server);
    assert_eq!(
        body["response_format"]["json_schema"]["schema"]["title"],
        "tight"
    );
    assert_eq!(body["messages"][1]["content"], "The corpus.\n\nThe lens.");
    assert_eq!(body["max_tokens"], 500);
    send(&connection, &request_with_tools()).await.unwrap();
    let body = last_body(&server);
    assert_eq!(body["tools"][0]["function"]["name"], "read_file");
    assert_eq!(body.get("response_format"), None);
}

#[tokio::test]
async fn parallel_calls_are_joined_by_index_and_each_is_answered() {
    let mut events = chat_events("", &two_calls(), "tool_calls", BILLED);
    // The second call starts before the first has ended.
    events.swap(5, 6);
    let server = serving(Response::sse(&events));
    let connection = connection(MODEL, Some(&server));
    let reply = send(&connection, &request_with_tools()).await.unwrap();
    assert_eq!(
        arguments(&reply),
        [r#"{"path":"é.md"}"#, r#"{"path":"b.md"}"#]
    );
    send(&connection, &answering(&reply)).await.unwrap();
    let messages = &last_body(&server)["messages"];
    assert_eq!(messages[2]["tool_calls"][1]["id"], "call_1");
    assert_eq!(
        messages[3],
        json!({"role": "tool", "tool_call_id": "call_0", "content": "Error: result 0"})
    );
    assert_eq!(messages[4]["tool_call_id"], "call_1");
}

#[tokio::test]
async fn geminis_calls_without_an_index_keep_their_signatures_and_thinking_is_billed() {
    let signature = json!({"google": {"thought_signature": "sig"}});
    let call = |arguments: &str| {
        let function = json!({"name": "read_file", "arguments": arguments});
        let call = json!({"id": "", "function": function, "extra_content": signature});
        json!({"choices": [{"delta": {"tool_calls": [call]}}]})
    };
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115});
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage});
    let reply = outcome(MODEL, Response::sse(&[call("{}"), call("{broken"), end]))
        .await
        .unwrap();
    assert_eq!(arguments(&reply), ["{}", "{broken"]);
    assert_ne!(reply.tool_calls[0].id, reply.tool_calls[1].id);
    assert_eq!(reply.raw["tool_calls"][0]["extra_content"], signature);
    assert_eq!(reply.raw["tool_calls"][1]["function"]["arguments"], "{}");
    assert_eq!(classes(&reply), [10, 0, 0, 105]);
}

#[tokio::test]
async fn openrouters_comments_reasoning_and_cost_are_understood() {
    let delta = |delta: Value| format!("data: {}\r\n\r\n", json!({"choices": [{"delta": delta}]}));
    let detail = |text: &str| json!({"type": "reasoning.text", "index": 0, "text": text});
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.25});
    let stream = [
        ": OPENROUTER PROCESSING\r\n\r\n".to_owned(),
        delta(json!({"reasoning": "Let ", "reasoning_details": [detail("Let ")]})),
        delta(json!({"reasoning": "me", "reasoning_details": [detail("me")]})),
        delta(json!({"content": "{}", "reasoning": null})),
        format!(
            "data: {}\r\n\r\ndata: [DONE]",
            json!({"choices": [], "usage": usage})
        ),
    ];
    let response = Response::new(200, "text/event-stream; charset=utf-8", stream.concat());
    let reply = outcome(MODEL, response).await.unwrap();
    assert_eq!(reply.text, "{}");
    assert_eq!(reply.raw["reasoning_details"], json!([detail("Let me")]));
    assert_eq!(reply.usage.unwrap().reported_usd, Some(0.25));
}

#[tokio::test]
async fn a_reply_that_did_not_finish_says_why_and_runs_no_tools() {
    for (reason, stop) in [("length", Stop::CutOff), ("content_filter", Stop::Refusal)] {
        let events = chat_events("", &two_calls(), reason, BILLED);
        let reply = outcome(MODEL, Response::sse(&events)).await.unwrap();
        assert_eq!((reply.stop, reply.tool_calls.len()), (stop, 0));
    }
    let refusal = whole(
        json!({"content": null, "refusal": "I cannot."}),
        Value::Null,
    );
    let reply = outcome(MODEL, refusal).await.unwrap();
    assert_eq!((reply.stop, &*reply.text), (Stop::Refusal, "I cannot."));
}

#[tokio::test]
async fn absent_or_zeroed_usage_is_unknown() {
    for usage in [
        Value::Null,
        json!({"prompt_tokens": 0, "completion_tokens": 0}),
    ] {
        let reply = outcome(MODEL, whole(json!({"content": "{}"}), usage))
            .await
            .unwrap();
        assert_eq!((&*reply.text, reply.usage), ("{}", None));
    }
}

#[tokio::test]
async fn a_stream_that_ends_before_its_reply_is_a_failure() {
    let events = chat_events("{}", &[], "stop", BILLED);
    for response in [
        Response::sse(&events).broken_off(),
        Response::sse(&events[..3]),
    ] {
        let failure = outcome(MODEL, response).await.unwrap_err();
        assert_eq!(
            (failure.kind, failure.usage),
            (FailureKind::Transient, None)
        );
    }
    let without_usage = outcome(MODEL, Response::sse(&events[..4])).await.unwrap();
    assert_eq!(without_usage.usage, None);
}

#[tokio::test]
async fn a_prompt_cut_to_a_window_is_too_long_but_a_placeholder_count_is_not() {
    for (counted, fingerprint, is_cut) in [
        (2_050, "", true),
        (4_096, "", true),
        (1_500, "fp_ollama", true),
        (100, "", false),
        (8_192, "fp_ollama", false),
    ] {
        let mut events = chat_events("{}", &[], "stop", Billed::uncached(counted, 2));
        events[0]["system_fingerprint"] = json!(fingerprint);
        let server = serving(Response::sse(&events));
        let result = send(&connection(MODEL, Some(&server)), &request_of_about(9_000)).await;
        let failure = result
            .err()
            .map(|it| (it.kind, it.usage.unwrap().tokens.input));
        assert_eq!(failure, is_cut.then_some((FailureKind::TooLong, counted)));
    }
}

#[tokio::test]
async fn a_refused_optional_field_is_dropped_or_renamed_on_the_retry() {
    let server = Server::start(|request| {
        let refuse = |message| Response::error(400, "invalid_request_error", message);
        if request.json.get("max_tokens").is_some() {
            refuse("Use 'max_completion_tokens' instead.")
        } else {
            refuse("This response_format type is unavailable.")
        }
    });
    let provider = connect(&connection(MODEL, Some(&server))).unwrap();
    for kind in [
        FailureKind::Transient,
        FailureKind::Transient,
        FailureKind::Rejected,
    ] {
        assert_eq!(
            provider
                .call(&request(), &FirstOutput::ignored())
                .await
                .unwrap_err()
                .kind,
            kind
        );
    }
    let body = last_body(&server);
    assert_eq!(body["max_completion_tokens"], 500);
    assert_eq!(body.get("response_format"), None);
}

#[tokio::test]
async fn an_output_limit_that_overflows_the_window_is_not_a_prompt_that_does() {
    for (prompt_fits, second) in [
        (true, Ok(Stop::WindowFull)),
        (false, Err(FailureKind::TooLong)),
    ] {
        let server = Server::start(move |request| {
            if prompt_fits && request.json.get("max_tokens").is_none() {
                return Response::sse(&chat_events("{", &[], "length", BILLED));
            }
            let said = "The maximum context length is 512 tokens, and 500 are for the output.";
            Response::error(400, "BadRequestError", said)
        });
        let provider = connect(&connection(MODEL, Some(&server))).unwrap();
        for expected in [Err(FailureKind::Transient), second] {
            let result = provider.call(&request(), &FirstOutput::ignored()).await;
            assert_eq!(result.map(|it| it.stop).map_err(|it| it.kind), expected);
        }
    }
}

#[tokio::test]
async fn content_in_parts_is_joined_without_its_thinking() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let thinking = |texts: &[Value]| json!({"type": "thinking", "thinking": texts});
    let contents = [
        json!([thinking(&[text("{\"a\"")])]),
        json!([thinking(&[text(": 0}")]), text("{\"a\"")]),
        json!([text(": ")]),
        json!("1}"),
    ];
    let events = contents.map(|it| json!({"choices": [{"delta": {"content": it}}]}));
    let response = Response::sse(&[&events[..], &[json!("[DONE]")]].concat());
    let reply = outcome(MODEL, response).await.unwrap();
    assert_eq!(reply.text, "{\"a\": 1}");
    let thought = thinking(&[text("{\"a\""), text(": 0}")]);
    assert_eq!(reply.raw["content"], json!([thought, text(&reply.text)]));

    for message in [
        json!({"content": [{"type": "reasoning", "text": "{}"}]}),
        json!({"content": [{"text": "{}", "thought": true}]}),
        json!({"content": null, "reasoning_content": "{}"}),
    ] {
        assert_eq!(
            outcome(MODEL, whole(message, Value::Null))
                .await
                .unwrap()
                .text,
            ""
        );
    }
}

#[tokio::test]
async fn with_the_users_own_key_openrouters_cost_is_only_its_fee() {
    for (is_byok, upstream, usd) in [
        (true, Some(4.0), Some(4.25)),
        (true, None, None),
        (false, Some(0.25), Some(0.25)),
    ] {
        let usage = json!({
            "prompt_tokens": 10, "completion_tokens": 5, "cost": 0.25, "is_byok": is_byok,
            "cost_details": {"upstream_inference_cost": upstream},
        });
        let reply = outcome(MODEL, whole(json!({"content": "{}"}), usage)).await;
        assert_eq!(reply.unwrap().usage.unwrap().reported_usd, usd);
    }
}

#[tokio::test]
async fn a_hosted_model_behind_a_private_address_gets_one_schema_for_every_lens() {
    let server = serving(Response::chat("{}", &[], BILLED));
    let connection = connection("compat/gemini-3.8-flash", Some(&server));
    send(&connection, &request()).await.unwrap();
    let format = &last_body(&server)["response_format"];
    assert_eq!(format["json_schema"]["schema"]["title"], "portable");
}
