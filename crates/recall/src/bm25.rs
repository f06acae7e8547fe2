//! The two formulas of BM25.

/// How quickly repeats of a term stop adding to a score.
const K1: f32 = 1.0;
/// How much a document's length counts against it.
const B: f32 = 0.5;

/// The IDF of a term that is in `frequency` of the `documents`.
pub(crate) fn idf(frequency: f32, documents: usize) -> f32 {
    let others = (documents as f32 - frequency).max(0.0);
    ((others + 0.5) / (frequency + 0.5)).ln_1p()
}

/// The IDF, scaled so that a term in only one document has 1.
pub(crate) fn relative_idf(frequency: f32, documents: usize) -> f32 {
    idf(frequency.max(1.0), documents) / idf(1.0, documents)
}

/// What a term of this `weight` adds by occurring `count` times among `length` terms.
pub(crate) fn term_score(weight: f32, count: f32, length: usize, mean_length: f32) -> f32 {
    let size = 1.0 - B + B * length as f32 / mean_length;
    weight * count * (K1 + 1.0) / (count + K1 * size)
}
