//! Choosing a summary prompt and filling it in.

use std::sync::Arc;

use strum::VariantNames;
use xxhash_rust::xxh3::xxh3_64;

use crate::builtin::{Builtin, SYSTEM};
use crate::pattern::pattern;
use crate::template::{Template, Variables};
use crate::{Error, Language, Prompt, Result, SummaryInput};

pattern!(EXAMPLE_MARK, r"\[m\d+\]");

/// The caps that a prompt puts on a summary, for a summariser that reads no prompts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The most items in a summary.
    pub items: usize,
    /// The most words in an English item.
    pub words: usize,
    /// The most characters in a Chinese item.
    pub chinese_chars: usize,
}

/// A way of asking for a summary. The default is `keep-list`; clones are cheap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SummaryPrompt(Kind);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Kind {
    Builtin(Builtin),
    Custom(Arc<Custom>),
}

#[derive(Debug, PartialEq, Eq)]
struct Custom {
    name: String,
    text: String,
    uses_query: bool,
}

impl Default for SummaryPrompt {
    fn default() -> Self {
        Self(Kind::Builtin(Builtin::KeepList))
    }
}

impl SummaryPrompt {
    /// The names that [`builtin`](Self::builtin) accepts.
    pub fn names() -> &'static [&'static str] {
        Builtin::VARIANTS
    }

    /// The built-in prompt of this name, in any letter case.
    pub fn builtin(name: &str) -> Result<Self> {
        match name.parse() {
            Ok(builtin) => Ok(Self(Kind::Builtin(builtin))),
            Err(_) => Err(Error::UnknownPrompt { name: name.into() }),
        }
    }

    /// A prompt of the user's own: a plain instruction, or a Jinja template of at most 64 KiB.
    ///
    /// | Variable | Value |
    /// |---|---|
    /// | `source` | the text to summarise, in its frame; appended if the template leaves it out |
    /// | `previous` | the summary so far, in its frame, or empty; appended likewise |
    /// | `query` | the question, in its frame, or empty |
    /// | `depth` | `points`, `conclusions` or `tool-output` |
    /// | `language` | `en`, `zh` or `other` |
    /// | `max_tokens`, `max_words`, `max_chars` | the length allowed; `max_chars` is for Chinese |
    ///
    /// Expressions, `if`, `for` and `raw` work. Filters, assignments and includes do not.
    pub fn custom(name: &str, template_text: &str) -> Result<Self> {
        let text = template_text.replace("\r\n", "\n");
        let uses_query = Template { name, text: &text }.check()?.contains("query");
        let name = name.to_owned();
        Ok(Self(Kind::Custom(Arc::new(Custom {
            name,
            text,
            uses_query,
        }))))
    }

    /// The prompt's name.
    pub fn name(&self) -> &str {
        match &self.0 {
            Kind::Builtin(builtin) => builtin.into(),
            Kind::Custom(custom) => &custom.name,
        }
    }

    /// The name and a hash of all the template text, as in `keep-list@0f3a9c21`.
    pub fn version(&self) -> String {
        let texts = [Language::English, Language::Chinese]
            .map(|language| [SYSTEM.for_language(language), self.text(language)]);
        // A checkout with CRLF line ends has the same prompts.
        let text = texts.as_flattened().join("\0").replace("\r\n", "\n");
        format!("{}@{:08x}", self.name(), xxh3_64(text.as_bytes()) >> 32)
    }

    /// Whether the query changes the prompt, and so belongs in the key of a cached summary.
    pub fn uses_query(&self) -> bool {
        match &self.0 {
            Kind::Builtin(builtin) => matches!(builtin, Builtin::QueryAware | Builtin::QueryCited),
            Kind::Custom(custom) => custom.uses_query,
        }
    }

    /// The caps on items that the prompt states. Only `terse` has any.
    pub fn limits(&self) -> Option<Limits> {
        let terse = Limits {
            items: 5,
            words: 10,
            chinese_chars: 15,
        };
        (self.0 == Kind::Builtin(Builtin::Terse)).then_some(terse)
    }

    /// Whether the prompt asks for source marks: true if it shows one, such as `[m12]`.
    pub fn cites(&self) -> bool {
        EXAMPLE_MARK.is_match(self.text(Language::English))
    }

    /// The messages that ask for a summary of `input`.
    pub fn render(&self, input: &SummaryInput<'_>) -> Result<Prompt> {
        let variables = Variables::new(input);
        let render = |text| {
            Template {
                name: self.name(),
                text,
            }
            .render(&variables)
        };
        let system = render(SYSTEM.for_language(variables.language))?;
        let mut user = render(self.text(variables.language))?;
        // The reply replaces this material, so no template may leave it out.
        for material in [&variables.previous, &variables.source] {
            if !user.contains(material) {
                user.push_str("\n\n");
                user.push_str(material);
            }
        }
        Ok(Prompt { system, user })
    }

    fn text(&self, language: Language) -> &str {
        match &self.0 {
            Kind::Builtin(builtin) => builtin.template().for_language(language),
            Kind::Custom(custom) => &custom.text,
        }
    }
}
