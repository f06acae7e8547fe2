//! An encoder whose token states are pooled into one vector.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::centre::Centre;
use super::fetch;
use super::folder::{Folder, WEIGHTS};
use super::runner::{Runner, in_rounds};
use super::settings::Settings;
use super::weights::Weights;
use crate::{Error, Hub, ModelSource, Result};

/// Its vectors are not yet of unit length.
pub(crate) struct SentenceModel {
    runner: Runner,
    settings: Settings,
    centre: Option<Centre>,
    /// Passages have threads of their own, so that a query never queues behind them.
    passage_threads: ThreadPool,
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
        let passage_threads = ThreadPoolBuilder::new().build();
        Ok(Self {
            passage_threads: passage_threads.map_err(|error| Error::run(&runner.name, error))?,
            centre: Centre::of(&weights, &settings),
            runner,
            settings,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.runner.name
    }

    pub(crate) async fn embed_passages(
        self: &Arc<Self>,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>> {
        let model = Arc::clone(self);
        in_rounds(self.name(), texts, move |round| {
            let run = || model.run(&model.settings.passage_prompt, round);
            model.passage_threads.install(run)
        })
        .await
    }

    pub(crate) async fn embed_queries(
        self: &Arc<Self>,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>> {
        let model = Arc::clone(self);
        in_rounds(self.name(), texts, move |round| {
            model.run(&model.settings.query_prompt, round)
        })
        .await
    }

    fn run(&self, prompt: &str, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let tokenizer = &self.runner.tokenizer;
        let encode = |text: &str| tokenizer.frame(tokenizer.start_of(prompt, text)?, None);
        let mut vectors = self.runner.run(texts, encode, self.settings.pooling)?;
        if let Some(centre) = &self.centre {
            for vector in &mut vectors {
                centre.subtract_from(vector);
            }
        }
        Ok(vectors)
    }
}
