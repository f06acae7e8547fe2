//! Exact counts for OpenAI's encodings, from tables that need no loading.
//!
//! The tokenizer libraries build their tables when a process starts, which takes longer than all
//! the rest of a short fit. Here the build script does that, from the ranks in `tiktoken-rs`.

mod layout;
mod merge;
mod pieces;
mod vocabulary;

use vocabulary::{CL100K, O200K, Vocabulary};

pub(crate) fn count_o200k(text: &str) -> usize {
    count(text, &O200K, pieces::o200k)
}

pub(crate) fn count_cl100k(text: &str) -> usize {
    count(text, &CL100K, pieces::cl100k)
}

fn count(text: &str, vocabulary: &Vocabulary, piece_end: impl Fn(&str, usize) -> usize) -> usize {
    let bytes = text.as_bytes();
    let (mut start, mut tokens) = (0, 0);
    while start < bytes.len() {
        let end = piece_end(text, start);
        tokens += match vocabulary.rank(bytes, start, end) {
            layout::NO_RANK => merge::count(vocabulary, bytes, start, end),
            _ => 1,
        };
        start = end;
    }
    tokens
}
