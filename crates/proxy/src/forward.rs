//! Which requests are fitted, and bringing the reply to one back to its client.

use std::sync::Arc;

use bytes::Bytes;
use ctxmem_message::Dialect;
use http::header::CONTENT_LENGTH;
use http::request::Parts;
use http::{Method, Request, Response};
use serde_json::Value;

use crate::exchange::{Exchange, Host, read_whole, whole_body};
use crate::reply::ReplyObserver;
use crate::splice::{self, HiddenUsage};
use crate::{Body, Error, Relayed, Upstream, streaming};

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
    let mut response = if exchange.is_stream(&response) {
        exchange.store_first_receipt().await;
        response.map(|body| streaming::relay(exchange, body))
    } else {
        whole(exchange, response).await?
    };
    response.headers_mut().remove(CONTENT_LENGTH);
    response.headers_mut().extend(own_headers);
    Ok(response)
}

async fn whole(
    mut exchange: Exchange,
    mut response: Response<Body>,
) -> Result<Response<Body>, Error> {
    let dialect = exchange.dialect();
    let mut hidden = HiddenUsage::new(exchange.relayed.is_from_coding_agent);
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
                let said = splice::whole(dialect, &mut reply, may_continue);
                if said.continues {
                    hidden.add(&reply["usage"]);
                    response = exchange.look_up(&said.messages).await?;
                    continue;
                }
                exchange.keep_lookups(&said.messages).await;
                hidden.include_in(&mut reply);
                body = reply.to_string().into();
            }
        }
        exchange.finish(observer).await;
        return Ok(Response::from_parts(head, whole_body(body)));
    }
}
