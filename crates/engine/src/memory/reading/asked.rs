//! Which slots a query asks for.

use super::owner::Owner;
use super::phrases::phrase;
use super::slots::{Mode, SLOTS};
use super::terms::Terms;

/// A query this short, such as "job", is a search and not a question about the world.
const LONGEST_BARE_QUERY: usize = 1;

#[derive(Debug, Default)]
pub(in crate::memory) struct Asked {
    /// The subjects whose memories could answer it: "Where do I live?" gives `home`.
    pub subjects: Vec<String>,
    /// What it says besides, such as "wifi" in "What is my wifi name?".
    pub rest: Terms,
}

impl Asked {
    pub(in crate::memory) fn by(query: &str) -> Self {
        let is_personal = phrase!("first_person").is_match(query)
            || phrase!("wants_advice").is_match(query)
            || phrase!("bare_chinese").is_match(query)
            || Terms::of(query).len() <= LONGEST_BARE_QUERY;
        if !is_personal {
            return Self::default();
        }
        let (owner, named) = Owner::named_in(query).unwrap_or_default();
        let mut rest = [&query[..named.start], &query[named.end..]].join(" ");
        let mut subjects = Vec::new();
        for slot in SLOTS.iter() {
            let asks = slot.wordings.iter().filter(|way| way.mode == Mode::Asks);
            for pattern in asks.map(|way| way.pattern()).filter(|p| p.is_match(query)) {
                subjects.push(owner.subject(slot.name));
                rest = pattern.replace_all(&rest, " ").into_owned();
            }
        }
        let rest = Terms::of(&rest);
        Self { subjects, rest }
    }
}
