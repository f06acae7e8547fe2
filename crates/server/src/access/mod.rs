//! Who may ask, and for whom.

mod keys;
mod rate;
mod sites;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use ctxmem_proxy::KEY_HEADER;
use http::HeaderMap;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use tower_http::set_header::SetResponseHeaderLayer;

use self::keys::Key;
pub use self::keys::Keys;
use self::rate::{Client, Rate};
pub(crate) use self::sites::Sites;
use crate::failure::{Code, Outcome};

/// Unless a response says otherwise, as the page does, it may not run in a browser or be cached.
const DEFAULT_HEADERS: [(http::HeaderName, &str); 3] = [
    (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (CACHE_CONTROL, "no-store"),
];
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
    pub(crate) fn new(keys: Option<Keys>, sites: Sites, requests_per_minute: NonZeroU32) -> Self {
        Self {
            keys,
            sites,
            rate: Rate::new(requests_per_minute),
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
        self.keys
            .as_ref()?
            .find(headers.get(KEY_HEADER)?.as_bytes())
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

/// Puts in front of every route the checks of where a request comes from and of how many there
/// have been. The last layer runs first.
pub(crate) fn guard<S: Clone + Send + Sync + 'static>(
    mut router: Router<S>,
    gate: &Arc<Gate>,
) -> Router<S> {
    router = router.layer(from_fn_with_state(gate.clone(), limit_rate));
    if let Some(cors) = gate.sites.cors() {
        router = router.layer(cors);
    }
    router = router.layer(from_fn_with_state(gate.clone(), check_site));
    for (name, value) in DEFAULT_HEADERS {
        let value = HeaderValue::from_static(value);
        router = router.layer(SetResponseHeaderLayer::if_not_present(name, value));
    }
    router
}

async fn check_site(
    State(gate): State<Arc<Gate>>,
    request: Request,
    next: Next,
) -> Outcome<Response> {
    gate.sites.check(&request)?;
    Ok(next.run(request).await)
}

async fn limit_rate(
    State(gate): State<Arc<Gate>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let client = match gate.key_in(request.headers()) {
        Some(key) => Client::Key(key.name.clone()),
        None => Client::Address(peer.ip()),
    };
    match gate.rate.refusal(&client) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}

pub(crate) async fn require_key(
    State(gate): State<Arc<Gate>>,
    mut request: Request,
    next: Next,
) -> Outcome<Response> {
    let key = gate.key_in(request.headers()).cloned();
    if key.is_none() && gate.keys.is_some() {
        let cause = if request.headers().contains_key(KEY_HEADER) {
            format!("the key in {KEY_HEADER} is not one of this server's")
        } else {
            format!("this server needs its own API key, in the header {KEY_HEADER}")
        };
        return Err(Code::InvalidKey.because(cause));
    }
    request.extensions_mut().insert(Grant(key));
    Ok(next.run(request).await)
}
