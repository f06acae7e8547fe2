//! The facts in what the user and the assistant say.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use ctxmem_message::Role;
use ctxmem_text::{is_cjk, sentences};

use super::{LONGEST_LINE, MOST_ERRORS, RETURNED, Reader, TALKED_ABOUT, TYPED, essay, stated};
use crate::facts::FactKind;
use crate::facts::details::Origin;
use crate::facts::errors::error_lines;
use crate::facts::said::{Said, own_words};
use crate::statements::{LIKELY, StatementKind};
use crate::wording::is_filler;

const LONGEST_BARE: usize = 80;
const LONGEST_TASK: usize = 4_000;

impl Reader<'_> {
    /// The statements in `part` of a message's words.
    pub(super) fn statements(&mut self, index: usize, part: Range<usize>) {
        for (found, topic) in stated::in_part(self.history, index, part).iter() {
            let mut said = Said::new(
                self.history,
                index,
                FactKind::of(found.kind),
                found.span.clone(),
                found.confidence,
            );
            if said.kind.binds() && said.confidence < LIKELY {
                said.label = format!("{} (note)", self.history.speaker(index));
            } else if found.kind == StatementKind::Done {
                said.label = format!("{} (done)", self.history.speaker(index));
            }
            self.say(Said {
                statement: Some((found.kind, topic.clone())),
                ..said
            });
        }
    }

    pub(super) fn speech(&mut self, index: usize) {
        let message = &self.history[index].message;
        let (text, by_user) = (self.history[index].words(), message.role() == Role::User);
        let words = own_words(text);
        if by_user && !self.ledger.has_task && states_a_task(&text[words.clone()]) {
            self.ledger.has_task = true;
            let end = text.floor_char_boundary(words.end.min(words.start + LONGEST_TASK));
            self.say(Said::new(
                self.history,
                index,
                FactKind::Task,
                words.start..end,
                1.0,
            ));
        }
        let is_work = self.history.totals(index + 1).tool_use > 0;
        let is_skimmed = essay::is_essay(self.history, index) && !self.ledger.is_thorough;
        let parts = is_skimmed.then(|| essay::telling_parts(text)).flatten();
        let all = 0..text.len();
        for part in parts.as_deref().unwrap_or(slice::from_ref(&all)) {
            self.statements(index, part.clone());
        }
        if by_user {
            for line in error_lines(text).into_iter().take(MOST_ERRORS) {
                self.say(Said::new(self.history, index, FactKind::Error, line, 0.7));
            }
        }

        let origin = Arc::new(Origin::new(self.history.speaker(index), (index, 0), true));
        // In a chat with no tools, the assistant's product names and examples are seldom needed.
        let weight = if by_user {
            TYPED
        } else if is_work {
            TALKED_ABOUT
        } else {
            RETURNED / 4.0
        };
        for part in parts.as_deref().unwrap_or(slice::from_ref(&words)) {
            self.named_things(index, &origin, &text[part.clone()], weight);
        }
    }

    fn named_things(&mut self, index: usize, origin: &Arc<Origin>, text: &str, weight: f32) {
        if !self.ledger.details.mention(text, weight) {
            return;
        }
        let by_user = self.history[index].message.role() == Role::User;
        let spans: Vec<Range<usize>> = sentences(text).collect();
        let is_bare = |span: &Range<usize>| {
            span.len() < LONGEST_BARE && text[span.clone()].split_whitespace().count() < 4
        };
        self.lines_with_names(index, origin, text, |name| {
            let place = spans.partition_point(|sentence| sentence.end < name.end);
            let own = spans
                .get(place)
                .filter(|sentence| sentence.start <= name.start)?;
            // An id alone on its line needs the words that lead in to it.
            let start = spans[..=place]
                .iter()
                .rev()
                .take(8)
                .find(|span| !is_bare(span))
                .unwrap_or(own)
                .start;
            (by_user || !is_filler(&text[own.clone()])).then_some(start..own.end)
        });
    }
}

/// More than a greeting.
fn states_a_task(text: &str) -> bool {
    const GREETINGS: [&str; 8] = ["hi", "hello", "hey", "good", "你好", "您好", "嗨", "在吗"];
    let start = text[..text.floor_char_boundary(LONGEST_LINE)].to_lowercase();
    let words = start.split_whitespace().count() + start.matches(is_cjk).count() / 2;
    let greets = |greeting: &&str| {
        start
            .strip_prefix(greeting)
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    words >= if GREETINGS.iter().any(greets) { 12 } else { 3 }
}
