//! Mounting the proxy: its requests get the server's keys, memory limit, workers and metrics.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use ctxmem_proxy::{Caller, Host, Occurrence, Options, Upstream, without_own_fields};
use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use http::header::CONTENT_LENGTH;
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
    let caller = Caller::new(grant.user(options.user.clone())?, options, &head.headers);
    let (body, estimate) = bodies::whole(&app, &head.headers, body).await?;

    let (start, shared, sent) = (Instant::now(), app.clone(), body.clone());
    let fit = async move || Ok(shared.relay.fit(&sent, dialect, &caller).await?);
    let response = match app.workers.fit(fit).await? {
        None => {
            upstream
                .send(outbound.map(|()| Full::new(without_own_fields(body))))
                .await?
        }
        Some(relayed) => {
            let seconds = start.elapsed().as_secs_f64();
            app.metrics.fit_seconds.observe(seconds);
            admission::shrink_to(estimate.held + relayed.heap_bytes().await);
            ctxmem_proxy::exchange(app, upstream, outbound.map(|()| body), relayed).await?
        }
    };
    Ok(response.map(Body::new))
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
