//! Work that a fitter keeps between turns. All of it can be made again from the history, and each
//! piece remembers the hash of the messages that it was made from.

use std::sync::Arc;

use ctxmem_recall::Hit;
use ctxmem_text::Analyzer;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::compaction::Progress;
use crate::history::History;
use crate::search::{Keywords, SearchRequest};
use crate::summary::Summary;

#[derive(Default)]
pub(crate) struct Memo {
    pub progress: Progress,
    pub summaries: FxHashMap<u128, Arc<Summary>>,
    pub keywords: Keywords,
    /// For summaries, each of which would otherwise stem the same words again.
    pub analyzer: Analyzer,
    hits: Option<(u128, Arc<[Hit]>)>,
}

impl Memo {
    /// The index and the summaries, which grow with the history.
    pub(crate) fn heap_bytes(&self) -> usize {
        let points = self.summaries.values().flat_map(|summary| &summary.points);
        let points = points.map(|point| size_of_val(point) + point.text.len());
        let summaries = self.summaries.len() * size_of::<Summary>() + points.sum::<usize>();
        self.keywords.heap_bytes() + summaries
    }

    pub(crate) fn hits_for(&self, request: &SearchRequest) -> Option<Arc<[Hit]>> {
        let (key, hits) = self.hits.as_ref()?;
        (*key == request.key).then(|| hits.clone())
    }

    pub(crate) fn keep_hits(&mut self, request: &SearchRequest, hits: Arc<[Hit]>) {
        self.hits = Some((request.key, hits));
    }
}

/// A place in the history, good for as long as the messages before it stay the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub len: usize,
    hash: u128,
}

impl Bookmark {
    pub(crate) fn at(history: &History, len: usize) -> Self {
        Self {
            len,
            hash: history.totals(len).hash,
        }
    }

    /// Whether work done up to here can be carried on to `end`.
    pub(crate) fn leads_to(&self, history: &History, end: usize) -> bool {
        self.len <= end && *self == Self::at(history, self.len)
    }
}

/// One cache key from several hashes and numbers.
pub(crate) fn key(parts: &[u128]) -> u128 {
    let bytes: Vec<u8> = parts.iter().flat_map(|part| part.to_le_bytes()).collect();
    xxhash_rust::xxh3::xxh3_128(&bytes)
}
