//! Requests to the hub: TLS, redirects and the token.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use reqwest::header::{LOCATION, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, Url};
use rustls_platform_verifier::BuilderVerifierExt;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A mirror may fetch the whole file before it sends the first byte.
const READ_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 5;

pub(super) fn client(endpoint: &Url) -> Result<Client, String> {
    let tls = tls(endpoint).map_err(|error| format!("TLS cannot be set up: {error}"))?;
    let mut builder = Client::builder()
        .user_agent(concat!("ctxmem/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .redirect(Policy::none())
        .tls_backend_preconfigured(tls);
    if is_loopback(endpoint) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(root_cause)
}

/// Follows redirects itself, so that the token goes to the first origin and to no other.
pub(super) async fn get(
    client: &Client,
    first: &Url,
    token: Option<&str>,
) -> Result<Response, String> {
    let mut url = first.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = client.get(url.clone());
        if let Some(token) = token.filter(|_| url.origin() == first.origin()) {
            request = request.bearer_auth(token);
        }
        let response = request
            .send()
            .await
            .map_err(|error| format!("{} was not reached: {}", origin(&url), root_cause(error)))?;
        if !response.status().is_redirection() {
            return Ok(response);
        }
        url = response
            .headers()
            .get(LOCATION)
            .and_then(|location| url.join(location.to_str().ok()?).ok())
            .filter(|next| next.scheme() == "https" || next.scheme() == url.scheme())
            .ok_or_else(|| format!("{} redirects to nowhere, or away from TLS", origin(&url)))?;
    }
    Err(format!("there were more than {MAX_REDIRECTS} redirects"))
}

/// The part of a URL that cannot hold a password or a signature.
pub(super) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The `Retry-After` header, which gives seconds or a date.
pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    date.duration_since(SystemTime::now()).ok()
}

pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// Names its provider, so that the process-wide default stays the application's to choose.
fn tls(endpoint: &Url) -> Result<rustls::ClientConfig, rustls::Error> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds far faster"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?;
    let builder = match builder.clone().with_platform_verifier() {
        // A plain mirror must work on a machine that has no root certificates.
        Err(_) if endpoint.scheme() == "http" => {
            builder.with_root_certificates(rustls::RootCertStore::empty())
        }
        verified => verified?,
    };
    Ok(builder.with_no_client_auth())
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}
