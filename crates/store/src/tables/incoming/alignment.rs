//! Where a request's messages stand in a stored log.
//!
//! A general diff would match a lone "yes" with any earlier one, and take an edit for a gap. So
//! away from the expected place only a run of messages counts, or one that ends the log.

use std::collections::HashMap;
use std::ops::Range;

/// For a message that repeats in the log, try only this many of its first and last occurrences.
const MAX_PLACES: usize = 16;

/// Matching messages as `(index in the log, index in the request)`, ascending in both.
pub(crate) type Pairs = Vec<(usize, usize)>;

pub(crate) fn align(stored: &[u128], sent: &[u128]) -> Pairs {
    if sent.starts_with(stored) {
        return (0..stored.len()).map(|at| (at, at)).collect();
    }
    let mut places: HashMap<u128, Vec<usize>> = HashMap::new();
    for (at, hash) in stored.iter().enumerate() {
        places.entry(*hash).or_default().push(at);
    }
    let (mut pairs, mut from) = (Pairs::new(), 0);
    while let Some(hash) = sent.get(from) {
        let (next, known) = ends(&pairs);
        let expected = next + (from - known);
        let later = places.get(hash).map_or(&[][..], Vec::as_slice);
        let later = &later[later.partition_point(|&at| at < next)..];
        let tried = later.iter().take(MAX_PLACES);
        let tried = tried.chain(later.iter().rev().take(MAX_PLACES));
        let runs = tried.copied().chain([expected]).filter_map(|at| {
            let both = stored.get(at..)?.iter().zip(&sent[from..]);
            let length = both.take_while(|(stored, sent)| stored == sent).count();
            let is_continued = at + length == stored.len() && from + length < sent.len();
            let counts = length > 1 || length == 1 && (at == expected || is_continued);
            counts.then_some((length, at + length == stored.len(), at == expected, at))
        });
        match runs.max() {
            Some((length, .., at)) => {
                pairs.extend((at..).zip(from..from + length));
                from += length;
            }
            None => from += 1,
        }
    }
    pairs
}

/// Where the pairs end, in the log and in the request.
pub(crate) fn ends(pairs: &[(usize, usize)]) -> (usize, usize) {
    pairs.last().map_or((0, 0), |(at, sent)| (at + 1, sent + 1))
}

/// What lies before each pair and after the one before it, in the log and in the request.
pub(crate) fn gaps(pairs: &[(usize, usize)]) -> Vec<(Range<usize>, Range<usize>)> {
    let gap = |(index, &(at, sent)): (usize, &(usize, usize))| {
        let start = ends(&pairs[..index]);
        (start != (at, sent)).then_some((start.0..at, start.1..sent))
    };
    pairs.iter().enumerate().filter_map(gap).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The log with a dot for each message that the request does not hold.
    fn held(stored: &str, sent: &str) -> String {
        let hashes = |text: &str| Vec::from_iter(text.chars().map(u128::from));
        let pairs = align(&hashes(stored), &hashes(sent));
        let shown = |(at, c)| {
            if pairs.iter().any(|pair| pair.0 == at) {
                c
            } else {
                '.'
            }
        };
        stored.char_indices().map(shown).collect()
    }

    #[test]
    fn windows_rewrites_and_edits_are_placed_among_equal_replies() {
        for (stored, sent, expected) in [
            ("aobo", "aoboc", "aobo"),
            ("aoboc", "bocod", "..boc"),
            ("aoboc", "cod", "....c"),
            ("aoboc", "ocod", "...oc"),
            ("Naobo", "Maoboc", ".aobo"),
            ("Naobocod", "Ncodoe", "N....cod"),
            ("aoboc", "aox", "ao..."),
            // The edit happens to equal a later message.
            ("aoboyoc", "aoy", "ao....."),
            ("aoboy", "aoy", "ao..."),
        ] {
            assert_eq!(held(stored, sent), expected, "{stored} {sent}");
        }
    }
}
