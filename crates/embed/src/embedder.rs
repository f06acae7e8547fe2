use std::fmt;
use std::sync::Arc;

use crate::local::SentenceModel;
use crate::remote::Remote;
use crate::{Error, Hub, ModelSource, Result};

/// Turns texts into vectors of unit length. Clones share one model.
///
/// Text past the model's limit is ignored. Dropping a call's future stops its work after the
/// current batch.
#[derive(Clone)]
pub struct Embedder {
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Local(Arc<SentenceModel>),
    Remote(Arc<Remote>),
}

impl Embedder {
    /// Loads a model to run on the CPU, after downloading it if `hub` does not have it yet.
    pub async fn local(model: &ModelSource, hub: &Hub) -> Result<Self> {
        let model = SentenceModel::load(model, hub).await?;
        Ok(Self {
            backend: Backend::Local(Arc::new(model)),
        })
    }

    /// Uses `model` at the client's endpoint. No connection is opened until the first call.
    pub fn remote(client: ctxmem_llm::Client, model: impl Into<String>) -> Self {
        Self {
            backend: Backend::Remote(Arc::new(Remote::new(client, model.into()))),
        }
    }

    /// The identity to store beside a vector: vectors compare only under the same name.
    ///
    /// It is the same in every run, and holds no key or path.
    pub fn name(&self) -> &str {
        match &self.backend {
            Backend::Local(model) => model.name(),
            Backend::Remote(model) => model.name(),
        }
    }

    /// Whether it runs on this machine's CPU.
    pub fn is_local(&self) -> bool {
        matches!(self.backend, Backend::Local(_))
    }

    /// The vectors of texts that are to be searched, in the same order.
    pub async fn embed_passages(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let vectors = match &self.backend {
            Backend::Local(model) => model.embed_passages(texts).await?,
            Backend::Remote(model) => model.embed(texts).await?,
        };
        vectors
            .into_iter()
            .map(|each| self.normalise(each))
            .collect()
    }

    /// The vector of a text to search with.
    pub async fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        let mut vectors = match &self.backend {
            Backend::Local(model) => model.embed_queries(vec![text.to_owned()]).await?,
            Backend::Remote(model) => model.embed(vec![text.to_owned()]).await?,
        };
        self.normalise(vectors.pop().unwrap_or_default())
    }

    fn normalise(&self, mut vector: Vec<f32>) -> Result<Vec<f32>> {
        let squares = vector.iter().map(|&n| f64::from(n) * f64::from(n));
        let length = squares.sum::<f64>().sqrt();
        if !length.is_normal() {
            let cause = "it gave a vector that is zero or not finite";
            return Err(Error::run(self.name(), cause));
        }
        for number in &mut vector {
            *number = (f64::from(*number) / length) as f32;
        }
        Ok(vector)
    }
}

impl fmt::Debug for Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Embedder").field(&self.name()).finish()
    }
}
