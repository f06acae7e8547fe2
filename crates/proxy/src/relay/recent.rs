//! Finding the earlier request that a new one repeats, before its conversation is known.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use ctxmem_message::ParsedRequest;

/// How many conversations can take turns and still have only their new messages read.
const MAX_REQUESTS: usize = 1_024;
/// How many of one sender's newest requests are compared with a new one.
const MAX_COMPARED: usize = 32;

/// The newest requests with a hash of their senders, newest first. Each is owned by its tracked
/// conversation, so it counts towards the cache's limit and is dropped with the conversation.
#[derive(Default)]
pub(super) struct RecentRequests(Mutex<VecDeque<(u128, Weak<ParsedRequest>)>>);

impl RecentRequests {
    pub(super) fn add(&self, sender: u128, request: &Arc<ParsedRequest>) {
        let mut requests = self.requests();
        requests.retain(|(_, request)| request.strong_count() > 0);
        requests.push_front((sender, Arc::downgrade(request)));
        requests.truncate(MAX_REQUESTS);
    }

    /// The sender's request that has the longest start in common with `body`. Those of others are
    /// left out, or the time taken would tell what they have sent.
    pub(super) fn closest(&self, sender: u128, body: &[u8]) -> Option<Arc<ParsedRequest>> {
        let requests = self.requests();
        let own = requests.iter().filter(|(other, _)| *other == sender);
        let own = own.filter_map(|(_, request)| request.upgrade());
        let own = Vec::from_iter(own.take(MAX_COMPARED));
        drop(requests);
        own.into_iter().max_by_key(|it| it.shared_len(body))
    }

    fn requests(&self) -> MutexGuard<'_, VecDeque<(u128, Weak<ParsedRequest>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
