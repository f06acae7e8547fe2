//! Taking turns in a conversation, across servers.

use std::time::Duration;

use ctxmem_store::Conversation;
use tokio::time::{Instant, sleep};

use crate::Error;

/// A dead server's conversations are free again after this long.
const TERM: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const FIRST_WAIT: Duration = Duration::from_millis(5);
const MAX_WAIT: Duration = Duration::from_millis(100);
const TIMEOUT: Duration = Duration::from_secs(120);

/// Does `work` while no other holder, in any process, does any in the conversation. Once
/// `cancelled` gives an error it stops, and gives the lease up.
pub async fn with_lease<T, E: From<Error>>(
    conversation: &Conversation,
    cancelled: impl Future<Output = E>,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let holder = format!("{:016x}", fastrand::u64(..));
    let held = async {
        take(conversation, &holder).await?;
        tokio::select! {
            outcome = work => outcome,
            never = renew(conversation, &holder) => match never {},
        }
    };
    let outcome = tokio::select! {
        outcome = held => outcome,
        error = cancelled => Err(error),
    };
    // If this fails, the lease runs out by itself.
    _ = conversation.lease(&holder, Duration::ZERO).await;
    outcome
}

async fn take(conversation: &Conversation, holder: &str) -> Result<(), Error> {
    let (deadline, mut wait) = (Instant::now() + TIMEOUT, FIRST_WAIT);
    while !conversation.lease(holder, TERM).await? {
        if Instant::now() > deadline {
            return Err(Error::Busy(TIMEOUT));
        }
        sleep(wait).await;
        wait = MAX_WAIT.min(wait * 2);
    }
    Ok(())
}

async fn renew(conversation: &Conversation, holder: &str) -> std::convert::Infallible {
    loop {
        sleep(RENEW_EVERY).await;
        _ = conversation.lease(holder, TERM).await;
    }
}
