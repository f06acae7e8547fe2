//! A streamed reply on its way to the client.

use axum::body::Body;
use bytes::Bytes;
use ctxmem_llm::relay::{self, Events};
use ctxmem_message::Dialect;
use futures_util::stream;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use super::exchange::{self, Exchange};
use super::observed::Observed;
use super::splice::{self, Splicer};
use crate::events::{KEEP_ALIVE, event};
use crate::failure::{Code, Failure, Outcome};

const DONE: &[u8] = b"[DONE]";

struct Streaming {
    exchange: Exchange,
    upstream: relay::Body,
    events: Events,
    observed: Observed,
    /// Without one, the client gets the upstream's own bytes.
    splicer: Option<Box<dyn Splicer>>,
    is_finished: bool,
    is_closed: bool,
}

/// The client reads at its own pace, and dropping the body hangs up on the upstream.
pub(super) fn relay(exchange: Exchange, upstream: relay::Body) -> Body {
    let streaming = Streaming {
        splicer: exchange
            .relayed
            .has_lookups()
            .then(|| splice::for_stream(exchange.dialect())),
        events: Events::default(),
        observed: Observed::default(),
        is_finished: false,
        is_closed: false,
        exchange,
        upstream,
    };
    Body::from_stream(stream::try_unfold(streaming, |mut streaming| async move {
        Outcome::Ok(streaming.next().await?.map(|bytes| (bytes, streaming)))
    }))
}

impl Streaming {
    async fn next(&mut self) -> Outcome<Option<Bytes>> {
        while !self.is_closed {
            let piece = match self.upstream.frame().await {
                Some(Ok(frame)) => Some(frame.into_data().unwrap_or_default()),
                Some(Err(cause)) => {
                    // An error ends the connection at once, so what has come is let out first.
                    tokio::task::yield_now().await;
                    return Err(cause.into());
                }
                None => None,
            };
            self.is_closed = piece.is_none();
            let out = match self.splicer.is_some() {
                true => self.spliced(piece).await?.into(),
                false => self.passed(piece).await,
            };
            if !out.is_empty() {
                return Ok(Some(out));
            }
        }
        Ok(None)
    }

    async fn passed(&mut self, piece: Option<Bytes>) -> Bytes {
        let mut has_ended = piece.is_none();
        let piece = piece.unwrap_or_default();
        for data in self.events.push(&piece).unwrap_or_default() {
            let event = serde_json::from_slice(&data).unwrap_or_default();
            has_ended |=
                self.observed.note(self.exchange.dialect(), &event) || data.trim_ascii() == DONE;
        }
        // Clients hang up at the closing event, so the books are closed before it goes out.
        if has_ended && !self.is_finished {
            self.exchange.report(self.observed.prompt_tokens()).await;
            self.finish().await;
        }
        piece
    }

    async fn spliced(&mut self, piece: Option<Bytes>) -> Outcome<String> {
        let (dialect, may_go_on) = (self.exchange.dialect(), self.exchange.relayed.may_look_up());
        let (mut out, mut has_ended, mut is_done) = (String::new(), piece.is_none(), false);
        // A last event may lack its blank line.
        let piece = piece.unwrap_or(Bytes::from_static(b"\n\n"));
        if piece.starts_with(b":") {
            out += KEEP_ALIVE;
        }
        for data in self.events.push(&piece)? {
            is_done |= data.trim_ascii() == DONE;
            let (Ok(Value::Object(given)), Some(splicer)) =
                (serde_json::from_slice(&data), &mut self.splicer)
            else {
                continue;
            };
            let given = Value::Object(given);
            has_ended |= self.observed.note(dialect, &given);
            out.extend(
                splicer
                    .take(given, may_go_on)
                    .iter()
                    .map(|shown| written(dialect, shown)),
            );
        }
        if !has_ended && !is_done {
            return Ok(out);
        }
        self.exchange.report(self.observed.prompt_tokens()).await;
        match self
            .splicer
            .as_mut()
            .and_then(|splicer| splicer.end_round())
        {
            Some(calls) => match self.go_on(&calls).await {
                Ok(()) => return Ok(out),
                Err(error) => out += &written(dialect, &error),
            },
            None if is_done => out += "data: [DONE]\n\n",
            None => {}
        }
        self.is_closed = true;
        self.finish().await;
        Ok(out)
    }

    /// Starts the next round, or gives the error event that the stream ends with.
    async fn go_on(&mut self, calls: &Value) -> Result<(), Value> {
        let answer = self.exchange.look_up(calls).await.map_err(own_error)?;
        if !answer.status().is_success() {
            let (head, body) = exchange::read(answer).await.map_err(own_error)?;
            let refusal: Value = serde_json::from_slice(&body).unwrap_or_default();
            return Err(match &refusal["error"] {
                error @ Value::Object(_) => error_event(error),
                _ => own_error(
                    Code::UpstreamFailed
                        .because(format_args!("the upstream answered {}", head.status)),
                ),
            });
        }
        (self.upstream, self.events, self.is_closed) =
            (answer.into_body(), Events::default(), false);
        self.observed.next_round();
        Ok(())
    }

    async fn finish(&mut self) {
        self.is_finished = true;
        self.exchange
            .finish(std::mem::take(&mut self.observed))
            .await;
    }
}

fn written(dialect: Dialect, data: &Value) -> String {
    event(
        data["type"]
            .as_str()
            .filter(|_| dialect != Dialect::OpenAiChat),
        data,
    )
}

fn own_error(failure: Failure) -> Value {
    error_event(&json!(failure.into_body())["error"])
}

/// Responses has the code and the message at the top; the other two read `error`.
fn error_event(error: &Value) -> Value {
    json!({"type": "error", "error": error, "code": error["code"], "message": error["message"]})
}
