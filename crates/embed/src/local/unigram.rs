//! SentencePiece's unigram model, which the large multilingual vocabularies use.
//!
//! The one in `tokenizers` gives the same tokens, but builds a trie that takes 300 MB and most of
//! a second for 250,000 pieces. A hook would pay that on every prompt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use tokenizers::models::unigram::UnigramTrainer;
use tokenizers::{Model, Token};

/// How far an unknown character scores below the rarest piece.
const UNKNOWN_PENALTY: f64 = 10.0;

#[derive(Deserialize)]
#[serde(try_from = "Stored")]
pub(super) struct Unigram {
    ids: FxHashMap<Box<str>, u32>,
    /// The log probability of each id.
    scores: Vec<f64>,
    max_piece_bytes: usize,
    unknown_id: u32,
    unknown_score: f64,
}

#[derive(Deserialize)]
struct Stored {
    vocab: Vec<(Box<str>, f64)>,
    unk_id: u32,
    #[serde(default)]
    byte_fallback: bool,
}

/// The last piece on the likeliest way to a place in a word.
#[derive(Clone, Copy)]
struct Step {
    start: usize,
    id: u32,
    total_score: f64,
}

impl TryFrom<Stored> for Unigram {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        if stored.byte_fallback || stored.unk_id as usize >= stored.vocab.len() {
            return Err("it has no token for unknown characters");
        }
        let scores: Vec<_> = stored.vocab.iter().map(|(_, score)| *score).collect();
        let lengths = stored.vocab.iter().map(|(piece, _)| piece.len());
        let max_piece_bytes = lengths.max().unwrap_or_default();
        let pieces = stored.vocab.into_iter().map(|(piece, _)| piece);
        Ok(Self {
            ids: pieces.zip(0..).collect(),
            max_piece_bytes,
            unknown_id: stored.unk_id,
            unknown_score: scores.iter().copied().fold(f64::INFINITY, f64::min) - UNKNOWN_PENALTY,
            scores,
        })
    }
}

impl Unigram {
    /// The Viterbi algorithm: the best step to each byte offset of `word`.
    fn best_steps(&self, word: &str) -> Vec<Option<Step>> {
        let mut best: Vec<Option<Step>> = vec![None; word.len() + 1];
        for (start, _) in word.char_indices() {
            let before = best[start].map_or(0.0, |step| step.total_score);
            for (offset, character) in word[start..].char_indices() {
                let end = start + offset + character.len_utf8();
                let (id, score) = match self.ids.get(&word[start..end]) {
                    Some(&id) => (id, self.scores[id as usize]),
                    None if offset == 0 => (self.unknown_id, self.unknown_score),
                    None if end - start >= self.max_piece_bytes => break,
                    None => continue,
                };
                let total_score = before + score;
                if best[end].is_none_or(|step| total_score > step.total_score) {
                    best[end] = Some(Step {
                        start,
                        id,
                        total_score,
                    });
                }
            }
        }
        best
    }
}

impl Model for Unigram {
    type Trainer = UnigramTrainer;

    fn tokenize(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        let best = self.best_steps(word);
        let is_unknown = |step: &Step| step.id == self.unknown_id;
        let mut tokens = Vec::new();
        let mut end = word.len();
        while let Some(mut step) = best[end] {
            // A run of unknown characters is one token.
            while let Some(before) = best[step.start].filter(is_unknown)
                && is_unknown(&step)
            {
                step = before;
            }
            let piece = word[step.start..end].to_owned();
            tokens.push(Token::new(step.id, piece, (step.start, end)));
            end = step.start;
        }
        tokens.reverse();
        Ok(tokens)
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.ids.get(token).copied()
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        let (piece, _) = self.ids.iter().find(|(_, other)| **other == id)?;
        Some(piece.to_string())
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        let pieces = self.ids.iter();
        pieces.map(|(piece, id)| (piece.to_string(), *id)).collect()
    }

    fn get_vocab_size(&self) -> usize {
        self.scores.len()
    }

    fn save(&self, _: &Path, _: Option<&str>) -> tokenizers::Result<Vec<PathBuf>> {
        Err("a vocabulary is only read".into())
    }

    fn get_trainer(&self) -> UnigramTrainer {
        UnigramTrainer::default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use xxhash_rust::xxh3::xxh3_64_with_seed;

    use super::*;

    #[test]
    fn random_vocabularies_split_words_as_the_library_does() {
        for seed in 0..100 {
            let random = |n: u64| xxh3_64_with_seed(&n.to_le_bytes(), seed);
            let word = |n: u64, max_length: u64| -> String {
                let letter = |at| ['a', 'b', 'é', '蜂', '🐝'][(random(n * 99 + at) % 5) as usize];
                (0..=random(n) % max_length).map(letter).collect()
            };
            // Few different scores, so that there are ties.
            let score = |n: u64| -1.0 - (random(n + 7) % 4) as f64;
            let mut vocab = vec![("<unk>".to_owned(), 0.0)];
            vocab.extend((1..=seed / 2).map(|n| (word(n, 3), score(n))));
            let stored = json!({"type": "Unigram", "unk_id": 0, "vocab": vocab}).to_string();
            let ours: Unigram = serde_json::from_str(&stored).unwrap();
            let theirs: tokenizers::models::unigram::Unigram =
                serde_json::from_str(&stored).unwrap();
            for word in (100..130).map(|n| word(n, 20)).chain([String::new()]) {
                let expected = theirs.tokenize(&word).unwrap();
                assert_eq!(ours.tokenize(&word).unwrap(), expected, "{seed}: {word}");
            }
        }
    }
}
