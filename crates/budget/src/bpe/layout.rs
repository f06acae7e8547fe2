//! The format of the embedded tables, shared by the build script and the code that reads them.
//!
//! A vocabulary is five little-endian arrays:
//!
//! - `slots`, an open-addressed hash table of `u32`: a tag from the hash above a rank;
//! - `keys`, a `u128` for each rank: the token's length in the top byte, and below it the token
//!   itself or, if it is too long for that, its offset in `long`;
//! - `long`, the bytes of those long tokens;
//! - `pairs`, the rank of every two-byte string;
//! - `joints`, a bit for each hash of the bytes around a wide character's start inside a token.
//!
//! Character classes are `blocks` of flags, with an `index` from a code point to its block.

pub(crate) const RANK_BITS: u32 = 18;
/// Above every rank, so that it loses whenever the lowest is chosen.
pub(crate) const NO_RANK: u32 = (1 << RANK_BITS) - 1;
pub(crate) const EMPTY_SLOT: u32 = u32::MAX;
pub(crate) const MAX_INLINE_BYTES: usize = 15;
pub(crate) const MAX_TOKEN_BYTES: usize = 128;
pub(crate) const LENGTH_SHIFT: u32 = 120;

pub(crate) const JOINT_BITS: usize = 1 << 20;
/// The lowest first byte of a wide character, one of three bytes or more.
pub(crate) const WIDE: u8 = 0xe0;
/// The bytes on each side that describe a joint. Where a token has fewer, one on each side does.
pub(crate) const JOINT_REACH: usize = 3;

pub(crate) const BLOCK: usize = 256;
/// Capitals, and also caseless letters and marks.
pub(crate) const UPPER: u8 = 1;
/// Small letters, and also caseless letters and marks.
pub(crate) const LOWER: u8 = 1 << 1;
pub(crate) const LETTER: u8 = 1 << 2;
pub(crate) const NUMBER: u8 = 1 << 3;
pub(crate) const SPACE: u8 = 1 << 4;
pub(crate) const NEWLINE: u8 = 1 << 5;
/// Neither a letter, a number nor white space.
pub(crate) const SYMBOL: u8 = 1 << 6;

const MASKS: [u128; MAX_INLINE_BYTES + 1] = {
    let mut masks = [0; MAX_INLINE_BYTES + 1];
    let mut length = 0;
    while length <= MAX_INLINE_BYTES {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// The key of the `length` bytes at `start`. Reading past them and masking avoids a copy.
#[inline]
pub(crate) fn inline_key(text: &[u8], start: usize, length: usize) -> u128 {
    let rest = &text[start..];
    let bytes = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
    u128::from_le_bytes(bytes) & MASKS[length] | (length as u128) << LENGTH_SHIFT
}

#[cold]
fn padded(short: &[u8]) -> [u8; 16] {
    let mut bytes = [0; 16];
    bytes[..short.len()].copy_from_slice(short);
    bytes
}

#[inline]
pub(crate) fn hash_inline(key: u128) -> u64 {
    let low = key as u64 ^ 0x243f_6a88_85a3_08d3;
    let high = (key >> 64) as u64 ^ 0x9e37_79b9_7f4a_7c15;
    let product = u128::from(low) * u128::from(high);
    product as u64 ^ (product >> 64) as u64
}

pub(crate) fn hash_long(token: &[u8]) -> u64 {
    let end = |bytes: Option<&[u8; 16]>| bytes.map_or(0, |bytes| u128::from_le_bytes(*bytes));
    let front = hash_inline(end(token.first_chunk())).wrapping_add(token.len() as u64);
    hash_inline(end(token.last_chunk()) ^ u128::from(front))
}

/// The part of a slot that rules out most wrong tokens without a look at their keys.
#[inline]
pub(crate) fn tag(hash: u64) -> u32 {
    (hash >> 32) as u32 & !NO_RANK
}

#[inline]
pub(crate) fn pair_index(first: u8, second: u8) -> usize {
    usize::from(first) << 8 | usize::from(second)
}

/// The bit for the `reach` bytes on each side of `at`.
#[inline]
pub(crate) fn joint_bit(text: &[u8], at: usize, reach: usize) -> usize {
    hash_inline(inline_key(text, at - reach, 2 * reach)) as usize % JOINT_BITS
}
