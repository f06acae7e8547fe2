//! A user's message as learning sees it.

use std::ops::Range;

use ctxmem_extract::typed;
use ctxmem_message::{LocalTime, Message, Role};
use ctxmem_recall::Searchable;
use ctxmem_store::{Metadata, Source};

use crate::statement::Statement;
use crate::{Place, cues};

/// Codex sends a repository's instructions as a user message that starts so.
pub const AGENTS_FILE: &str = "# AGENTS.md instructions";
/// Of a longer message, so many sentences at each end are read.
const SENTENCES_AT_EACH_END: usize = 50;

#[derive(Clone)]
pub(super) struct Utterance {
    pub index: usize,
    /// Without ctxmem's frames.
    pub text: String,
    pub speaker: Option<String>,
    pub said: Option<LocalTime>,
    pub metadata: Metadata,
    /// Its sentences outside code, logs, quotations and pastes.
    pub sentences: Vec<Range<usize>>,
}

impl Utterance {
    pub(super) fn of(
        index: usize,
        message: &Message,
        said: Option<LocalTime>,
        metadata: &Metadata,
    ) -> Option<Self> {
        if message.role() != Role::User || message.text().starts_with(AGENTS_FILE) {
            return None;
        }
        let text = Searchable::of(message).text().to_owned();
        let sentences = own_sentences(&text);
        (!sentences.is_empty()).then(|| Self {
            index,
            text,
            speaker: message.name().map(str::to_owned),
            said,
            metadata: metadata.clone(),
            sentences,
        })
    }

    fn any(&self, cue: fn(&str) -> bool) -> bool {
        self.sentences
            .iter()
            .any(|span| cue(&self.text[span.clone()]))
    }

    pub(super) fn asks_to_forget(&self) -> bool {
        self.any(cues::asks_to_forget)
    }

    pub(super) fn asks_to_withhold(&self) -> bool {
        self.any(cues::asks_to_withhold)
    }

    /// `statement` as said in this message, at `span`.
    pub(super) fn says(
        &self,
        place: &Place,
        span: Range<usize>,
        statement: Statement,
    ) -> Statement {
        let source = |name: &String| Source::new(name, self.index, span);
        Statement {
            speaker: self.speaker.clone(),
            metadata: self.metadata.clone(),
            said: self.said.map(LocalTime::timestamp),
            source: place.conversation.as_ref().map(source),
            ..statement
        }
    }
}

fn own_sentences(text: &str) -> Vec<Range<usize>> {
    let mut sentences = typed::sentences(text);
    sentences.retain(|span| !typed::is_in_paste(text, span));
    if sentences.len() > 2 * SENTENCES_AT_EACH_END {
        sentences.drain(SENTENCES_AT_EACH_END..sentences.len() - SENTENCES_AT_EACH_END);
    }
    sentences
}

/// Whether a message asks not to be kept, or to have something forgotten.
pub(crate) fn is_off_the_record(message: &Message) -> bool {
    let utterance = Utterance::of(0, message, None, &Metadata::default());
    utterance.is_some_and(|utterance| utterance.asks_to_withhold() || utterance.asks_to_forget())
}

/// The first sentence of a message that asks to have something forgotten.
pub(crate) fn request_to_forget(text: &str) -> Option<&str> {
    let mut sentences = own_sentences(text).into_iter().map(|span| &text[span]);
    sentences.find(|sentence| cues::asks_to_forget(sentence))
}
