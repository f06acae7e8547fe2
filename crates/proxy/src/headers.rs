//! Reading and writing ctxmem's own headers, and which headers cross the proxy.

use ctxmem_message::THINKING_BINDING_BETA;
use http::header::CONNECTION;
use http::{HeaderMap, HeaderName, HeaderValue, Response};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ring::digest::{Context, SHA256};

use crate::Error;

/// The header with a key to the server that runs the proxy.
pub const KEY_HEADER: &str = "x-ctxmem-key";
/// The header that names the user whom a request acts for.
pub const USER_HEADER: &str = "x-ctxmem-user";
pub(crate) const CONVERSATION_HEADER: &str = "x-ctxmem-conversation";
pub(crate) const OWN_PREFIX: &str = "x-ctxmem-";
/// RFC 8187's way to put any text in a header.
pub(crate) const ENCODED: &str = "UTF-8''";
const BETA: &str = "anthropic-beta";
const CREDENTIALS: [&str; 5] = [
    "authorization",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    KEY_HEADER,
];
const HOP_BY_HOP: [&str; 9] = [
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

/// The text of a header. An empty one is an error: a user's name that came out empty by mistake
/// must not put their words in with everyone's.
pub(crate) fn text(headers: &HeaderMap, name: &str) -> Result<Option<String>, Error> {
    let invalid = |reason| Error::Input(format!("the header {name} {reason}"));
    let mut values = headers.get_all(name).iter();
    let Some(value) = values.next() else {
        return Ok(None);
    };
    if values.any(|other| other != value) {
        return Err(invalid("is given twice, with different values"));
    }
    let raw = str::from_utf8(value.as_bytes()).map_err(|_| invalid("is not UTF-8"))?;
    let text = match raw.split_at_checked(ENCODED.len()) {
        Some((mark, rest)) if mark.eq_ignore_ascii_case(ENCODED) => percent_decode_str(rest)
            .decode_utf8()
            .map_err(|_| invalid("is not UTF-8"))?,
        _ => raw.into(),
    };
    if text.is_empty() {
        return Err(invalid("is empty"));
    }
    Ok(Some(text.into_owned()))
}

/// Sets a header so that [`text`] reads it back.
pub(crate) fn set_text(headers: &mut HeaderMap, name: &'static str, text: &str) {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'\'';
    let value = if text.bytes().all(is_plain) {
        text.parse()
    } else {
        format!("{ENCODED}{}", utf8_percent_encode(text, NON_ALPHANUMERIC)).parse()
    };
    if let Ok(value) = value {
        headers.insert(name, value);
    }
}

pub(crate) fn outbound(sent: &HeaderMap, is_secret: impl Fn(&HeaderValue) -> bool) -> HeaderMap {
    end_to_end(sent, |name, value| {
        !name.starts_with(OWN_PREFIX) && !NOT_FOR_UPSTREAM.contains(&name) && !is_secret(value)
    })
}

/// Which sites may read a response, and what it may run, is for this server to say.
pub(crate) fn inbound<B>(mut response: Response<B>) -> Response<B> {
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
        !HOP_BY_HOP.contains(&name)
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

pub(crate) fn add_thinking_beta(headers: &mut HeaderMap) {
    let others = listed(headers, BETA).filter(|beta| *beta != THINKING_BINDING_BETA);
    let betas: Vec<&str> = others.chain([THINKING_BINDING_BETA]).collect();
    if let Ok(value) = betas.join(",").parse() {
        headers.insert(BETA, value);
    }
}

pub(crate) fn credentials_digest(headers: &HeaderMap) -> Vec<u8> {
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
