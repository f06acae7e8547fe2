//! The wire formats that messages are read and written in.

use serde::{Deserialize, Serialize};

/// The API whose JSON a message is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI Chat Completions, and the many servers that copy it.
    #[serde(rename = "openai-chat")]
    #[strum(to_string = "OpenAI Chat")]
    OpenAiChat,
    /// OpenAI Responses.
    #[serde(rename = "openai-responses")]
    #[strum(to_string = "OpenAI Responses")]
    OpenAiResponses,
    /// Anthropic Messages.
    #[serde(rename = "anthropic")]
    #[strum(to_string = "Anthropic Messages")]
    Anthropic,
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
