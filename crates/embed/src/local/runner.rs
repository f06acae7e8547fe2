//! Running a model over many texts, on every core.

use std::sync::Arc;

use rayon::prelude::*;
use tokenizers::Encoding;

use super::bert::Bert;
use super::blocking::blocking;
use super::folder::Folder;
use super::settings::{Pooling, Settings};
use super::tokenizer::Tokenizer;
use super::weights::Weights;
use crate::{Error, Result};

/// Bounds the memory for tokens, and the work that goes on after a caller has left.
const TEXTS_PER_ROUND: usize = 256;
/// Large enough to amortise reading the weights, and small enough for the CPU's cache.
const TOKENS_PER_BATCH: usize = 192;
/// Ends a model's name, since the same files give slightly different vectors at another precision.
const PRECISION: &str = "+int8";

/// A tokenizer and an encoder: what an embedder and a reranker have in common.
pub(super) struct Runner {
    pub(super) name: String,
    pub(super) tokenizer: Tokenizer,
    bert: Bert,
}

impl Runner {
    pub(super) fn load(
        folder: &Folder,
        settings: &Settings,
        weights: &Weights<'_>,
    ) -> Result<Self> {
        let (tokenizer, (bert, name)) = rayon::join(
            || Tokenizer::load(folder, settings),
            || rayon::join(|| Bert::load(weights, settings), || folder.name()),
        );
        Ok(Self {
            bert: bert?,
            tokenizer: tokenizer?,
            name: name? + PRECISION,
        })
    }

    /// Takes each text through `encode`, the model and `pooling`, and keeps their order.
    pub(super) fn run(
        &self,
        texts: &[String],
        encode: impl Fn(&str) -> tokenizers::Result<Encoding> + Sync,
        pooling: Pooling,
    ) -> Result<Vec<Vec<f32>>> {
        let encoded: Vec<_> = texts
            .par_iter()
            .map(|text| encode(text))
            .collect::<Result<_, _>>()
            .map_err(|error| Error::run(&self.name, error))?;
        let results: Vec<_> = batches(&encoded, rayon::current_num_threads())
            .into_par_iter()
            .with_max_len(1)
            .map(|batch| self.bert.run(batch, pooling))
            .collect::<Result<_, _>>()
            .map_err(|error| Error::run(&self.name, error))?;
        Ok(results.into_iter().flatten().collect())
    }
}

/// Gives `texts` to `work` a round at a time, off the async runtime.
pub(super) async fn in_rounds<T: Send + 'static>(
    model: &str,
    texts: Vec<String>,
    work: impl Fn(&[String]) -> Result<Vec<T>> + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let work = Arc::new(work);
    let mut results = Vec::with_capacity(texts.len());
    let mut texts = texts.into_iter();
    while texts.len() > 0 {
        let round: Vec<_> = texts.by_ref().take(TEXTS_PER_ROUND).collect();
        let work = Arc::clone(&work);
        results.extend(blocking(model, move || work(&round)).await?);
    }
    Ok(results)
}

/// Splits the texts into batches with about equal tokens, and the same number for each thread.
fn batches(texts: &[Encoding], threads: usize) -> Vec<&[Encoding]> {
    let total: usize = texts.iter().map(Encoding::len).sum();
    let count = total.div_ceil(TOKENS_PER_BATCH).next_multiple_of(threads);
    let mut batches = Vec::new();
    let (mut start, mut tokens) = (0, 0);
    for (index, text) in texts.iter().enumerate() {
        tokens += text.len();
        if tokens * count >= total * (batches.len() + 1) {
            batches.push(&texts[start..=index]);
            start = index + 1;
        }
    }
    batches
}
