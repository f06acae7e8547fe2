//! Hiding what is forgotten wherever a text copies or restates it.

mod restating;
mod values;

use std::collections::HashSet;
use std::ops::Range;

use ctxmem_message::{Message, Part as Content};
use ctxmem_text::{Analyzer, sentences};
use serde_json::Value;

use self::restating::{DISTINCTIVE, Fact};
use super::reading::phrases::phrase;
use super::reading::{Holds, Part, Terms, parts_of_note};

pub(super) const MARK: &str = "[forgotten]";
/// The fields that make a message valid, and say nothing.
const STRUCTURE: [&str; 10] = [
    "role",
    "type",
    "id",
    "name",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "status",
    "signature",
    "encrypted_content",
];

#[derive(Clone)]
pub(super) struct Redactor {
    copies: Vec<Copy>,
    /// Hidden wherever they stand, once whole copies and restatements are.
    values: Vec<Copy>,
    /// Hidden in sentences that say little else.
    short_codes: Vec<Copy>,
    facts: Vec<Fact>,
    analyzer: Analyzer,
}

#[derive(Clone)]
struct Copy {
    /// In lower case, without its closing mark.
    text: String,
    /// It has no subject, so it is the user's only at the start of a clause.
    is_fragment: bool,
    /// One more word would make it another fact, as "rooms" does of "I like tea".
    is_exact: bool,
}

impl Redactor {
    pub(super) fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut copies, mut values, mut facts) = (Vec::new(), Vec::new(), Vec::new());
        let mut short_codes = Vec::new();
        for text in texts.into_iter().collect::<HashSet<_>>() {
            let parts = parts_of_note(text);
            let spoken = text.rsplit(" … ").next().unwrap_or(text);
            copies.extend(
                [text, spoken]
                    .iter()
                    .flat_map(|copy| Copy::of(copy, &parts)),
            );
            // One sentence of a longer note may be said by itself, with clauses that no rule reads.
            for sentence in sentences(spoken).map(|span| &spoken[span]) {
                if sentence != spoken && Terms::of(sentence).len() >= DISTINCTIVE {
                    copies.extend(Copy::of(sentence, &parts_of_note(sentence)));
                }
            }
            for fact in parts.into_iter().map(Fact::new) {
                values.extend(values::distinctive(text, &fact.core).map(Copy::of_value));
                short_codes.extend(values::short_codes(text, &fact.core).map(Copy::of_value));
                facts.push(fact);
            }
        }
        Self {
            copies,
            values,
            short_codes,
            facts,
            analyzer: Analyzer::default(),
        }
    }

    /// `text` with the forgotten passages hidden, if it has any.
    pub(super) fn text(&mut self, text: &str) -> Option<String> {
        let lower = text.to_ascii_lowercase();
        let copies = self.copies.iter().flat_map(|copy| copy.places(&lower));
        let without_copies = hidden(text, copies.collect());
        let text = without_copies.as_deref().unwrap_or(text);

        let mut words = HashSet::new();
        self.analyzer.terms(text, |term| {
            words.insert(term.get());
        });
        let may_hold = |fact: &&Fact| fact.core.words.iter().all(|word| words.contains(word));
        let mut restatements = Vec::new();
        for fact in self.facts.iter().filter(may_hold) {
            for sentence in sentences(text) {
                let found = fact.restatements(&text[sentence.clone()]).into_iter();
                restatements
                    .extend(found.map(|at| sentence.start + at.start..sentence.start + at.end));
            }
        }
        let without_facts = hidden(text, restatements).or(without_copies.clone());
        let text = without_facts.as_deref().unwrap_or(text);
        let lower = text.to_ascii_lowercase();
        let values = self.values.iter().flat_map(|value| value.places(&lower));
        let codes = (self.short_codes.iter()).flat_map(|code| code.places_alone(&lower));
        hidden(text, values.chain(codes).collect()).or(without_facts.clone())
    }

    /// Whether `text` has a word of any forgotten value.
    pub(super) fn is_mentioned_in(&self, text: &str) -> bool {
        let terms = Terms::of(text);
        self.facts.iter().any(|fact| {
            !fact.core.words.is_disjoint(&terms.words)
                || !fact.core.figures.is_disjoint(&terms.figures)
        })
    }

    /// `message` with the forgotten passages hidden in every field, if it has any.
    pub(super) fn message(&mut self, message: &Message) -> Option<Message> {
        // Signed thinking cannot be edited, only left out.
        let is_spoiled = message.parts().iter().any(|part| match part {
            Content::Thinking(thought) => {
                thought.is_signed() && self.text(thought.text()).is_some()
            }
            _ => false,
        });
        let unsigned = is_spoiled.then(|| {
            let without = message.without_signed_thinking();
            without.or_else(|| message.with_text(MARK).without_signed_thinking())
        });
        let unsigned = unsigned.flatten();
        let mut stored = serde_json::to_value(unsigned.as_ref().unwrap_or(message)).ok()?;
        if !self.value(stored.get_mut("wire")?, true) {
            return unsigned;
        }
        Some(serde_json::from_value(stored).unwrap_or_else(|_| message.with_text(MARK)))
    }

    /// Whether anything was hidden. Depth is bounded by the JSON parser's own limit.
    fn value(&mut self, value: &mut Value, is_structure: bool) -> bool {
        let mut changed = false;
        match value {
            Value::String(text) => {
                if let Some(new) = self.string(text) {
                    (*text, changed) = (new, true);
                }
            }
            Value::Array(items) => {
                for item in items {
                    changed |= self.value(item, is_structure);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    if !(is_structure && STRUCTURE.contains(&key.as_str())) {
                        changed |= self.value(field, is_structure && key != "input");
                    }
                }
            }
            _ => {}
        }
        changed
    }

    /// Arguments and results are often JSON in a string, which must stay JSON and may have escapes.
    pub(super) fn string(&mut self, text: &str) -> Option<String> {
        if text.starts_with("data:") {
            return None;
        }
        let looks_like_json = text.trim_start().starts_with(['{', '[']);
        match looks_like_json.then(|| serde_json::from_str::<Value>(text)) {
            Some(Ok(mut inner)) => self.value(&mut inner, false).then(|| inner.to_string()),
            _ => self.text(text),
        }
    }
}

impl Copy {
    fn of(text: &str, parts: &[Part]) -> Option<Self> {
        let closed = text.trim().trim_end_matches(['.', '!', '。', '！']);
        (!closed.is_empty()).then(|| Self {
            text: closed.to_ascii_lowercase(),
            is_fragment: parts.iter().all(|part| part.claim().is_some())
                && !phrase!("first_person").is_match(text),
            is_exact: parts
                .last()
                .and_then(Part::claim)
                .is_some_and(|claim| matches!(claim.slot.holds, Holds::Exact)),
        })
    }

    fn of_value(value: &str) -> Self {
        Self {
            text: value.to_ascii_lowercase(),
            is_fragment: false,
            is_exact: false,
        }
    }

    fn places_alone(&self, lower: &str) -> Vec<Range<usize>> {
        if !lower.contains(&self.text) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for span in sentences(lower) {
            let sentence = &lower[span.clone()];
            if sentence.contains(&self.text) && values::stands_alone(1, sentence) {
                let places = self.places(sentence);
                found.extend(places.map(|at| span.start + at.start..span.start + at.end));
            }
        }
        found
    }

    fn places<'a>(&'a self, lower: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let joins = |a: Option<char>, b: Option<char>| {
            a.zip(b)
                .is_some_and(|(a, b)| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
        };
        lower
            .match_indices(&self.text)
            .filter_map(move |(start, found)| {
                let (before, after) = (&lower[..start], &lower[start + found.len()..]);
                let splits_word = joins(before.chars().next_back(), found.chars().next())
                    || joins(found.chars().next_back(), after.chars().next());
                let lead = before.trim_end_matches(' ');
                let opens_clause = !lead.ends_with(char::is_alphanumeric)
                    || [" and", " but", " so"]
                        .iter()
                        .any(|link| lead.ends_with(link));
                let next_word = after
                    .strip_prefix(' ')
                    .and_then(|rest| rest.split(' ').next());
                let goes_on =
                    self.is_exact && next_word.is_some_and(|word| !Terms::of(word).is_empty());
                (!splits_word && !goes_on && (opens_clause || !self.is_fragment))
                    .then_some(start..start + found.len())
            })
    }
}

fn hidden(text: &str, mut spans: Vec<Range<usize>>) -> Option<String> {
    spans.sort_by_key(|span| span.start);
    let mut shown = String::new();
    let mut done = 0;
    for span in spans {
        if span.start >= done {
            shown += &text[done..span.start];
            shown += MARK;
        }
        done = done.max(span.end);
    }
    shown += &text[done..];
    (shown != text).then_some(shown)
}
