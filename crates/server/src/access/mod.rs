//! Who may ask, and for whom.

mod keys;
mod rate;
mod sites;

use std::net::Ipv4Addr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::header::{self, HeaderValue};
use http::{HeaderMap, Method, StatusCode};

use self::keys::Key;
pub use self::keys::Keys;
use self::rate::{Client, Rate};
pub(crate) use self::sites::Sites;
use crate::app::App;
use crate::connections::Peer;
use crate::failure::{Code, Outcome};

pub(crate) const KEY: &str = "x-ctxmem-key";
const DEFAULT_USER: &str = "default";

pub(crate) struct Gate {
    keys: Option<Keys>,
    sites: Sites,
    rate: Rate,
}

/// What a request's key allows. With no keys, that is everything.
#[derive(Clone)]
pub(crate) struct Grant(Option<Arc<Key>>);

impl Gate {
    pub(crate) fn new(keys: Option<Keys>, sites: Sites, requests_a_minute: NonZeroU32) -> Self {
        Self {
            keys,
            sites,
            rate: Rate::new(requests_a_minute),
        }
    }

    /// Whether a header holds one of the keys, with or without a scheme such as `Bearer`.
    pub(crate) fn holds_a_key(&self, value: &HeaderValue) -> bool {
        let mut words = value.as_bytes().split(|byte| b" ,".contains(byte));
        self.keys
            .as_ref()
            .is_some_and(|keys| words.any(|word| keys.find(word).is_some()))
    }

    fn key_in(&self, headers: &HeaderMap) -> Option<&Arc<Key>> {
        self.keys.as_ref()?.find(headers.get(KEY)?.as_bytes())
    }
}

impl Grant {
    /// The users that it may name, or `None` for anyone.
    pub(crate) fn users(&self) -> Option<&[String]> {
        self.0.as_ref()?.users.as_deref()
    }

    /// The user that a request acts for, if it names this one.
    pub(crate) fn user(&self, named: Option<String>) -> Outcome<String> {
        match (named, self.users(), &self.0) {
            (None, Some([only]), _) => Ok(only.clone()),
            (None, _, Some(key)) => Ok(format!("key:{}", key.name)),
            (None, _, None) => Ok(DEFAULT_USER.to_owned()),
            (Some(name), Some(users), _)
                if !users.contains(&name) && name != self.user(None)? =>
            {
                Err(Code::Forbidden.because(format_args!("this key is not for the user {name:?}")))
            }
            (Some(name), ..) => Ok(name),
        }
    }
}

/// Checks where any request comes from and how many there have been, and marks its response.
pub(crate) async fn admit(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let origin = match app.gate.sites.check(&request) {
        Ok(origin) => origin,
        Err(refusal) => return inert(refusal.into_response()),
    };
    let peer = request
        .extensions()
        .get()
        .map_or(Ipv4Addr::LOCALHOST.into(), |Peer(ip)| *ip);
    let key = app.gate.key_in(request.headers());
    let client = key.map_or(Client::Address(peer), |key| Client::Key(key.name.clone()));
    let mut response = inert(match app.gate.rate.refusal(&client) {
        Some(refusal) => refusal,
        None if origin.is_some() && request.method() == Method::OPTIONS => {
            preflight(request.headers())
        }
        None => next.run(request).await,
    });
    if let Some(origin) = origin {
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(
            header::ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("*"),
        );
        headers.append(header::VARY, HeaderValue::from_static("origin"));
    }
    response
}

pub(crate) async fn require_key(
    State(app): State<Arc<App>>,
    mut request: Request,
    next: Next,
) -> Outcome<Response> {
    let key = app.gate.key_in(request.headers()).cloned();
    if key.is_none() && app.gate.keys.is_some() {
        return Err(
            Code::InvalidKey.because(match request.headers().contains_key(KEY) {
                true => format!("the key in {KEY} is not one of this server's"),
                false => format!("this server needs its own API key, in the header {KEY}"),
            }),
        );
    }
    request.extensions_mut().insert(Grant(key));
    Ok(next.run(request).await)
}

fn preflight(asked: &HeaderMap) -> Response {
    let pairs = [
        (
            header::ACCESS_CONTROL_REQUEST_METHOD,
            header::ACCESS_CONTROL_ALLOW_METHODS,
        ),
        (
            header::ACCESS_CONTROL_REQUEST_HEADERS,
            header::ACCESS_CONTROL_ALLOW_HEADERS,
        ),
    ];
    let granted = pairs
        .into_iter()
        .filter_map(|(ask, allow)| Some((allow, asked.get(ask)?.clone())));
    (StatusCode::NO_CONTENT, HeaderMap::from_iter(granted)).into_response()
}

/// Nothing but the page itself may run as a page of this origin, or be kept by a cache.
fn inert(mut response: Response) -> Response {
    let defaults = [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; sandbox",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in defaults {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
