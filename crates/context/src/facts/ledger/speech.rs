//! The facts in what the user and the assistant say.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use ctxmem_message::Role;
use ctxmem_recall::text::{is_cjk, sentences};

use super::{
    LONGEST_LINE, MOST_ERRORS, MOST_STATEMENTS, RETURNED, Reader, TALKED_ABOUT, TYPED, essay,
};
use crate::facts::FactKind;
use crate::facts::details::Origin;
use crate::facts::errors::error_lines;
use crate::facts::said::{Said, own_words, speaker_of};
use crate::statements::{self, LIKELY, Statement, StatementKind, Topic};
use crate::wording::is_filler;

const SHORTEST_PERMISSION: usize = 13;
const LONGEST_BARE: usize = 80;
const LONGEST_TASK: usize = 4_000;
const LEAST_CONFIDENCE: f32 = 0.25;
/// People cheer each other on and give advice in the very words of an order.
const AMONG_PEOPLE_ODDS: f32 = 0.15;

impl Reader<'_> {
    /// The statements in `part` of a message's words.
    pub(super) fn statements(&mut self, index: usize, part: Range<usize>) {
        let (message, text) = (&self.history[index].message, self.history[index].words());
        let find = |speaker| statements::find(&text[part.clone()], speaker);
        let found = speaker_of(message.role()).map(find);
        let is_among_people = self.is_said_to_a_person(index);
        let weighed = |mut found: Statement| {
            found.span = found.span.start + part.start..found.span.end + part.start;
            if is_among_people && FactKind::of(found.kind).binds() {
                found.confidence = statements::with_odds(found.confidence, AMONG_PEOPLE_ODDS);
            }
            (found.confidence >= LEAST_CONFIDENCE).then_some(found)
        };
        let found = found.into_iter().flatten().filter_map(weighed);
        for found in found.take(MOST_STATEMENTS) {
            let words = &text[found.span.clone()];
            // "Go ahead." allows nothing once what it answered is gone.
            if found.kind == StatementKind::Permission
                && words.len() < SHORTEST_PERMISSION
                && !statements::retracts_last(words)
            {
                continue;
            }
            let topic = Topic::of(words);
            let mut said = Said::new(
                self.history,
                index,
                FactKind::of(found.kind),
                found.span,
                found.confidence,
            );
            if said.kind.binds() && said.confidence < LIKELY {
                said.label = format!("{} (note)", self.history.speaker(index));
            } else if found.kind == StatementKind::Done {
                said.label = format!("{} (done)", self.history.speaker(index));
            }
            self.say(Said {
                statement: Some((found.kind, topic)),
                ..said
            });
        }
    }

    /// Whether two named speakers are talking, with no system prompt and no tools.
    fn is_said_to_a_person(&self, index: usize) -> bool {
        let is_named = |index: usize, role| {
            let message = &self.history[index].message;
            message.role() == role && message.name().is_some()
        };
        let so_far = self.history.totals(index + 1);
        is_named(index, Role::User)
            && so_far.tool_use + so_far.fixed == 0
            && index
                .checked_sub(1)
                .is_some_and(|last| is_named(last, Role::Assistant))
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
        let is_skimmed = !by_user && !is_work && !self.ledger.is_thorough;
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
