//! Which headers cross the proxy.

use ctxmem_message::THINKING_BINDING_BETA;
use http::header::{CONNECTION, VIA};
use http::{HeaderMap, HeaderName, HeaderValue, Response};
use ring::digest::{Context, SHA256};

use crate::access::KEY;
use crate::app::App;
use crate::choices::OWN;

const BETA: &str = "anthropic-beta";
const CREDENTIALS: [&str; 5] = [
    "authorization",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    KEY,
];
const OF_ONE_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// These are about this server. A gateway in front of the upstream might route by the last three.
const NOT_FOR_UPSTREAM: [&str; 9] = [
    "content-length",
    "cookie",
    "expect",
    "http2-settings",
    "origin",
    "referer",
    "host",
    "forwarded",
    "x-forwarded-host",
];

pub(super) fn outbound(app: &App, sent: &HeaderMap) -> HeaderMap {
    let mut headers = end_to_end(sent, |name, value| {
        !name.starts_with(OWN) && !NOT_FOR_UPSTREAM.contains(&name) && !app.gate.holds_a_key(value)
    });
    if let Ok(hop) = format!("1.1 {}", app.pseudonym).parse() {
        headers.append(VIA, hop);
    }
    headers
}

/// Which sites may read a response, and what it may run, is for this server to say.
pub(super) fn inbound<B>(mut response: Response<B>) -> Response<B> {
    *response.headers_mut() = end_to_end(response.headers(), |name, _| {
        !name.starts_with("access-control-") && name != "content-security-policy"
    });
    *response.version_mut() = http::Version::HTTP_11;
    response
}

fn end_to_end(headers: &HeaderMap, keeps: impl Fn(&str, &HeaderValue) -> bool) -> HeaderMap {
    let named: Vec<&str> = listed(headers, CONNECTION.as_str()).collect();
    let crosses = |(name, value): &(&HeaderName, &HeaderValue)| {
        let name = name.as_str();
        !OF_ONE_HOP.contains(&name)
            && !named.iter().any(|other| other.eq_ignore_ascii_case(name))
            && keeps(name, value)
    };
    let kept = headers.iter().filter(crosses);
    kept.map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn listed<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let values = headers
        .get_all(name)
        .iter()
        .filter_map(|value| value.to_str().ok());
    values
        .flat_map(|value| value.split(','))
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

pub(super) fn add_thinking_beta(headers: &mut HeaderMap) {
    let others = listed(headers, BETA).filter(|beta| *beta != THINKING_BINDING_BETA);
    let betas: Vec<&str> = others.chain([THINKING_BINDING_BETA]).collect();
    if let Ok(value) = betas.join(",").parse() {
        headers.insert(BETA, value);
    }
}

pub(super) fn credentials_digest(headers: &HeaderMap) -> Vec<u8> {
    let mut digest = Context::new(&SHA256);
    for name in CREDENTIALS {
        headers
            .get_all(name)
            .iter()
            .for_each(|value| digest.update(value.as_bytes()));
        digest.update(b"\n");
    }
    digest.finish().as_ref().to_vec()
}
