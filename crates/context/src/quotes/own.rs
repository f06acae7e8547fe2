//! A conversation's own history as a source of quotes.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_extract::Call;
use ctxmem_extract::work::Freshness;
use ctxmem_message::{Message, Role};
use ctxmem_text::{one_line, opening};

use super::referent::Referent;
use super::source::{Said, Source};
use crate::draft::Notes;
use crate::facts::withheld;
use crate::receipt::Fate;
use crate::shelf_life::Action;
use crate::{View, frame};

const MAX_CALL_BYTES: usize = 160;

/// What the context holds apart from the quotes.
pub(crate) struct Scene<'a> {
    pub question: usize,
    pub cut: usize,
    /// Whether most of the conversation is tool use.
    pub is_work: bool,
    pub forms: &'a BTreeMap<usize, (Message, Fate)>,
    pub notes: &'a Notes,
    /// What later edits mean for a passage of a message.
    pub freshness: &'a dyn Fn(usize, &str) -> Freshness,
}

pub(super) struct Own<'a> {
    view: &'a View<'a>,
    scene: &'a Scene<'a>,
    /// The kept facts on one line, since they break lines in other places than the originals.
    noted: String,
}

impl<'a> Own<'a> {
    pub(super) fn new(view: &'a View<'a>, scene: &'a Scene<'a>) -> Self {
        let noted = one_line(&scene.notes.facts);
        Self { view, scene, noted }
    }
}

impl Source for Own<'_> {
    fn said(&self, turn: usize) -> Option<Said<'_>> {
        let history = self.view.history;
        let row = (turn < history.len()).then(|| &history[turn])?;
        Some(Said {
            message: &row.message,
            text: row.searched(),
            time: row.time,
        })
    }

    fn quotable(&self, turn: usize, span: &Range<usize>) -> Option<&str> {
        let (history, scene) = (self.view.history, self.scene);
        let text = Some(self.text(turn, span)).filter(|text| !text.trim().is_empty())?;
        let row = &history[turn];
        let is_kept =
            !row.is_orphan() && (turn >= scene.cut || history.anchor(scene.cut) == Some(turn));
        let is_shown = match scene.forms.get(&turn) {
            Some((form, _)) => form.text().contains(text),
            None => is_kept,
        };
        // What the assistant thought between calls may have been disproved by the end of the turn.
        let is_midway = scene.is_work && !row.message.tool_calls().is_empty();
        let shelf_life = &self.view.settings.shelf_life;
        (row.is_quotable()
            && turn != scene.question
            && !is_midway
            && !is_shown
            && (scene.freshness)(turn, text) != Freshness::Outdated
            && withheld(text, row.message.role(), shelf_life, &[Action::Drop]).is_empty())
        .then_some(text)
    }

    /// A tool's output stands under its call, without which it would be loose lines.
    fn label(&self, turn: usize) -> String {
        let history = self.view.history;
        if history[turn].message.role() != Role::Tool {
            return format!("{}:", history.speaker(turn));
        }
        let call = history.call_answered_by(turn).map(|call| {
            let call = Call::new(self.view.settings.shelf_life.known_tools(), call);
            format!(
                "tool {}",
                frame::entry(&opening(&call.to_string(), MAX_CALL_BYTES))
            )
        });
        let is_older = (self.scene.freshness)(turn, "") == Freshness::BeforeEdits;
        let mark = if is_older {
            " (before later edits)"
        } else {
            ""
        };
        let source = call.unwrap_or_else(|| history.speaker(turn));
        format!("{source} [{}]{mark}:", history.handle_of(turn))
    }

    /// What the notes hold is still new in a chat, where a quote adds its date, and a short reply
    /// adds what it replies to.
    fn is_new(&self, turn: usize, span: &Range<usize>) -> bool {
        let Some(text) = self.quotable(turn, span) else {
            return false;
        };
        let is_noted = self.noted.contains(&one_line(text));
        let adds_more = self.time(turn).is_some() || Referent::is_needed(self, turn);
        !is_noted || adds_more && !self.scene.is_work
    }

    fn is_earlier(&self, turn: usize) -> bool {
        turn < self.scene.question
    }
}
