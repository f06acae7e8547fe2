//! Finds the rank of a token in the embedded tables.

use std::ops::Range;

use super::layout::{self, EMPTY_SLOT, LENGTH_SHIFT, MAX_INLINE_BYTES, MAX_TOKEN_BYTES, NO_RANK};

pub(super) struct Vocabulary {
    slots: &'static [[u8; 4]],
    keys: &'static [[u8; 16]],
    long: &'static [u8],
    pairs: &'static [[u8; 4]],
    joints: &'static [u8],
}

macro_rules! embedded {
    ($name:literal) => {
        Vocabulary {
            slots: embedded!($name, "slots").as_chunks().0,
            keys: embedded!($name, "keys").as_chunks().0,
            long: embedded!($name, "long"),
            pairs: embedded!($name, "pairs").as_chunks().0,
            joints: embedded!($name, "joints"),
        }
    };
    ($name:literal, $table:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $table))
    };
}

pub(super) static O200K: Vocabulary = embedded!("o200k");
pub(super) static CL100K: Vocabulary = embedded!("cl100k");

/// Parts that are looked up together.
const BATCH: usize = 24;

impl Vocabulary {
    /// The tokens in `text[whole]`, cut at each `part_end`. A part that is no token is `merged`.
    ///
    /// The tables are larger than the processor's cache. Looking at the first slot of many parts in
    /// loops with no branches lets those reads overlap, and finds most tokens.
    #[inline(always)]
    pub(super) fn count_parts(
        &self,
        text: &[u8],
        whole: Range<usize>,
        part_end: impl Fn(usize) -> usize,
        merged: impl Fn(usize, usize) -> usize,
    ) -> usize {
        let (mut edges, mut tokens) = ([whole.start; BATCH + 1], 0);
        let (mut wanted, mut ranks) = ([0; BATCH], [0; BATCH]);
        while edges[0] < whole.end {
            let mut parts = 0;
            while parts < BATCH && edges[parts] < whole.end {
                edges[parts + 1] = part_end(edges[parts]);
                parts += 1;
            }
            for part in 0..parts {
                let length = edges[part + 1] - edges[part];
                wanted[part] = layout::inline_key(text, edges[part], length.min(MAX_INLINE_BYTES));
                let slot = layout::hash_inline(wanted[part]) as usize & (self.slots.len() - 1);
                ranks[part] = u32::from_le_bytes(self.slots[slot]) & NO_RANK;
            }
            let mut missed = 0_u32;
            for part in 0..parts {
                let key = self.keys[(ranks[part] as usize).min(self.keys.len() - 1)];
                let is_long = edges[part + 1] - edges[part] > MAX_INLINE_BYTES;
                missed |= u32::from(is_long | (u128::from_le_bytes(key) != wanted[part])) << part;
            }
            tokens += parts - missed.count_ones() as usize;
            while missed != 0 {
                let part = missed.trailing_zeros() as usize;
                missed &= missed - 1;
                tokens += match self.rank(text, edges[part], edges[part + 1]) {
                    NO_RANK => merged(edges[part], edges[part + 1]),
                    _ => 1,
                };
            }
            edges[0] = edges[parts];
        }
        tokens
    }

    /// The rank of `text[start..end]`, or `NO_RANK`.
    #[inline(always)]
    pub(super) fn rank(&self, text: &[u8], start: usize, end: usize) -> u32 {
        if end - start > MAX_INLINE_BYTES {
            return self.long_rank(&text[start..end]);
        }
        let wanted = layout::inline_key(text, start, end - start);
        self.find(layout::hash_inline(wanted), |key| key == wanted)
    }

    #[inline]
    pub(super) fn pair_rank(&self, first: u8, second: u8) -> u32 {
        u32::from_le_bytes(self.pairs[layout::pair_index(first, second)])
    }

    /// Whether `at` is the start of a wide character that no token joins to what is before it.
    #[inline]
    pub(super) fn is_seam(&self, text: &[u8], at: usize) -> bool {
        let may_join = |reach| {
            let bit = layout::joint_bit(text, at, reach);
            self.joints[bit / 8] & 1 << (bit % 8) != 0
        };
        text[at] >= layout::WIDE
            && at >= layout::JOINT_REACH
            && !(may_join(layout::JOINT_REACH) | may_join(1))
    }

    #[inline(never)]
    fn long_rank(&self, token: &[u8]) -> u32 {
        if token.len() > MAX_TOKEN_BYTES {
            return NO_RANK;
        }
        self.find(layout::hash_long(token), |key| {
            (key >> LENGTH_SHIFT) as usize == token.len()
                && self.long[key as u32 as usize..].starts_with(token)
        })
    }

    #[inline(always)]
    fn find(&self, hash: u64, is_wanted: impl Fn(u128) -> bool) -> u32 {
        let mut index = hash as usize;
        loop {
            let slot = u32::from_le_bytes(self.slots[index & (self.slots.len() - 1)]);
            if slot == EMPTY_SLOT {
                return NO_RANK;
            }
            let rank = slot ^ layout::tag(hash);
            if rank < NO_RANK && is_wanted(u128::from_le_bytes(self.keys[rank as usize])) {
                return rank;
            }
            index = index.wrapping_add(1);
        }
    }
}
