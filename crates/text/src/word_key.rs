//! A word as one number, which is quicker to find, hash and compare than its text.

use xxhash_rust::xxh3::xxh3_128;

const BYTES: usize = size_of::<u128>();

/// A short word's bytes followed by zeros, or a zero and the hash of a long one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WordKey(u128);

impl WordKey {
    pub(crate) fn of(word: &str) -> Self {
        match word.len() {
            ..=BYTES => Self(padded(word.as_bytes())),
            _ => Self(xxh3_128(word.as_bytes()) << 8),
        }
    }

    /// If `text` starts with an ASCII letter: how long that is with the small letters after it, up
    /// to 16 bytes, and their key in lower case. Reading them as one number spares a loop, whose
    /// last turn the processor could not predict.
    #[inline(always)]
    pub(crate) fn of_first_letters(text: &[u8]) -> Option<(Self, usize)> {
        const EACH: u128 = u128::MAX / 0xff;
        let all = text
            .first_chunk()
            .map_or_else(|| padded(text), |bytes| u128::from_le_bytes(*bytes));
        let all = all | 0x20;
        let low = all & (EACH * 0x7f);
        let from = |byte: u8| low + EACH * u128::from(0x80 - byte);
        let others = !(from(b'a') & !from(b'z' + 1) & !all) & (EACH * 0x80);
        let length = others.trailing_zeros() as usize / 8;
        let before_others = ((others & others.wrapping_neg()) >> 7).wrapping_sub(1);
        (length > 0).then_some((Self(all & before_others), length))
    }
}

fn padded(short: &[u8]) -> u128 {
    let mut bytes = [0; BYTES];
    bytes[..short.len()].copy_from_slice(short);
    u128::from_le_bytes(bytes)
}
