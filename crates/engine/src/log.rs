//! The stored conversation behind a fitter.

use ctxmem_store::Conversation;

/// A stored conversation, at the revision that a fitter has read.
#[derive(Clone)]
pub(crate) struct Log {
    pub conversation: Conversation,
    pub revision: u64,
    /// The fitter has every message, so its own keyword index saves reading the store's.
    pub is_held: bool,
    /// The store has the fitter's messages at the same places, and no others that a search could
    /// find.
    pub is_searchable: bool,
}

/// Tells the user why they wait, if so many messages take a noticeable time to read.
pub(crate) fn report_reading(messages: usize) {
    const NOTICEABLE: usize = 5_000;
    if messages >= NOTICEABLE {
        tracing::info!("reading {messages} stored messages, once");
    }
}
