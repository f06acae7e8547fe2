//! Calling an OpenAI-compatible endpoint.

mod body;
mod embeddings;
mod response;
mod secrets;

use std::time::Duration;

use reqwest::Url;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use reqwest::redirect::Policy;

use self::body::Quirks;
use self::response::Reader;
use self::secrets::Secrets;
use crate::wire::Endpoint;
use crate::wire::retry::Failure;
use crate::{Config, Error, Reply, Request, Result};

const MAX_REDIRECTS: usize = 5;
const DEFAULT_BASE_URL: &str = "https://api.openai.com/v1";

pub(crate) struct Remote {
    http: reqwest::Client,
    url: Endpoint,
    model: String,
    timeout: Duration,
    max_retries: u32,
    quirks: Quirks,
    secrets: Secrets,
}

impl Remote {
    pub(crate) fn new(config: &Config) -> Result<Self> {
        config.check_limits()?;
        let Some(model) = config.model.clone() else {
            let given = if config.base_url.is_some() {
                "a base URL"
            } else {
                "an API key"
            };
            return Err(Error::Config(format!(
                "{given} is set but no model: name one in OPENAI_MODEL or CTXMEM_MODEL"
            )));
        };
        if config.base_url.is_none() && config.api_key.is_none() {
            return Err(Error::Config(
                "a model is set but no way to reach it: set OPENAI_API_KEY, or OPENAI_BASE_URL \
                 for a server that needs no key"
                    .into(),
            ));
        }
        let base_url = config.base_url.as_deref().unwrap_or(DEFAULT_BASE_URL);
        let url = Endpoint::parse(base_url, "OPENAI_BASE_URL or CTXMEM_BASE_URL")?;
        let authorization = url.authorization(config.api_key.as_deref())?;
        let headers =
            HeaderMap::from_iter(authorization.clone().map(|value| (AUTHORIZATION, value)));
        let builder = reqwest::Client::builder().default_headers(headers);
        Ok(Self {
            secrets: Secrets::new(&url, config.api_key.as_deref(), authorization.as_ref()),
            http: url.client(builder.redirect(same_origin(&url.chat)))?,
            quirks: Quirks::guess(url.host(), &model),
            timeout: config.timeout,
            max_retries: config.max_retries,
            url,
            model,
        })
    }

    pub(crate) fn model(&self) -> &str {
        &self.model
    }

    pub(crate) fn endpoint(&self) -> &str {
        self.url.base()
    }

    /// Makes attempts until one succeeds or no more are allowed. With `on_text`, it streams.
    pub(crate) async fn call(
        &self,
        request: &Request,
        mut on_text: Option<impl FnMut(&str)>,
    ) -> Result<Reply> {
        let streams = on_text.is_some();
        let (mut retries, mut adaptations) = (0, 0);
        loop {
            let fields = self.quirks.fields();
            let body = body::write(request, &self.model, streams, fields)?;
            let mut redactor = self.secrets.redactor();
            let mut delivered = false;
            let mut deliver = |text: &str| {
                if let Some(on_text) = on_text.as_mut().filter(|_| !text.is_empty()) {
                    delivered = true;
                    on_text(text);
                }
            };
            let outcome = match self.post(&self.url.chat, body, streams).await {
                Ok(reader) => {
                    reader
                        .reply(streams, |text| deliver(&redactor.pass(text)))
                        .await
                }
                Err(failure) => Err(failure),
            };
            let mut failure = match outcome {
                Ok(reply) => {
                    deliver(&redactor.finish());
                    let reply = self.secrets.scrub_reply(reply);
                    tracing::debug!(model = self.model, usage = ?reply.usage, retries, "model replied");
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            if !delivered
                && adaptations < Quirks::COUNT
                && self.quirks.learn(request, fields, &failure.error)
            {
                adaptations += 1;
                continue;
            }
            failure.is_retryable &= !delivered;
            self.back_off(failure, retries).await?;
            retries += 1;
        }
    }

    /// Waits until the next attempt is due, or gives the error if there is to be none.
    async fn back_off(&self, failure: Failure, retries: u32) -> Result<()> {
        let wait = failure.wait(retries).filter(|_| retries < self.max_retries);
        let error = self.secrets.scrub_error(failure.error);
        let Some(wait) = wait else {
            return Err(error);
        };
        tracing::warn!(%error, ?wait, "retrying the model call");
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// Sends one attempt, and gives the response if its status is a success.
    async fn post(&self, url: &Url, body: String, streams: bool) -> Result<Reader<'_>, Failure> {
        let accept = if streams {
            "text/event-stream"
        } else {
            "application/json"
        };
        let request = self
            .http
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, accept);
        Reader::send(request.body(body), &self.url, self.timeout).await
    }
}

/// Another origin would get the conversation, and other statuses turn the POST into a GET.
fn same_origin(url: &Url) -> Policy {
    let origin = url.origin();
    Policy::custom(move |hop| {
        let is_safe = hop.url().origin() == origin && matches!(hop.status().as_u16(), 307 | 308);
        if is_safe && hop.previous().len() <= MAX_REDIRECTS {
            hop.follow()
        } else {
            hop.stop()
        }
    })
}
