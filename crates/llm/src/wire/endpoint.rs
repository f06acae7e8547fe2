//! An endpoint: from a base URL as people write it to an HTTP client that reaches it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use reqwest::{ClientBuilder, Url};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CHAT_PATH: &str = "/chat/completions";
const EMBEDDINGS_PATH: &str = "/embeddings";

/// A provider's base URL. It may hold a password, so it has no `Debug`.
#[derive(Clone)]
pub struct Endpoint {
    /// The URL of chat completions, with its query and without credentials.
    pub(crate) chat: Url,
    /// The URL of embeddings, likewise.
    pub(crate) embeddings: Url,
    /// The base alone, which is safe to print.
    pub(crate) base: String,
    /// The user and password that stood before the host.
    pub(crate) credentials: Option<(String, String)>,
}

impl Endpoint {
    /// Reads a base URL as [`Config`](crate::Config) does. An error names the `setting` it came
    /// from.
    pub fn parse(text: &str, setting: &str) -> Result<Self> {
        // The text may hold a password, or be a key in the wrong variable, so it is never shown.
        let invalid = |cause: &str| {
            Error::Config(format!(
                "the base URL is not valid ({cause}): {setting} should look \
                 like http://localhost:8080/v1"
            ))
        };
        if !["http://", "https://"]
            .iter()
            .any(|scheme| text.to_lowercase().starts_with(scheme))
        {
            return Err(invalid("it does not start with http:// or https://"));
        }
        let url = Url::parse(text).map_err(|error| invalid(&error.to_string()))?;
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let credentials = (!url.username().is_empty() || url.password().is_some()).then(|| {
            (
                decode(url.username()),
                decode(url.password().unwrap_or_default()),
            )
        });

        let path = url.path().trim_end_matches('/');
        let origin = url.origin().ascii_serialization();
        let base = match path.strip_suffix(CHAT_PATH) {
            Some(prefix) => format!("{origin}{prefix}"),
            None if path.split('/').any(is_version) => format!("{origin}{path}"),
            None => format!("{origin}{path}/v1"),
        };
        let route = |path| -> Result<Url> {
            let mut route = Url::parse(&format!("{base}{path}"))
                .map_err(|error| invalid(&error.to_string()))?;
            route.set_query(url.query());
            Ok(route)
        };
        Ok(Self {
            chat: route(CHAT_PATH)?,
            embeddings: route(EMBEDDINGS_PATH)?,
            base,
            credentials,
        })
    }

    /// The base URL without credentials or query, which is safe to print.
    pub fn base(&self) -> &str {
        &self.base
    }

    /// The base URL's query, which every request has to carry.
    pub fn query(&self) -> Option<&str> {
        self.chat.query()
    }

    pub(crate) fn host(&self) -> &str {
        self.chat.host_str().unwrap_or_default()
    }

    /// The `Authorization` header. Credentials in the URL win over the key, which may be in the
    /// environment for another server.
    pub fn authorization(&self, key: Option<&str>) -> Result<Option<HeaderValue>> {
        let text = match (&self.credentials, key) {
            (Some((user, password)), _) => {
                let token = BASE64_STANDARD.encode(format!("{user}:{password}"));
                format!("Basic {token}")
            }
            (None, Some(key)) => format!("Bearer {key}"),
            (None, None) => return Ok(None),
        };
        let Some(mut value) = HeaderValue::from_str(&text)
            .ok()
            .filter(|_| text.is_ascii())
        else {
            let cause = "the API key holds a line break or a character that is not ASCII";
            return Err(Error::Config(cause.into()));
        };
        value.set_sensitive(true);
        Ok(Some(value))
    }

    /// Finishes `builder` with TLS and a connect timeout. Loopback bypasses the system's proxy.
    pub fn client(&self, mut builder: ClientBuilder) -> Result<reqwest::Client> {
        let failed = |cause| Error::Config(format!("the HTTP client cannot be set up: {cause}"));
        let tls = tls(self).map_err(|error| failed(format!("TLS: {error}")))?;
        let address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        if self.host() == "localhost" || address.is_ok_and(|address| address.is_loopback()) {
            builder = builder.no_proxy();
        }
        builder
            .user_agent(concat!("ctxmem/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .referer(false)
            .tls_backend_preconfigured(tls)
            .build()
            .map_err(|error| failed(root_cause(error)))
    }

    /// A failed connection as an error that holds no credentials.
    pub fn connection_error(&self, error: reqwest::Error) -> Error {
        Error::Connection {
            endpoint: self.base.clone(),
            cause: root_cause(error),
        }
    }
}

/// The crypto provider is named here, so that the process-wide default stays the application's.
fn tls(url: &Endpoint) -> Result<rustls::ClientConfig, rustls::Error> {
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

fn root_cause(error: reqwest::Error) -> String {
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

fn is_version(segment: &str) -> bool {
    segment
        .strip_prefix('v')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
