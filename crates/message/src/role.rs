//! Who a message is from.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

/// Who a message is from. It parses in any letter case, and from `human`, `ai` and `function`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    /// The caller's opening prompt.
    System,
    /// What OpenAI's reasoning models take in place of `System`.
    Developer,
    /// The person, or the program that stands in for one.
    #[strum(to_string = "user", serialize = "human")]
    User,
    /// The model.
    #[strum(to_string = "assistant", serialize = "ai")]
    Assistant,
    /// The result of one tool call.
    #[strum(to_string = "tool", serialize = "function")]
    Tool,
}

impl Role {
    /// The role's name in OpenAI Chat.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether this is `System` or `Developer`.
    pub fn is_instruction(self) -> bool {
        matches!(self, Self::System | Self::Developer)
    }
}
