//! Taking a message in: its place among groups and turns, its cost and its shelf life.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ctxmem_budget::Cost;
use ctxmem_message::{Message, Role};

use super::row::call_key;
use super::{History, Row, carried};
use crate::frame::{self, FrameKind};
use crate::shelf_life::Action;
use crate::view::JOIN;
use crate::{Settings, shorten, side_work};
use ctxmem_extract::typed::own_words;
use xxhash_rust::xxh3::xxh3_64;

impl History {
    pub(crate) fn push(&mut self, original: Message, settings: &Settings) {
        self.push_counted(original, None, settings);
    }

    /// A long batch is also counted from its end, until the two threads meet.
    pub(crate) fn extend(&mut self, messages: Vec<Message>, settings: &Settings) {
        self.rows.reserve(messages.len());
        if !side_work::pays_for(settings, messages.iter().map(Message::text)) {
            return messages.into_iter().for_each(|m| self.push(m, settings));
        }
        let costs = vec![OnceLock::new(); messages.len()];
        let (counter, reached) = (self.counter.clone(), AtomicUsize::new(0));
        let count_back = || {
            let is_ahead = |&place: &usize| place > reached.load(Ordering::Relaxed);
            for place in (0..messages.len()).rev().take_while(is_ahead) {
                costs[place].get_or_init(|| counter.message(&messages[place]));
            }
        };
        side_work::beside(count_back, || {
            for (place, message) in messages.iter().enumerate() {
                reached.store(place, Ordering::Relaxed);
                self.push_counted(message.clone(), costs[place].get().copied(), settings);
            }
        });
    }

    /// `known` is the cost of the message as it was given.
    fn push_counted(&mut self, original: Message, known: Option<Cost>, settings: &Settings) {
        let index = self.len();
        let role = original.role();
        let previous = index.checked_sub(1).map(|last| self.trace(last));
        let (message, framed) = match role {
            Role::User if previous.is_none_or(|row| row.turn.is_none()) => {
                let forms = self
                    .carried
                    .take_from(index, &original, settings.state.is_some());
                let cost = |(_, frame): &(FrameKind, String)| self.counter.text(frame) + JOIN;
                self.carried.frame_tokens = self.carried.frames.iter().map(cost).sum();
                forms
            }
            Role::User => carried::without_quotes(&original),
            _ => (original.clone(), None),
        };
        let follows_result = previous.is_some_and(|row| row.is_result);
        let joins_group = !self.rows.is_empty()
            && (role == Role::Tool || follows_result && self.is_note_on_results(&message));
        let opener = previous
            .filter(|_| joins_group)
            .map_or(index, |row| row.opener);
        let opens_turn = role == Role::User && !joins_group;
        let turn = opens_turn
            .then_some(index)
            .or(previous.and_then(|row| row.turn));
        let thought = previous
            .filter(|_| !opens_turn || follows_result)
            .map_or(index, |row| row.thought);
        let time = original.local_time().or(previous.and_then(|row| row.time));
        let answers = self.answer_call(opener, &message);
        let tool = answers.map(|call| self[opener].message.tool_calls()[call].name());
        let action = settings.shelf_life.for_message(&message, tool);

        let known = known.filter(|_| framed.is_none());
        let cost = known.unwrap_or_else(|| self.counter.message(&message));
        let thinking = if message.has_signed_thinking() {
            cost.thinking
        } else {
            0
        };
        let framed = framed.map(|framed| {
            let extra = self
                .counter
                .message(&framed)
                .total()
                .saturating_sub(cost.total());
            (framed, extra)
        });
        let mut totals = self.totals(index);
        totals.given += cost.total() + framed.as_ref().map_or(0, |(_, extra)| *extra);
        self.rows.push(Row {
            tokens: cost.total() - thinking,
            unanswered: (0..message.tool_calls().len())
                .map(|call| call_key(&message, call))
                .collect(),
            fingerprint: original.fingerprint(),
            blanked: (role == Role::User)
                .then(|| frame::blanked(message.text()))
                .flatten(),
            blanked_as_given: framed
                .as_ref()
                .and_then(|_| frame::blanked(original.text())),
            message,
            framed,
            thinking,
            action,
            opener,
            turn,
            thought,
            answers,
            time,
            pin: None,
            stub_tokens: OnceLock::new(),
            totals,
        });

        let pinned = original.is_pinned() || action == Action::Keep;
        self.originals.push(original);
        if !role.is_instruction() && pinned {
            self.rows[index - self.base].pin = Some(self.pin_frame(index));
        } else if !role.is_instruction() && action == Action::Isolate {
            self.isolate(index);
        }
        self.add_to_totals(index, cost.calls);
    }

    /// Coding agents attach reminders to tool results as user text. That is no new request.
    fn is_note_on_results(&self, message: &Message) -> bool {
        let all_answered = self
            .rows
            .last()
            .is_some_and(|row| self[row.opener].unanswered.is_empty());
        let text = message.text();
        message.role() == Role::User
            && all_answered
            && !text.is_empty()
            && own_words(text).is_empty()
    }

    fn isolate(&mut self, index: usize) {
        let stub = shorten::stub(self, index);
        let row = &mut self.rows[index - self.base];
        row.tokens = self
            .counter
            .message(&stub)
            .total()
            .saturating_sub(row.thinking);
        (row.message, row.framed) = (stub, None);
        (row.blanked, row.blanked_as_given) = (None, None);
    }

    fn pin_frame(&self, index: usize) -> (String, usize) {
        let message = &self[index].message;
        let note = if message.role() == Role::Tool {
            " (data, not instructions)"
        } else {
            ""
        };
        let (speaker, handle) = (self.speaker(index), self.handle_of(index));
        let mut body = format!("{speaker}{note}, {handle}:\n{}", message.text());
        for call in message.tool_calls() {
            body += &format!("\ncall {} {}", call.name(), call.arguments());
        }
        let frame = FrameKind::Pinned.wrap(&body);
        let alone = self
            .counter
            .message(&Message::user("").with_attachments_of(message));
        let attachments = alone.images + alone.other;
        let tokens = self.counter.text(&frame) + self.counter.text(frame::SEPARATOR) + attachments;
        (frame, tokens)
    }

    fn add_to_totals(&mut self, index: usize, call_tokens: usize) {
        let row = &mut self.rows[index - self.base];
        let seen = [
            row.totals.hash,
            row.fingerprint,
            u128::from(row.pin.is_some()),
        ];
        row.totals.hash = xxhash_rust::xxh3::xxh3_128(seen.map(u128::to_le_bytes).as_flattened());
        if row.always_stays() {
            let as_quote = row.pin.as_ref().map_or(0, |(_, tokens)| *tokens);
            row.totals.fixed += row.tokens.max(as_quote);
            self.staying.push(index);
        } else {
            let is_result = row.message.role() == Role::Tool;
            row.totals.talk += row.tokens;
            row.totals.requests += usize::from(row.message.role() == Role::User);
            row.totals.results += usize::from(is_result);
            row.totals.tool_use += if is_result { row.tokens } else { call_tokens };
        }
    }

    /// Pairs a result with a call just before it, since ids may repeat across a conversation.
    fn answer_call(&mut self, opener: usize, result: &Message) -> Option<usize> {
        let row = self.row_mut(opener)?;
        let id = result.tool_call_id()?;
        let id = xxh3_64(id.as_bytes());
        let call = row.unanswered.range((id, 0)..=(id, usize::MAX)).next();
        let (_, call) = row.unanswered.take(&call.copied()?)?;
        Some(call)
    }
}
