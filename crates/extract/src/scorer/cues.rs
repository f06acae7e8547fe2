//! Kinds of words that do the same job, so that what is learned of one holds for the others.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::tokens::{Token, mix, tokenize};
use crate::words::SCORER;

/// The longest cue, in tokens.
const MAX_TOKENS: usize = 3;

/// The hash of each cue's kind, by the hash of its tokens. The starts of cues are there with no
/// kind, so that one look-up rules most words out.
static KINDS: LazyLock<FxHashMap<u64, Option<u64>>> = LazyLock::new(|| {
    let mut kinds = FxHashMap::default();
    for (kind, cue) in entries() {
        for length in 1..cue.len() {
            kinds.entry(key(&cue[..length])).or_default();
        }
        kinds.insert(key(&cue), Some(xxh3_64(kind.as_bytes())));
    }
    kinds
});

/// Each cue of the file, after its kind.
pub(super) fn entries() -> impl Iterator<Item = (&'static str, Vec<Token>)> {
    SCORER.entries().flat_map(|(kind, cues)| {
        let cues = cues.split_whitespace();
        cues.map(move |cue| (kind, tokenize(&cue.replace('_', " "))))
    })
}

fn key(tokens: &[Token]) -> u64 {
    tokens.iter().fold(0, |state, token| mix(state, token.hash))
}

/// Whether `sentence` has a word such as "always", "never" or "from now on". Alone that says little:
/// "it never works" has one too.
pub fn has_time_cue(sentence: &str) -> bool {
    let kinds = ["always", "never", "from_now_on"].map(|kind| xxh3_64(kind.as_bytes()));
    let tokens = tokenize(sentence);
    let mut cues = (0..tokens.len()).filter_map(|at| at_start(&tokens[at..]));
    cues.any(|(kind, _)| kinds.contains(&kind))
}

/// The kind and the length of the longest cue that `tokens` starts with.
pub(super) fn at_start(tokens: &[Token]) -> Option<(u64, usize)> {
    let lengths = 1..=tokens.len().min(MAX_TOKENS);
    let starts = lengths.map_while(|length| Some((*KINDS.get(&key(&tokens[..length]))?, length)));
    starts
        .filter_map(|(kind, length)| Some((kind?, length)))
        .last()
}
