//! The HTTP client: TLS, redirects, credentials and deadlines.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::time::{Instant, timeout_at};

use super::Remote;
use super::retry::Failure;
use crate::config::BaseUrl;
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 5;

/// Credentials in the URL win over the key, which may be in the environment for another server.
pub(crate) fn authorization(url: &BaseUrl, key: Option<&str>) -> Result<Option<HeaderValue>> {
    let text = match (&url.credentials, key) {
        (Some((user, password)), _) => {
            format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            )
        }
        (None, Some(key)) => format!("Bearer {key}"),
        (None, None) => return Ok(None),
    };
    let mut value = HeaderValue::from_str(&text)
        .ok()
        .filter(|_| text.is_ascii())
        .ok_or_else(|| {
            Error::Config("the API key holds a line break or a character that is not ASCII".into())
        })?;
    value.set_sensitive(true);
    Ok(Some(value))
}

pub(super) fn client(url: &BaseUrl, authorization: Option<HeaderValue>) -> Result<reqwest::Client> {
    let origin = url.chat.origin();
    // Another origin would get the conversation, and other statuses turn the POST into a GET.
    let redirects = Policy::custom(move |hop| {
        let is_safe = hop.url().origin() == origin && matches!(hop.status().as_u16(), 307 | 308);
        if is_safe && hop.previous().len() <= MAX_REDIRECTS {
            hop.follow()
        } else {
            hop.stop()
        }
    });
    let headers = HeaderMap::from_iter(authorization.map(|value| (AUTHORIZATION, value)));
    built(builder(url)?.default_headers(headers).redirect(redirects))
}

pub(crate) fn builder(url: &BaseUrl) -> Result<reqwest::ClientBuilder> {
    let tls = tls(url).map_err(|error| Error::Config(format!("TLS cannot be set up: {error}")))?;
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("ctxmem/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .referer(false)
        .tls_backend_preconfigured(tls);
    if url.is_loopback() {
        builder = builder.no_proxy();
    }
    Ok(builder)
}

pub(crate) fn built(builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    builder.build().map_err(|error| {
        Error::Config(format!(
            "the HTTP client cannot be set up: {}",
            root_cause(error)
        ))
    })
}

/// Names its provider, so that the process-wide default stays the application's to choose.
fn tls(url: &BaseUrl) -> Result<rustls::ClientConfig, rustls::Error> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds far faster"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?;
    // A plain local server must work on a machine that has no root certificates.
    let builder = match url.chat.scheme() {
        "https" => builder.with_platform_verifier()?,
        _ => builder.with_root_certificates(rustls::RootCertStore::empty()),
    };
    Ok(builder.with_no_client_auth())
}

/// Waits for one step of an exchange, until `deadline`.
pub(super) async fn by<T>(
    deadline: Instant,
    remote: &Remote,
    step: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Failure> {
    match timeout_at(deadline, step).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(Failure::passing(Error::Connection {
            endpoint: remote.endpoint().to_owned(),
            cause: root_cause(error),
        })),
        Err(_) => Err(Failure::passing(Error::Timeout(remote.timeout))),
    }
}

pub(crate) fn root_cause(error: reqwest::Error) -> String {
    if error.is_connect() && error.is_timeout() {
        return format!("not connected within {CONNECT_TIMEOUT:?}");
    }
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
