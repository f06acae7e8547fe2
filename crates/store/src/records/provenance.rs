//! What a memory's history says about where its wording came from.

use jiff::Timestamp;

use crate::{Action, Event, Memory};

/// The reason with which a note is added. In schema 1, nothing else tells it from a learned memory.
const ON_PURPOSE: &str = "given on purpose";
const SOURCE_DELETED: &str = "a message that said it was deleted";
/// Opens the first reason of a [remainder](Memory::is_remainder_of).
const STILL_HOLDS: &str = "what still holds of memory ";

impl Memory {
    /// The newest wording that does not depend on the memory's sources: that of a note, an edit or
    /// a transcript that is not stored.
    pub fn given_text(&self) -> Option<&str> {
        if self.sources.is_empty() {
            return Some(&self.text);
        }
        let mut newest_first = self.history.iter().rev();
        newest_first.find_map(|event| match event.action {
            Action::Given => event.text.as_deref(),
            Action::Edited => Some(&self.text),
            Action::Added if event.why == ON_PURPOSE => Some(&self.text),
            _ => None,
        })
    }

    /// Records that the memory holds in this wording, whatever becomes of its sources.
    pub fn mark_given(&mut self, text: String, now: Timestamp) {
        let is_own = |event: &&Event| matches!(event.action, Action::Given | Action::Edited);
        let newest = self.history.iter().rfind(is_own);
        let event = Event::new(now, Action::Given, "it holds without its sources").with_text(text);
        if newest.is_none_or(|old| (old.action, &old.text) != (event.action, &event.text)) {
            self.history.push(event);
        }
    }

    pub(crate) fn mark_detached(&mut self, now: Timestamp) {
        self.history
            .retain(|event| event.action != Action::Detached);
        self.history
            .push(Event::new(now, Action::Detached, SOURCE_DELETED));
    }

    /// Whether this is what was left of `whole` when that was superseded in part, under schema 1.
    pub fn is_remainder_of(&self, whole: &Self) -> bool {
        let first = self.history.first();
        self.created == whole.created
            && first.is_some_and(|event| event.why.starts_with(STILL_HOLDS))
    }
}

impl Event {
    /// Whether the reason is one of those above, which hold none of the user's words.
    pub(crate) fn has_fixed_reason(&self) -> bool {
        [ON_PURPOSE, SOURCE_DELETED].contains(&&*self.why) || self.why.starts_with(STILL_HOLDS)
    }
}
