//! Passing other people's requests to a provider as they are.

use std::time::Duration;

use bytes::Bytes;
use ctxmem_llm::Error::{InvalidRequest, Timeout};
use ctxmem_llm::wire::Endpoint;
use http::header::{AUTHORIZATION, UPGRADE, VIA};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Request, Response, Uri};
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use reqwest::Url;
use reqwest::redirect::Policy;

use crate::{Error, headers};

/// How long the provider may be silent, which is also the providers' own limit.
const READ_TIMEOUT: Duration = Duration::from_secs(600);

const OPENAI: &str = "https://api.openai.com/v1";
/// OpenAI serves a Codex that is signed in with ChatGPT here, and refuses it at its API.
const CHATGPT: &str = "https://chatgpt.com/backend-api/codex";

/// The body of a response, as it arrives. Dropping it hangs up on the provider.
pub type Body = UnsyncBoxBody<Bytes, ctxmem_llm::Error>;

/// A provider. Nothing is retried, and no redirect is followed. Clones share their connections.
#[derive(Clone)]
pub struct Upstream {
    http: reqwest::Client,
    endpoint: Endpoint,
    authorization: Option<HeaderValue>,
    /// Goes into the `Via` header, so that a request that comes back is recognised.
    pseudonym: String,
}

impl Upstream {
    /// The provider at a base URL, which is read as [`ctxmem_llm::Config`] reads one. A user and
    /// password in it serve requests that have no `Authorization` of their own.
    pub fn new(url: &str) -> Result<Self, Error> {
        let endpoint = Endpoint::parse(url.trim(), "the upstream")?;
        let builder = reqwest::Client::builder().redirect(Policy::none());
        Ok(Self {
            http: endpoint.client(builder.read_timeout(READ_TIMEOUT))?,
            authorization: endpoint.authorization(None)?,
            pseudonym: format!("ctxmem-{:016x}", fastrand::u64(..)),
            endpoint,
        })
    }

    /// The base URL without credentials or query, which is safe to print.
    pub fn endpoint(&self) -> &str {
        self.endpoint.base()
    }

    /// A client's request under `/v1` as it goes upstream, without the headers that hold a secret
    /// of the server's. Only the path and query of its target are used, so it cannot name another
    /// host.
    pub fn prepare(
        &self,
        head: &Parts,
        is_secret: impl Fn(&HeaderValue) -> bool,
    ) -> Result<Request<()>, Error> {
        let mut hops = head.headers.get_all(VIA).iter();
        if hops.any(|hop| hop.to_str().is_ok_and(|hop| hop.contains(&self.pseudonym))) {
            return Err(Error::Loop);
        }
        let upgrade = head.headers.get(UPGRADE);
        if upgrade.is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket")) {
            return Err(Error::WebSocket);
        }
        let target = head.uri.path_and_query().map_or("", |path| path.as_str());
        let mut request = Request::builder()
            .method(&head.method)
            .uri(target.strip_prefix("/v1").unwrap_or("/"));
        if let Some(headers) = request.headers_mut() {
            *headers = headers::outbound(&head.headers, is_secret);
        }
        request
            .header(VIA, format!("1.1 {}", self.pseudonym))
            .body(())
            .map_err(|cause| Error::Input(cause.to_string()))
    }

    /// Sends a [prepared](Self::prepare) request, and gives the response as the client is to get
    /// it.
    pub async fn send<B>(&self, request: Request<B>) -> Result<Response<Body>, Error>
    where
        B: http_body::Body<Data = Bytes> + Send + Sync + 'static,
        B::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let (mut head, body) = request.into_parts();
        if let Some(own) = self.authorization.clone() {
            head.headers.entry(AUTHORIZATION).or_insert(own);
        }
        let request = self
            .http
            .request(head.method, self.url_of(&head.uri, &head.headers)?)
            .headers(head.headers)
            .body(reqwest::Body::wrap(body));
        let endpoint = self.endpoint.clone();
        let failure = move |error: reqwest::Error| {
            if error.is_timeout() && !error.is_connect() {
                Timeout(READ_TIMEOUT)
            } else {
                endpoint.connection_error(error)
            }
        };
        let response = Response::from(request.send().await.map_err(&failure)?);
        let response = response.map(|body: reqwest::Body| body.map_err(failure).boxed_unsync());
        Ok(headers::inbound(response))
    }

    fn url_of(&self, uri: &Uri, headers: &HeaderMap) -> ctxmem_llm::Result<Url> {
        let base = match self.endpoint() {
            OPENAI if headers.contains_key("chatgpt-account-id") => CHATGPT,
            base => base,
        };
        // The provider may decode a path before it resolves it.
        let decoded = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
        let climbs = decoded.split(['/', '\\', ';']).any(|part| part == "..");
        let mut url = match Url::parse(&format!("{base}{}", uri.path())) {
            Ok(url) if !climbs && uri.path().starts_with('/') => url,
            _ => return Err(InvalidRequest("its path leaves the base URL".into())),
        };
        let queries = Vec::from_iter(self.endpoint.query().into_iter().chain(uri.query()));
        url.set_query(Some(queries.join("&").as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chatgpt_sign_in_leaves_only_openais_api_for_its_own_host() {
        let url = |upstream: &str, header: &'static str| {
            let mut headers = HeaderMap::new();
            headers.insert(header, HeaderValue::from_static("1"));
            let upstream = Upstream::new(upstream).unwrap();
            let url = upstream.url_of(&Uri::from_static("/responses"), &headers);
            url.unwrap().to_string()
        };
        assert_eq!(
            [
                url("https://api.openai.com", "chatgpt-account-id"),
                url("https://api.openai.com", "originator"),
                url("https://gateway.example.com", "chatgpt-account-id"),
            ],
            [
                "https://chatgpt.com/backend-api/codex/responses",
                "https://api.openai.com/v1/responses",
                "https://gateway.example.com/v1/responses",
            ]
        );
    }
}
