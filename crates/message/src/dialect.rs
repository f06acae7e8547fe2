use std::fmt;

use serde::{Deserialize, Serialize};

/// The API whose JSON a message is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI Chat Completions, and the many servers that copy it.
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    /// OpenAI Responses.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    /// Anthropic Messages.
    #[serde(rename = "anthropic")]
    Anthropic,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OpenAiChat => "OpenAI Chat",
            Self::OpenAiResponses => "OpenAI Responses",
            Self::Anthropic => "Anthropic Messages",
        })
    }
}

impl Dialect {
    /// The field of a request body that holds the conversation.
    pub(crate) fn list_field(self) -> &'static str {
        match self {
            Self::OpenAiChat | Self::Anthropic => "messages",
            Self::OpenAiResponses => "input",
        }
    }

    /// The field of a request body that holds the opening prompt.
    pub(crate) fn prompt_field(self) -> Option<&'static str> {
        match self {
            Self::OpenAiChat => None,
            Self::OpenAiResponses => Some("instructions"),
            Self::Anthropic => Some("system"),
        }
    }
}
