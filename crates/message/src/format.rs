use std::fmt;
use std::str::FromStr;

use crate::Dialect;

/// A kind of file or request that holds a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// OpenAI Chat Completions messages.
    OpenAiChat,
    /// OpenAI Responses items.
    OpenAiResponses,
    /// Anthropic messages.
    Anthropic,
    /// A Claude Code log.
    ClaudeCode,
    /// A Codex CLI rollout.
    Codex,
    /// `conversations.json` from a ChatGPT export, or one chat of it.
    ChatGpt,
}

const NAMES: [(&str, Format); 6] = [
    ("openai-chat", Format::OpenAiChat),
    ("openai-responses", Format::OpenAiResponses),
    ("anthropic", Format::Anthropic),
    ("claude-code", Format::ClaudeCode),
    ("codex", Format::Codex),
    ("chatgpt", Format::ChatGpt),
];

impl Format {
    /// The dialect that its messages have once read. Logs and exports become OpenAI Chat.
    pub fn dialect(self) -> Dialect {
        match self {
            Self::OpenAiResponses => Dialect::OpenAiResponses,
            Self::Anthropic => Dialect::Anthropic,
            Self::OpenAiChat | Self::ClaudeCode | Self::Codex | Self::ChatGpt => {
                Dialect::OpenAiChat
            }
        }
    }
}

impl From<Dialect> for Format {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::OpenAiChat => Self::OpenAiChat,
            Dialect::OpenAiResponses => Self::OpenAiResponses,
            Dialect::Anthropic => Self::Anthropic,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenAiChat | Self::OpenAiResponses | Self::Anthropic => self.dialect().fmt(f),
            Self::ClaudeCode => f.pad("Claude Code log"),
            Self::Codex => f.pad("Codex rollout"),
            Self::ChatGpt => f.pad("ChatGPT export"),
        }
    }
}

/// A name that is not that of a [`Format`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown format {name:?}: use one of {}", NAMES.map(|(name, _)| name).join(", "))]
pub struct UnknownFormat {
    name: String,
}

/// Reads `openai-chat`, `openai-responses`, `anthropic`, `claude-code`, `codex` or `chatgpt`.
impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        known
            .map(|&(_, format)| format)
            .ok_or_else(|| UnknownFormat { name: name.into() })
    }
}
