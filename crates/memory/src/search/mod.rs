//! How the past is searched: by keyword, by vector or by both, with or without a reranker.

mod backlog;
mod conversations;
mod deadline;
mod embedding;
mod job;
mod meaning;
mod memories;
mod model;
mod rerank;
mod worker;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker};

use self::deadline::Deadline;
pub use self::meaning::Meaning;
use self::model::Model;
use self::worker::Worker;
use crate::Error;

/// The part of a passage's relevance that comes from its vector, when both are used.
const BLENDED_SHARE: f32 = 0.5;
/// With the default model, unrelated texts seldom have a higher cosine.
const MIN_SIMILARITY: f32 = 0.3;

/// How old turns and memories are found. The default is by keyword, which needs no model.
///
/// Stored text is embedded in the background while a clone of the search lives, and keywords find it
/// until then. A turn waits only
/// for the vector of its query. An embedder or reranker that fails at that, or takes over a second,
/// is skipped for a while.
#[derive(Debug, Clone)]
pub struct Search {
    worker: Option<Arc<Worker>>,
    vector_share: f32,
    reranker: Option<Reranker>,
    /// How long a search waits for text to be embedded. `None` lifts every deadline.
    wait: Option<Duration>,
    deadline: Arc<Deadline>,
    backlog_deadline: Arc<Deadline>,
    among: Option<HashSet<String>>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            worker: None,
            vector_share: 0.0,
            reranker: None,
            wait: Some(Duration::ZERO),
            deadline: Arc::default(),
            backlog_deadline: Arc::default(),
            among: None,
        }
    }
}

impl Search {
    /// By the words that the query and a passage share.
    pub fn keyword() -> Self {
        Self::default()
    }

    /// By meaning alone.
    pub fn vector(embedder: Embedder) -> Self {
        Self::with_model(Model::given(embedder), 1.0)
    }

    /// By words and meaning together. Of a very long message, and of a tool's output, only a part
    /// is stored with vectors.
    pub fn both(embedder: Embedder) -> Self {
        Self::with_model(Model::given(embedder), BLENDED_SHARE)
    }

    /// As [`both`](Self::both), with a model from the cache of `hub`, which is loaded in the
    /// background when it is first needed. Nothing is downloaded, and if the model cannot be
    /// loaded, keywords do. A fit with no store does not use it.
    pub fn cached(model: ModelSource, hub: Hub) -> Self {
        Self::with_model(Model::cached(model, hub), BLENDED_SHARE)
    }

    fn with_model(model: Model, vector_share: f32) -> Self {
        Self {
            worker: Some(Arc::new(Worker::new(model, vector_share >= 1.0))),
            vector_share,
            ..Self::default()
        }
    }

    /// Has a cross-encoder read the best hits again, each beside the query.
    #[must_use]
    pub fn with_reranker(self, reranker: Reranker) -> Self {
        let reranker = Some(reranker);
        Self { reranker, ..self }
    }

    /// Has each search, a turn's too, wait for the model to load, and then up to `wait` for what is
    /// still to be embedded, unless that is far too much. This is for scripts and short processes.
    #[must_use]
    pub fn waiting(self, wait: Duration) -> Self {
        let wait = Some(wait);
        Self { wait, ..self }
    }

    /// Waits for the embedder and the reranker however long they take, and fails if they do. This
    /// is for where nobody waits for a reply, and for results that have to be repeatable.
    #[must_use]
    pub fn without_deadline(self) -> Self {
        Self { wait: None, ..self }
    }

    /// The search for a fit with no store: it has no deadline, and no [cached](Self::cached) model.
    #[must_use]
    pub fn for_one_fit(mut self) -> Self {
        if self.worker.take_if(|it| !it.model.is_given()).is_some() {
            self.vector_share = 0.0;
        }
        self.without_deadline()
    }

    /// Keeps a search of the user's [conversations](Self::conversations) to those of these names.
    #[must_use]
    pub fn among(self, conversations: HashSet<String>) -> Self {
        let among = Some(conversations);
        Self { among, ..self }
    }

    /// The embedder, if there is one and it has loaded.
    pub fn embedder(&self) -> Option<&Embedder> {
        self.worker.as_ref()?.model.get()
    }

    /// Whether it goes by meaning, or will once its model has loaded.
    pub fn uses_vectors(&self) -> bool {
        self.worker.is_some()
    }

    /// Whether a search may go on without the vectors that are late.
    pub fn has_deadline(&self) -> bool {
        self.wait.is_some()
    }

    /// The result of `work` with the embedder or reranker, or `None` if it fails or is late.
    async fn in_time<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<Option<T>, Error> {
        match self.wait {
            Some(_) => self.deadline.run(work).await,
            None => work.await.map(Some),
        }
    }

    /// The part of a passage's relevance that comes from its vector, from 0 to 1.
    pub fn vector_share(&self) -> f32 {
        self.vector_share
    }
}
