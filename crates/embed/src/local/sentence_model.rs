//! An encoder whose token states are pooled into one vector.

use std::sync::Arc;

use ndarray::{ArrayView2, Axis};

use super::fetch;
use super::folder::{Folder, WEIGHTS};
use super::runner::{Runner, in_rounds};
use super::settings::{Pooling, Settings};
use super::weights::Weights;
use crate::{Hub, ModelSource, Result};

/// Its vectors are not yet of unit length.
pub(crate) struct SentenceModel {
    runner: Runner,
    settings: Settings,
}

impl SentenceModel {
    pub(crate) async fn load(source: &ModelSource, hub: &Hub) -> Result<Self> {
        fetch::load(source, hub, Self::read).await
    }

    fn read(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        let weights = Weights::open(folder)?;
        if weights.has("classifier.weight") || weights.has("classifier.out_proj.weight") {
            let cause = "it is a reranker or another classifier, not an embedder";
            return Err(folder.error(WEIGHTS, cause));
        }
        let runner = Runner::load(folder, &settings, &weights)?;
        Ok(Self { runner, settings })
    }

    pub(crate) fn name(&self) -> &str {
        &self.runner.name
    }

    pub(crate) async fn embed_passages(
        self: &Arc<Self>,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>> {
        self.embed(&self.settings.passage_prompt, texts).await
    }

    pub(crate) async fn embed_queries(
        self: &Arc<Self>,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>> {
        self.embed(&self.settings.query_prompt, texts).await
    }

    async fn embed(self: &Arc<Self>, prompt: &str, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let (model, prompt) = (Arc::clone(self), prompt.to_owned());
        in_rounds(self.name(), texts, move |round| model.run(&prompt, round)).await
    }

    fn run(&self, prompt: &str, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let tokenizer = &self.runner.tokenizer;
        let encode = |text: &str| tokenizer.frame(tokenizer.start_of(prompt, text)?, None);
        let pool = |states: ArrayView2<'_, f32>| match self.settings.pooling {
            // The sum points the same way as the mean.
            Pooling::Mean => states.sum_axis(Axis(0)).to_vec(),
            Pooling::FirstToken => states.row(0).to_vec(),
        };
        self.runner.run(texts, encode, pool)
    }
}
