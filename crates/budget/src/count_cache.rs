//! Remembered counts, for a caller that counts the same texts on every turn.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_128;

/// A shorter text is counted as quickly as it is looked up.
const MIN_BYTES: usize = 48;
/// The cache starts afresh at this many texts, which bounds its memory.
const MAX_TEXTS: usize = 14_000;

/// The counts of one vocabulary by the hashes of their texts, without any margin.
#[derive(Default)]
pub(crate) struct CountCache(Mutex<HashMap<u128, usize>>);

impl CountCache {
    pub(crate) fn get_or(&self, text: &str, count: impl FnOnce() -> usize) -> usize {
        if text.len() < MIN_BYTES {
            return count();
        }
        let counts = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = xxh3_128(text.as_bytes());
        if let Some(&tokens) = counts().get(&key) {
            return tokens;
        }
        let tokens = count();
        let mut counts = counts();
        if counts.len() >= MAX_TEXTS {
            counts.clear();
        }
        counts.insert(key, tokens);
        tokens
    }
}
