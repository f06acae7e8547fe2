//! The rolling summary in a snapshot. A receipt's form leaves out ranks and the cache key.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Depth, IntroducedError, Point, Summary};
use crate::Handle;

type Rolled = Option<(usize, Arc<Summary>)>;

#[derive(Serialize, Deserialize)]
struct Saved {
    end: usize,
    source: Handle,
    source_tokens: usize,
    tokens: usize,
    depth: Depth,
    prompt: String,
    degraded: Option<String>,
    introduced_errors: Vec<IntroducedError>,
    points: Vec<(String, usize)>,
    key: u128,
}

pub(crate) fn serialize<S: Serializer>(rolled: &Rolled, to: S) -> Result<S::Ok, S::Error> {
    let saved = rolled.clone().map(|(end, summary)| {
        let summary = Arc::unwrap_or_clone(summary);
        let points = summary.points.into_iter();
        Saved {
            end,
            source: summary.source,
            source_tokens: summary.source_tokens,
            tokens: summary.tokens,
            depth: summary.depth,
            prompt: summary.prompt,
            degraded: summary.degraded,
            introduced_errors: summary.introduced_errors,
            points: points.map(|point| (point.text, point.rank)).collect(),
            key: summary.key,
        }
    });
    saved.serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Rolled, D::Error> {
    Ok(Option::<Saved>::deserialize(from)?.map(|saved| {
        let points = saved.points.into_iter();
        let summary = Summary {
            source: saved.source,
            source_tokens: saved.source_tokens,
            tokens: saved.tokens,
            depth: saved.depth,
            prompt: saved.prompt,
            degraded: saved.degraded,
            introduced_errors: saved.introduced_errors,
            points: points.map(|(text, rank)| Point { text, rank }).collect(),
            key: saved.key,
        };
        (saved.end, Arc::new(summary))
    }))
}
