//! What recall returns.

use ctxmem_context::receipt::SearchReport;
use ctxmem_context::{Past, Remembered};
use ctxmem_store::Memory;
use serde::Serialize;

/// Why a memory is offered for a context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// It bears on the query. If it gets in, pass it to
    /// [`mark_used`](crate::LongTermMemory::mark_used).
    Matched,
    /// It is pinned.
    Pinned,
    /// It is a standing rule.
    Rule,
    /// It is among the most important things known of the user, who asks for a suggestion or
    /// about themselves.
    Background,
}

/// A memory for a context.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// The memory.
    pub memory: Memory,
    /// Why it is offered.
    pub why: Reason,
}

impl Recalled {
    /// Whether it matched the query and is among those `shown`, which counts as a use.
    pub fn is_used(&self, shown: &[Remembered]) -> bool {
        let id = self.memory.id.to_string();
        self.why == Reason::Matched && shown.iter().any(|each| each.id == id)
    }
}

/// All that bears on one message of the user's.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Recollection {
    /// The quotes and memories, for [`Fitter::set_past`](ctxmem_context::Fitter::set_past) or
    /// [`Past::block`].
    pub past: Past,
    /// The memories among them, best first.
    pub memories: Vec<Recalled>,
    /// How far an embedder took part, if one was to.
    pub search: Option<SearchReport>,
}
