//! Byte-pair merging: neighbours are joined, lowest rank first and leftmost among equals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::layout::{MAX_TOKEN_BYTES, NO_RANK};
use super::vocabulary::Vocabulary;

/// The bytes of a long piece that are merged at once.
const WINDOW: usize = 16 * MAX_TOKEN_BYTES;

/// The tokens in `text[start..end]`, a piece that is not itself a token.
///
/// A piece of Chinese is a whole clause. No merge crosses a seam, so the parts between seams are
/// counted apart, and most of them are single tokens.
#[inline(never)]
pub(super) fn count(vocabulary: &Vocabulary, text: &[u8], start: usize, end: usize) -> usize {
    let merged = |from, to| count_merged(vocabulary, text, from, to);
    if text[start..end].is_ascii() {
        return merged(start, end);
    }
    let next_seam = |from: usize| (from + 1..end).find(|&at| vocabulary.is_seam(text, at));
    vocabulary.count_parts(
        text,
        start..end,
        |from| next_seam(from).unwrap_or(end),
        merged,
    )
}

fn count_merged(vocabulary: &Vocabulary, text: &[u8], start: usize, end: usize) -> usize {
    let rest = &text[start..];
    match end - start {
        length @ ..=16 => count_short::<16>(vocabulary, rest, length),
        length @ ..=32 => count_short::<32>(vocabulary, rest, length),
        length @ ..=64 => count_short::<64>(vocabulary, rest, length),
        length @ ..=128 => count_short::<128>(vocabulary, rest, length),
        length => count_long(vocabulary, &rest[..length], WINDOW),
    }
}

/// Merges the first `length` bytes of `text`, scanning a small array for each next merge.
fn count_short<const N: usize>(vocabulary: &Vocabulary, text: &[u8], length: usize) -> usize {
    // A rank above a position: the smallest is the merge to make, and the scan vectorises.
    let merge = |rank: u32, at: usize| (rank << 8 | at as u32) as i32;
    let none = merge(NO_RANK, 0);
    let mut merges = [none; N];
    for (at, pair) in text[..length].windows(2).enumerate() {
        merges[at] = merge(vocabulary.pair_rank(pair[0], pair[1]), at);
    }
    let mut next: [u8; N] = std::array::from_fn(|at| at as u8 + 1);
    let mut previous: [u8; N] = std::array::from_fn(|at| at.saturating_sub(1) as u8);

    let mut tokens = length;
    loop {
        let best = merges.iter().fold(none, |best, &merge| best.min(merge));
        if best == none {
            return tokens;
        }
        let left = usize::from(best as u8);
        let right = usize::from(next[left]);
        let end = usize::from(next[right]);
        next[left] = end as u8;
        merges[right] = none;
        merges[left] = none;
        if end < length {
            previous[end] = left as u8;
            merges[left] = merge(vocabulary.rank(text, left, next[end].into()), left);
        }
        if left > 0 {
            let before = usize::from(previous[left]);
            merges[before] = merge(vocabulary.rank(text, before, end), before);
        }
        tokens -= 1;
    }
}

/// Merges a window at a time, which keeps time linear and memory fixed.
///
/// A row of tokens is the true encoding exactly when each two neighbours are the encoding of their
/// own bytes. So each window starts on a token of the one before, and the two join up if it
/// finds that token again. If it does not, the windows were too narrow.
fn count_long(vocabulary: &Vocabulary, piece: &[u8], window: usize) -> usize {
    let (mut start, mut tokens, mut shared_length) = (0, 0, None);
    loop {
        let end = piece.len().min(start + window);
        let ends = token_ends(vocabulary, &piece[start..end]);
        if shared_length.is_some_and(|length| length != ends[0]) {
            return count_long(vocabulary, piece, window * 4);
        }
        if end == piece.len() {
            return tokens + ends.len();
        }
        // Tokens near the edge may be an effect of the cut.
        let settled = ends.partition_point(|&end| end <= window - window / 8);
        let [.., shared_start, shared_end] = ends[..settled] else {
            return count_long(vocabulary, piece, window * 4);
        };
        tokens += settled - 1;
        start += shared_start;
        shared_length = Some(shared_end - shared_start);
    }
}

/// Where each token of `piece` ends, found with a heap of possible merges.
fn token_ends(vocabulary: &Vocabulary, piece: &[u8]) -> Vec<usize> {
    let pairs = piece.windows(2);
    let mut ranks: Vec<u32> = pairs.map(|p| vocabulary.pair_rank(p[0], p[1])).collect();
    ranks.push(NO_RANK);
    let mut next: Vec<usize> = (1..=piece.len()).collect();
    let mut previous: Vec<usize> = (0..piece.len()).map(|at| at.saturating_sub(1)).collect();
    let mut merges: BinaryHeap<_> = (0..piece.len())
        .filter(|&at| ranks[at] != NO_RANK)
        .map(|at| Reverse((ranks[at], at)))
        .collect();

    while let Some(Reverse((rank, left))) = merges.pop() {
        if ranks[left] != rank {
            continue;
        }
        let right = next[left];
        let end = next[right];
        next[left] = end;
        ranks[right] = NO_RANK;
        ranks[left] = NO_RANK;
        let mut offer = |start: usize, end: usize| {
            ranks[start] = vocabulary.rank(piece, start, end);
            if ranks[start] != NO_RANK {
                merges.push(Reverse((ranks[start], start)));
            }
        };
        if end < piece.len() {
            previous[end] = left;
            offer(left, next[end]);
        }
        if left > 0 {
            offer(previous[left], end);
        }
    }
    std::iter::successors(next.first().copied(), |&end| next.get(end).copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::vocabulary::{CL100K, O200K};
    use super::*;

    /// Counting a part that is a token as one, without merging it, relies on this.
    #[test]
    fn merging_the_bytes_of_any_token_gives_that_token() {
        for (vocabulary, source) in [
            (&O200K, tiktoken_rs::o200k_base_singleton()),
            (&CL100K, tiktoken_rs::cl100k_base_singleton()),
        ] {
            let tokens = (0..).map_while(|rank| Some((rank, source.decode_bytes(&[rank]).ok()?)));
            for (rank, token) in tokens {
                assert_eq!(vocabulary.rank(&token, 0, token.len()), rank);
                assert_eq!(count_merged(vocabulary, &token, 0, token.len()), 1);
                assert!((1..token.len()).all(|at| !vocabulary.is_seam(&token, at)));
            }
        }
    }

    #[test]
    fn windows_that_are_too_narrow_still_give_the_count_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for alphabet in ["ab", "etaoin", " \n", "=-", " "] {
            let alphabet = alphabet.as_bytes();
            let piece: Vec<u8> = (0..700)
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            let whole = token_ends(&O200K, &piece).len();
            for window in 2..40 {
                assert_eq!(count_long(&O200K, &piece, window), whole, "{window}");
            }
        }
    }
}
