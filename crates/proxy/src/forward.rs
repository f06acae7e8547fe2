//! Which requests are fitted, and bringing the reply to one back to its client.

use std::sync::Arc;

use bytes::Bytes;
use ctxmem_message::Dialect;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::request::Parts;
use http::{Method, Request, Response};
use serde_json::Value;

use crate::exchange::{Exchange, Host, read_whole, whole_body};
use crate::reply::ReplyObserver;
use crate::splice::{self, HiddenUsage};
use crate::{Body, Error, Relayed, Upstream, sse, streaming};

/// The format of a request that is to be fitted. Any other is passed through as it is.
pub fn dialect_of(head: &Parts) -> Option<Dialect> {
    match head.uri.path().trim_end_matches('/') {
        _ if head.method != Method::POST => None,
        "/v1/chat/completions" => Some(Dialect::OpenAiChat),
        "/v1/responses" => Some(Dialect::OpenAiResponses),
        "/v1/messages" => Some(Dialect::Anthropic),
        _ => None,
    }
}

/// Sends a fitted request and gives the response for its client. On the way it refits once if the
/// provider finds it too long, answers the model's lookups, learns, and stores a receipt.
///
/// `request` is [prepared](Upstream::prepare), and has the client's own body.
pub async fn exchange(
    host: Arc<dyn Host>,
    upstream: Upstream,
    request: Request<Bytes>,
    relayed: Relayed,
) -> Result<Response<Body>, Error> {
    let (mut exchange, response) = Exchange::start(host, upstream, request, relayed).await?;
    let own_headers = exchange.own_headers();
    let mut response = if is_stream(&exchange.relayed, &response) {
        exchange.store_first_receipt().await;
        response.map(|body| streaming::relay(exchange, body))
    } else {
        whole(exchange, response).await?
    };
    response.headers_mut().remove(CONTENT_LENGTH);
    response.headers_mut().extend(own_headers);
    Ok(response)
}

fn is_stream(relayed: &Relayed, response: &Response<Body>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    let kind = kind.and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let is_asked_for = relayed.request().field("stream") == Some(&Value::Bool(true));
    response.status().is_success()
        && (kind.starts_with(sse::CONTENT_TYPE) || is_asked_for && !kind.contains("json"))
}

async fn whole(
    mut exchange: Exchange,
    mut response: Response<Body>,
) -> Result<Response<Body>, Error> {
    let (dialect, mut hidden) = (exchange.dialect(), HiddenUsage::default());
    loop {
        let (head, mut body) = read_whole(response).await?;
        let mut observer = ReplyObserver::default();
        if let Ok(mut reply @ Value::Object(_)) = serde_json::from_slice(&body)
            && head.status.is_success()
        {
            observer = ReplyObserver::of_whole(dialect, &reply);
            exchange.report(observer.prompt_tokens()).await;
            if exchange.relayed.has_lookups() {
                let may_continue = exchange.relayed.may_look_up();
                if let Some(calls) = splice::whole(dialect, &mut reply, may_continue) {
                    hidden.add(&reply["usage"]);
                    response = exchange.look_up(&calls).await?;
                    continue;
                }
                hidden.include_in(&mut reply);
                body = reply.to_string().into();
            }
        }
        exchange.finish(observer).await;
        return Ok(Response::from_parts(head, whole_body(body)));
    }
}
