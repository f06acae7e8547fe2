//! How much memory work will take, estimated before it begins.
//!
//! The factors follow the measured peaks of storing and fitting prose, Chinese, unique words,
//! tiny messages and bare JSON values, which run from 6 to over 100 times the size of the body.

/// A request's futures, its receipt and the used part of its thread's stack.
const PER_REQUEST: usize = 256 << 10;
/// The body, its messages as JSON and as text, and the body that is sent on.
const HELD_PER_BYTE: usize = 5;
/// Those, and the copies that parsing and storing make.
pub(super) const PER_BYTE: usize = 8;
/// A word or a token in the search index and in the store's postings.
const PER_WORD: usize = 80;
/// A Chinese character is a term alone, and another with its neighbour.
const PER_CHARACTER: usize = 96;
/// A parsed object or array, which has room for several values from the start.
const PER_CONTAINER: usize = 512;
/// A parsed key or value.
const PER_VALUE: usize = 128;
const PER_STORED_MESSAGE: usize = 1_000;

#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    /// While the body is parsed, stored and fitted.
    pub peak: usize,
    /// While its reply is awaited, beside the fitted conversation.
    pub held: usize,
}

impl Estimate {
    pub(crate) fn of_body(json: &[u8]) -> Self {
        let (mut structure, mut bare_words) = (0_usize, 0);
        for between in between_strings(json) {
            structure = structure.saturating_add(signs_cost(between));
            bare_words += word_ends(between);
        }
        // Brackets count in a string too: it may be a tool's arguments, or a whole transcript.
        let words = word_ends(json).saturating_sub(bare_words);
        let content = (signs_cost(json) - structure).saturating_add(words.saturating_mul(PER_WORD));
        let with = |per_byte: usize| {
            let copies = json.len().saturating_mul(per_byte);
            copies.saturating_add(structure).saturating_add(PER_REQUEST)
        };
        Self {
            peak: with(PER_BYTE).saturating_add(content),
            held: with(HELD_PER_BYTE),
        }
    }
}

/// The stretches of `json` outside its strings, each with the quote that ends it.
fn between_strings(json: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_unescaped = |&at: &usize| {
        let backslashes = json[..at].iter().rev().take_while(|&&byte| byte == b'\\');
        backslashes.count().is_multiple_of(2)
    };
    let mut quotes = memchr::memchr_iter(b'"', json).filter(is_unescaped);
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let (start, end) = (next?, quotes.next().map_or(json.len(), |at| at + 1));
        next = quotes.next().map(|at| at + 1);
        Some(&json[start..end])
    })
}

fn signs_cost(json: &[u8]) -> usize {
    let containers = count(json, json, |a, _| (a == b'[') | (a == b'{'));
    let values = count(json, json, |a, _| (a == b',') | (a == b':'));
    let characters = count(json, json, |a, _| a >= 0xE0);
    (containers.saturating_mul(PER_CONTAINER))
        .saturating_add(values.saturating_mul(PER_VALUE))
        .saturating_add(characters.saturating_mul(PER_CHARACTER))
}

fn word_ends(json: &[u8]) -> usize {
    let in_word =
        |a: u8| ((a | 0x20).wrapping_sub(b'a') < 26) | (a.wrapping_sub(b'0') < 10) | (a >= 0x80);
    let following = json.get(1..).unwrap_or_default();
    count(json, following, |a, b| in_word(a) & !in_word(b))
}

/// The places at which the bytes of `first` and `second` pass `test`. Sums that fit in a byte are
/// vectorised.
fn count(first: &[u8], second: &[u8], test: impl Fn(u8, u8) -> bool) -> usize {
    const CHUNK: usize = 224;
    let in_chunk = |(first, second): (&[u8], &[u8])| {
        let passed = first
            .iter()
            .zip(second)
            .map(|(a, b)| u8::from(test(*a, *b)));
        usize::from(passed.sum::<u8>())
    };
    let chunks = first.chunks(CHUNK).zip(second.chunks(CHUNK));
    chunks.map(in_chunk).sum()
}

/// For loading stored messages of this size as JSON, and sending them.
pub(crate) fn for_reading(bytes: usize) -> usize {
    bytes.saturating_mul(PER_BYTE).saturating_add(PER_REQUEST)
}

/// For loading and fitting a stored conversation.
pub(crate) fn for_fitting(bytes: usize, tokens: usize, messages: usize) -> usize {
    let words = tokens.saturating_mul(PER_WORD);
    let rows = messages.saturating_mul(PER_STORED_MESSAGE);
    for_reading(bytes)
        .saturating_add(words)
        .saturating_add(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_strings_hold_is_content_and_the_rest_is_structure() {
        let json = r#"{"a b": [true, 12, "c\\", "d \"e\": {预"]}"#.as_bytes();
        let Estimate { peak, held } = Estimate::of_body(json);
        let structure = 2 * PER_CONTAINER + 4 * PER_VALUE;
        assert_eq!(held, json.len() * HELD_PER_BYTE + structure + PER_REQUEST);
        let content = 6 * PER_WORD + PER_VALUE + PER_CONTAINER + PER_CHARACTER;
        assert_eq!(
            peak - held,
            json.len() * (PER_BYTE - HELD_PER_BYTE) + content
        );
    }
}
