//! Calling an OpenAI-compatible endpoint.

mod assembly;
mod body;
mod embeddings;
pub(crate) mod http;
mod overflow;
mod response;
mod retry;
mod secrets;
pub(crate) mod server_error;
pub(crate) mod sse;

use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use tokio::time::Instant;

use self::body::Quirks;
use self::response::Reader;
use self::retry::Failure;
use self::secrets::Secrets;
use crate::config::BaseUrl;
use crate::{Config, Error, Reply, Request, Result};

const DEFAULT_BASE_URL: &str = "https://api.openai.com/v1";

pub(crate) struct Remote {
    http: reqwest::Client,
    url: BaseUrl,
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
        let url = BaseUrl::parse(config.base_url.as_deref().unwrap_or(DEFAULT_BASE_URL))?;
        let authorization = http::authorization(&url, config.api_key.as_deref())?;
        Ok(Self {
            secrets: Secrets::new(&url, config.api_key.as_deref(), authorization.as_ref()),
            http: http::client(&url, authorization)?,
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
        &self.url.shown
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
            let mut veil = self.secrets.veil();
            let mut delivered = false;
            let mut deliver = |text: &str| {
                if let Some(on_text) = on_text.as_mut().filter(|_| !text.is_empty()) {
                    delivered = true;
                    on_text(text);
                }
            };
            let outcome = self
                .attempt(body, streams, |text| deliver(&veil.pass(text)))
                .await;
            let mut failure = match outcome {
                Ok(reply) => {
                    deliver(&veil.finish());
                    let reply = self.secrets.scrub_reply(reply);
                    tracing::debug!(model = self.model, usage = ?reply.usage, retries, "model replied");
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            if !delivered
                && adaptations < Quirks::COUNT
                && self.quirks.learn(fields, &failure.error)
            {
                adaptations += 1;
                continue;
            }
            failure.may_pass &= !delivered;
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

    async fn attempt(
        &self,
        body: String,
        streams: bool,
        on_text: impl FnMut(&str),
    ) -> Result<Reply, Failure> {
        let deadline = Instant::now() + self.timeout;
        let sending = (self.http.post(self.url.chat.clone()))
            .header(CONTENT_TYPE, "application/json")
            .header(
                ACCEPT,
                if streams {
                    "text/event-stream"
                } else {
                    "application/json"
                },
            )
            .body(body)
            .send();
        let response = http::by(deadline, self, sending).await?;
        Reader::new(self, response, deadline)
            .reply(streams, on_text)
            .await
    }
}
