//! A conversation's own history as a source of quotes.

use std::ops::Range;

use ctxmem_extract::Call;
use ctxmem_extract::work::Freshness;
use ctxmem_message::Role;
use ctxmem_text::{one_line, opening};

use super::last_choice::LastChoice;
use super::referent::Referent;
use super::source::{Said, Source};
use crate::inputs::Inputs;
use crate::types::draft::Forms;
use crate::types::frame;
use crate::types::row::Row;

const MAX_CALL_BYTES: usize = 160;

/// The history as a source, with what the context shows of it already.
pub(crate) struct Own<'a> {
    pub inputs: &'a Inputs<'a>,
    pub question: &'a Row,
    /// The first of the recent messages, and the request that stays before them.
    pub cut: usize,
    pub anchor: Option<usize>,
    /// Whether most of the conversation is tool use.
    pub is_work: bool,
    pub forms: &'a Forms,
    pub last_choice: &'a LastChoice,
    /// The kept facts on one line, since they break lines in other places than the originals.
    pub noted: String,
    /// Whether later edits have made a passage of a message out of date.
    pub freshness: &'a dyn Fn(&Row, &str) -> Freshness,
}

impl Source for Own<'_> {
    fn said(&self, turn: usize) -> Option<Said<'_>> {
        let row = self.inputs.history.quoted(turn)?;
        Some(Said {
            message: &row.message,
            text: row.searched(),
            time: row.time,
        })
    }

    fn quotable(&self, turn: usize, span: &Range<usize>) -> Option<&str> {
        let text = Some(self.text(turn, span)).filter(|text| !text.trim().is_empty())?;
        let row = self.inputs.history.quoted(turn)?;
        let is_shown = match self.forms.get(&turn) {
            Some((form, _)) => form.text().contains(text),
            None => !row.is_orphan() && (turn >= self.cut || self.anchor == Some(turn)),
        };
        // What the assistant thought between calls may have been disproved by the end of the turn.
        let is_midway = self.is_work && !row.message.tool_calls().is_empty();
        let may_quote = row.is_quotable()
            && turn != self.question.index
            && !is_midway
            && !is_shown
            && (self.freshness)(row, text) != Freshness::Outdated
            && !self.inputs.options.shelf_life.drops(text, &row.message);
        may_quote.then_some(text)
    }

    /// A tool's output stands under its call, without which it would be loose lines.
    fn label(&self, turn: usize) -> String {
        let Some(row) = self.inputs.history.quoted(turn) else {
            return String::new();
        };
        let mut label = row.speaker();
        if let Some(call) = row.call() {
            let call = Call::new(self.inputs.options.shelf_life.known_tools(), call).to_string();
            label = format!("tool {}", frame::entry(&opening(&call, MAX_CALL_BYTES)));
        }
        if row.message.role() == Role::Tool {
            label.extend(row.shown_handle().map(|handle| format!(" [{handle}]")));
            if (self.freshness)(row, "") == Freshness::BeforeEdits {
                label += " (before later edits)";
            }
        }
        label + ":"
    }

    /// In a chat, a passage that the notes hold is still worth quoting if the quote adds its date, or
    /// the question that it answers.
    fn is_new(&self, turn: usize, span: &Range<usize>) -> bool {
        let Some(text) = self.quotable(turn, span) else {
            return false;
        };
        let is_noted = self.noted.contains(&one_line(text));
        let adds_more = self.time(turn).is_some() || Referent::is_needed(self, turn);
        !is_noted || adds_more && !self.is_work
    }

    fn is_earlier(&self, turn: usize) -> bool {
        turn < self.question.index
    }
}
