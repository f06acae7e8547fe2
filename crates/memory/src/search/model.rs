//! An embedder that may be still to load.

use std::sync::Arc;

use ctxmem_embed::{Embedder, Hub, ModelSource};
use tokio::sync::OnceCell;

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
        let failed = |error: &_| {
            tracing::warn!("searching by keyword only: {error}; `ctxmem fetch` repairs the model");
        };
        Embedder::local(source, hub).await.inspect_err(failed).ok()
    }
}
