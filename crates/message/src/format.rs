//! The kinds of input that hold a conversation.

use std::fmt;

use strum::{EnumString, VariantNames};

use crate::Dialect;

/// A kind of file or request that holds a conversation.
///
/// It parses from `openai-chat`, `openai-responses`, `anthropic`, `claude-code`, `codex` or
/// `chatgpt`, in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = UnknownFormat, parse_err_fn = unknown_format)]
#[non_exhaustive]
pub enum Format {
    /// OpenAI Chat Completions messages.
    #[strum(serialize = "openai-chat")]
    OpenAiChat,
    /// OpenAI Responses items.
    #[strum(serialize = "openai-responses")]
    OpenAiResponses,
    /// Anthropic messages.
    Anthropic,
    /// A Claude Code log.
    ClaudeCode,
    /// A Codex CLI rollout.
    Codex,
    /// `conversations.json` from a ChatGPT export, or one chat of it.
    #[strum(serialize = "chatgpt")]
    ChatGpt,
}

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
#[error("unknown format {name:?}: use one of {}", Format::VARIANTS.join(", "))]
pub struct UnknownFormat {
    name: String,
}

fn unknown_format(name: &str) -> UnknownFormat {
    UnknownFormat { name: name.into() }
}
