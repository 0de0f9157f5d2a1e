use std::time::SystemTime;

use super::FailureKind::{Fatal, Rejected, Throttled, TooLong, Transient};
use super::*;
use crate::engine::provider::secret::redact_url;
use crate::plan::cost::Usage;

const SERVERS: [&str; 4] = ["anthropic/m", "openai/m", "compat/m", "ollama/m"];

async fn failure(response: Response) -> Failure {
    outcome("compat/m", response).await.unwrap_err()
}

#[tokio::test]
async fn each_status_has_its_meaning_for_every_provider() {
    for (statuses, kind) in [
        (&[400, 422][..], Rejected),
        (&[401, 402, 403, 404], Fatal),
        (&[413], TooLong),
        (&[429], Throttled),
        (&[408, 409, 500, 502, 503, 529], Transient),
    ] {
        for (&status, model) in itertools::iproduct!(statuses, SERVERS) {
            let page = Response::new(status, "text/html", "<h1>No</h1>");
            let failure = outcome(model, page).await.unwrap_err();
            assert_eq!(failure.kind, kind, "{model}: {failure}");
            assert_eq!(failure.usage, Some(Usage::default()));
            assert!(failure.message.contains(&status.to_string()));
        }
    }
    assert_eq!(
        failure(Response::error(504, "timeout", "")).await.usage,
        None
    );
}

#[tokio::test]
async fn the_body_overrules_the_status() {
    let by_type = |name: &str| json!({"error": {"message": "No.", "type": name, "code": null}});
    let by_code = |name: &str| json!({"error": {"message": "No.", "code": name}});
    let by_message = |text: &str| json!({"error": {"message": text}});
    let details = json!({"error_code": "organization_spend_limit_reached"});
    for (status, body, kind) in [
        (429, by_type("insufficient_quota"), Fatal),
        (429, by_code("insufficient_quota"), Fatal),
        (429, by_code("credit_balance_exhausted"), Fatal),
        (429, by_code("billing_not_active"), Fatal),
        (429, by_code("project_spend_limit_exceeded"), Fatal),
        (
            429,
            json!({"error": {"type": "rate_limit_error", "message": "No.", "details": details}}),
            Fatal,
        ),
        (429, by_code("rate_limit_exceeded"), Throttled),
        (400, by_message("Your credit balance is too low"), Fatal),
        (
            400,
            by_message("You have reached your specified API usage limits"),
            Fatal,
        ),
        (
            400,
            by_message("prompt is too long: 9 tokens > 8 maximum"),
            TooLong,
        ),
        (400, by_code("context_length_exceeded"), TooLong),
        (400, by_type("exceed_context_size_error"), TooLong),
        (500, by_type("exceed_context_size_error"), TooLong),
        (
            400,
            json!({"object": "error", "message": "This model's maximum context length is 8"}),
            TooLong,
        ),
        (
            400,
            json!({"error": "the input length exceeds the context length"}),
            TooLong,
        ),
        (
            400,
            json!([by_message("Please pass a valid API key")]),
            Fatal,
        ),
        (500, by_message("tools param requires --jinja flag"), Fatal),
    ] {
        let failure = failure(Response::json(status, &body)).await;
        assert_eq!(failure.kind, kind, "{body}");
    }
}

#[tokio::test]
async fn the_server_may_say_whether_and_when_to_retry() {
    let error = |status| Response::error(status, "any", "any");
    assert_eq!(
        failure(error(500).header("x-should-retry", "false"))
            .await
            .kind,
        Rejected
    );
    assert_eq!(
        failure(error(400).header("x-should-retry", "true"))
            .await
            .kind,
        Transient
    );
    for (value, wait) in [
        ("2", Some(2_000)),
        ("0.25", Some(250)),
        ("Wed, 21 Oct 2015 07:28:00 GMT", Some(0)),
        ("-1", None),
        ("NaN", None),
        ("soon", None),
    ] {
        let failure = failure(error(429).header("retry-after", value)).await;
        assert_eq!(failure.retry_after_ms, wait, "{value}");
    }
    let both = error(429)
        .header("retry-after", "2")
        .header("retry-after-ms", "30");
    assert_eq!(failure(both).await.retry_after_ms, Some(30));
    let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3_600));
    let wait = failure(error(503).header("retry-after", &in_an_hour))
        .await
        .retry_after_ms;
    assert!((3_500_000..=3_600_000).contains(&wait.unwrap()));
}

#[tokio::test]
async fn a_success_without_a_reply_is_a_failure_of_unknown_cost() {
    let bodies = [
        "",
        "<html>",
        "{}",
        "[]",
        "7",
        "null",
        r#"{"choices": []}"#,
        r#"{"choices": [7]}"#,
    ];
    for (body, model) in itertools::iproduct!(bodies, SERVERS) {
        for response in [
            Response::new(200, "application/json", body),
            Response::sse(&[json!(body), json!("[DONE]")]),
        ] {
            let failure = outcome(model, response).await.unwrap_err();
            assert_eq!(
                (failure.kind, failure.usage),
                (Transient, None),
                "{model} {body}"
            );
        }
    }
}

#[tokio::test]
async fn an_error_inside_a_success_is_classified() {
    let error = |code: u16| json!({"code": code, "message": "No."});
    for (body, kind) in [
        (json!({"error": error(402)}), Fatal),
        (json!({"error": error(429)}), Throttled),
        (json!({"choices": [{"error": error(502)}]}), Transient),
        (
            json!({"choices": [{"delta": {"content": "{}"}, "finish_reason": "error"}]}),
            Transient,
        ),
    ] {
        assert_eq!(
            failure(Response::json(200, &body)).await.kind,
            kind,
            "{body}"
        );
        assert_eq!(failure(Response::sse(&[body])).await.kind, kind);
    }
}

#[tokio::test]
async fn silence_and_a_closed_port_are_worth_a_retry() {
    let server = serving(Response::chat("{}", &[], BILLED).after(Duration::from_secs(5)));
    let mut connection = connection("compat/m", Some(&server));
    connection.timeout = Duration::from_millis(50);
    let failure = send(&connection, &request()).await.unwrap_err();
    assert_eq!((failure.kind, failure.usage), (Transient, None));
    assert!(failure.message.contains("silent"), "{failure}");

    // Bound, so that the port is this test's own, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    connection.base_url = Some(format!("http://{}", socket.local_addr().unwrap()));
    connection.timeout = Duration::from_secs(60);
    let failure = send(&connection, &request()).await.unwrap_err();
    assert_eq!(
        (failure.kind, failure.usage),
        (Transient, Some(Usage::default()))
    );
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = serving(Response::chat("{}", &[], BILLED));
    let redirect = Response::new(307, "text/plain", "").header("location", &elsewhere.url());
    assert_eq!(failure(redirect).await.kind, Fatal);
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn an_oversized_response_is_refused() {
    let failure = failure(Response::new(200, "application/json", vec![b' '; 65 << 20])).await;
    assert!(failure.message.contains("over 64 MiB"), "{failure}");
}

#[tokio::test]
async fn a_message_is_short_printable_and_free_of_the_urls_secrets() {
    let said = format!("\u{1b}[2J hunter2 s3cr/t {}", "x".repeat(9_000));
    let server = serving(Response::error(400, "any", &said));
    let mut connection = connection("compat/m", None);
    let url = server.url().replace("//", "//me:hunter2@") + "/v1?key=s3cr%2Ft&api-version=1";
    assert_eq!(
        redact_url(&url),
        server.url() + "/v1?key=REDACTED&api-version=1"
    );
    assert_eq!(redact_url(&server.url()), server.url());
    assert_eq!(redact_url("me:hunter2@host"), "REDACTED");
    connection.base_url = Some(url);
    let message = send(&connection, &request()).await.unwrap_err().message;
    assert!(
        message.starts_with("HTTP 400: \\u{1b}[2J REDACTED REDACTED x"),
        "{message}"
    );
    assert!(message.len() < 700);
}

#[tokio::test]
async fn geminis_wait_is_read_from_the_body_and_its_quota_passes() {
    let details = json!([{"@type": "QuotaFailure"}, {"retryDelay": "41.5s"}]);
    let error = json!({"code": 429, "message": "Quota exceeded for metric", "details": details});
    for status in [429, 200] {
        let failure = failure(Response::json(status, &json!([{"error": error}]))).await;
        assert_eq!(
            (failure.kind, failure.retry_after_ms),
            (Throttled, Some(41_500))
        );
    }
}
