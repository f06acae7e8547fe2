use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use crate::remote::Remote;
use crate::{Config, Error, Reply, Request, Result, offline};

/// A model to call: one behind an endpoint, or the offline one. Clones share their connections.
///
/// Calls need a tokio runtime with I/O and timers. Dropping a call's future cancels the call.
#[derive(Clone)]
pub struct Client {
    remote: Option<Arc<Remote>>,
    around: Option<Arc<Around>>,
    is_function: bool,
}

/// The model's name and endpoint where the caller's function answers.
const FUNCTION: &str = "function";

type Around = dyn Fn(Request) -> Pin<Box<dyn Future<Output = Result<Reply>> + Send>> + Send + Sync;

impl Client {
    /// The client for `config`: the offline model if it has no base URL, key or model, and an
    /// error if it is half made. No connection is opened until the first call.
    pub fn new(config: Config) -> Result<Self> {
        if config.is_offline() {
            return Ok(Self::offline());
        }
        Ok(Self {
            remote: Some(Arc::new(Remote::new(&config)?)),
            around: None,
            is_function: false,
        })
    }

    /// A deterministic stand-in that opens no connection. It answers the last user message by
    /// quoting the lines of its context that match best, and never calls a tool.
    pub fn offline() -> Self {
        Self {
            remote: None,
            around: None,
            is_function: false,
        }
    }

    /// A model that is the caller's own function, from a request to the text of the reply or the
    /// cause of a failure.
    pub fn of_function<F>(answer: impl Fn(Request) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        let named = Self {
            is_function: true,
            ..Self::offline()
        };
        named.intercepted(move |request| {
            let text = answer(request);
            async move {
                Ok(Reply {
                    text: text.await.map_err(Error::Function)?,
                    ..Reply::default()
                })
            }
        })
    }

    /// A client with the same names whose chat calls go to `around`, which may change, cache or
    /// count them before it calls another client. A streamed reply then arrives in one piece.
    pub fn intercepted<F>(&self, around: impl Fn(Request) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply>> + Send + 'static,
    {
        Self {
            around: Some(Arc::new(move |request| Box::pin(around(request)))),
            ..self.clone()
        }
    }

    /// Whether this is the offline model.
    pub fn is_offline(&self) -> bool {
        self.remote.is_none() && !self.is_function
    }

    fn local_name(&self) -> &str {
        if self.is_function {
            FUNCTION
        } else {
            offline::NAME
        }
    }

    /// The name of the model that is asked for, or `offline`.
    pub fn model(&self) -> &str {
        self.remote
            .as_deref()
            .map_or(self.local_name(), Remote::model)
    }

    /// The base URL without credentials or query, which is safe to print, or `offline`.
    pub fn endpoint(&self) -> &str {
        self.remote
            .as_deref()
            .map_or(self.local_name(), Remote::endpoint)
    }

    /// Waits for the whole reply, and retries transient failures.
    pub async fn complete(&self, request: &Request) -> Result<Reply> {
        if let Some(around) = &self.around {
            return around(request.clone()).await;
        }
        match &self.remote {
            Some(remote) => remote.call(request, None::<fn(&str)>).await,
            None => Ok(offline::answer(request)),
        }
    }

    /// Hands each piece of text to `on_text` as it arrives, then returns the whole reply.
    ///
    /// Nothing is retried once a piece has been handed over, so after an error the pieces are
    /// only part of a reply. The future is `Send` if `on_text` is.
    pub async fn stream(&self, request: &Request, mut on_text: impl FnMut(&str)) -> Result<Reply> {
        if let Some(around) = &self.around {
            let reply = around(request.clone()).await?;
            if !reply.text.is_empty() {
                on_text(&reply.text);
            }
            return Ok(reply);
        }
        if let Some(remote) = &self.remote {
            return remote.call(request, Some(on_text)).await;
        }
        let reply = offline::answer(request);
        for piece in offline::pieces(&reply.text) {
            on_text(piece);
            tokio::task::yield_now().await;
        }
        Ok(reply)
    }

    /// Asks `model` for a vector for each input, in one request that is retried like any other.
    ///
    /// The vectors are in the order of `inputs`, of one length, finite, and not rescaled.
    pub async fn embed(&self, model: &str, inputs: &[String]) -> Result<Vec<Vec<f32>>> {
        match &self.remote {
            Some(_) if inputs.is_empty() => Ok(Vec::new()),
            Some(remote) => remote.embed(model, inputs).await,
            None => Err(Error::Config(format!(
                "the embedding model {model} needs an endpoint: set OPENAI_MODEL, and \
                 OPENAI_API_KEY or OPENAI_BASE_URL"
            ))),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("endpoint", &self.endpoint())
            .field("model", &self.model())
            .finish()
    }
}
