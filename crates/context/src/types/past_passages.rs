//! What a [`Past`] holds, for a caller that words the quotes itself.

use std::ops::Range;

use ctxmem_message::{LocalTime, Role};
use ctxmem_recall::Hit;

use super::handle::Handle;
use super::past::{Origin, Past};

/// A passage of a message in another conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PastPassage {
    /// That conversation's name.
    pub conversation: String,
    /// The message there.
    pub handle: Handle,
    /// Who wrote it.
    pub role: Role,
    /// When.
    pub time: Option<LocalTime>,
    /// The passage.
    pub text: String,
}

impl Past {
    /// What the search found in messages, best first, each followed by the later statements on its
    /// subject.
    pub fn found(&self) -> impl Iterator<Item = Vec<PastPassage>> {
        self.hits.iter().filter_map(|hit| {
            let mut passages = vec![self.passage(hit.turn, &hit.span)?];
            passages.extend(self.later_passages(hit));
            Some(passages)
        })
    }

    /// The statements that came after the memory with this `id` and share its subject, oldest first.
    pub fn later_than(&self, id: &str) -> Vec<PastPassage> {
        let offered = self.memories.iter().find(|(memory, ..)| memory.id == id);
        offered.map_or(Vec::new(), |(_, hit, _)| self.later_passages(hit))
    }

    fn later_passages(&self, hit: &Hit) -> Vec<PastPassage> {
        let passage = |(turn, span): &(usize, Range<usize>)| self.passage(*turn, span);
        hit.later.iter().filter_map(passage).collect()
    }

    fn passage(&self, turn: usize, span: &Range<usize>) -> Option<PastPassage> {
        let said = self.turns.get(&turn)?;
        let Origin::Message {
            conversation,
            index,
        } = &said.origin
        else {
            return None;
        };
        Some(PastPassage {
            conversation: conversation.clone(),
            handle: Handle::of(*index..index + 1, &said.message, &said.message),
            role: said.message.role(),
            time: said.time,
            text: said.text.get(span.clone())?.to_owned(),
        })
    }
}
