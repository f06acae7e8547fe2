//! From a conversation to the state that the next phase, or a new conversation, needs.

use ctxmem_message::Role;

use super::{StatePart, WorkingState};
use crate::Fitter;
use crate::facts::own_words;
use crate::frame::{self, FrameKind};
use crate::wording::opening;

const LONGEST_REQUEST: usize = 400;
/// Rules leave this part of the room for everything else.
const LEFT_BY_RULES: usize = 3;

impl Fitter {
    /// The working state, with what the current phase adds to it: the user's rules word for word,
    /// conclusions, finished and open work, and the next step. No model is involved.
    ///
    /// Entries are added by worth until the whole would pass `max_tokens`. What the state held
    /// already stays, whatever its size.
    pub fn hand_off(&self, max_tokens: usize) -> WorkingState {
        let counter = &self.history.counter;
        let mut state = WorkingState::parse(&self.state_text());
        let standing = self.ledger().standing(&self.history);
        standing.done.iter().for_each(|item| {
            state.remove(StatePart::Todo, item);
        });
        for (rule, lifted) in &standing.lifted {
            if state.remove(StatePart::Constraints, rule) {
                state.add(StatePart::Constraints, lifted);
            }
        }
        let mut spent = counter.text(&state.to_string());
        let mut offer = |state: &mut WorkingState, part, item: &str, limit: usize| {
            if spent + counter.text(item) > limit {
                return;
            }
            let mut fuller = state.clone();
            match part {
                StatePart::Next => fuller.set(part, item),
                _ => drop(fuller.add(part, item)),
            }
            let tokens = counter.text(&fuller.to_string());
            if tokens <= limit {
                (*state, spent) = (fuller, tokens);
            }
        };

        if let Some(task) = &standing.task
            && state.items(StatePart::Goal).is_empty()
        {
            let bytes = counter.tokenizer().head(task, max_tokens / 4).len();
            offer(
                &mut state,
                StatePart::Goal,
                &opening(task, bytes),
                max_tokens,
            );
        }
        let next = self.open_request().or(standing.todo.first().cloned());
        let for_rules = max_tokens - max_tokens / LEFT_BY_RULES;
        for rule in &standing.rules {
            offer(&mut state, StatePart::Constraints, rule, for_rules);
        }
        for next in next
            .iter()
            .filter(|&next| Some(next) != standing.task.as_ref())
        {
            offer(&mut state, StatePart::Next, next, max_tokens);
        }
        // One of each in turn, so that no list takes all the room.
        let lists = [
            (StatePart::Constraints, &standing.rules),
            (StatePart::Todo, &standing.todo),
            (StatePart::Findings, &standing.findings),
            (StatePart::Findings, &standing.notes),
            (StatePart::Done, &standing.done),
            (StatePart::Findings, &standing.details),
        ];
        let longest = lists.iter().map(|(_, items)| items.len()).max();
        for place in 0..longest.unwrap_or(0) {
            for (part, items) in lists {
                if let Some(item) = items.get(place) {
                    offer(&mut state, part, item, max_tokens);
                }
            }
        }
        state
    }

    /// The user's standing rules word for word, from the state and from the current phase. A rule
    /// that a later sentence may lift or change is followed by that sentence.
    pub fn rules(&self) -> Vec<String> {
        let state = WorkingState::parse(&self.state_text());
        let standing = self.ledger().standing(&self.history);
        let mut rules = WorkingState::default();
        let written = state.items(StatePart::Constraints).into_iter();
        for rule in written.chain(standing.rules.iter().map(String::as_str)) {
            let lifted = standing.lifted.iter().find(|(old, _)| old == rule);
            rules.add(StatePart::Constraints, lifted.map_or(rule, |(_, new)| new));
        }
        let rules = rules.items(StatePart::Constraints).into_iter();
        rules.map(String::from).collect()
    }

    /// The state that was set, or else the one that an earlier fit wrote.
    fn state_text(&self) -> String {
        let frames = self.history.carried.frames.iter();
        let mut carried = frames.filter(|(kind, _)| *kind == FrameKind::State);
        let carried = carried
            .next()
            .and_then(|(_, text)| frame::find_all(text).pop());
        let given = self.settings.state.as_deref();
        given
            .or(carried.map(|frame| frame.body))
            .unwrap_or_default()
            .to_owned()
    }

    /// The newest request, if the conversation stops before it is answered.
    fn open_request(&self) -> Option<String> {
        let history = &self.history;
        let newest = &history[history.group_before(history.len())?];
        let is_answered =
            newest.message.role() == Role::Assistant && newest.message.tool_calls().is_empty();
        let turn = newest.turn.filter(|_| !is_answered)?;
        let words = history[turn].words();
        Some(opening(&words[own_words(words)], LONGEST_REQUEST))
    }
}
