//! The statements of a message that are sure enough to keep, read once.

use std::borrow::Cow;
use std::ops::Range;

use ctxmem_message::Role;

use super::{MOST_STATEMENTS, essay, is_speech};
use crate::facts::FactKind;
use crate::facts::said::speaker_of;
use crate::history::History;
use crate::statements::{self, Statement, StatementKind, Topic};

const SHORTEST_PERMISSION: usize = 13;
const LEAST_CONFIDENCE: f32 = 0.25;
/// People cheer each other on and give advice in the very words of an order.
const AMONG_PEOPLE_ODDS: f32 = 0.15;

/// The statements in `part` of a message's words.
pub(super) fn in_part(
    history: &History,
    index: usize,
    part: Range<usize>,
) -> Cow<'_, [(Statement, Topic)]> {
    let row = &history[index];
    if part.len() < row.words().len() {
        return read(history, index, part).into();
    }
    Cow::Borrowed(
        row.statements
            .get_or_init(|| read(history, index, part).into()),
    )
}

/// Reads `messages` from the last back to one that has been read, so that a ledger which takes
/// them in from the first finds the rest done.
pub(crate) fn read_back(history: &History, messages: Range<usize>) {
    let is_read_whole =
        |&index: &usize| is_speech(&history[index]) && !essay::is_essay(history, index);
    let is_unread = |&index: &usize| history[index].statements.get().is_none();
    for index in messages.rev().filter(is_read_whole).take_while(is_unread) {
        in_part(history, index, 0..history[index].words().len());
    }
}

fn read(history: &History, index: usize, part: Range<usize>) -> Vec<(Statement, Topic)> {
    let (message, text) = (&history[index].message, history[index].words());
    let find = |speaker| statements::find(&text[part.clone()], speaker);
    let found = speaker_of(message.role()).map(find);
    let is_among_people = is_said_to_a_person(history, index);
    let weighed = |mut found: Statement| {
        found.span = found.span.start + part.start..found.span.end + part.start;
        if is_among_people && FactKind::of(found.kind).binds() {
            found.confidence = statements::with_odds(found.confidence, AMONG_PEOPLE_ODDS);
        }
        (found.confidence >= LEAST_CONFIDENCE).then_some(found)
    };
    let with_topic = |found: Statement| {
        let words = &text[found.span.clone()];
        // "Go ahead." allows nothing once what it answered is gone.
        let is_empty_leave = found.kind == StatementKind::Permission
            && words.len() < SHORTEST_PERMISSION
            && !statements::retracts_last(words);
        (!is_empty_leave).then(|| (found, Topic::of(words)))
    };
    let found = found.into_iter().flatten().filter_map(weighed);
    found.take(MOST_STATEMENTS).filter_map(with_topic).collect()
}

/// Whether two named speakers are talking, with no system prompt and no tools.
fn is_said_to_a_person(history: &History, index: usize) -> bool {
    let is_named = |index: usize, role| {
        let message = &history[index].message;
        message.role() == role && message.name().is_some()
    };
    let so_far = history.totals(index + 1);
    is_named(index, Role::User)
        && so_far.tool_use + so_far.fixed == 0
        && index
            .checked_sub(1)
            .is_some_and(|last| is_named(last, Role::Assistant))
}
