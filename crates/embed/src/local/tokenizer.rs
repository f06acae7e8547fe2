//! From text to the ids that a model reads, within its limit.

use tokenizers::models::unigram::Unigram;
use tokenizers::{
    DecoderWrapper, Encoding, NormalizerWrapper, PostProcessor, PostProcessorWrapper,
    PreTokenizerWrapper, TokenizerImpl, TruncationDirection, TruncationParams, truncate_encodings,
};

use super::folder::{Folder, TOKENIZER};
use super::settings::Settings;
use crate::Result;

/// How much of a text is read for each token of the limit: enough for prose, then for anything
/// but vast runs of spaces or unknown characters.
const BYTES_PER_TOKEN: [usize; 2] = [12, 256];
/// Cutting a text changes its last few tokens, so those must lie well past the limit.
const SPARE_TOKENS: usize = 100;

pub(super) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    limit: usize,
    lower_case: bool,
}

impl Tokenizer {
    pub(super) fn load(folder: &Folder, settings: &Settings) -> Result<Self> {
        let json = folder.text(TOKENIZER)?;
        // The library panics on some malformed files.
        let mut inner = std::panic::catch_unwind(|| parse(&json))
            .unwrap_or_else(|_| Err("the tokenizer cannot be built".into()))
            .map_err(|error| folder.error(TOKENIZER, format!("it is malformed: {error}")))?;
        inner
            .with_padding(None)
            .with_truncation(None)
            .map_err(|error| folder.error(TOKENIZER, error))?;
        // A user who writes `[SEP]` has written text.
        inner.set_encode_special_tokens(true);
        Ok(Self {
            inner,
            limit: settings.max_tokens,
            lower_case: settings.lower_case,
        })
    }

    /// The tokens at the start of `prompt` and `text`, up to the model's limit.
    pub(super) fn start_of(&self, prompt: &str, text: &str) -> tokenizers::Result<Encoding> {
        let mut tokens = Encoding::default();
        for bytes in BYTES_PER_TOKEN {
            let start = &text[..text.floor_char_boundary(bytes * self.limit)];
            let mut input = [prompt, start].concat();
            if self.lower_case {
                input = input.to_lowercase();
            }
            tokens = self.inner.encode_fast(input, false)?;
            if start.len() == text.len() || tokens.len() >= self.limit + SPARE_TOKENS {
                break;
            }
        }
        // Which side of a pair counts as longer must not depend on how much of each was read.
        tokens.truncate(self.limit, 0, TruncationDirection::Right);
        tokens.take_overflowing();
        Ok(tokens)
    }

    /// Cuts a text, or a pair from its longer side, to the limit, and adds the special tokens.
    /// If both sides are over it, the passage gets the odd token, unlike in sentence-transformers.
    pub(super) fn frame(
        &self,
        first: Encoding,
        second: Option<Encoding>,
    ) -> tokenizers::Result<Encoding> {
        let framing = self
            .inner
            .get_post_processor()
            .map_or(0, |processor| processor.added_tokens(second.is_some()));
        let truncation = TruncationParams {
            max_length: self.limit.saturating_sub(framing),
            ..TruncationParams::default()
        };
        let (mut first, mut second) = truncate_encodings(first, second, &truncation)?;
        // The library would frame each cut-off part of one side with each of the other.
        first.take_overflowing();
        if let Some(second) = &mut second {
            second.take_overflowing();
            second.set_type_ids(vec![1; second.len()]);
        }
        let framed = self.inner.post_process(first, second, true)?;
        if framed.is_empty() {
            return Err(format!("{TOKENIZER} adds no special tokens to an empty text").into());
        }
        Ok(framed)
    }
}

/// The general reader copies the vocabulary several times to find its kind, so the kind that the
/// large multilingual ones have is tried first.
fn parse(json: &str) -> tokenizers::Result<tokenizers::Tokenizer> {
    type Direct = TokenizerImpl<
        Unigram,
        NormalizerWrapper,
        PreTokenizerWrapper,
        PostProcessorWrapper,
        DecoderWrapper,
    >;
    (serde_json::from_str::<Direct>(json).map(Into::into)).or_else(|_| json.parse())
}
