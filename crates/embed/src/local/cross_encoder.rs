//! An encoder with a head that scores a query and a passage together.

use std::sync::Arc;

use ndarray::{ArrayView2, s};

use super::bert::Linear;
use super::fetch;
use super::folder::{Folder, WEIGHTS};
use super::runner::{Runner, in_rounds};
use super::settings::Settings;
use super::weights::Weights;
use crate::{Error, Hub, ModelSource, Result};

/// The two layers of the scoring head, as BERT and as RoBERTa name them.
const HEADS: [(&str, &str); 2] = [
    ("pooler.dense", "classifier"),
    ("classifier.dense", "classifier.out_proj"),
];

pub(crate) struct CrossEncoder {
    runner: Runner,
    pooler: Linear,
    classifier: Linear,
}

impl CrossEncoder {
    pub(crate) async fn load(source: &ModelSource, hub: &Hub) -> Result<Self> {
        fetch::load(source, hub, Self::read).await
    }

    pub(crate) fn name(&self) -> &str {
        &self.runner.name
    }

    pub(crate) async fn score(
        self: &Arc<Self>,
        query: &str,
        passages: Vec<String>,
    ) -> Result<Vec<f32>> {
        let (model, query) = (Arc::clone(self), query.to_owned());
        in_rounds(self.name(), passages, move |round| model.run(&query, round)).await
    }

    fn read(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        let weights = Weights::open(folder)?;
        let (pooler, classifier) = HEADS
            .into_iter()
            .find(|(_, classifier)| weights.has(&format!("{classifier}.weight")))
            .ok_or_else(|| {
                let cause = "it has no classifier, and a reranker must be a cross-encoder";
                folder.error(WEIGHTS, cause)
            })?;
        let width = settings.shape.hidden_size;
        Ok(Self {
            pooler: Linear::load(&weights, pooler, width, width)?,
            classifier: Linear::load(&weights, classifier, width, 1)?,
            runner: Runner::load(folder, &settings, &weights)?,
        })
    }

    fn run(&self, query: &str, passages: &[String]) -> Result<Vec<f32>> {
        let Runner {
            name, tokenizer, ..
        } = &self.runner;
        let query = tokenizer
            .start_of("", query)
            .map_err(|error| Error::run(name, error))?;
        let encode =
            |passage: &str| tokenizer.frame(query.clone(), Some(tokenizer.start_of("", passage)?));
        let logit = |states: ArrayView2<'_, f32>| {
            let pooled = self.pooler.apply(&states.slice(s![..1, ..]));
            self.classifier.apply(&pooled.mapv_into(f32::tanh))[[0, 0]]
        };
        let scores = self.runner.run(passages, encode, logit)?;
        if !scores.iter().all(|score| score.is_finite()) {
            return Err(Error::run(name, "it gave a score that is not finite"));
        }
        Ok(scores)
    }
}
