//! What a query is after, beyond its words.

use jiff::civil::Date;

use ctxmem_text::dates::{self, Period};
use ctxmem_text::{fold_forms, lines};

#[derive(Debug)]
pub(crate) struct Intent {
    /// It asks what the assistant said or did.
    pub(crate) wants_assistant: bool,
    pub(crate) wants_advice: bool,
    pub(crate) wants_time: bool,
    pub(crate) wants_number: bool,
    pub(crate) wants_name: bool,
    /// The user speaks of themselves.
    pub(crate) is_personal: bool,
    /// It has a word such as "it", whose subject was named before.
    pub(crate) points_back: bool,
    /// One of its periods ended before today.
    pub(crate) names_the_past: bool,
    /// The speakers that it names, in ascending order.
    pub(crate) speakers: Vec<usize>,
    pub(crate) periods: Vec<Period>,
}

impl Intent {
    pub(crate) fn read(text: &str, speakers: Vec<usize>, today: Option<Date>) -> Self {
        let text = fold_forms(text).to_lowercase();
        let has = |kind: &str| {
            lines(include_str!("../words/asks.txt"))
                .filter_map(|line| line.strip_prefix(kind))
                .flat_map(|phrases| phrases.split(','))
                .any(|phrase| holds_phrase(&text, phrase.trim()))
        };
        let wants_assistant = has("assistant");
        let periods = today.map_or_else(Vec::new, |today| dates::periods(&text, today));
        Self {
            wants_assistant,
            wants_advice: !wants_assistant && has("advice"),
            wants_time: has("time"),
            wants_number: has("number"),
            wants_name: has("name"),
            is_personal: has("personal"),
            speakers,
            points_back: has("pointer"),
            names_the_past: periods.iter().any(|period| Some(period.last) < today),
            periods,
        }
    }
}

fn holds_phrase(text: &str, phrase: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(phrase).any(|(at, _)| {
        !phrase.is_ascii()
            || !text[..at].ends_with(is_letter) && !text[at + phrase.len()..].starts_with(is_letter)
    })
}
