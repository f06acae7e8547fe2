//! From text to the ids that a model reads, within its limit.

use tokenizers::{
    DecoderWrapper, Encoding, Model, NormalizerWrapper, PostProcessor, PostProcessorWrapper,
    PreTokenizerWrapper, TokenizerImpl, TruncationDirection, TruncationParams, truncate_encodings,
};

use super::folder::{Folder, TOKENIZER};
use super::settings::Settings;
use super::unigram::Unigram;
use crate::Result;

/// How much of a text is read for each token of the limit: enough for prose, then for anything
/// but vast runs of spaces or unknown characters.
const BYTES_PER_TOKEN: [usize; 2] = [12, 256];
/// Cutting a text changes its last few tokens, so those must lie well past the limit.
const SPARE_TOKENS: usize = 100;

type Pipeline<M> =
    TokenizerImpl<M, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;

pub(super) struct Tokenizer {
    /// Splits a text with either kind of [`Pipeline`], and adds no special tokens.
    encode: Box<dyn Fn(String) -> tokenizers::Result<Encoding> + Send + Sync>,
    post_processor: Option<PostProcessorWrapper>,
    limit: usize,
    lower_case: bool,
}

impl Tokenizer {
    pub(super) fn load(folder: &Folder, settings: &Settings) -> Result<Self> {
        let json = folder.text(TOKENIZER)?;
        let parse = || match serde_json::from_str::<Pipeline<Unigram>>(&json) {
            Ok(pipeline) => Self::new(pipeline, settings),
            Err(_) => Self::new(
                json.parse::<tokenizers::Tokenizer>()?.into_inner(),
                settings,
            ),
        };
        // The library panics on some malformed files.
        std::panic::catch_unwind(parse)
            .unwrap_or_else(|_| Err("the tokenizer cannot be built".into()))
            .map_err(|error| folder.error(TOKENIZER, format!("it is malformed: {error}")))
    }

    fn new(
        mut pipeline: Pipeline<impl Model + Send + Sync + 'static>,
        settings: &Settings,
    ) -> tokenizers::Result<Self> {
        pipeline.with_padding(None).with_truncation(None)?;
        // A user who writes `[SEP]` has written text.
        pipeline.set_encode_special_tokens(true);
        Ok(Self {
            post_processor: pipeline.get_post_processor().cloned(),
            encode: Box::new(move |text| pipeline.encode_fast(text, false)),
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
            tokens = (self.encode)(input)?;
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
        let processor = self.post_processor.as_ref();
        let framing = processor.map_or(0, |processor| processor.added_tokens(second.is_some()));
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
        let framed = match processor {
            Some(processor) => processor.process(first, second, true)?,
            None => Encoding::merge([first].into_iter().chain(second), false),
        };
        if framed.is_empty() {
            return Err(format!("{TOKENIZER} adds no special tokens to an empty text").into());
        }
        Ok(framed)
    }
}
