//! The proxy: fitting model requests, and passing the rest through.

mod exchange;
mod headers;
mod observed;
mod splice;
mod streaming;

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use ctxmem_engine::Caller;
use ctxmem_engine::memory::parse_time_zone;
use ctxmem_llm::relay::Upstream;
use ctxmem_message::Dialect;
use futures_util::TryStreamExt;
use http::header::{CONTENT_LENGTH, UPGRADE, VIA};
use http::request::Parts;
use http::{HeaderMap, Method};
use http_body_util::{Full, StreamBody};
use hyper::body::{Body as _, Frame};
use sync_wrapper::SyncStream;
use tokio::time::Instant;

use self::exchange::Exchange;
use crate::access::Grant;
use crate::app::App;
use crate::choices::{self, Choices};
use crate::failure::{Code, Failure, Outcome};
use crate::{admission, bodies};

/// Files are uploaded through routes that pass through, and are never held in memory.
const PASSING_BYTES: usize = 512 << 20;

pub(crate) async fn forward(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    request: Request,
) -> Outcome<Response> {
    let (head, body) = request.into_parts();
    let upstream = upstream_for(&app, &head.headers)?.clone();
    let outbound = outbound(&app, &head)?;
    let Some(dialect) = fitted_dialect(&head) else {
        return pass_through(&upstream, outbound, body, PASSING_BYTES.max(app.body_bytes)).await;
    };
    let caller = caller(&grant, &head.headers)?;
    let (body, estimate) = bodies::whole(&app, &head.headers, body).await?;
    let (start, shared, sent) = (Instant::now(), app.clone(), body.clone());
    let fit = async move || Ok(shared.relay.fit(&sent, dialect, &caller).await?);
    let Some(relayed) = app.workers.fit(fit).await? else {
        let response = upstream.send(outbound.map(|()| Full::new(body))).await?;
        return Ok(headers::inbound(response.map(Body::new)));
    };
    app.metrics
        .fit_seconds
        .observe(start.elapsed().as_secs_f64());
    admission::shrink_to(estimate.held + relayed.heap_bytes().await);
    Exchange::run(app, upstream, outbound, body, relayed).await
}

fn upstream_for<'a>(app: &'a App, headers: &HeaderMap) -> Outcome<&'a Upstream> {
    let mut hops = headers
        .get_all(VIA)
        .iter()
        .filter_map(|hops| hops.to_str().ok());
    if hops.any(|hops| hops.contains(&app.pseudonym)) {
        return Err(Code::ProxyLoop.because(
            "the proxy's upstream leads back to the proxy itself, as happens when clients and the \
             server share a .env: give the provider's URL with --upstream",
        ));
    }
    if headers
        .get(UPGRADE)
        .is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"))
    {
        return Err(Code::NotImplemented.because("the proxy does not carry WebSockets: use HTTP"));
    }
    app.upstream.as_ref().ok_or_else(|| {
        Code::Unavailable.because("the proxy has no upstream: start the server with --upstream URL")
    })
}

/// The request as it goes upstream. Only its path and query are taken from its target, so it
/// cannot name another host.
fn outbound(app: &App, head: &Parts) -> Outcome<http::Request<()>> {
    let target = head
        .uri
        .path_and_query()
        .and_then(|target| target.as_str().strip_prefix("/v1"));
    let request = http::Request::builder()
        .method(&head.method)
        .uri(target.unwrap_or("/"));
    let mut request = request.body(()).map_err(Failure::invalid)?;
    *request.headers_mut() = headers::outbound(app, &head.headers);
    Ok(request)
}

fn fitted_dialect(head: &Parts) -> Option<Dialect> {
    match head.uri.path().trim_end_matches('/') {
        _ if head.method != Method::POST => None,
        "/v1/chat/completions" => Some(Dialect::OpenAiChat),
        "/v1/responses" => Some(Dialect::OpenAiResponses),
        "/v1/messages" => Some(Dialect::Anthropic),
        _ => None,
    }
}

fn caller(grant: &Grant, headers: &HeaderMap) -> Outcome<Caller> {
    let caller = match choices::text(headers, choices::USER)? {
        None => Caller::unnamed(grant.user(None)?),
        named => Caller::named(grant.user(named)?),
    };
    let Choices { budget, strategy } = Choices::from_headers(headers)?;
    let conversation = choices::text(headers, choices::CONVERSATION)?;
    let mut caller = caller
        .with_credentials(headers::credentials_digest(headers))
        .with_learning(choices::switch(headers, choices::LEARN)?)
        .with_recall(choices::switch(headers, choices::RECALL)?);
    if let Some(project) = choices::text(headers, choices::PROJECT)? {
        caller = caller.with_project(project);
    }
    if let Some(zone) = choices::text(headers, choices::TIME_ZONE)? {
        caller = caller.with_time_zone(parse_time_zone(&zone)?);
    }
    let caller = conversation
        .into_iter()
        .fold(caller, Caller::with_conversation);
    let caller = budget.into_iter().fold(caller, Caller::with_budget);
    Ok(strategy.into_iter().fold(caller, Caller::with_strategy))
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
            request
                .headers_mut()
                .extend(length.map(|length| (CONTENT_LENGTH, length.into())));
            let frames = SyncStream::new(bodies::pieces(body, limit)?.map_ok(Frame::data));
            upstream
                .send(request.map(|()| StreamBody::new(frames)))
                .await?
        }
    };
    Ok(headers::inbound(response.map(Body::new)))
}
