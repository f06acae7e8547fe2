//! A message as search sees it.

use std::borrow::Cow;

use ctxmem_message::{Message, Role, frame};

use crate::document::{Document, Source};

/// What may be found in a message: nothing of an instruction, and none of the frames that an
/// earlier fit put into it.
#[derive(Debug, Clone)]
pub struct Searchable<'a> {
    message: &'a Message,
    text: Cow<'a, str>,
}

impl<'a> Searchable<'a> {
    /// The searchable side of `message`.
    pub fn of(message: &'a Message) -> Self {
        let text = match message.role() {
            role if role.is_instruction() => Cow::Borrowed(""),
            Role::User => frame::blanked(message.text()).map_or(message.text().into(), Cow::Owned),
            _ => message.text().into(),
        };
        Self { message, text }
    }

    /// The text, with spaces in place of frames, so that offsets are those of the message's own.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text with its speaker and time.
    pub fn document(&self) -> Document<'_> {
        self.document_with(&self.text)
    }

    /// Another text with the message's speaker and time.
    pub fn document_with<'t>(&'t self, text: &'t str) -> Document<'t> {
        let source = match self.message.role() {
            Role::User => Source::User,
            Role::Assistant => Source::Assistant,
            _ => Source::Tool,
        };
        let mut document = Document::new(text, source);
        document.speaker = self.message.name();
        match self.message.local_time() {
            Some(time) => document.at(time.timestamp()).offset(time.offset()),
            None => document,
        }
    }
}
