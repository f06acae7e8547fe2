//! Counting and cutting text.

use std::fmt;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::count_cache::CountCache;
use crate::cut::{Keep, cut};
#[cfg(feature = "huggingface")]
use crate::huggingface::HuggingFace;
use crate::models::{Encoding, Family};
use crate::{Error, Result, bpe};

/// What a corrected estimate adds to the usage that was reported.
const SAFETY: f64 = 1.05;
/// Below this many tokens, a provider's fixed overhead hides the ratio.
const MIN_SAMPLE_TOKENS: usize = 100;
/// Reported tokens for each o200k token. Outside this range, a report measures something else.
const CREDIBLE_RATIOS: std::ops::RangeInclusive<f64> = 0.6..=5.0;

/// Counts the tokens in a text, exactly or as a marked estimate. It is cheap to make and to clone.
///
/// Strings such as `<|endoftext|>` count as the ordinary text that they are.
#[derive(Clone)]
pub struct Tokenizer {
    kind: Kind,
    cache: Option<Arc<CountCache>>,
}

#[derive(Clone)]
enum Kind {
    O200k,
    /// Differs from `O200k` only in its special tokens.
    O200kHarmony,
    Cl100k,
    /// The o200k count, scaled to this percentage.
    Estimate(usize),
    #[cfg(feature = "huggingface")]
    HuggingFace(Arc<HuggingFace>),
}

impl Tokenizer {
    const fn new(kind: Kind) -> Self {
        Self { kind, cache: None }
    }

    /// `o200k_base`, the encoding of GPT-4o and later OpenAI models.
    pub const fn o200k() -> Self {
        Self::new(Kind::O200k)
    }

    /// `cl100k_base`, the encoding of GPT-4 and GPT-3.5.
    pub const fn cl100k() -> Self {
        Self::new(Kind::Cl100k)
    }

    /// A built-in tokenizer: `o200k_base` (or `o200k`), `cl100k_base` (or `cl100k`),
    /// `o200k_harmony` or `estimate`.
    ///
    /// # Errors
    ///
    /// If the name is none of those.
    pub fn by_name(name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "o200k_base" | "o200k" => Ok(Self::o200k()),
            "cl100k_base" | "cl100k" => Ok(Self::cl100k()),
            "o200k_harmony" => Ok(Self::new(Kind::O200kHarmony)),
            "estimate" => Ok(Self::for_family(&Family::UNKNOWN)),
            _ => Err(Error::UnknownTokenizer(name.to_owned())),
        }
    }

    /// The exact tokenizer of an OpenAI model, and for any other an estimate with its family's
    /// margin. The name may carry a provider, a date or a fine-tuning suffix.
    pub fn for_model(model: &str) -> Self {
        Self::for_family(Family::of(model))
    }

    fn for_family(family: &Family) -> Self {
        Self::new(match family.text {
            Encoding::O200kBase => Kind::O200k,
            Encoding::O200kHarmony => Kind::O200kHarmony,
            Encoding::Cl100kBase => Kind::Cl100k,
            Encoding::MarginPercent(margin) => Kind::Estimate(100 + margin),
        })
    }

    /// Reads a Hugging Face `tokenizer.json`. The file's truncation and padding are ignored, and
    /// no special tokens are added.
    ///
    /// # Errors
    ///
    /// If the file is not a tokenizer, or is larger than 256 MiB.
    #[cfg(feature = "huggingface")]
    pub fn from_json(name: &str, json: &[u8]) -> Result<Self> {
        let file = HuggingFace::from_json(name, json).map_err(|reason| Error::TokenizerFile {
            name: name.to_owned(),
            reason: reason.to_string(),
        })?;
        Ok(Self::new(Kind::HuggingFace(Arc::new(file))))
    }

    /// Has it remember the counts of the last several thousand texts, for a caller that counts the
    /// same ones again and again. Its clones and [corrections](Self::calibrated) share them.
    #[must_use]
    pub fn cached(self) -> Self {
        let cache = Some(Arc::default());
        Self { cache, ..self }
    }

    /// The tokens in `text`.
    pub fn count(&self, text: &str) -> usize {
        let count = || self.count_without_margin(text);
        self.with_margin(match &self.cache {
            Some(cache) => cache.get_or(text, count),
            None => count(),
        })
    }

    /// The longest start of `text` that counts at most `max_tokens`.
    ///
    /// It ends between characters, and between graphemes unless one is dozens of bytes long.
    /// Where counts do not grow with length, as in a long run of spaces, it is the longest within
    /// dozens of bytes. The time taken follows the size of the result, not of `text`.
    pub fn head<'a>(&self, text: &'a str, max_tokens: usize) -> &'a str {
        self.cut(text, Keep::Head, max_tokens)
    }

    /// The longest end of `text` that counts at most `max_tokens`. See [`head`](Self::head).
    pub fn tail<'a>(&self, text: &'a str, max_tokens: usize) -> &'a str {
        self.cut(text, Keep::Tail, max_tokens)
    }

    /// The encoding's name, `estimate`, or the name that a file was given.
    pub fn name(&self) -> &str {
        match &self.kind {
            Kind::O200k => "o200k_base",
            Kind::O200kHarmony => "o200k_harmony",
            Kind::Cl100k => "cl100k_base",
            Kind::Estimate(_) => "estimate",
            #[cfg(feature = "huggingface")]
            Kind::HuggingFace(file) => &file.name,
        }
    }

    /// An estimate that adds this share to the o200k count, as [`margin`](Self::margin) gives it.
    pub fn estimate(margin: f64) -> Self {
        Self::new(Kind::Estimate(
            100 + (margin.clamp(0.0, 100.0) * 100.0).round() as usize,
        ))
    }

    /// For an estimate, the share that it adds to the o200k count: `0.4` is 40% more.
    pub fn margin(&self) -> Option<f64> {
        match self.kind {
            Kind::Estimate(percent) => Some((percent - 100) as f64 / 100.0),
            _ => None,
        }
    }

    /// An estimate corrected from a prompt that it counted as `estimated` tokens and the provider
    /// as `reported`. The new estimate is 5% above the report, and never below the o200k count.
    ///
    /// An exact tokenizer is returned as it is. So is an estimate if the prompt is under 100 tokens,
    /// or the report is under 0.6 or over 5 times the o200k count.
    #[must_use]
    pub fn calibrated(&self, estimated: usize, reported: usize) -> Self {
        if let Kind::Estimate(percent) = self.kind
            && estimated >= MIN_SAMPLE_TOKENS
        {
            let ratio = reported as f64 / estimated as f64 * percent as f64 / 100.0;
            if CREDIBLE_RATIOS.contains(&ratio) {
                let percent = (ratio * SAFETY * 100.0).round() as usize;
                return Self {
                    kind: Kind::Estimate(percent.max(100)),
                    ..self.clone()
                };
            }
        }
        self.clone()
    }

    /// A key for cached counts: it differs between tokenizers whose counts can differ, and is the
    /// same in every process.
    pub fn identity(&self) -> u64 {
        let (kind, variant) = match &self.kind {
            Kind::O200k | Kind::O200kHarmony => ("o200k", 0),
            Kind::Cl100k => ("cl100k", 0),
            Kind::Estimate(percent) => ("estimate", *percent as u64),
            #[cfg(feature = "huggingface")]
            Kind::HuggingFace(file) => ("file", file.file_hash),
        };
        xxh3_64_with_seed(kind.as_bytes(), variant)
    }

    pub(crate) fn with_margin(&self, tokens: usize) -> usize {
        match self.kind {
            Kind::Estimate(percent) => tokens.saturating_mul(percent).div_ceil(100),
            _ => tokens,
        }
    }

    fn count_without_margin(&self, text: &str) -> usize {
        match &self.kind {
            Kind::O200k | Kind::O200kHarmony | Kind::Estimate(_) => bpe::count_o200k(text),
            Kind::Cl100k => bpe::count_cl100k(text),
            #[cfg(feature = "huggingface")]
            Kind::HuggingFace(file) => file.count(text),
        }
    }

    fn cut<'a>(&self, text: &'a str, keep: Keep, max_tokens: usize) -> &'a str {
        let limit = match self.kind {
            Kind::Estimate(percent) => max_tokens.saturating_mul(100) / percent,
            _ => max_tokens,
        };
        cut(text, keep, limit, |part| self.count_without_margin(part))
    }
}

impl Default for Tokenizer {
    fn default() -> Self {
        Self::o200k()
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer")
            .field("name", &self.name())
            .field("margin", &self.margin())
            .finish()
    }
}
