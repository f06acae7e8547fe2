//! The shelf-life table: what happens to each kind of content, tool or pattern once it is old.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;
use std::sync::LazyLock;

use ctxmem_extract::{Effect, Tools};
use ctxmem_message::Message;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::{Error, FactKind};

const MAX_PATTERNS: usize = 500;
const MAX_COMPILED_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    Keep,
    #[serde(alias = "summarize")]
    Summarise,
    #[serde(alias = "put_aside", alias = "put aside")]
    PutAside,
    Drop,
    Isolate,
}

impl Action {
    /// Whether facts, summaries and quotes may draw on the content.
    pub(crate) fn is_quotable(self) -> bool {
        !matches!(self, Self::Drop | Self::Isolate)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    kinds: BTreeMap<FactKind, Action>,
    tools: BTreeMap<String, Action>,
    effects: BTreeMap<String, Effect>,
    patterns: Vec<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pattern {
    regex: String,
    action: Action,
}

/// Says for each kind of content, tool or pattern: keep, summarise, put aside, drop or isolate.
///
/// ```
/// let table: ctxmem_context::ShelfLife = "[tools]\nweb_search = \"drop\"".parse()?;
/// # Ok::<(), ctxmem_context::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ShelfLife {
    kinds: BTreeMap<FactKind, Action>,
    tools: BTreeMap<String, Action>,
    known_tools: Tools,
    patterns: Vec<(Regex, Action)>,
}

impl ShelfLife {
    /// The default table, with comments that explain the format.
    const DEFAULT_TOML: &str = include_str!("shelf_life.toml");

    pub(crate) fn for_kind(&self, kind: FactKind) -> Action {
        self.kinds.get(&kind).copied().unwrap_or(Action::Keep)
    }

    /// What each tool does.
    pub(crate) fn known_tools(&self) -> &Tools {
        &self.known_tools
    }

    pub(crate) fn for_message(&self, message: &Message, tool: Option<&str>) -> Action {
        let arguments = || message.tool_calls().iter().map(|call| call.arguments());
        let is_in = |regex: &Regex| {
            arguments()
                .chain([message.text()])
                .any(|text| regex.is_match(text))
        };
        let by_pattern = self
            .patterns
            .iter()
            .find(|(regex, action)| *action != Action::Keep && is_in(regex));
        let by_tool = || {
            let tool = tool?;
            let matching = self.tools.iter().filter(|(glob, _)| matches(glob, tool));
            matching.max_by_key(|(glob, _)| (!glob.contains('*'), glob.len()))
        };
        by_pattern
            .map(|(_, action)| *action)
            .or_else(|| by_tool().map(|(_, action)| *action))
            .unwrap_or(Action::PutAside)
    }

    /// Where `keep` patterns match in `text`.
    pub(crate) fn kept_matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        self.patterns
            .iter()
            .filter(|(_, action)| *action == Action::Keep)
            .flat_map(|(regex, _)| regex.find_iter(text).map(|found| found.range()))
            .filter(|found| !found.is_empty())
    }
}

fn matches(glob: &str, name: &str) -> bool {
    let Some((prefix, rest)) = glob.split_once('*') else {
        return glob == name;
    };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name
        .strip_prefix(prefix)
        .and_then(|name| name.strip_suffix(suffix));
    middle
        .split('*')
        .fold(inner, |rest, piece| Some(rest?.split_once(piece)?.1))
        .is_some()
}

impl Default for ShelfLife {
    fn default() -> Self {
        static DEFAULT: LazyLock<Table> =
            LazyLock::new(|| toml::from_str(ShelfLife::DEFAULT_TOML).unwrap_or_default());
        Self {
            kinds: DEFAULT.kinds.clone(),
            tools: DEFAULT.tools.clone(),
            known_tools: Tools::default(),
            patterns: Vec::new(),
        }
    }
}

impl FromStr for ShelfLife {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |cause: String| Error::Setting(format!("shelf-life table: {cause}"));
        let table: Table = toml::from_str(text).map_err(|error| invalid(error.to_string()))?;
        if table.patterns.len() > MAX_PATTERNS {
            return Err(invalid(format!("more than {MAX_PATTERNS} patterns")));
        }
        let mut merged = Self::default();
        merged.kinds.extend(table.kinds);
        merged.tools.extend(table.tools);
        for (tool, effect) in table.effects {
            merged.known_tools.insert(tool, effect);
        }
        for (number, pattern) in (1..).zip(table.patterns) {
            let regex = RegexBuilder::new(&pattern.regex)
                .multi_line(true)
                .crlf(true)
                .size_limit(MAX_COMPILED_BYTES)
                .build()
                .map_err(|error| invalid(format!("pattern {number}: {error}")))?;
            merged.patterns.push((regex, pattern.action));
        }
        if let Some((kind, _)) = merged.kinds.iter().find(|(_, a)| **a == Action::Isolate) {
            let hint = "only tools and patterns can be isolated; use \"drop\"";
            return Err(invalid(format!("kind `{kind}`: {hint}")));
        }
        Ok(merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_table_is_valid() {
        let table: ShelfLife = ShelfLife::DEFAULT_TOML.parse().unwrap();
        assert_eq!(table.kinds.len(), 11);
    }

    #[test]
    fn the_most_specific_tool_name_wins() {
        let text = "[tools]\n'mcp__*' = 'drop'\n'mcp__*__read*' = 'keep'\nmcp__x = 'isolate'";
        let table: ShelfLife = text.parse().unwrap();
        let action = |tool| table.for_message(&Message::user(""), Some(tool));
        assert_eq!(action("mcp__fs__list"), Action::Drop);
        assert_eq!(action("mcp__fs__read_file"), Action::Keep);
        assert_eq!(action("mcp__x"), Action::Isolate);
        assert_eq!(action("bash"), Action::PutAside);
    }

    #[test]
    fn a_mistake_names_its_line() {
        let error = "[kinds]\nsaid = 'forever'"
            .parse::<ShelfLife>()
            .unwrap_err();
        let message = error.to_string();
        assert!(
            message.contains("line 2") && message.contains("put-aside"),
            "{message}"
        );
    }
}
