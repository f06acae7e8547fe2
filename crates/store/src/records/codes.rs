//! Vectors quantised to four bits a dimension, which a search scans before it rescores the best.
//!
//! One bit would be a quarter of the size, but loses the neighbours under models whose vectors all
//! point much the same way.

use super::vectors::UnitVector;

/// The sixteen levels lie evenly around zero.
const CENTRE: f32 = 7.5;
/// The largest number of a quantised query, so that its products with four levels fit an `i16`.
const QUERY_RANGE: f32 = 511.0;
/// A code starts with its slot in the page, its passage's number, and the step between levels.
const HEADER_BYTES: usize = 9;

/// The size of the code of a vector of this length.
pub(crate) fn code_bytes(dimensions: usize) -> usize {
    HEADER_BYTES + 2 * dimensions.div_ceil(4)
}

fn largest(vector: &[f32]) -> f32 {
    let sizes = vector.iter().map(|x| x.abs());
    sizes.fold(f32::MIN_POSITIVE, f32::max)
}

/// Appends a code to `page`. Each 16-bit word has one level from each quarter of the vector.
pub(crate) fn encode(page: &mut Vec<u8>, slot: u8, passage: u32, vector: &UnitVector) {
    let vector = vector.as_slice();
    let step = largest(vector) / CENTRE;
    let level = |x: &f32| ((x / step + CENTRE + 0.5) as u16).min(15);
    page.push(slot);
    page.extend(passage.to_le_bytes());
    page.extend(step.to_le_bytes());
    let words = vector.len().div_ceil(4);
    for at in 0..words {
        let quarter =
            |number: usize| vector.get(number * words + at).map_or(0, level) << (4 * number);
        page.extend((0..4).map(quarter).sum::<u16>().to_le_bytes());
    }
}

/// One code of a page.
pub(crate) struct Code<'a> {
    pub(crate) slot: u8,
    pub(crate) passage: u32,
    step: f32,
    levels: &'a [u8],
}

impl<'a> Code<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Option<Self> {
        let (&slot, rest) = bytes.split_first()?;
        let (passage, rest) = rest.split_first_chunk()?;
        let (step, levels) = rest.split_first_chunk()?;
        Some(Self {
            slot,
            passage: u32::from_le_bytes(*passage),
            step: f32::from_le_bytes(*step),
            levels,
        })
    }
}

/// A query in whole numbers, padded to four equal quarters.
pub(crate) struct Probe {
    numbers: Vec<i16>,
    /// What the levels' distance from zero adds to every sum.
    offset: f32,
}

impl Probe {
    pub(crate) fn new(query: &UnitVector) -> Self {
        let query = query.as_slice();
        let largest = largest(query);
        let whole = |x: &f32| (x / largest * QUERY_RANGE).round() as i16;
        let mut numbers = Vec::from_iter(query.iter().map(whole));
        let offset = CENTRE * numbers.iter().map(|&x| i32::from(x)).sum::<i32>() as f32;
        numbers.resize(query.len().next_multiple_of(4), 0);
        Self { numbers, offset }
    }

    /// About the cosine, times a factor that is the same for all codes. The code is of a vector of
    /// the query's length.
    pub(crate) fn score(&self, code: &Code<'_>) -> f32 {
        let (words, _) = code.levels.as_chunks();
        let quarter = |number: usize| &self.numbers[number * words.len()..][..words.len()];
        let (a, b, c, d) = (quarter(0), quarter(1), quarter(2), quarter(3));
        // In this form the compiler uses vector instructions on 16-bit lanes.
        let mut sum = 0;
        for at in 0..words.len() {
            let word = u16::from_le_bytes(words[at]);
            let level = |shift: u16| ((word >> shift) & 15) as i16;
            sum += i32::from(
                level(0) * a[at] + level(4) * b[at] + level(8) * c[at] + level(12) * d[at],
            );
        }
        code.step * (sum as f32 - self.offset)
    }
}

/// The best of many scored keys. Of equals, the higher key is better.
pub(crate) struct Shortlist<K> {
    len: usize,
    entries: Vec<(f32, K)>,
    /// No lower score can be among the best any more.
    floor: f32,
}

impl<K: Ord> Shortlist<K> {
    /// How many candidates to rescore for `limit` results, since codes rank only roughly.
    pub(crate) fn len_for(limit: usize) -> usize {
        limit.saturating_add(limit / 2).saturating_add(64)
    }

    pub(crate) fn new(len: usize) -> Self {
        Self {
            len,
            entries: Vec::new(),
            floor: f32::NEG_INFINITY,
        }
    }

    pub(crate) fn push(&mut self, score: f32, key: K) {
        if score >= self.floor {
            self.entries.push((score, key));
            if self.entries.len() / 2 > self.len {
                self.prune();
            }
        }
    }

    /// The keys in their own order, which is that of the tables.
    pub(crate) fn into_keys(mut self) -> Vec<K> {
        self.prune();
        let mut keys = Vec::from_iter(self.entries.into_iter().map(|(_, key)| key));
        keys.sort_unstable();
        keys
    }

    fn prune(&mut self) {
        if self.entries.len() > self.len {
            let best_first = |a: &(f32, K), b: &(f32, K)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1));
            let (_, first_out, _) = self.entries.select_nth_unstable_by(self.len, best_first);
            self.floor = first_out.0;
            self.entries.truncate(self.len);
        }
    }
}
