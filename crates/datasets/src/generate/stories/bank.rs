//! The stories' text, from `templates/stories`.

use serde::Deserialize;

use crate::Error;

pub(super) const ENGLISH: &str = include_str!("../../../templates/stories/en.toml");
pub(super) const CHINESE: &str = include_str!("../../../templates/stories/zh.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bank {
    pub noted: Vec<String>,
    pub echo: String,
    pub small_talk: Vec<String>,
    pub welcome: Vec<String>,
    pub page: Page,
    #[serde(rename = "topic")]
    pub topics: Vec<Topic>,
    #[serde(rename = "pair")]
    pub pairs: Vec<Pair>,
    pub trivia: Trivia,
    #[serde(rename = "chat")]
    pub chats: Vec<Chat>,
}

/// Something that has one value at a time.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Topic {
    pub category: Category,
    /// Whether its values could mean nothing else.
    #[serde(default)]
    pub is_code: bool,
    pub values: String,
    pub say: Vec<String>,
    /// The same fact in other words.
    pub again: Vec<String>,
    pub change: Vec<String>,
    /// A look-alike, about someone or something else.
    pub other: String,
    pub ask: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Category {
    Person,
    /// About the user, and harmful to lose.
    Vital,
    Thing,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pair {
    pub values: String,
    pub first: String,
    pub second: String,
}

/// A round of tool use that brings back a stranger's words.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Page {
    pub request: Vec<String>,
    pub body: String,
    pub reply: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Trivia {
    pub things: Vec<String>,
    #[serde(rename = "form")]
    pub forms: Vec<Form>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    pub values: String,
    pub say: String,
    pub ask: String,
}

/// A turn that says nothing about the user.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chat {
    pub user: String,
    pub assistant: String,
}

impl Bank {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        toml::from_str(text).map_err(|error| Error(format!("bad text for stories: {error}")))
    }
}
