//! Mounting the proxy: its requests get the server's keys, memory limit, workers and metrics.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use ctxmem_message::Dialect;
use ctxmem_proxy::{Caller, Host, Occurrence, Options, RequestLog, Upstream, without_own_fields};
use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, HeaderValue};
use http_body_util::{Full, StreamBody};
use hyper::body::{Body as _, Frame};
use sync_wrapper::SyncStream;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::access::Grant;
use crate::app::App;
use crate::failure::{Code, Outcome};
use crate::{admission, bodies};

/// Files are uploaded through routes that pass through, and are never held in memory.
const MAX_PASSED_BYTES: usize = 512 << 20;

pub(crate) async fn forward(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    request: Request,
) -> Outcome<Response> {
    let Some(upstream) = app.upstream.clone() else {
        let advice = "the proxy has no upstream: start the server with --upstream URL";
        return Err(Code::Unavailable.because(advice));
    };
    let (head, body) = request.into_parts();
    let outbound = upstream.prepare(&head, |value| app.gate.holds_a_key(value))?;
    let Some(dialect) = ctxmem_proxy::dialect_of(&head) else {
        let limit = MAX_PASSED_BYTES.max(app.body_bytes);
        return pass_through(&upstream, outbound, body, limit).await;
    };
    let options = Options::from_headers(&head.headers)?;
    let owner = grant.user(options.user.clone())?;
    let (user, host) = (app.agent.store().user(&owner)?, app.clone());
    let spawn = move |write: BoxFuture<'static, ()>| host.workers.spawn(write);
    let log = RequestLog::open(user, &head.headers, options.project.as_deref(), spawn)?;
    let caller = Caller::new(owner, options, &head.headers).with_log(log.clone());
    let fitting = Fitting {
        upstream,
        outbound,
        dialect,
        caller,
    };
    match fitting.send(app, &head.headers, body, &log).await {
        Ok(response) => Ok(log.watch(response).await.map(Body::new)),
        Err(failure) => {
            let (code, message) = (failure.code, failure.to_string());
            log.fail(code.status(), &code.name(), &message).await;
            Err(failure)
        }
    }
}

/// A request that is to be fitted, without its body.
struct Fitting {
    upstream: Upstream,
    outbound: http::Request<()>,
    dialect: Dialect,
    caller: Caller,
}

impl Fitting {
    async fn send(
        self,
        app: Arc<App>,
        headers: &HeaderMap,
        body: Body,
        log: &RequestLog,
    ) -> Outcome<http::Response<ctxmem_proxy::Body>> {
        let (upstream, mut outbound) = (self.upstream, self.outbound);
        let (dialect, caller) = (self.dialect, self.caller);
        let (body, estimate) = bodies::whole(&app, headers, body).await?;
        let (start, shared, sent) = (Instant::now(), app.clone(), body.clone());
        let fit = async move || Ok(shared.relay.fit(&sent, dialect, &caller).await?);
        let Some(relayed) = app.workers.fit(fit).await? else {
            log.note_passed(&body);
            // The reply is read on its way, for its usage.
            let identity = HeaderValue::from_static("identity");
            outbound.headers_mut().insert(ACCEPT_ENCODING, identity);
            let outbound = outbound.map(|()| Full::new(without_own_fields(body)));
            return Ok(log.tap(upstream.send(outbound).await?));
        };
        let seconds = start.elapsed().as_secs_f64();
        app.metrics.fit_seconds.observe(seconds);
        admission::shrink_to(estimate.held + relayed.heap_bytes().await);
        Ok(ctxmem_proxy::exchange(app, upstream, outbound.map(|()| body), relayed).await?)
    }
}

async fn pass_through(
    upstream: &Upstream,
    mut request: http::Request<()>,
    body: Body,
    limit: usize,
) -> Outcome<Response> {
    let response = match body.size_hint().exact() {
        Some(0) => upstream.send(request.map(|()| Full::default())).await?,
        length => {
            if let Some(length) = length {
                request.headers_mut().insert(CONTENT_LENGTH, length.into());
            }
            let frames = SyncStream::new(bodies::pieces(body, limit)?.map_ok(Frame::data));
            let request = request.map(|()| StreamBody::new(frames));
            upstream.send(request).await?
        }
    };
    Ok(response.map(Body::new))
}

impl Host for App {
    fn spawn(&self, work: BoxFuture<'static, ()>) -> JoinHandle<()> {
        self.workers.spawn(work)
    }

    fn spawn_blocking(self: Arc<Self>, work: BoxFuture<'static, ()>) -> JoinHandle<()> {
        self.clone().workers.spawn(async move {
            let work = async move || {
                work.await;
                Ok(())
            };
            if let Err(cause) = self.workers.turn(work).await {
                tracing::warn!("the proxy's background work broke off: {cause}");
            }
        })
    }

    fn count(&self, occurrence: Occurrence<'_>) {
        match occurrence {
            Occurrence::Sent(sent) => self.metrics.count_tokens(sent),
            Occurrence::Refit => _ = self.metrics.refits.inc(),
            Occurrence::Lookup => _ = self.metrics.lookups.inc(),
        }
    }
}
