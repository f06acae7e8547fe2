//! Search over conversation turns in English and Chinese: BM25, priors and score fusion.
