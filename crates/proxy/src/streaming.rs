//! A streamed reply on its way to the client.

use bytes::Bytes;
use ctxmem_llm::Result;
use ctxmem_llm::wire::Events;
use ctxmem_message::Dialect;
use futures_util::stream;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use serde_json::{Value, json};

use crate::exchange::{Exchange, read_whole};
use crate::reply::ReplyObserver;
use crate::splice::{self, HiddenUsage, Splicer};
use crate::sse::{KEEP_ALIVE, event};
use crate::{Body, Error};

const DONE: &[u8] = b"[DONE]";

struct Streaming {
    exchange: Exchange,
    upstream: Body,
    events: Events,
    observer: ReplyObserver,
    /// Without one, the client gets the upstream's own bytes.
    splicer: Option<Box<dyn Splicer>>,
    is_finished: bool,
    is_closed: bool,
}

/// The client reads at its own pace, and dropping the body hangs up on the upstream.
pub(crate) fn relay(exchange: Exchange, upstream: Body) -> Body {
    let hidden_usage = HiddenUsage::new(exchange.relayed.is_from_coding_agent);
    let streaming = Streaming {
        splicer: exchange
            .relayed
            .has_lookups()
            .then(|| splice::for_stream(exchange.dialect(), hidden_usage)),
        events: Events::default(),
        observer: ReplyObserver::default(),
        is_finished: false,
        is_closed: false,
        exchange,
        upstream,
    };
    let frames = stream::try_unfold(streaming, |mut streaming| async move {
        let next = streaming.next().await?;
        Ok(next.map(|bytes| (Frame::data(bytes), streaming)))
    });
    Body::new(StreamBody::new(frames))
}

impl Streaming {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        while !self.is_closed {
            let piece = match self.upstream.frame().await {
                Some(Ok(frame)) => Some(frame.into_data().unwrap_or_default()),
                Some(Err(cause)) => {
                    // An error ends the connection at once, so what has come is let out first.
                    tokio::task::yield_now().await;
                    return Err(cause);
                }
                None => None,
            };
            self.is_closed = piece.is_none();
            let out = if self.splicer.is_some() {
                self.spliced(piece).await?.into()
            } else {
                self.passed(piece).await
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
                self.observer.note(self.exchange.dialect(), &event) || data.trim_ascii() == DONE;
        }
        // Clients hang up at the closing event, so the receipt is stored before it goes out.
        if has_ended && !self.is_finished {
            self.exchange.report(self.observer.prompt_tokens()).await;
            self.finish().await;
        }
        piece
    }

    async fn spliced(&mut self, piece: Option<Bytes>) -> Result<String> {
        let (dialect, may_continue) =
            (self.exchange.dialect(), self.exchange.relayed.may_look_up());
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
            has_ended |= self.observer.note(dialect, &given);
            out.extend(
                splicer
                    .take(given, may_continue)
                    .iter()
                    .map(|shown| written(dialect, shown)),
            );
        }
        if !has_ended && !is_done {
            return Ok(out);
        }
        self.exchange.report(self.observer.prompt_tokens()).await;
        match self.splicer.as_mut().map(|splicer| splicer.end_round()) {
            Some(said) if said.continues => match self.next_round(&said.messages).await {
                Ok(()) => return Ok(out),
                Err(error) => out += &written(dialect, &error),
            },
            last => {
                if let Some(said) = last {
                    self.exchange.keep_lookups(&said.messages).await;
                }
                if is_done {
                    out += "data: [DONE]\n\n";
                }
            }
        }
        self.is_closed = true;
        self.finish().await;
        Ok(out)
    }

    /// Starts the next round, or gives the error event that the stream ends with.
    async fn next_round(&mut self, calls: &Value) -> Result<(), Value> {
        let response = self.exchange.look_up(calls).await.map_err(own_error)?;
        if !response.status().is_success() {
            let (head, body) = read_whole(response).await.map_err(own_error)?;
            let refusal: Value = serde_json::from_slice(&body).unwrap_or_default();
            return Err(match &refusal["error"] {
                error @ Value::Object(_) => error_event(error),
                _ => own_error(Error::Response(format!(
                    "the upstream answered {}",
                    head.status
                ))),
            });
        }
        (self.upstream, self.events, self.is_closed) =
            (response.into_body(), Events::default(), false);
        self.observer.next_round();
        Ok(())
    }

    async fn finish(&mut self) {
        self.is_finished = true;
        self.exchange
            .finish(std::mem::take(&mut self.observer))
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

fn own_error(error: Error) -> Value {
    let code = match error {
        Error::Connection(ctxmem_llm::Error::Timeout(_)) => "upstream_timeout",
        _ => "upstream_failed",
    };
    error_event(&json!({"type": "api_error", "code": code, "message": error.to_string()}))
}

/// Responses has the code and the message at the top; the other two read `error`.
fn error_event(error: &Value) -> Value {
    json!({"type": "error", "error": error, "code": error["code"], "message": error["message"]})
}
