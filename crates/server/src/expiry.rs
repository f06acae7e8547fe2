//! Deleting the conversations that have not been used for long.

use std::time::Duration;

use ctxmem_message::Timestamp;
use ctxmem_store::{Expiring, Store};

const CHECK_EVERY: Duration = Duration::from_secs(600);

/// How long a conversation is kept after its last message. With `None` it is kept for ever.
#[derive(Clone, Copy)]
pub(crate) struct Lifetimes {
    pub no_account: Option<Duration>,
    pub any: Option<Duration>,
}

impl Default for Lifetimes {
    fn default() -> Self {
        Self {
            no_account: Some(Duration::from_secs(30 * 86_400)),
            any: None,
        }
    }
}

impl Lifetimes {
    /// Never ends.
    pub(crate) async fn enforce(self, store: Store) {
        loop {
            for (which, lifetime) in [
                (Expiring::NoAccount, self.no_account),
                (Expiring::All, self.any),
            ] {
                let Some(before) =
                    lifetime.and_then(|time| Timestamp::now().checked_sub(time).ok())
                else {
                    continue;
                };
                if let Err(cause) = store.expire(which, before).await {
                    tracing::warn!("old conversations were not deleted: {cause}");
                }
            }
            let shortest = [self.no_account, self.any].into_iter().flatten();
            let pause = shortest.fold(CHECK_EVERY, Duration::min);
            tokio::time::sleep(pause.max(Duration::from_secs(1))).await;
        }
    }
}
