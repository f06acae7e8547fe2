//! Options in the base URL, for clients that cannot set headers.

use http::header::Entry;
use http::{HeaderName, HeaderValue, Request};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::headers::{ENCODED, KEY_HEADER, OWN_PREFIX};

const PREFIX: &str = "/with/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// The path to put before `/v1` so that each name and value stands for an `x-ctxmem-` header, such
/// as `/with/user=ana,budget=32k`.
pub fn options_path(options: &[(&str, &str)]) -> String {
    let pair =
        |(name, value): &(&str, &str)| format!("{name}={}", utf8_percent_encode(value, ESCAPED));
    let pairs: Vec<String> = options.iter().map(pair).collect();
    format!("{PREFIX}{}", pairs.join(","))
}

/// Turns an [`options_path`] into headers. A header that is there already wins. Any other path
/// stays as it is, and so does one with a key, since URLs end up in logs.
pub fn lift_path_options<B>(mut request: Request<B>) -> Request<B> {
    let target = request.uri().path_and_query();
    let lifted = target.and_then(|target| {
        let rest = target.as_str().strip_prefix(PREFIX)?;
        let (options, path) = rest.split_at(rest.find('/')?);
        let headers: Option<Vec<_>> = options.split(',').map(header).collect();
        path.strip_prefix("/v1/")?;
        Some((headers?, path.parse().ok()?))
    });
    if let Some((headers, uri)) = lifted {
        *request.uri_mut() = uri;
        for (name, value) in headers {
            if let Ok(Entry::Vacant(entry)) = request.headers_mut().try_entry(name) {
                _ = entry.try_insert(value);
            }
        }
    }
    request
}

fn header(option: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = option.split_once('=')?;
    let name: HeaderName = format!("{OWN_PREFIX}{name}").parse().ok()?;
    let mark = if value.contains('%') { ENCODED } else { "" };
    let value = format!("{mark}{value}").parse().ok()?;
    (name != KEY_HEADER).then_some((name, value))
}
