//! Fetching one file of a model into the cache.

use std::io::Write;
use std::time::Duration;

use reqwest::{Response, Url};

use super::cache::{CHECK_NETWORK, Entry};
use super::http;
use crate::local::folder::{CONFIG, is_required, max_bytes};
use crate::{Error, Hub, Progress, Result};

/// The waits before the second and the third attempt, unless the hub asks for longer.
const RETRY_WAITS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// A longer `Retry-After` is reported instead, since a silent wait would look like a hang.
const MAX_WAIT: Duration = Duration::from_secs(60);

const CHECK_ACCESS: &str = "check the name, and set HF_TOKEN if the model is private or gated";
const CHECK_NAME: &str =
    "check the name, and that the model has config.json, tokenizer.json and model.safetensors";

pub(super) struct Download<'a> {
    hub: &'a Hub,
    model: &'a str,
    /// The URL of the model's files, ending in a slash.
    base: Url,
    client: reqwest::Client,
}

enum Failure {
    /// The cause, and how long the hub asked to be left alone.
    Transient(String, Duration),
    Fatal(Error),
}

impl<'a> Download<'a> {
    pub(super) fn new(hub: &'a Hub, model: &'a str) -> Result<Self> {
        let refuse = |cause: &str, remedy| Error::download(model, CONFIG, cause, remedy);
        let base = Url::parse(&format!("{}/{model}/resolve/main/", hub.endpoint))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                let remedy = "set HF_ENDPOINT to one that starts with https://";
                refuse("the hub's address is not a URL", remedy)
            })?;
        let mut token = hub.token.iter().flat_map(|token| token.chars());
        if !token.all(|c| c.is_ascii_graphic()) {
            let cause = "the token holds a space or a character that is not ASCII";
            return Err(refuse(cause, "check HF_TOKEN"));
        }
        let client = http::client(&base).map_err(|cause| refuse(&cause, CHECK_NETWORK))?;
        Ok(Self {
            hub,
            model,
            base,
            client,
        })
    }

    /// Does nothing for an optional file that the model lacks.
    pub(super) async fn save(&self, file: &str, entry: &Entry) -> Result<()> {
        let mut waits = RETRY_WAITS.into_iter();
        loop {
            match self.attempt(file, entry).await {
                Ok(()) => return Ok(()),
                Err(Failure::Fatal(error)) => return Err(error),
                Err(Failure::Transient(cause, asked)) => match waits.next() {
                    Some(wait) if asked <= MAX_WAIT => tokio::time::sleep(wait.max(asked)).await,
                    _ => return Err(Error::download(self.model, file, cause, CHECK_NETWORK)),
                },
            }
        }
    }

    async fn attempt(&self, file: &str, entry: &Entry) -> Result<(), Failure> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{file}", self.base.path()));
        let response = http::get(&self.client, &url, self.hub.token.as_deref())
            .await
            .map_err(|cause| Failure::Transient(cause, Duration::ZERO))?;
        let status = response.status();
        let mut cause = format!("{} answered {status}", http::origin(response.url()));
        let wait = http::retry_after(&response).unwrap_or_default();
        if !wait.is_zero() {
            cause += &format!(", and asks to wait {} seconds", wait.as_secs());
        }
        let remedy = match status.as_u16() {
            200 => return self.receive(response, file, entry).await,
            404 if !is_required(file) => return Ok(()),
            408 | 429 | 500.. => return Err(Failure::Transient(cause, wait)),
            401 | 403 => CHECK_ACCESS,
            404 => CHECK_NAME,
            _ => CHECK_NETWORK,
        };
        Err(Failure::Fatal(Error::download(
            self.model, file, cause, remedy,
        )))
    }

    async fn receive(
        &self,
        mut response: Response,
        file: &str,
        entry: &Entry,
    ) -> Result<(), Failure> {
        let disk_error = |error| Failure::Fatal(entry.disk_error(file, error));
        let report = |done, total| {
            (self.hub.on_progress)(Progress {
                model: self.model.to_owned(),
                file: file.to_owned(),
                done,
                total,
            });
        };
        let mut output = entry.create(file).map_err(disk_error)?;
        let (mut done, total) = (0, response.content_length());
        loop {
            if total.unwrap_or(done) > max_bytes(file) {
                let cause = format!("it is larger than {} MiB", max_bytes(file) >> 20);
                let error = Error::download(self.model, file, cause, "choose a smaller model");
                return Err(Failure::Fatal(error));
            }
            report(done, total);
            let chunk = response.chunk().await.map_err(|error| {
                let cause = http::root_cause(error);
                Failure::Transient(
                    format!("it broke off after {done} bytes: {cause}"),
                    Duration::ZERO,
                )
            })?;
            let Some(chunk) = chunk else { break };
            // A chunk only goes to the system's buffers here. The slow flush is in `Entry::seal`.
            output.write_all(&chunk).map_err(disk_error)?;
            done += chunk.len() as u64;
        }
        if total.is_none() {
            report(done, Some(done));
        }
        Ok(())
    }
}
