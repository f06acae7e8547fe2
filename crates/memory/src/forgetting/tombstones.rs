//! Recognising a forgotten text, when only hashes are left of it.

use ctxmem_message::Message;
use ctxmem_store::Tombstones;
use ctxmem_text::{NormalForm, sentences};
use jiff::Timestamp;

use super::fields::each_text;
use super::version_1;
use super::wording::Wording;
use crate::phrases::{Phrases, hash_of_whole};

/// Many messages say "Yes" or "Thanks", and erasing one must not erase the others.
const MIN_MESSAGE_BYTES: usize = 16;

/// One user's tombstones, ready to be looked for.
pub(super) struct Recogniser<'a> {
    tombstones: &'a Tombstones,
    phrases: Phrases,
    has_version_1: bool,
}

impl<'a> Recogniser<'a> {
    pub(super) fn new(tombstones: &'a Tombstones) -> Self {
        let current = tombstones.iter().filter(|(_, stone)| stone.version > 1);
        Self {
            tombstones,
            phrases: current.map(|(&hash, _)| hash).collect(),
            has_version_1: tombstones.values().any(|stone| stone.version == 1),
        }
    }

    /// Whether the statement `text` was forgotten at the time when it was `said`, or later.
    pub(super) fn knows(&self, text: &str, said: Timestamp) -> bool {
        if self.tombstones.is_empty() {
            return false;
        }
        let wording = Wording::new(text);
        let found = self.phrases.find(text, wording.form());
        // "I like tea parties" is not "I like tea", but a number is the same whatever follows it.
        let mut found = found.iter().filter(|found| {
            !wording.runs_on(found.words.end) || text[found.span.clone()].contains(char::is_numeric)
        });
        found.any(|found| self.holds(found.hash, said))
            || self.holds(hash_of_whole(text), said)
            || !self.by_version_1(text, said).is_empty()
    }

    /// The forgotten phrases in `message`, as it has them.
    pub(super) fn phrases_in(&self, message: &Message, said: Timestamp) -> Vec<String> {
        let mut phrases = Vec::new();
        each_text(message, |text| {
            let found = self.phrases.find(text, &NormalForm::of(text));
            let found = found
                .into_iter()
                .filter(|found| self.holds(found.hash, said));
            phrases.extend(found.map(|found| text[found.span].to_owned()));
        });
        phrases
    }

    /// The sentences and clauses of `text` that are forgotten statements.
    pub(super) fn statements_in(&self, text: &str, said: Timestamp) -> Vec<String> {
        let mut found = Vec::new();
        for sentence in sentences(text).map(|span| &text[span]) {
            if self.holds(hash_of_whole(sentence), said) {
                found.push(sentence);
            }
            found.extend(self.by_version_1(sentence, said));
        }
        found.into_iter().map(str::to_owned).collect()
    }

    pub(super) fn is_erased(&self, message: &Message, said: Timestamp) -> bool {
        of_message(message).is_some_and(|hash| self.holds(hash, said))
    }

    fn by_version_1<'t>(&self, text: &'t str, said: Timestamp) -> Vec<&'t str> {
        if !self.has_version_1 {
            return Vec::new();
        }
        let found = version_1::find(text, |hash| self.holds(hash, said));
        found.into_iter().map(|span| &text[span]).collect()
    }

    fn holds(&self, hash: u128, said: Timestamp) -> bool {
        self.tombstones
            .get(&hash)
            .is_some_and(|stone| stone.at >= said)
    }
}

/// The tombstone of a whole message, if it says enough to be told from others.
pub(super) fn of_message(message: &Message) -> Option<u128> {
    let mut said = message.text().to_owned();
    said.extend(message.tool_calls().iter().map(|call| call.arguments()));
    let form = NormalForm::of(&said);
    (form.as_str().len() >= MIN_MESSAGE_BYTES)
        .then(|| hash_of_whole(&format!("message {}", form.as_str())))
}
