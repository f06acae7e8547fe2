//! Keeping the pages of other sites out.

use std::net::IpAddr;

use axum::extract::Request;
use http::header::{HOST, ORIGIN};
use http::uri::Authority;
use http::{Method, Uri};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, Any, CorsLayer};

use crate::Error;
use crate::failure::{Code, Outcome};

pub(crate) struct Sites {
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Sites {
    pub(crate) fn new(hosts: &[String], origins: &[String]) -> Result<Self, Error> {
        let host = |text: &String| {
            let name = text
                .trim()
                .parse::<Authority>()
                .ok()
                .map(|known| host_name(&known));
            name.filter(|name| !name.contains('*')).ok_or_else(|| {
                Error::Input(format!(
                    "{text:?} is not a host name such as ctxmem.example.com"
                ))
            })
        };
        let origin = |text: &String| {
            serialised(text).ok_or_else(|| {
                Error::Input(format!(
                    "{text:?} is not an origin such as https://app.example.com"
                ))
            })
        };
        Ok(Self {
            hosts: hosts.iter().map(host).collect::<Result<_, _>>()?,
            origins: origins.iter().map(origin).collect::<Result<_, _>>()?,
        })
    }

    /// Lets the pages of the allowed origins read responses, if there are any.
    pub(crate) fn cors(&self) -> Option<CorsLayer> {
        let origins = self.origins.iter().filter_map(|origin| origin.parse().ok());
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::list(origins))
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(Any);
        (!self.origins.is_empty()).then_some(cors)
    }

    /// Refuses a request under an unknown host name, or from a page of a site that is not allowed.
    pub(crate) fn check(&self, request: &Request) -> Outcome<()> {
        let text = |name: &str| {
            request
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap_or("?"))
        };
        let host = text(HOST.as_str()).unwrap_or_default();
        // Against DNS rebinding: anyone can point a name of theirs here, but not an address.
        let is_known = host
            .parse()
            .ok()
            .map(|host| host_name(&host))
            .is_some_and(|name| {
                name == "localhost" || name.parse::<IpAddr>().is_ok() || self.hosts.contains(&name)
            });
        if !is_known {
            let refusal = format!("the server does not answer as {host:?}: see --allow-host");
            return Err(Code::Forbidden.because(refusal));
        }
        let is_link = request.method() == Method::GET && request.uri().path() == "/";
        let is_own = |origin: &str| {
            origin
                .split_once("://")
                .is_some_and(|(_, its)| its.eq_ignore_ascii_case(host))
        };
        match text(ORIGIN.as_str()) {
            None if is_link
                || matches!(text("sec-fetch-site"), None | Some("same-origin" | "none")) =>
            {
                Ok(())
            }
            Some(origin) if self.origins.iter().any(|allowed| allowed == origin) => Ok(()),
            Some(origin) if is_own(origin) => Ok(()),
            origin => Err(Code::Forbidden.because(format_args!(
                "pages of {} may not call this server: see --allow-origin",
                origin.unwrap_or("another site")
            ))),
        }
    }
}

fn host_name(authority: &Authority) -> String {
    let name = authority.host().trim_matches(['[', ']']);
    name.trim_end_matches('.').to_ascii_lowercase()
}

/// An origin as a browser writes it.
fn serialised(text: &str) -> Option<String> {
    let url: Uri = text.trim().to_ascii_lowercase().parse().ok()?;
    let (scheme, host) = (url.scheme_str()?, url.host()?);
    let origin = match (scheme, url.port_u16()) {
        (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
        (_, Some(port)) => format!("{scheme}://{host}:{port}"),
    };
    (url.path() == "/" && !host.contains('*')).then_some(origin)
}
