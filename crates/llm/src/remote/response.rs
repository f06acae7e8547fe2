//! Reading one HTTP response, whole or as a stream, within the limits of size and time.

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;
use tokio::time::Instant;

use super::assembly::{Assembly, MAX_REPLY_BYTES};
use super::retry::Failure;
use super::sse::{Event, Parser};
use super::{Remote, http, server_error};
use crate::{Error, Reply};

const MAX_ERROR_BYTES: usize = 64 * 1024;
/// Each token comes with a few hundred bytes of JSON, so a stream is far larger than its reply.
const MAX_STREAM_BYTES: usize = 256 * 1024 * 1024;
const DONE: &[u8] = b"[DONE]";

pub(super) struct Reader<'a> {
    remote: &'a Remote,
    response: Response,
    deadline: Instant,
}

impl<'a> Reader<'a> {
    pub(super) fn new(remote: &'a Remote, response: Response, deadline: Instant) -> Self {
        Self {
            remote,
            response,
            deadline,
        }
    }

    pub(super) async fn reply(
        mut self,
        asked_for_stream: bool,
        mut on_text: impl FnMut(&str),
    ) -> Result<Reply, Failure> {
        self.check_status().await?;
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

    pub(super) async fn check_status(&mut self) -> Result<(), Failure> {
        let status = self.response.status();
        if !status.is_success() {
            // The status decides, even if the body breaks off.
            let body = self.body(MAX_ERROR_BYTES).await.unwrap_or_default();
            return Err(server_error::from_response(
                status,
                self.response.headers(),
                &body,
            ));
        }
        Ok(())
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
            && let Some(chunk) = http::by(self.deadline, self.remote, self.response.chunk()).await?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    async fn events(mut self, mut on_text: impl FnMut(&str)) -> Result<Reply, Failure> {
        let (mut parser, mut assembly) = (Parser::default(), Assembly::default());
        let mut received = 0;
        while let Some(chunk) = http::by(self.deadline, self.remote, self.response.chunk()).await? {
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
                self.deadline = Instant::now() + self.remote.timeout;
            }
        }
        match parser.finish() {
            Some(event) if event.data == DONE => return Ok(assembly.finish()?),
            Some(event) if event.is_error || json(&event.data).is_ok() => {
                assembly.add(&payload(&event)?)?;
            }
            _ => {}
        }
        Err(Failure::passing(Error::EndedEarly))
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
    // A model that is cut off inside a character makes some servers send half of it.
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::Malformed(format!("it is not JSON ({error}): {text}")))
}
