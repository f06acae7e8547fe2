use serde::{Deserialize, Serialize};

/// A language that conversations can be generated in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    /// English.
    English,
    /// Chinese.
    Chinese,
}

impl Language {
    /// The language of the case at `index`. Unless one is chosen, they alternate.
    pub(crate) fn of_case(chosen: Option<Self>, index: usize) -> Self {
        chosen.unwrap_or([Self::English, Self::Chinese][index % 2])
    }
}
