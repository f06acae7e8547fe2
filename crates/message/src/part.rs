//! The pieces of a message's content.

use std::borrow::Cow;

/// One piece of a message's content.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Text, never empty.
    Text(String),
    /// A picture.
    Image(Image),
    /// The model's reasoning.
    Thinking(Thinking),
    /// Anything else: a document, audio, a hosted tool's work.
    Other(Block),
}

impl Part {
    /// The text of a [`Part::Text`].
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text, or a marker for content that must go where only text can; `None` for thinking.
    pub(crate) fn text_or_marker(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Image(_) => Some("[image]".into()),
            Self::Other(block) if block.kind.is_empty() => Some(block.json().into()),
            Self::Other(block) => Some(format!("[{}]", block.kind).into()),
            Self::Thinking(_) => None,
        }
    }
}

/// A picture, given by address, inline, or by the id of an uploaded file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// An address or a data URL; else the file id.
    pub(crate) source: Box<str>,
    pub(crate) is_file_id: bool,
    pub(crate) detail: Option<Box<str>>,
}

impl Image {
    /// The address. An inline picture has a `data:` URL in every dialect; an uploaded file has none.
    pub fn url(&self) -> Option<&str> {
        (!self.is_file_id).then_some(&self.source)
    }

    /// The base64 data of an inline picture.
    pub fn base64(&self) -> Option<&str> {
        self.inline().map(|(_, data)| data)
    }

    /// The media type of an inline picture, such as `image/png`.
    pub fn media_type(&self) -> Option<&str> {
        self.inline().map(|(media_type, _)| media_type)
    }

    /// OpenAI's `detail`: `low`, `high`, `original` or `auto`.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    fn inline(&self) -> Option<(&str, &str)> {
        self.url()?.strip_prefix("data:")?.split_once(";base64,")
    }
}

/// An Anthropic thinking block, a Responses reasoning item, or `reasoning_content`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thinking {
    pub(crate) text: Box<str>,
    pub(crate) opaque_len: usize,
    pub(crate) opaque_hash: u64,
    pub(crate) signed: bool,
}

impl Thinking {
    pub(crate) fn new(text: &str, opaque: &str, signed: bool) -> Self {
        Self {
            text: text.into(),
            opaque_len: opaque.len(),
            opaque_hash: xxhash_rust::xxh3::xxh3_64(opaque.as_bytes()),
            signed,
        }
    }

    /// The reasoning that can be read; empty if all of it is encrypted.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The size in bytes of the signature or encrypted reasoning, as written (base64).
    pub fn opaque_len(&self) -> usize {
        self.opaque_len
    }

    /// Whether this is one of Claude's blocks, which are bound to everything before them.
    pub fn is_signed(&self) -> bool {
        self.signed
    }
}

/// Content that ctxmem passes through without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub(crate) kind: Box<str>,
    pub(crate) json: Box<str>,
}

impl Block {
    /// The block's `type`, such as `document` or `input_audio`; empty if it has none.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The whole block as compact JSON.
    pub fn json(&self) -> &str {
        &self.json
    }
}
