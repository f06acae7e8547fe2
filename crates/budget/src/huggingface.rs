//! Counting with a Hugging Face `tokenizer.json`.

/// The largest vocabularies in use take about 35 MB.
const MAX_FILE_BYTES: usize = 256 << 20;
/// The library needs some hundred bytes for each byte of text, so longer texts go in parts.
const MAX_PART_BYTES: usize = 1 << 20;

pub(crate) struct HuggingFace {
    pub(crate) name: String,
    pub(crate) file_hash: u64,
    tokenizer: tokenizers::Tokenizer,
}

impl HuggingFace {
    pub(crate) fn from_json(name: &str, json: &[u8]) -> tokenizers::Result<Self> {
        if json.len() > MAX_FILE_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20).into());
        }
        let text = ctxmem_message::decode_text(json)?;
        let json = text.as_bytes();
        // The library panics on some malformed files.
        let mut tokenizer = std::panic::catch_unwind(|| tokenizers::Tokenizer::from_bytes(json))
            .map_err(|_| "it is not a well-formed tokenizer.json")??;
        tokenizer.with_padding(None).with_truncation(None)?;
        tokenizer.set_encode_special_tokens(true);
        Ok(Self {
            name: name.to_owned(),
            file_hash: xxhash_rust::xxh3::xxh3_64(json),
            tokenizer,
        })
    }

    pub(crate) fn count(&self, mut text: &str) -> usize {
        let mut tokens = 0;
        while !text.is_empty() {
            let (part, rest) = text.split_at(part_length(text));
            let encoded = self.tokenizer.encode_fast(part, false);
            // Text that the vocabulary cannot spell is priced at the worst: a token for each byte.
            tokens += encoded.map_or(part.len(), |encoded| encoded.len());
            text = rest;
        }
        tokens
    }
}

/// A part ends after a word where it can, since tokens seldom reach across a space.
fn part_length(text: &str) -> usize {
    if text.len() <= MAX_PART_BYTES {
        return text.len();
    }
    let most = text.floor_char_boundary(MAX_PART_BYTES);
    text.as_bytes()[..most]
        .windows(2)
        .rposition(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b' ')
        .map_or(most, |last_letter| last_letter + 1)
}
