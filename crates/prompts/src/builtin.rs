//! The templates that ship with the crate.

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
}

// The task follows the material: after a long transcript, models heed the end of a prompt best.
macro_rules! summary_template {
    ($name:literal) => {
        Translations {
            english: summary_template!("en", $name),
            chinese: summary_template!("zh", $name),
        }
    };
    ($language:literal, $name:literal) => {
        concat!(
            include_str!("../templates/material.md"),
            include_str!(concat!("../templates/", $language, "/", $name, ".md")),
            include_str!(concat!("../templates/", $language, "/closing.md")),
        )
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    Terse,
    Plain,
    Structured,
    KeepList,
    QueryAware,
    Cited,
    QueryCited,
}

/// The names of [`Builtin::ALL`], in the same order.
pub(crate) const NAMES: [&str; 7] = [
    "terse",
    "plain",
    "structured",
    "keep-list",
    "query-aware",
    "cited",
    "query-cited",
];

impl Builtin {
    pub(crate) const ALL: [Self; 7] = [
        Self::Terse,
        Self::Plain,
        Self::Structured,
        Self::KeepList,
        Self::QueryAware,
        Self::Cited,
        Self::QueryCited,
    ];

    pub(crate) fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    pub(crate) fn template(self) -> Translations {
        match self {
            Self::Terse => summary_template!("terse"),
            Self::Plain => summary_template!("plain"),
            Self::Structured => summary_template!("structured"),
            Self::KeepList => summary_template!("keep-list"),
            Self::QueryAware => summary_template!("query-aware"),
            Self::Cited => summary_template!("cited"),
            Self::QueryCited => summary_template!("query-cited"),
        }
    }
}

/// The system message of every summary prompt, users' own included.
pub(crate) const SYSTEM: Translations = Translations {
    english: include_str!("../templates/en/system.md"),
    chinese: include_str!("../templates/zh/system.md"),
};
