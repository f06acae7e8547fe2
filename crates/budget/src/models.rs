//! What a model's name says about how its requests are counted, and how large they may be.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::images::ImageRule;

const OPENAI_PREFIXES: [&str; 7] = [
    "gpt",
    "chatgpt",
    "codex",
    "o1",
    "o3",
    "o4",
    "text-embedding",
];

static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("../data/models.toml")).unwrap_or_default());

#[derive(Default, Deserialize)]
struct Table {
    family: Vec<Family>,
    windows: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Family {
    names: Vec<String>,
    pub(crate) text: Encoding,
    #[serde(default)]
    pub(crate) images: ImageRule,
    #[serde(default)]
    pub(crate) tools: ToolRule,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoding {
    O200kBase,
    O200kHarmony,
    Cl100kBase,
    MarginPercent(usize),
}

/// The fixed tokens for `each` tool definition, and those paid `once` in a request that has any.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolRule {
    pub(crate) each: usize,
    pub(crate) once: usize,
}

impl Default for ToolRule {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl ToolRule {
    pub(crate) const GPT_4O: Self = Self { each: 7, once: 12 };
    pub(crate) const UNKNOWN: Self = Self { each: 10, once: 12 };
}

impl Family {
    pub(crate) const UNKNOWN: Self = Self {
        names: Vec::new(),
        text: Encoding::MarginPercent(40),
        images: ImageRule::UNKNOWN,
        tools: ToolRule::UNKNOWN,
    };

    pub(crate) fn of(model: &str) -> &'static Self {
        static UNKNOWN: Family = Family::UNKNOWN;
        let families = TABLE.family.iter();
        let names = families.flat_map(|family| family.names.iter().map(move |name| (name, family)));
        best_match(model, names).unwrap_or(&UNKNOWN)
    }
}

/// The most input tokens that an OpenAI or Anthropic model takes, if ctxmem knows the model.
///
/// With Claude, and with OpenAI's models before GPT-5, the reply needs room within it as well.
pub fn context_window(model: &str) -> Option<usize> {
    best_match(model, TABLE.windows.iter()).copied()
}

/// The entry whose name comes earliest in `model`, and of those the one with the longest name.
fn best_match<'a, T>(model: &str, entries: impl Iterator<Item = (&'a String, T)>) -> Option<T> {
    let model = model.trim().to_lowercase().replace(['.', '_', ' '], "-");
    // What comes before a slash is a publisher, whose name says less than the model's.
    let model = model.rsplit('/').next().unwrap_or(&model);
    entries
        .filter_map(|(name, entry)| Some((entry, (find(name, model)?, Reverse(name.len())))))
        .min_by_key(|(_, order)| *order)
        .map(|(entry, _)| entry)
}

fn find(name: &str, model: &str) -> Option<usize> {
    // `marco-o1` is no OpenAI model, so OpenAI's names need more than a word in common.
    let is_openai = OPENAI_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix));
    model.match_indices(name).map(|(at, _)| at).find(|&at| {
        let (before, after) = (&model[..at], &model[at + name.len()..]);
        let starts = before.is_empty()
            || before.ends_with(':')
            || before.ends_with("openai-")
            || before.ends_with("azure-")
            || (!is_openai && before.ends_with('-'));
        // A version may follow a word, as in `qwen3`, but `gpt-4-1` is not in `gpt-4-1106`.
        let ends = !after.starts_with(char::is_alphanumeric)
            || (name.ends_with(char::is_alphabetic) && after.starts_with(char::is_numeric));
        starts && ends
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_in_the_table_finds_its_own_family() {
        let parsed: Table = toml::from_str(include_str!("../data/models.toml")).unwrap();
        assert!(!parsed.family.is_empty());
        for family in &TABLE.family {
            for name in &family.names {
                assert!(std::ptr::eq(Family::of(name), family), "{name}");
            }
        }
    }
}
