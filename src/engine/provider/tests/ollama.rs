use super::*;

fn lines(parts: &[Value]) -> Response {
    let lines: Vec<_> = parts.iter().map(Value::to_string).collect();
    Response::new(200, "application/x-ndjson", lines.join("\n") + "\n")
}

fn says(text: &str) -> Value {
    json!({"message": {"role": "assistant", "content": text}, "done": false})
}

fn done(reason: &str, prompt: u64, output: u64) -> Value {
    json!({"done": true, "done_reason": reason, "prompt_eval_count": prompt, "eval_count": output})
}

fn ollama(length: u64, chat: Response) -> (Server, Connection) {
    let info =
        json!({"llama.rope.scaling.original_context_length": 64, "llama.context_length": length});
    let server = Server::start(move |request| match &*request.path {
        "/api/show" => Response::json(200, &json!({"model_info": info})),
        _ => chat.clone(),
    });
    let connection = connection("ollama/m", Some(&server));
    (server, connection)
}

#[tokio::test]
async fn the_window_is_asked_for_once_and_never_changes() {
    for (length, window) in [(8_192, 8_192), (262_144, 32_768)] {
        let chat = lines(&[says("grö"), says("ßer"), done("stop", 900, 2)]);
        let (server, connection) = ollama(length, chat.split_inside_characters());
        let provider = connect(&connection).unwrap();
        for request in [request(), request_of_about(900)] {
            let reply = provider
                .call(&request, &FirstOutput::ignored())
                .await
                .unwrap();
            assert_eq!((&*reply.text, classes(&reply)), ("größer", [900, 0, 0, 2]));
            let body = last_body(&server);
            assert_eq!(
                body["options"],
                json!({"num_ctx": window, "num_predict": 500})
            );
            assert_eq!([&body["truncate"], &body["shift"]], [false, false]);
            assert_eq!(body["format"]["title"], "tight");
        }
        assert_eq!(server.requests().len(), 3);
    }
}

#[tokio::test]
async fn a_prompt_that_does_not_fit_is_never_silently_cut() {
    let (server, mut connection) = ollama(8_192, lines(&[says("{}"), done("stop", 1_500, 2)]));
    connection.window = Some(3_000);
    let unsent = send(&connection, &request_of_about(3_000))
        .await
        .unwrap_err();
    assert_eq!(
        (unsent.kind, server.requests().len()),
        (FailureKind::TooLong, 0)
    );
    let halved = send(&connection, &request_of_about(2_900))
        .await
        .unwrap_err();
    assert_eq!(halved.kind, FailureKind::TooLong);
}

#[tokio::test]
async fn output_is_capped_by_the_room_left_and_the_limit_that_ended_it_is_named() {
    for (prompt, output, stop) in [(100, 500, Stop::CutOff), (900, 90, Stop::WindowFull)] {
        let (server, connection) =
            ollama(1_000, lines(&[says("{"), done("length", prompt, output)]));
        let reply = send(&connection, &request_of_about(prompt as usize))
            .await
            .unwrap();
        assert_eq!(reply.stop, stop);
        assert!(
            last_body(&server)["options"]["num_predict"]
                .as_u64()
                .unwrap()
                <= 1_000 - prompt
        );
    }
}

#[tokio::test]
async fn tools_go_out_without_a_schema_and_results_name_their_tool() {
    let calls = two_calls()
        .map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}}));
    let chat = lines(&[
        json!({"message": {"tool_calls": calls}}),
        done("stop", 9, 9),
    ]);
    let (server, connection) = ollama(8_192, chat);
    let reply = send(&connection, &request_with_tools()).await.unwrap();
    assert_eq!(
        arguments(&reply),
        [r#"{"path":"é.md"}"#, r#"{"path":"b.md"}"#]
    );
    send(&connection, &answering(&reply)).await.unwrap();
    let body = last_body(&server);
    assert_eq!(body.get("format"), None);
    assert_eq!(body["messages"][2]["tool_calls"], json!(calls));
    assert_eq!(body["messages"][4]["tool_name"], "read_file");
}

#[tokio::test]
async fn a_stream_that_fails_or_ends_early_is_discarded() {
    for last in [says("}"), json!({"error": "the model runner stopped"})] {
        let failure = outcome("ollama/m", lines(&[says("{"), last]))
            .await
            .unwrap_err();
        assert_eq!(
            (failure.kind, failure.usage),
            (FailureKind::Transient, None)
        );
    }
}

#[test]
fn ollama_host_may_leave_parts_out() {
    for (setting, url) in [
        ("", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("box", "http://box:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/", "https://box"),
    ] {
        assert_eq!(crate::engine::provider::ollama::host_url(setting), url);
    }
}
