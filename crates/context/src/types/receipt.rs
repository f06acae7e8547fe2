//! The account of one context: what was kept, quoted, summarised, shortened or left out, and why.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;
use serde::Serialize;

use super::fact_kind::FactKind;
use super::handle::Handle;
use super::past::Remembered;
use super::summary::Summary;

/// What the model should see, and the account of how it was chosen.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Context {
    /// A valid request's messages, within the budget.
    pub messages: Vec<Message>,
    /// What was kept, quoted, summarised, shortened or left out.
    pub receipt: Receipt,
}

/// What went into a context and what it cost. `Display` gives a short report.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The strategy's name.
    pub strategy: String,
    /// The tokenizer's name.
    pub tokenizer: String,
    /// Whether the counts are an estimate, for a model with no public tokenizer.
    pub estimated: bool,
    /// The safety margin that estimated counts include: 0.1 is 10%.
    pub margin: Option<f64>,
    /// The most that the context may cost.
    pub budget: usize,
    /// What it costs, tools and framing included.
    pub tokens: usize,
    /// What the whole conversation would cost.
    pub original_tokens: usize,
    /// Where the tokens go.
    pub parts: Parts,
    /// How often the conversation has been compacted. While this stays the same, so does the
    /// front of the context.
    pub compactions: usize,
    /// How many of the context's messages come before the recalled quotes: the place for a cache
    /// breakpoint.
    pub stable_messages: usize,
    /// The fate of every message, in order.
    pub messages: Vec<Stretch>,
    /// The facts that are kept word for word.
    pub facts: Vec<Fact>,
    /// Stated facts that found no room.
    pub overflow: Vec<Fact>,
    /// The long-term memories that are shown, best first.
    pub memories: Vec<Remembered>,
    /// Those that found no room.
    pub memories_left_out: Vec<Remembered>,
    /// What was recalled from the user's other conversations, best first.
    pub past_quotes: Vec<PastQuote>,
    /// What the newest user message recalled, best first; then the quotes of earlier turns that stay
    /// for the prompt cache.
    pub quotes: Vec<Quote>,
    /// The summaries that the context draws on.
    pub summaries: Vec<Arc<Summary>>,
    /// What was repaired to make the order valid.
    pub repairs: Vec<Repair>,
    /// What was done about signed thinking that follows an edit.
    pub thinking: Thinking,
    /// How far an embedder took part, if one was to search a stored or proxied history.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchReport>,
}

/// How far a search went by meaning. Keywords find the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct SearchReport {
    /// The messages and memories that have no vectors yet, if the model has loaded to tell.
    pub unembedded: usize,
    /// Why no vectors took part, if none did.
    pub keyword_only: Option<&'static str>,
}

impl SearchReport {
    /// The report on two searches for one context.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            unembedded: self.unembedded + other.unembedded,
            keyword_only: other.keyword_only.and(self.keyword_only),
        }
    }
}

/// The tokens of each part of a context. They add up to [`Receipt::tokens`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Parts {
    /// System and developer messages.
    pub system: usize,
    /// Tool definitions.
    pub tools: usize,
    /// The working state.
    pub state: usize,
    /// Pinned messages whose place is gone.
    pub pinned: usize,
    /// Kept facts.
    pub facts: usize,
    /// Summaries and notes.
    pub summary: usize,
    /// The index of what was put aside.
    pub index: usize,
    /// Messages that stay in place, but for the newest.
    pub recent: usize,
    /// Long-term memories, and quotes from other conversations.
    pub memories: usize,
    /// Recalled quotes and today's date.
    pub recall: usize,
    /// The newest message.
    pub newest: usize,
    /// Frame tags, and the tokens that start the reply.
    pub framing: usize,
}

impl Parts {
    /// Each part's name and tokens, in the order of the context.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        [
            ("system", self.system),
            ("tools", self.tools),
            ("state", self.state),
            ("pinned", self.pinned),
            ("facts", self.facts),
            ("summary", self.summary),
            ("index", self.index),
            ("recent", self.recent),
            ("memories", self.memories),
            ("recall", self.recall),
            ("newest", self.newest),
            ("framing", self.framing),
        ]
        .into_iter()
    }
}

/// Neighbouring messages that met the same fate.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Stretch {
    /// Brings back the originals.
    pub handle: Handle,
    /// What became of them.
    pub fate: Fate,
    /// Why.
    pub why: &'static str,
    /// What the originals cost.
    pub original_tokens: usize,
    /// What they cost in their place in the context.
    pub tokens: usize,
}

/// What became of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Fate {
    /// In its place, unchanged.
    Kept,
    /// Whole, in a frame at the front.
    Pinned,
    /// In its place, cut down under a marker.
    Shortened,
    /// An old tool call or result, with a stand-in in its place.
    Masked,
    /// Left out, with a summary that covers it.
    Summarised,
    /// Left out.
    #[strum(to_string = "left out")]
    LeftOut,
}

/// A fact that code found, and the message that it is from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fact {
    /// What sort of fact it is.
    pub kind: FactKind,
    /// Its message.
    pub handle: Handle,
    /// Its words.
    pub text: String,
}

/// A passage that recall brought back.
#[derive(Debug, Clone, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Quote {
    /// Its message.
    pub handle: Handle,
    /// Its place in that message's text.
    pub bytes: Range<usize>,
    /// Its words.
    pub text: String,
    /// How well it matched. Scores compare within one receipt only.
    pub score: f32,
    /// What made it a hit.
    pub why: String,
}

/// A passage that was recalled from another conversation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PastQuote {
    /// That conversation's name.
    pub conversation: String,
    /// The passage there.
    #[serde(flatten)]
    pub quote: Quote,
}

/// A fault in the order of the input, and how it was repaired.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// The message at fault.
    pub handle: Handle,
    /// What was wrong and what was done.
    pub how: &'static str,
}

/// Signed thinking is bound to all that came before it, so an edit of the history makes it stale.
/// Blocks are never altered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Thinking {
    /// The number of messages of finished turns whose thinking blocks were removed.
    pub removed: usize,
    /// The open turn keeps its blocks, which may be stale: the request has to tell the provider to
    /// drop those that are.
    pub needs_drop_block: bool,
}
