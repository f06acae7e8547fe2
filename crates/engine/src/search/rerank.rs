//! A cross-encoder's second opinion on the best hits.

use ctxmem_recall::text::is_cjk;

use super::Search;
use crate::Error;

/// How many hits the reranker reads. Its cost is in proportion.
pub(super) const DEPTH: usize = 64;
/// The most that its opinion adds, where the best hit has 1.
const WEIGHT: f32 = 1.0;

impl Search {
    /// `found`, best first, after the reranker's opinion has been added to the first scores.
    pub(super) async fn rerank<T>(
        &self,
        query: &str,
        mut found: Vec<T>,
        text: impl Fn(&T) -> String,
        score: impl Fn(&mut T) -> &mut f32,
    ) -> Result<Vec<T>, Error> {
        let Some(reranker) = self.reranker(query) else {
            return Ok(found);
        };
        let texts: Vec<String> = found.iter().take(DEPTH).map(text).collect();
        let logits = reranker.score(query, texts).await?;
        let low = logits.iter().copied().fold(f32::INFINITY, f32::min);
        let range = logits.iter().copied().fold(low, f32::max) - low;
        let Some(best) = found
            .first_mut()
            .map(|first| *score(first))
            .filter(|_| range > 0.0)
        else {
            return Ok(found);
        };
        for (item, logit) in found.iter_mut().zip(logits) {
            *score(item) += WEIGHT * best * (logit - low) / range;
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
pub(super) fn reads(model: &str, query: &str) -> bool {
    let letters = || query.chars().filter(|c| c.is_alphabetic());
    !model.contains("/ms-marco") || letters().filter(|&c| is_cjk(c)).count() * 4 < letters().count()
}
