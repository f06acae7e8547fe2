//! Reading one HTTP response, whole or as a stream, within the limits of size and time.

use std::borrow::Cow;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::wire::assembly::{Assembly, MAX_REPLY_BYTES};
use crate::wire::retry::Failure;
use crate::wire::sse::{Event, Events};
use crate::wire::{Endpoint, server_error};
use crate::{Error, Reply};

const MAX_ERROR_BYTES: usize = 64 * 1024;
/// Each token comes with a few hundred bytes of JSON, so a stream is far larger than its reply.
const MAX_STREAM_BYTES: usize = 256 * 1024 * 1024;
const DONE: &[u8] = b"[DONE]";

pub(super) struct Reader<'a> {
    response: Response,
    deadline: Deadline<'a>,
}

struct Deadline<'a> {
    endpoint: &'a Endpoint,
    timeout: Duration,
    at: Instant,
}

impl Deadline<'_> {
    async fn wait<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Failure> {
        match timeout_at(self.at, step).await {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => Err(Failure::retryable(self.endpoint.connection_error(error))),
            Err(_) => Err(Failure::retryable(Error::Timeout(self.timeout))),
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) async fn send(
        request: RequestBuilder,
        endpoint: &'a Endpoint,
        timeout: Duration,
    ) -> Result<Self, Failure> {
        let at = Instant::now() + timeout;
        let deadline = Deadline {
            endpoint,
            timeout,
            at,
        };
        let response = deadline.wait(request.send()).await?;
        let (status, mut reader) = (response.status(), Self { response, deadline });
        if status.is_success() {
            return Ok(reader);
        }
        // The status decides, even if the body breaks off.
        let body = reader.body(MAX_ERROR_BYTES).await.unwrap_or_default();
        let headers = reader.response.headers();
        Err(server_error::from_response(status, headers, &body))
    }

    pub(super) async fn reply(
        mut self,
        asked_for_stream: bool,
        mut on_text: impl FnMut(&str),
    ) -> Result<Reply, Failure> {
        // Some servers stream when they were not asked to, and some cannot stream.
        let kind = self
            .response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok());
        let is = |name| kind.is_some_and(|kind| kind.contains(name));
        if is("event-stream") || (asked_for_stream && !is("json") && !is("html")) {
            return self.events(on_text).await;
        }
        let body = self.whole(MAX_REPLY_BYTES).await?;
        let mut assembly = Assembly::default();
        assembly.add(&json(&body)?)?;
        let reply = assembly.finish()?;
        on_text(&reply.text);
        Ok(reply)
    }

    pub(super) async fn whole(&mut self, limit: usize) -> Result<Vec<u8>, Failure> {
        let body = self.body(limit).await?;
        if body.len() > limit {
            let unit = "bytes";
            return Err(Error::TooLarge { limit, unit }.into());
        }
        Ok(body)
    }

    /// The body, or its start as soon as that is over `limit`.
    async fn body(&mut self, limit: usize) -> Result<Vec<u8>, Failure> {
        let mut body = Vec::new();
        while body.len() <= limit
            && let Some(chunk) = self.deadline.wait(self.response.chunk()).await?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    async fn events(mut self, mut on_text: impl FnMut(&str)) -> Result<Reply, Failure> {
        let (mut parser, mut assembly) = (Events::default(), Assembly::default());
        let mut received = 0;
        while let Some(chunk) = self.deadline.wait(self.response.chunk()).await? {
            received += chunk.len();
            if received > MAX_STREAM_BYTES {
                let unit = "bytes in one stream";
                return Err(Error::TooLarge {
                    limit: MAX_STREAM_BYTES,
                    unit,
                }
                .into());
            }
            let mut input = &chunk[..];
            while let Some(event) = parser.next(&mut input)? {
                if event.data == DONE {
                    return Ok(assembly.finish()?);
                }
                on_text(assembly.add(&payload(&event)?)?);
                // Only events count as progress: keep-alive comments can go on for ever.
                self.deadline.at = Instant::now() + self.deadline.timeout;
            }
        }
        match parser.finish() {
            Some(event) if event.data == DONE => return Ok(assembly.finish()?),
            Some(event) if event.is_error || json(&event.data).is_ok() => {
                assembly.add(&payload(&event)?)?;
            }
            _ => {}
        }
        Err(Failure::retryable(Error::EndedEarly))
    }
}

fn payload(event: &Event) -> Result<Value, Failure> {
    let payload = json(&event.data);
    if event.is_error {
        let as_text = |_| String::from_utf8_lossy(&event.data).into();
        return Err(server_error::from_payload(&payload.unwrap_or_else(as_text)));
    }
    Ok(payload?)
}

fn json(bytes: &[u8]) -> Result<Value, Error> {
    let text = body_text(bytes);
    serde_json::from_str(&text)
        .map_err(|error| Error::Malformed(format!("it is not JSON ({error}): {text}")))
}

/// Lossy, since some servers send half a character when the model is cut off inside one.
pub(super) fn body_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
