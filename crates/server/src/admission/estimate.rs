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
        let (mut structure, mut content) = (0_usize, 0_usize);
        let (mut is_in_string, mut is_escaped, mut is_in_word) = (false, false, false);
        for &byte in json {
            let cost = match byte {
                b'[' | b'{' => PER_CONTAINER,
                b',' | b':' => PER_VALUE,
                0xE0.. => PER_CHARACTER,
                _ => 0,
            };
            let was_in_word = is_in_word;
            is_in_word = is_in_string && (byte.is_ascii_alphanumeric() || !byte.is_ascii());
            // Brackets count in a string too: it may be a tool's arguments, or a whole transcript.
            if is_in_string {
                content = content
                    .saturating_add(cost + PER_WORD * usize::from(was_in_word && !is_in_word));
            } else {
                structure = structure.saturating_add(cost);
            }
            is_in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
        }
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
