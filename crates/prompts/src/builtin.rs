//! The templates that ship with the crate.

use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

use crate::Language;

/// One template in each language that prompts are written in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Translations {
    pub(crate) english: &'static str,
    pub(crate) chinese: &'static str,
}

impl Translations {
    pub(crate) fn for_language(self, language: Language) -> &'static str {
        match language {
            Language::Chinese => self.chinese,
            Language::English | Language::Other => self.english,
        }
    }

    /// A template with no variables, as it is sent. A checkout may have CRLF line ends.
    pub(crate) fn plain(self, language: Language) -> String {
        self.for_language(language).trim().replace("\r\n", "\n")
    }
}

/// The named files of `templates/en` and of `templates/zh`, each joined after `$start`.
macro_rules! translations {
    ($start:expr; $($name:literal),+) => {
        Translations {
            english: concat!($start, $(include_str!(concat!("../templates/en/", $name, ".md"))),+),
            chinese: concat!($start, $(include_str!(concat!("../templates/zh/", $name, ".md"))),+),
        }
    };
}

// The task follows the material: after a long transcript, models heed the end of a prompt best.
macro_rules! summary {
    ($name:literal) => {
        translations!(include_str!("../templates/material.md"); $name, "closing")
    };
}

/// The system message of every summary prompt, users' own included.
pub(crate) const SYSTEM: Translations = translations!(""; "system");
pub(crate) const LEARNING_SYSTEM: Translations = translations!(""; "learning-system");
pub(crate) const LEARNING: Translations = translations!(""; "learning");
pub(crate) const SUBTASK_SYSTEM: Translations = translations!(""; "subtask");
pub(crate) const SUBTASK_CORRECTION: Translations = translations!(""; "subtask-correction");

/// The built-in summary prompts.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub(crate) enum Builtin {
    Terse,
    Plain,
    Structured,
    KeepList,
    QueryAware,
    Cited,
    QueryCited,
}

impl Builtin {
    pub(crate) fn template(self) -> Translations {
        match self {
            Self::Terse => summary!("terse"),
            Self::Plain => summary!("plain"),
            Self::Structured => summary!("structured"),
            Self::KeepList => summary!("keep-list"),
            Self::QueryAware => summary!("query-aware"),
            Self::Cited => summary!("cited"),
            Self::QueryCited => summary!("query-cited"),
        }
    }
}
