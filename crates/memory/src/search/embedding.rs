//! Which passages of a message are embedded, and how many at a time.

use std::ops::Range;

use ctxmem_embed::Embedder;
use ctxmem_message::{Message, Role};
use ctxmem_recall::{Searchable, passages};
use ctxmem_store::PassageVectors;

use crate::Error;

/// The start of a tool's output says what it is about. Keywords find the rest.
const TOOL_PASSAGES: usize = 4;
/// Those passages lie within this much of the text, so megabytes need not be split.
const TOOL_BYTES: usize = 8 << 10;
/// Of any other message, so many passages from its start and from its end: a paste lies between.
const HEAD_PASSAGES: usize = 48;
const TAIL_PASSAGES: usize = 16;
/// Beside turns, calls are small: they leave cores free, and a search that stops waiting ends soon.
const CALL_BYTES: usize = 2_000;
/// Beside turns, vectors are stored after this much text.
const STEP_BYTES: usize = 16_000;

/// How one embedder is used.
#[derive(Clone, Copy)]
pub(super) struct Embedding<'a> {
    pub embedder: &'a Embedder,
    /// Long messages are embedded in full, as they must be if no keywords are searched.
    pub is_whole: bool,
    /// Turns are waiting for the same CPU.
    pub is_beside_turns: bool,
}

impl Embedding<'_> {
    /// The vectors of the first of `messages`. Beside turns that may be as few as one; else it is
    /// all.
    pub(super) async fn messages(self, messages: &[Message]) -> Result<Vec<PassageVectors>, Error> {
        let (mut all, mut texts, mut bytes) = (Vec::new(), Vec::new(), 0);
        for message in messages {
            if self.is_beside_turns && bytes >= STEP_BYTES {
                break;
            }
            let spans = self.spans(message);
            for span in &spans {
                let text = message.text().get(span.clone()).unwrap_or_default();
                texts.push(text.to_owned());
                bytes += text.len();
            }
            all.push(spans);
        }
        let mut vectors = self.texts(texts).await?.into_iter();
        let with_vectors = |spans: Vec<_>| spans.into_iter().zip(&mut vectors).collect();
        Ok(all.into_iter().map(with_vectors).collect())
    }

    pub(super) async fn texts(self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, Error> {
        let (mut vectors, mut call, mut bytes) = (Vec::new(), Vec::new(), 0);
        let count = texts.len();
        for (number, text) in (1..).zip(texts) {
            bytes += text.len();
            call.push(text);
            if number == count || self.is_beside_turns && bytes >= CALL_BYTES {
                let call = std::mem::take(&mut call);
                vectors.extend(self.embedder.embed_passages(call).await?);
                bytes = 0;
            }
        }
        Ok(vectors)
    }

    fn spans(self, message: &Message) -> Vec<Range<usize>> {
        let searchable = Searchable::of(message);
        if !self.is_whole && message.role() == Role::Tool {
            let text = searchable.text();
            let start = &text[..text.floor_char_boundary(TOOL_BYTES)];
            let mut spans = passages(searchable.document_with(start));
            spans.truncate(TOOL_PASSAGES);
            return spans;
        }
        let mut spans = passages(searchable.document());
        if !self.is_whole && spans.len() > HEAD_PASSAGES + TAIL_PASSAGES {
            spans.drain(HEAD_PASSAGES..spans.len() - TAIL_PASSAGES);
        }
        spans
    }
}
