use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayView2, s};

use super::bert::Linear;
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

/// A cross-encoder, which reads a query and a passage together. Clones share one model.
#[derive(Clone)]
pub struct Reranker {
    model: Arc<CrossEncoder>,
}

struct CrossEncoder {
    runner: Runner,
    pooler: Linear,
    classifier: Linear,
}

impl Reranker {
    /// Loads a model to run on the CPU, after downloading it if `hub` does not have it yet.
    pub async fn local(model: &ModelSource, hub: &Hub) -> Result<Self> {
        let model = Arc::new(model.load(hub, CrossEncoder::load).await?);
        Ok(Self { model })
    }

    /// The model's identity, which is the same in every run and holds no path.
    pub fn name(&self) -> &str {
        &self.model.runner.name
    }

    /// How well each passage answers `query`, as raw logits in the same order. Higher is better.
    ///
    /// A pair over the model's limit is cut, starting with its longer side.
    pub async fn score(&self, query: &str, passages: Vec<String>) -> Result<Vec<f32>> {
        let (model, query) = (Arc::clone(&self.model), query.to_owned());
        let score = move |passages: &[String]| model.score(&query, passages);
        in_rounds(self.name(), passages, score).await
    }
}

impl fmt::Debug for Reranker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reranker").field(&self.name()).finish()
    }
}

impl CrossEncoder {
    fn load(folder: &Folder) -> Result<Self> {
        let settings = Settings::read(folder)?;
        let weights = Weights::open(folder)?;
        let (pooler, classifier) = (HEADS.into_iter())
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

    fn score(&self, query: &str, passages: &[String]) -> Result<Vec<f32>> {
        let Runner {
            name, tokenizer, ..
        } = &self.runner;
        let query = (tokenizer.start_of("", query)).map_err(|error| Error::run(name, error))?;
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
