//! The shelf-life table: what happens to each kind of content, tool or pattern once it is old.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use ctxmem_extract::{Effect, Tools, error_lines, identifiers};
use ctxmem_message::{Message, Role};
use ctxmem_text::sentences;
use regex::{Regex, RegexBuilder};
use serde::de::value::StringDeserializer;
use serde::{Deserialize, Deserializer};
use wildmatch::WildMatch;

use super::error::Error;
use super::fact_kind::FactKind;

/// Every pattern is run on every message, so their number and compiled size are limited.
const MAX_PATTERNS: usize = 500;
const MAX_COMPILED_BYTES: usize = 4 << 20;

/// What happens to content once it is old. `shelf_life.toml` describes each.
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

/// An enum's word in a table that a person typed, read in any letter case.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct AnyCase<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?.to_lowercase();
        T::deserialize(StringDeserializer::new(word)).map(Self)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    kinds: BTreeMap<AnyCase<FactKind>, AnyCase<Action>>,
    tools: BTreeMap<String, AnyCase<Action>>,
    effects: BTreeMap<String, AnyCase<Effect>>,
    patterns: Vec<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pattern {
    regex: String,
    action: AnyCase<Action>,
}

/// Says for each kind of content, tool or pattern: keep, summarise, put aside, drop or isolate.
///
/// ```
/// let table: ctxmem_context::ShelfLife = "[tools]\nweb_search = \"drop\"".parse()?;
/// # Ok::<(), ctxmem_context::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ShelfLife {
    kinds: BTreeMap<FactKind, Action>,
    tools: BTreeMap<String, Action>,
    known_tools: Tools,
    patterns: Vec<(Regex, Action)>,
}

impl ShelfLife {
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
            let matching = self
                .tools
                .iter()
                .filter(|(glob, _)| WildMatch::new(glob).matches(tool));
            matching.max_by_key(|(glob, _)| (!glob.contains('*'), glob.len()))
        };
        by_pattern
            .map(|(_, action)| *action)
            .or_else(|| by_tool().map(|(_, action)| *action))
            .unwrap_or(Action::PutAside)
    }

    /// The parts of `text` whose kind has one of these actions, in no order.
    pub(crate) fn withheld(&self, text: &str, role: Role, actions: &[Action]) -> Vec<Range<usize>> {
        let is_withheld = |kind| actions.contains(&self.for_kind(kind));
        let is_all_withheld = match role {
            Role::User => is_withheld(FactKind::Request),
            Role::Assistant => is_withheld(FactKind::Outcome),
            _ => false,
        };
        let mut spans = Vec::from_iter(is_all_withheld.then_some(0..text.len()));
        if is_withheld(FactKind::Error) {
            spans.extend(error_lines(text));
        }
        if is_withheld(FactKind::Identifier) {
            let has_one = |span: &Range<usize>| identifiers(&text[span.clone()]).next().is_some();
            spans.extend(sentences(text).filter(has_one));
        }
        spans
    }

    /// Whether this `text` of `message` holds anything of a kind that is never recalled.
    pub(crate) fn drops(&self, text: &str, message: &Message) -> bool {
        let dropped = self.withheld(text, message.role(), &[Action::Drop]);
        !dropped.is_empty()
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

impl FromStr for ShelfLife {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |cause: String| Error::Setting(format!("shelf-life table: {cause}"));
        let table: Table = toml::from_str(text).map_err(|error| invalid(error.to_string()))?;
        if table.patterns.len() > MAX_PATTERNS {
            return Err(invalid(format!("more than {MAX_PATTERNS} patterns")));
        }
        let mut merged = Self::default();
        for (AnyCase(kind), AnyCase(action)) in table.kinds {
            if action == Action::Isolate {
                let hint = "only tools and patterns can be isolated; use \"drop\"";
                return Err(invalid(format!("kind `{kind}`: {hint}")));
            }
            merged.kinds.insert(kind, action);
        }
        for (tool, AnyCase(action)) in table.tools {
            merged.tools.insert(tool, action);
        }
        for (tool, AnyCase(effect)) in table.effects {
            merged.known_tools.insert(tool, effect);
        }
        for (number, pattern) in (1..).zip(table.patterns) {
            let regex = RegexBuilder::new(&pattern.regex)
                .multi_line(true)
                .crlf(true)
                .size_limit(MAX_COMPILED_BYTES)
                .build()
                .map_err(|error| invalid(format!("pattern {number}: {error}")))?;
            merged.patterns.push((regex, pattern.action.0));
        }
        Ok(merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_documented_table_states_the_defaults() {
        let table: ShelfLife = include_str!("../shelf_life.toml").parse().unwrap();
        let default = ShelfLife::default();
        assert_eq!(table.kinds.len(), 11);
        for (&kind, &action) in &table.kinds {
            assert_eq!(default.for_kind(kind), action, "{kind}");
        }
        let action = |table: &ShelfLife| table.for_message(&Message::user(""), Some("bash"));
        assert_eq!(action(&table), action(&default));
    }

    #[test]
    fn kinds_actions_and_effects_are_read_in_any_letter_case() {
        let text = "[kinds]\nError = 'DROP'\n[tools]\nx = 'Put-Aside'\n[effects]\nsave = 'Edit'\n\
                    [[patterns]]\nregex = 'a'\naction = 'Keep'";
        let read = |text: &str| format!("{:?}", text.parse::<ShelfLife>().unwrap());
        assert_eq!(read(text), read(&text.to_lowercase()));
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
