//! One fitted request, from the first call upstream to its receipt.

use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;
use bytes::Bytes;
use ctxmem_engine::Relayed;
use ctxmem_llm::relay::{self, Upstream};
use ctxmem_message::Dialect;
use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Request};
use http_body_util::{BodyExt, Full, Limited};
use serde_json::Value;
use tokio::task::JoinHandle;

use super::observed::Observed;
use super::{headers, splice, streaming};
use crate::app::App;
use crate::choices::{CONVERSATION, header_value};
use crate::events;
use crate::failure::{Code, Outcome};
use crate::receipts::{Account, Source};

const RESPONSE_BYTES: usize = 256 << 20;
/// A response waits this long for its message to be learned from, so that the next request knows it.
const LEARNING_WAIT: Duration = Duration::from_millis(250);

pub(super) type Answer = http::Response<relay::Body>;

pub(super) struct Exchange {
    app: Arc<App>,
    upstream: Upstream,
    outbound: Request<()>,
    /// The client's own body.
    body: Bytes,
    pub relayed: Relayed,
    account: Account,
    may_refit: bool,
    /// Whether any lookup was answered. Those rounds are not stored, so no receipt counts them.
    has_looked_up: bool,
    learning: Option<JoinHandle<()>>,
    first_receipt: Option<JoinHandle<()>>,
}

impl Exchange {
    pub(super) async fn run(
        app: Arc<App>,
        upstream: Upstream,
        mut outbound: Request<()>,
        body: Bytes,
        relayed: Relayed,
    ) -> Outcome<Response> {
        // The reply is read on its way, for its usage.
        outbound
            .headers_mut()
            .insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let (learning, shared) = (relayed.learning().await, app.clone());
        let learning = app.workers.spawn(async move {
            if let Err(cause) = shared.workers.turn(async move || Ok(learning.await?)).await {
                tracing::warn!("nothing was learned from a request: {cause}");
            }
        });
        let mut exchange = Self {
            account: account_of(&relayed),
            may_refit: true,
            has_looked_up: false,
            learning: Some(learning),
            first_receipt: None,
            app,
            upstream,
            outbound,
            body,
            relayed,
        };
        let answer = exchange.ask().await?;
        exchange.account.count_in(&exchange.app.metrics);
        let own = exchange.own_headers();
        let mut response =
            match answer.status().is_success() && exchange.is_stream(answer.headers()) {
                true => exchange.stream(answer).await,
                false => exchange.whole(answer).await?,
            };
        response = headers::inbound(response);
        response.headers_mut().remove(CONTENT_LENGTH);
        response.headers_mut().extend(own);
        Ok(response)
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.relayed.request().dialect()
    }

    /// Sends the request as it is fitted now. If it is too long all the same, it is fitted once more.
    async fn ask(&mut self) -> Outcome<Answer> {
        loop {
            let (outgoing, mut request) = (self.relayed.outgoing(), self.outbound.clone());
            if outgoing.needs_thinking_beta {
                headers::add_thinking_beta(request.headers_mut());
            }
            let body = outgoing.body.map_or_else(|| self.body.clone(), Bytes::from);
            let answer = self
                .upstream
                .send(request.map(|()| Full::new(body)))
                .await?;
            if answer.status().is_success() || !self.may_refit {
                return Ok(answer);
            }
            let (head, body) = read(answer).await?;
            let has_shrunk = match relay::refusal(&head, &body) {
                ctxmem_llm::Error::ContextTooLong { limit, used, .. } => {
                    self.relayed.shrink(limit, used).await.is_ok()
                }
                _ => false,
            };
            if !has_shrunk {
                let body = Full::new(body).map_err(|never| match never {});
                return Ok(Answer::from_parts(head, body.boxed()));
            }
            self.may_refit = false;
            self.app.metrics.refits.inc();
            if !self.has_looked_up {
                self.account = account_of(&self.relayed);
            }
        }
    }

    /// Answers the calls in the model's `reply`, and asks it again.
    pub(super) async fn look_up(&mut self, reply: &Value) -> Outcome<Answer> {
        self.has_looked_up = true;
        self.app.metrics.lookups.inc();
        let answered = self.relayed.look_up(reply).await;
        answered.map_err(|cause| {
            Code::UpstreamFailed.because(format_args!("a lookup failed: {cause}"))
        })?;
        self.ask().await
    }

    fn is_stream(&self, answered: &HeaderMap) -> bool {
        let kind = answered
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default();
        let is_asked_for = self
            .relayed
            .request()
            .field("stream")
            .is_some_and(|stream| stream == true);
        kind.starts_with(events::CONTENT_TYPE) || is_asked_for && !kind.contains("json")
    }

    /// A stream may be long or be cut short, so its receipt is stored at its start too.
    async fn stream(mut self, answer: Answer) -> Response {
        self.report(None).await;
        let (account, recorded) = (self.account.clone(), self.relayed.recorded().clone());
        let store = async move {
            account
                .store(&recorded.conversation, recorded.info.revision)
                .await
        };
        self.first_receipt = Some(self.app.workers.spawn(store));
        answer.map(|body| streaming::relay(self, body))
    }

    async fn whole(mut self, mut answer: Answer) -> Outcome<Response> {
        let mut spent = splice::Spent::default();
        loop {
            let (head, mut body) = read(answer).await?;
            let reply = serde_json::from_slice::<Value>(&body).ok();
            let Some(mut reply) =
                reply.filter(|reply| reply.is_object() && head.status.is_success())
            else {
                self.finish(Observed::default()).await;
                return Ok(Response::from_parts(head, body.into()));
            };
            let observed = Observed::of_whole(self.dialect(), &reply);
            self.report(observed.prompt_tokens()).await;
            if self.relayed.has_lookups() {
                let calls = splice::whole(self.dialect(), &mut reply, self.relayed.may_look_up());
                if let Some(calls) = calls {
                    spent.add(&reply["usage"]);
                    answer = self.look_up(&calls).await?;
                    continue;
                }
                spent.include_in(&mut reply);
                body = reply.to_string().into();
            }
            self.finish(observed).await;
            return Ok(Response::from_parts(head, body.into()));
        }
    }

    /// Records that the model took the request as it is fitted now.
    pub(super) async fn report(&self, prompt_tokens: Option<usize>) {
        if let Err(cause) = self.relayed.report(prompt_tokens).await {
            tracing::warn!("the reported usage was not stored: {cause}");
        }
    }

    pub(super) async fn finish(&mut self, observed: Observed) {
        if let Some(first) = self.first_receipt.take() {
            _ = first.await;
        }
        (self.account.details.reply, self.account.details.usage) = observed.into_reply_and_usage();
        if let Some(reply) = &self.account.details.reply
            && let Err(cause) = self.relayed.record_reply(reply).await
        {
            tracing::warn!("the reply was not stored: {cause}");
        }
        let recorded = self.relayed.recorded();
        self.account
            .store(&recorded.conversation, recorded.info.revision)
            .await;
        if let Some(learning) = self.learning.take() {
            _ = tokio::time::timeout(LEARNING_WAIT, learning).await;
        }
    }

    fn own_headers(&self) -> HeaderMap {
        let Account { id, figures, .. } = &self.account;
        let texts = [
            (
                "x-ctxmem-tokens-before",
                &figures.original_tokens.to_string(),
            ),
            ("x-ctxmem-tokens-after", &figures.tokens.to_string()),
            ("x-ctxmem-receipt", id),
            (CONVERSATION, &self.relayed.recorded().info.name),
        ];
        let header =
            |(name, text): (&str, &String)| Some((name.parse().ok()?, header_value(text)?));
        // The last two lead into the store.
        let count = if self.relayed.is_stored() { 4 } else { 2 };
        let mut headers: HeaderMap = texts.into_iter().take(count).filter_map(header).collect();
        let ids = Vec::from_iter(self.relayed.may_forget().iter().map(ToString::to_string));
        if !ids.is_empty() {
            headers.extend(HeaderMap::from_iter(header((
                "x-ctxmem-may-forget",
                &ids.join(","),
            ))));
        }
        headers
    }
}

fn account_of(relayed: &Relayed) -> Account {
    Account::new(Source::Proxy, relayed.request().model(), relayed.receipt())
}

pub(super) async fn read(answer: Answer) -> Outcome<(http::response::Parts, Bytes)> {
    let (head, body) = answer.into_parts();
    let body = Limited::new(body, RESPONSE_BYTES).collect().await;
    let body = body.map_err(|cause| {
        Code::UpstreamFailed.because(format_args!("the upstream's response broke off: {cause}"))
    })?;
    Ok((head, body.to_bytes()))
}
