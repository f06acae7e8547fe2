//! One fitted request, from the first call upstream to its receipt.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use ctxmem_engine::SentContext;
use ctxmem_llm::Error::ContextTooLong;
use ctxmem_llm::wire::response_error;
use ctxmem_message::Dialect;
use futures_util::future::BoxFuture;
use http::header::{ACCEPT_ENCODING, CONTENT_TYPE};
use http::response::Parts;
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::headers::{CONVERSATION_HEADER, add_thinking_beta, set_text};
use crate::reply::ReplyObserver;
use crate::{Body, Error, Relayed, Upstream, early_error, sse, without_own_fields};

const MAX_RESPONSE_BYTES: usize = 256 << 20;
/// A larger response with a status of 200 is a reply, and is not read for an error.
const MAX_ERROR_BYTES: usize = 1 << 20;
/// A response waits this long for its message to be learned from, so that the next request knows
/// it.
const LEARNING_WAIT: Duration = Duration::from_millis(250);

/// What the proxy needs of the program that runs it.
pub trait Host: Send + Sync {
    /// Runs work that goes on even if the client hangs up.
    fn spawn(&self, work: BoxFuture<'static, ()>) -> JoinHandle<()>;

    /// The same for work that may compute for long.
    fn spawn_blocking(self: Arc<Self>, work: BoxFuture<'static, ()>) -> JoinHandle<()>;

    /// Takes note of something, for metrics.
    fn count(&self, occurrence: Occurrence<'_>);
}

/// Something that a [`Host`] may count.
pub enum Occurrence<'a> {
    /// The provider answered a request with this context.
    Sent(&'a SentContext),
    /// A request was fitted again, since the provider found it too long.
    Refit,
    /// A round of search and expand calls was answered.
    Lookup,
}

pub(crate) struct Exchange {
    host: Arc<dyn Host>,
    upstream: Upstream,
    /// With the client's own body.
    request: Request<Bytes>,
    pub relayed: Relayed,
    sent: SentContext,
    may_refit: bool,
    /// Whether any lookup was answered. The receipt is that of the first round.
    has_looked_up: bool,
    learning: Option<JoinHandle<()>>,
    first_receipt: Option<JoinHandle<()>>,
}

impl Exchange {
    /// Starts learning from the request, and gets the provider's first response.
    pub(crate) async fn start(
        host: Arc<dyn Host>,
        upstream: Upstream,
        mut request: Request<Bytes>,
        relayed: Relayed,
    ) -> Result<(Self, Response<Body>), Error> {
        // The reply is read on its way, for its usage.
        let identity = HeaderValue::from_static("identity");
        request.headers_mut().insert(ACCEPT_ENCODING, identity);
        let learning = relayed.learning().await;
        let learning = host.clone().spawn_blocking(Box::pin(async {
            if let Err(cause) = learning.await {
                tracing::warn!("nothing was learned from a request: {cause}");
            }
        }));
        let mut exchange = Self {
            sent: sent_context(&relayed),
            may_refit: true,
            has_looked_up: false,
            learning: Some(learning),
            first_receipt: None,
            host,
            upstream,
            request,
            relayed,
        };
        let response = exchange.send().await?;
        exchange.host.count(Occurrence::Sent(&exchange.sent));
        Ok((exchange, response))
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.relayed.request().dialect()
    }

    /// Sends the request as it is fitted now. If it is too long all the same, it is fitted once
    /// more.
    async fn send(&mut self) -> Result<Response<Body>, Error> {
        loop {
            let (outgoing, mut request) = (self.relayed.outgoing(), self.request.clone());
            if outgoing.needs_thinking_beta {
                add_thinking_beta(request.headers_mut());
            }
            if !self.has_looked_up {
                let fit = self.relayed.as_fit(outgoing.body.is_none());
                self.relayed.log.note_fit(&mut self.sent, &fit);
            }
            let request = request.map(|own| {
                Full::new(
                    outgoing
                        .body
                        .map_or_else(|| without_own_fields(own), Bytes::from),
                )
            });
            let response = self.relayed.log.tap(self.upstream.send(request).await?);
            if !self.may_refit {
                return Ok(response);
            }
            let (error, response) = self.error_in(response).await?;
            let refusal = |error: Vec<u8>| {
                response_error(StatusCode::BAD_REQUEST, response.headers(), &error)
            };
            let Some(ContextTooLong { limit, used, .. }) = error.map(refusal) else {
                return Ok(response);
            };
            if self.relayed.shrink(limit, used).await.is_err() {
                return Ok(response);
            }
            self.may_refit = false;
            self.host.count(Occurrence::Refit);
            if !self.has_looked_up {
                self.sent = sent_context(&self.relayed);
            }
        }
    }

    pub(crate) fn is_stream(&self, response: &Response<Body>) -> bool {
        let kind = response.headers().get(CONTENT_TYPE);
        let kind = kind.and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let is_asked_for = self.relayed.request().field("stream") == Some(&Value::Bool(true));
        response.status().is_success()
            && (kind.starts_with(sse::CONTENT_TYPE) || is_asked_for && !kind.contains("json"))
    }

    /// The error that a response has in place of a reply, whatever its status, and all of the
    /// response.
    async fn error_in(
        &self,
        response: Response<Body>,
    ) -> Result<(Option<Vec<u8>>, Response<Body>), Error> {
        if self.is_stream(&response) {
            let (head, body) = response.into_parts();
            let (error, body) = early_error::in_stream(body).await;
            return Ok((error, Response::from_parts(head, body)));
        }
        let (head, body) = read_whole(response).await?;
        let error = if !head.status.is_success() {
            Some(body.to_vec())
        } else if body.len() <= MAX_ERROR_BYTES {
            early_error::in_json(&serde_json::from_slice(&body).unwrap_or_default())
        } else {
            None
        };
        Ok((error, Response::from_parts(head, whole_body(body))))
    }

    /// Keeps the lookups that led to the model's last `reply` for the client's next requests.
    pub(crate) async fn keep_lookups(&mut self, reply: &Value) {
        if let Err(cause) = self.relayed.keep_lookups(reply).await {
            tracing::warn!("the results of a lookup were not stored: {cause}");
        }
    }

    /// Answers the calls in the model's `reply`, and asks it again.
    pub(crate) async fn look_up(&mut self, reply: &Value) -> Result<Response<Body>, Error> {
        self.has_looked_up = true;
        self.relayed.log.note_lookup();
        self.host.count(Occurrence::Lookup);
        let answered = self.relayed.look_up(reply).await;
        answered.map_err(|cause| Error::Response(format!("a lookup failed: {cause}")))?;
        self.send().await
    }

    /// A stream may be long or be cut short, so its receipt is stored at its start too.
    pub(crate) async fn store_first_receipt(&mut self) {
        self.report(None).await;
        let (sent, recorded) = (self.sent.clone(), self.relayed.recorded.clone());
        self.first_receipt = Some(self.host.spawn(Box::pin(async move {
            let revision = recorded.info.revision;
            sent.store(&recorded.conversation, revision).await;
        })));
    }

    /// Records that the model took the request as it is fitted now.
    pub(crate) async fn report(&self, prompt_tokens: Option<usize>) {
        if let Err(cause) = self.relayed.report(prompt_tokens).await {
            tracing::warn!("the reported usage was not stored: {cause}");
        }
    }

    /// Stores the reply and the receipt.
    pub(crate) async fn finish(&mut self, observer: ReplyObserver) {
        if let Some(first) = self.first_receipt.take() {
            _ = first.await;
        }
        (self.sent.reply, self.sent.usage) = observer.into_reply_and_usage();
        if let Some(reply) = &self.sent.reply
            && let Err(cause) = self.relayed.record_reply(reply).await
        {
            tracing::warn!("the reply was not stored: {cause}");
        }
        let recorded = &self.relayed.recorded;
        let revision = recorded.info.revision;
        self.sent.store(&recorded.conversation, revision).await;
        if let Some(learning) = self.learning.take() {
            _ = tokio::time::timeout(LEARNING_WAIT, learning).await;
        }
    }

    pub(crate) fn own_headers(&self) -> HeaderMap {
        let (receipt, mut headers) = (&self.sent.receipt, HeaderMap::new());
        let mut set = |name, text: &str| set_text(&mut headers, name, text);
        let (before, after) = (receipt.original_tokens, receipt.tokens);
        set("x-ctxmem-tokens-before", &before.to_string());
        set("x-ctxmem-tokens-after", &after.to_string());
        if self.relayed.is_stored {
            set("x-ctxmem-receipt", &self.sent.id);
            set(CONVERSATION_HEADER, &self.relayed.recorded.info.name);
        }
        let ids = Vec::from_iter(self.relayed.may_forget.iter().map(ToString::to_string));
        if !ids.is_empty() {
            set("x-ctxmem-may-forget", &ids.join(","));
        }
        headers
    }
}

fn sent_context(relayed: &Relayed) -> SentContext {
    SentContext::new(
        "proxy",
        relayed.request().model(),
        relayed.receipt().clone(),
    )
}

pub(crate) async fn read_whole(response: Response<Body>) -> Result<(Parts, Bytes), Error> {
    let (head, body) = response.into_parts();
    match Limited::new(body, MAX_RESPONSE_BYTES).collect().await {
        Ok(body) => Ok((head, body.to_bytes())),
        Err(cause) => Err(Error::Response(format!(
            "the upstream's response broke off: {cause}"
        ))),
    }
}

pub(crate) fn whole_body(bytes: Bytes) -> Body {
    Body::new(Full::new(bytes).map_err(|never| match never {}))
}
