//! An encoder with a head that scores a query and a passage together.

use std::io;
use std::sync::Arc;

use super::fetch;
use super::folder::{Folder, WEIGHTS};
use super::linear::{Linear, Quantized};
use super::matrix::Matrix;
use super::runner::{Runner, in_rounds};
use super::settings::{Pooling, Settings};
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
        let states = self.runner.run(passages, encode, Pooling::FirstToken)?;
        let logits = states.into_iter().map(|state| self.logit(state));
        (logits.collect::<io::Result<_>>()).map_err(|error| Error::run(name, error))
    }

    fn logit(&self, state: Vec<f32>) -> io::Result<f32> {
        // Quantising would hide such a number.
        if !state.iter().all(|number| number.is_finite()) {
            return Err(io::Error::other("it gave a score that is not finite"));
        }
        let width = state.len();
        let mut pooled = self
            .pooler
            .apply(&Quantized::new(&Matrix::new(state, width))?)?;
        for number in &mut pooled.numbers {
            *number = number.tanh();
        }
        Ok(self.classifier.apply(&Quantized::new(&pooled)?)?.numbers[0])
    }
}
