//! A cross-encoder's second opinion on the best hits.

use ctxmem_embed::Reranker;
use ctxmem_text::is_cjk;

use super::Search;
use crate::Error;

/// What a logit above the median adds to the logarithm of a score.
const LIFT: f32 = 0.05;
/// What a logit below the median takes away. It is less, since the reranker reads a passage alone
/// and so underrates a short answer to the turn before it.
const DROP: f32 = 0.01;

impl Search {
    /// How many hits the reranker reads. Its cost is in proportion.
    pub const RERANKED: usize = 40;

    /// The reranker, if there is one that can read `query`.
    pub fn reranker(&self, query: &str) -> Option<&Reranker> {
        self.reranker
            .as_ref()
            .filter(|model| reads(model.name(), query))
    }

    /// The reranker's logit for each text. There are none if no reranker answers in time.
    pub(crate) async fn logits(&self, query: &str, texts: Vec<String>) -> Result<Vec<f32>, Error> {
        let Some(reranker) = self.reranker(query).filter(|_| !texts.is_empty()).cloned() else {
            return Ok(Vec::new());
        };
        let query = query.to_owned();
        let read = async move { Ok(reranker.score(&query, texts).await?) };
        Ok(self.in_time(read).await?.unwrap_or_default())
    }

    /// `found`, best first, after the reranker's opinion has lifted the first scores.
    pub async fn rerank<T>(
        &self,
        query: &str,
        mut found: Vec<T>,
        text: impl Fn(&T) -> String,
        score: impl Fn(&mut T) -> &mut f32,
    ) -> Result<Vec<T>, Error> {
        if self.reranker(query).is_none() {
            return Ok(found);
        }
        let texts: Vec<String> = found.iter().take(Self::RERANKED).map(text).collect();
        let logits = self.logits(query, texts).await?;
        let mut sorted = logits.clone();
        sorted.sort_by(f32::total_cmp);
        let median = sorted.get(sorted.len() / 2).copied().unwrap_or_default();
        for (item, logit) in found.iter_mut().zip(logits) {
            let weight = if logit > median { LIFT } else { DROP };
            *score(item) *= (weight * (logit - median)).exp();
        }
        let mut ranked: Vec<(f32, T)> = found
            .into_iter()
            .map(|mut item| (*score(&mut item), item))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(ranked.into_iter().map(|(_, item)| item).collect())
    }
}

/// The MS MARCO models know English only, and would shuffle Chinese hits at random.
fn reads(model: &str, query: &str) -> bool {
    let letters = || query.chars().filter(|c| c.is_alphabetic());
    !model.contains("/ms-marco") || letters().filter(|&c| is_cjk(c)).count() * 4 < letters().count()
}
