//! What all requests share.

use std::time::Duration;

use ctxmem_context::Tokenizer;
use ctxmem_engine::{Agent, Relay};
use ctxmem_llm::relay::Upstream;
use ctxmem_store::Deleted;

use crate::access::Gate;
use crate::admission::{Admission, Shares};
use crate::api::Sessions;
use crate::metrics::Metrics;
use crate::workers::Workers;

/// A request is better refused, or forwarded unstored, than kept waiting for a slow writer.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Limits {
    pub body_bytes: usize,
    pub memory_bytes: usize,
    pub wait: Duration,
}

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
    pub admission: Admission,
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
        limits: Limits,
    ) -> Self {
        let shares = Shares::of(limits.memory_bytes);
        agent.engine().set_cache_limit(shares.vectors);
        agent
            .store()
            .set_write_timeout(WRITE_TIMEOUT.min(limits.wait));
        Self {
            agent,
            relay: relay.with_cache_limit(shares.relay),
            upstream,
            gate,
            tokenizer,
            body_bytes: limits.body_bytes,
            pseudonym: format!("ctxmem-{:016x}", fastrand::u64(..)),
            sessions: Sessions::new(shares.sessions),
            admission: Admission::new(&shares, limits.wait),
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
