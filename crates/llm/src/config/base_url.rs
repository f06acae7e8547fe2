//! From a base URL as people write it to the URL that is called.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::{Error, Result};

const CHAT_PATH: &str = "/chat/completions";
const EMBEDDINGS_PATH: &str = "/embeddings";

pub(crate) struct BaseUrl {
    /// The URL of chat completions, with its query and without credentials.
    pub(crate) chat: Url,
    /// The URL of embeddings, likewise.
    pub(crate) embeddings: Url,
    /// The base alone, which is safe to print.
    pub(crate) shown: String,
    /// The user and password that stood before the host.
    pub(crate) credentials: Option<(String, String)>,
}

impl BaseUrl {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        Self::parse_from(text, "OPENAI_BASE_URL or CTXMEM_BASE_URL")
    }

    /// An error names the `setting` that is to be mended.
    pub(crate) fn parse_from(text: &str, setting: &str) -> Result<Self> {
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
        let shown = match path.strip_suffix(CHAT_PATH) {
            Some(base) => format!("{origin}{base}"),
            None if path.split('/').any(is_version) => format!("{origin}{path}"),
            None => format!("{origin}{path}/v1"),
        };
        let route = |path| -> Result<Url> {
            let mut route = Url::parse(&format!("{shown}{path}"))
                .map_err(|error| invalid(&error.to_string()))?;
            route.set_query(url.query());
            Ok(route)
        };
        Ok(Self {
            chat: route(CHAT_PATH)?,
            embeddings: route(EMBEDDINGS_PATH)?,
            shown,
            credentials,
        })
    }

    pub(crate) fn host(&self) -> &str {
        self.chat.host_str().unwrap_or_default()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        self.host() == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

fn is_version(segment: &str) -> bool {
    segment
        .strip_prefix('v')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
