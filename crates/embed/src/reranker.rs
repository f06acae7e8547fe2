use std::fmt;
use std::sync::Arc;

use crate::local::CrossEncoder;
use crate::{Hub, ModelSource, Result};

/// A cross-encoder, which reads a query and a passage together. Clones share one model.
#[derive(Clone)]
pub struct Reranker {
    model: Arc<CrossEncoder>,
}

impl Reranker {
    /// Loads a model to run on the CPU, after downloading it if `hub` does not have it yet.
    pub async fn local(model: &ModelSource, hub: &Hub) -> Result<Self> {
        let model = Arc::new(CrossEncoder::load(model, hub).await?);
        Ok(Self { model })
    }

    /// The model's identity, which is the same in every run and holds no path.
    pub fn name(&self) -> &str {
        self.model.name()
    }

    /// How well each passage answers `query`, as raw logits in the same order. Higher is better.
    ///
    /// A pair over the model's limit is cut, starting with its longer side.
    pub async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>> {
        self.model.score(query, passages).await
    }
}

impl fmt::Debug for Reranker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reranker").field(&self.name()).finish()
    }
}
