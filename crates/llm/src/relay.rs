//! For a proxy: passing other people's requests to an endpoint as they are.

use std::time::Duration;

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Response};
use http_body_util::BodyExt;
use http_body_util::combinators::BoxBody;
use reqwest::Url;
use reqwest::redirect::Policy;

use crate::config::BaseUrl;
use crate::remote::{http as client, server_error, sse};
use crate::{Error, Result};

/// How long the endpoint may be silent, which is also the providers' own limit.
const SILENCE: Duration = Duration::from_secs(600);

/// The body of a response, as it arrives. Dropping it hangs up.
pub type Body = BoxBody<Bytes, Error>;

/// An endpoint. Nothing is retried, and no redirect is followed. Clones share their connections.
#[derive(Clone)]
pub struct Upstream {
    http: reqwest::Client,
    base: String,
    query: Option<String>,
    authorization: Option<HeaderValue>,
}

impl Upstream {
    /// The endpoint at a base URL, which is read as [`Config`](crate::Config) reads one. A user and
    /// password in it serve requests that have no `Authorization` of their own.
    pub fn new(url: &str) -> Result<Self> {
        let url = BaseUrl::parse_from(url.trim(), "the upstream")?;
        let builder = client::builder(&url)?.redirect(Policy::none());
        Ok(Self {
            http: client::built(builder.read_timeout(SILENCE))?,
            query: url.chat.query().map(str::to_owned),
            authorization: client::authorization(&url, None)?,
            base: url.shown,
        })
    }

    /// The base URL without credentials or query, which is safe to print.
    pub fn endpoint(&self) -> &str {
        &self.base
    }

    /// Sends a request whose URI is a path under the base URL, such as `/models?limit=5`. A path
    /// that would leave the base is [`Error::InvalidRequest`].
    pub async fn send<B>(&self, request: Request<B>) -> Result<Response<Body>>
    where
        B: http_body::Body<Data = Bytes> + Send + Sync + 'static,
        B::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let (mut head, body) = request.into_parts();
        if let Some(own) = self.authorization.clone() {
            head.headers.entry(AUTHORIZATION).or_insert(own);
        }
        let request = self.http.request(head.method, self.url_of(&head.uri)?);
        let request = request
            .headers(head.headers)
            .body(reqwest::Body::wrap(body));
        let endpoint = self.base.clone();
        let failure = move |error: reqwest::Error| match error.is_timeout() && !error.is_connect() {
            true => Error::Timeout(SILENCE),
            false => Error::Connection {
                endpoint: endpoint.clone(),
                cause: client::root_cause(error),
            },
        };
        let response = Response::from(request.send().await.map_err(&failure)?);
        Ok(response.map(|body: reqwest::Body| body.map_err(failure).boxed()))
    }

    fn url_of(&self, uri: &http::Uri) -> Result<Url> {
        // The endpoint may decode a path before it resolves it.
        let decoded = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
        let climbs = decoded
            .split(['/', '\\', ';'])
            .any(|segment| segment == "..");
        let url = Url::parse(&format!("{}{}", self.base, uri.path())).ok();
        let mut url = (url.filter(|_| !climbs && uri.path().starts_with('/')))
            .ok_or_else(|| Error::InvalidRequest("its path leaves the base URL".into()))?;
        let queries = Vec::from_iter(self.query.as_deref().into_iter().chain(uri.query()));
        url.set_query(Some(queries.join("&").as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }
}

/// What a response with a status other than 2xx says, such as [`Error::ContextTooLong`]. Unlike
/// this crate's other errors it may repeat a key, since the key is not known here.
pub fn refusal(head: &http::response::Parts, body: &[u8]) -> Error {
    server_error::from_response(head.status, &head.headers, body).error
}

/// Reads server-sent events from bytes that may be split anywhere.
#[derive(Default)]
pub struct Events(sse::Parser);

impl Events {
    /// The data of each event that `bytes` completes.
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let events = std::iter::from_fn(|| self.0.next(&mut bytes).transpose());
        events.map(|event| Ok(event?.data)).collect()
    }
}
