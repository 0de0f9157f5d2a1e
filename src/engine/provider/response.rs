//! The body of a successful response, read within limits of size and silence.

use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt};
use reqwest::header::CONTENT_TYPE;
use serde_json::{Map, Value};
use sse_stream::SseByteStream;

use super::{Failure, FailureKind, fault};

/// A stream spends about 300 bytes on each token, so this is over 200,000 tokens of output.
const MAX_BODY_BYTES: usize = 64 << 20;

/// How long to wait for the end of a finished stream, so that its connection can be used again.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(250);

pub(super) struct Response {
    response: reqwest::Response,
    timeout: Duration,
}

/// Whether a stream has more to say.
pub(super) type Flow = Result<ControlFlow<()>, Failure>;

impl Response {
    pub fn new(response: reqwest::Response, timeout: Duration) -> Self {
        Self { response, timeout }
    }

    /// Some servers and proxies answer a request for a stream with one JSON object.
    pub fn is_event_stream(&self) -> bool {
        let content_type = self.response.headers().get(CONTENT_TYPE);
        content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream"))
    }

    pub async fn bytes(self, on_first_byte: &(dyn Fn() + Sync)) -> Result<Vec<u8>, Failure> {
        let mut chunks = pin!(self.chunks());
        let mut body = Vec::new();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk?;
            if body.is_empty() {
                on_first_byte();
            }
            body.extend_from_slice(chunk.get_ref());
        }
        Ok(body)
    }

    /// The body as one object that reports no error.
    pub async fn json(self) -> Result<Value, Failure> {
        parse(&self.bytes(&|| ()).await?)
    }

    /// Hands each server-sent event to `handle` until it breaks or `[DONE]` arrives. Returns
    /// whether either happened before the body ended. An error event is a failure.
    pub async fn events(self, mut handle: impl FnMut(Value) -> Flow) -> Result<bool, Failure> {
        // A last event counts even without the blank line that should end it.
        let ending = futures::stream::iter([Ok(std::io::Cursor::new(b"\n\n".to_vec()))]);
        let mut events = pin!(SseByteStream::new(self.chunks().chain(ending)));
        while let Some(event) = events.next().await {
            let event = event.map_err(of_stream)?;
            let flow = match event.data.as_deref().map(str::trim) {
                None | Some("") => continue,
                Some("[DONE]") => ControlFlow::Break(()),
                Some(data) => handle(parse(data.as_bytes())?)?,
            };
            if flow.is_break() {
                let _ = tokio::time::timeout(DRAIN_TIMEOUT, events.count()).await;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn chunks(self) -> impl Stream<Item = Result<std::io::Cursor<Vec<u8>>, Failure>> {
        let (timeout, mut size) = (self.timeout, 0);
        self.response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| fault::of_transport(error, "the server", timeout))?;
            size += chunk.len();
            if size > MAX_BODY_BYTES {
                let message = format!("the response is over {} MiB", MAX_BODY_BYTES >> 20);
                return Err(Failure::perhaps_billed(FailureKind::Rejected, message));
            }
            Ok(std::io::Cursor::new(chunk.into()))
        })
    }
}

fn parse(bytes: &[u8]) -> Result<Value, Failure> {
    match serde_json::from_slice(bytes) {
        Ok(value) => fault::check(&value).map(|()| value),
        Err(error) => Err(fault::garbled(format!(
            "the response is not JSON ({error}): {}",
            String::from_utf8_lossy(bytes)
        ))),
    }
}

fn of_stream(error: sse_stream::Error) -> Failure {
    match error {
        sse_stream::Error::Body(cause) => match cause.downcast::<Failure>() {
            Ok(failure) => *failure,
            Err(cause) => fault::garbled(cause),
        },
        other => fault::garbled(format!("the stream cannot be read: {other}")),
    }
}

/// The text of `value`, or nothing if it is not a string.
pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The text of one part of a message, unless that part is thinking or no text at all.
pub(super) fn answer_in(part: &Value) -> Option<&str> {
    let is_text = matches!(text_of(&part["type"]), "" | "text" | "output_text");
    (part["text"].as_str().or(part.as_str())).filter(|_| is_text && part["thought"] != true)
}

/// The items of `value`, or none if it is not an array.
pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The objects in `list`, or none if it is not an array.
pub(super) fn objects_in(list: Value) -> impl Iterator<Item = Map<String, Value>> {
    let items = if let Value::Array(items) = list {
        items
    } else {
        Vec::new()
    };
    items.into_iter().filter_map(|item| match item {
        Value::Object(fields) => Some(fields),
        _ => None,
    })
}

/// Moves a field out of `value`, whatever `value` is.
pub(super) fn take(value: &mut Value, field: &str) -> Value {
    value.get_mut(field).map(Value::take).unwrap_or_default()
}

/// Adds a streamed fragment to a text field.
pub(super) fn append(fields: &mut Map<String, Value>, field: &str, fragment: &str) {
    match fields.get_mut(field) {
        Some(Value::String(text)) => text.push_str(fragment),
        _ => drop(fields.insert(field.to_owned(), fragment.into())),
    }
}
