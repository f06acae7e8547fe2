//! The facts in tool calls and their results.

use std::sync::Arc;

use ctxmem_text::sentences;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{
    ACTION, CHANGED_FILE, ERROR_LINE, LONGEST_LINE, MOST_ERRORS, MOST_LINES, OPEN_STEP, READ_FILE,
    RETURNED, Reader, TYPED,
};
use crate::facts::FactKind;
use crate::facts::calls::{Call, Touch};
use crate::facts::details::{Detail, Layout, Origin, keys};
use crate::facts::errors::{error_lines, line_around};
use crate::facts::records::Walk;
use crate::frame;
use crate::history::History;
use crate::wording::opening;

const LONGEST_ERROR: usize = 300;
/// Larger results are read as text, which needs no tree in memory.
const LARGEST_JSON: usize = 1 << 20;

impl Reader<'_> {
    /// The origins of the group's calls, after taking in what the calls themselves say.
    pub(super) fn calls(&mut self, opener: usize) -> Vec<Arc<Origin>> {
        let history = self.history;
        let calls = history[opener].message.tool_calls();
        let mut results = vec![None; calls.len()];
        for index in history.group(opener) {
            if let Some(call) = history[index].answers {
                results[call] = Some(index);
            }
        }
        let mut origins = Vec::new();
        for (place, (tool_call, result)) in calls.iter().zip(results).enumerate() {
            let call = Call::new(tool_call);
            let described = frame::entry(&call.describe());
            let header = format!(
                "{described} [{}]",
                history.handle_of(result.unwrap_or(opener))
            );
            let origin = Arc::new(Origin {
                names: keys(&described),
                ..Origin::new(header, (opener, place + 1), false)
            });
            if history[opener].is_quotable() {
                let worked = result.is_none_or(|result| !failed(history, result));
                self.call(opener, &call, &origin, worked);
            }
            origins.push(origin);
        }
        origins
    }

    fn call(&mut self, index: usize, call: &Call, origin: &Arc<Origin>, worked: bool) {
        let arguments = Walk::over(call.arguments());
        self.ledger.details.mention(&arguments.values(), TYPED);

        let (kind, worth) = match call.command() {
            Some(_) => (FactKind::Command, 1.0),
            None if worked && call.acts() && call.open_steps().is_none() => {
                (FactKind::Command, ACTION)
            }
            None => (FactKind::Identifier, 0.0),
        };
        self.add(
            Detail::new(
                kind,
                origin,
                self.history.handle_of(index),
                Layout::Header,
                "",
            )
            .worth(worth),
        );
        if let Some(steps) = call.open_steps() {
            let todos = self.ledger.todos.clone();
            self.ledger
                .details
                .pool
                .retain(|detail| detail.origin.place != todos.place);
            for step in steps.iter().take(MOST_LINES) {
                self.add(
                    Detail::new(
                        FactKind::Todo,
                        &todos,
                        self.history.handle_of(index),
                        Layout::Line,
                        step,
                    )
                    .worth(OPEN_STEP),
                );
            }
            return;
        }
        for (touch, path) in call.files().into_iter().filter(|_| worked).take(MOST_LINES) {
            let (list, worth) = match touch {
                Touch::Changed => (self.ledger.changed.clone(), CHANGED_FILE),
                Touch::Read => (self.ledger.read.clone(), READ_FILE),
            };
            let file = Detail::new(
                FactKind::File,
                &list,
                self.history.handle_of(index),
                Layout::Field(String::new()),
                &path,
            );
            let pool = &mut self.ledger.details.pool;
            pool.retain(|old| !(old.origin.place == list.place && old.text == file.text));
            self.add(file.worth(worth));
        }
        self.json(index, origin, arguments, "sent ");
    }

    pub(super) fn result(&mut self, index: usize, origin: &Arc<Origin>) {
        let message = &self.history[index].message;
        let text = message.text().trim();
        let is_json = text.len() <= LARGEST_JSON && text.starts_with(['{', '[']);
        let json = is_json
            .then(|| serde_json::from_str::<Value>(text).ok())
            .flatten();
        match json.as_ref().map(Walk::over) {
            Some(walk) => {
                self.ledger.details.mention(&walk.values(), RETURNED);
                self.errors(index, origin, text);
                self.json(index, origin, walk, "");
            }
            None => {
                self.ledger.details.mention(text, RETURNED);
                self.errors(index, origin, text);
                self.lines_with_names(index, origin, text, |name| Some(line_around(text, name)));
            }
        }
    }

    fn errors(&mut self, index: usize, origin: &Arc<Origin>, text: &str) {
        let mut errors = error_lines(text);
        if errors.is_empty() && self.history[index].message.is_error() {
            errors
                .extend(sentences(text).find(|line| !text[line.clone()].starts_with("Exit code")));
        }
        // The last line is usually the verdict, and the first the cause.
        let last = errors.pop();
        let errors = last.into_iter().chain(errors).take(MOST_ERRORS);
        for (line, rank) in errors.zip(1u8..) {
            let line = opening(&text[line], LONGEST_ERROR);
            self.ledger
                .details
                .pool
                .retain(|old| old.kind != FactKind::Error || old.text != line);
            self.add(
                Detail::new(
                    FactKind::Error,
                    origin,
                    self.history.handle_of(index),
                    Layout::Line,
                    &line,
                )
                .worth(ERROR_LINE / f32::from(rank)),
            );
        }
    }

    fn json(&mut self, index: usize, origin: &Arc<Origin>, walk: Walk, prefix: &str) {
        let mut seen: FxHashSet<u64> = origin.names.iter().copied().collect();
        for record in walk.records {
            let field = Layout::Field(frame::entry(&opening(
                &format!("{prefix}{}", record.field),
                80,
            )));
            let mut detail = Detail::new(
                FactKind::Identifier,
                origin,
                self.history.handle_of(index),
                field,
                &record.value,
            );
            detail.more = record
                .neighbours
                .map(|more| frame::entry(&opening(&more, 2 * LONGEST_LINE)));
            if detail.names.iter().filter(|&&key| seen.insert(key)).count() > 0 {
                self.add(detail);
            }
        }
        for text in walk.texts.into_iter().take(MOST_LINES / 10) {
            self.lines_with_names(index, origin, text, |name| Some(line_around(text, name)));
        }
    }
}

fn failed(history: &History, result: usize) -> bool {
    let message = &history[result].message;
    let text = message.text();
    let start = &text[..text.floor_char_boundary(60)];
    message.is_error() || !error_lines(start).is_empty()
}
