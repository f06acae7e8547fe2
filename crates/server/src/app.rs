//! What all requests share.

use ctxmem_context::Tokenizer;
use ctxmem_engine::{Agent, Relay};
use ctxmem_llm::relay::Upstream;
use ctxmem_store::Deleted;

use crate::access::Gate;
use crate::api::Sessions;
use crate::metrics::Metrics;
use crate::workers::Workers;

pub(crate) struct App {
    pub agent: Agent,
    pub relay: Relay,
    pub upstream: Option<Upstream>,
    pub gate: Gate,
    /// Counts in place of the tokenizer of a request's model.
    pub tokenizer: Option<Tokenizer>,
    pub body_bytes: usize,
    /// Marks the requests that this server forwards, so that it knows one that comes back.
    pub pseudonym: String,
    pub sessions: Sessions,
    pub workers: Workers,
    pub metrics: Metrics,
}

impl App {
    pub(crate) fn new(
        agent: Agent,
        relay: Relay,
        upstream: Option<Upstream>,
        gate: Gate,
        tokenizer: Option<Tokenizer>,
        body_bytes: usize,
    ) -> Self {
        Self {
            agent,
            relay,
            upstream,
            gate,
            tokenizer,
            body_bytes,
            pseudonym: format!("ctxmem-{:016x}", fastrand::u64(..)),
            sessions: Sessions::default(),
            workers: Workers::default(),
            metrics: Metrics::default(),
        }
    }

    /// Drops what the caches hold of deleted conversations.
    pub(crate) fn evict(&self, deleted: &Deleted) {
        self.sessions.evict(&deleted.ids);
        self.relay.evict(&deleted.ids);
    }
}
