//! What all requests share.

use std::sync::Arc;

use ctxmem_budget::Prices;
use ctxmem_engine::Agent;
use ctxmem_proxy::{Relay, Upstream};
use ctxmem_store::Deleted;

use crate::access::Gate;
use crate::admission::Admission;
use crate::api::Sessions;
use crate::metrics::Metrics;
use crate::workers::Workers;

pub(crate) struct App {
    pub agent: Agent,
    pub relay: Relay,
    pub upstream: Option<Upstream>,
    pub gate: Arc<Gate>,
    pub body_bytes: usize,
    pub prices: Prices,
    pub sessions: Sessions,
    pub admission: Admission,
    pub workers: Workers,
    pub metrics: Arc<Metrics>,
}

impl App {
    /// Drops what the caches hold of deleted conversations.
    pub(crate) fn evict(&self, deleted: &Deleted) {
        self.sessions.evict(&deleted.ids);
        self.relay.evict(&deleted.ids);
    }
}
