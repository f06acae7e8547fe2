//! An embedder that may be still to load.

use std::sync::{Arc, OnceLock};

use ctxmem_embed::{Embedder, Hub, ModelSource};
use tokio::sync::OnceCell;

/// The process that first loaded a cached model. The threads that run models do not outlive a fork,
/// so in a child, loading one would never end.
static LOADED_BY: OnceLock<u32> = OnceLock::new();

#[derive(Debug)]
pub(super) struct Model {
    /// `None` inside means that it could not be loaded.
    loaded: OnceCell<Option<Embedder>>,
    /// Where it loads from, if it was not handed over.
    source: Option<(ModelSource, Hub)>,
}

impl Model {
    pub(super) fn given(embedder: Embedder) -> Self {
        Self {
            loaded: OnceCell::from(Some(embedder)),
            source: None,
        }
    }

    pub(super) fn cached(source: ModelSource, hub: Hub) -> Self {
        Self {
            loaded: OnceCell::new(),
            source: Some((source, hub.with_offline(true))),
        }
    }

    pub(super) fn is_given(&self) -> bool {
        self.source.is_none()
    }

    pub(super) fn get(&self) -> Option<&Embedder> {
        self.loaded.get()?.as_ref()
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.loaded.get(), Some(None))
    }

    /// Waits for the model. Loading goes on if the caller leaves.
    pub(super) async fn load(self: &Arc<Self>) -> Option<&Embedder> {
        if !self.loaded.initialized() {
            let model = self.clone();
            _ = tokio::spawn(async move { _ = model.loaded.get_or_init(|| model.read()).await })
                .await;
        }
        self.get()
    }

    async fn read(&self) -> Option<Embedder> {
        let (source, hub) = self.source.as_ref()?;
        if *LOADED_BY.get_or_init(std::process::id) != std::process::id() {
            tracing::warn!("searching by keyword only: the model was loaded before a fork");
            return None;
        }
        let failed = |error: &_| {
            tracing::warn!("searching by keyword only: {error}; `ctxmem fetch` repairs the model");
        };
        Embedder::local(source, hub).await.inspect_err(failed).ok()
    }
}
