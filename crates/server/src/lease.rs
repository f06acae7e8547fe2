//! Taking turns in a conversation, across servers.

use std::time::Duration;

use ctxmem_store::Conversation;
use tokio::time::{Instant, sleep};

use crate::failure::{Code, Outcome};

/// A dead server's conversations are free again after this long.
const TERM: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const FIRST_WAIT: Duration = Duration::from_millis(5);
const LONGEST_WAIT: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(120);

/// Does `work` while no other holder does any in the conversation. Once `cancelled` is ready it
/// stops, and gives the lease up.
pub(crate) async fn holding<T>(
    conversation: &Conversation,
    cancelled: impl Future<Output = ()>,
    work: impl Future<Output = Outcome<T>>,
) -> Outcome<T> {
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
        () = cancelled => Err(Code::RequestTimeout.because("the client hung up")),
    };
    // If this fails, the lease runs out by itself.
    _ = conversation.lease(&holder, Duration::ZERO).await;
    outcome
}

async fn take(conversation: &Conversation, holder: &str) -> Outcome<()> {
    let (deadline, mut wait) = (Instant::now() + PATIENCE, FIRST_WAIT);
    while !conversation.lease(holder, TERM).await? {
        if Instant::now() > deadline {
            return Err(Code::Conflict.because(format_args!(
                "other turns have kept the conversation busy for {PATIENCE:?}: try again"
            )));
        }
        sleep(wait).await;
        wait = LONGEST_WAIT.min(wait * 2);
    }
    Ok(())
}

async fn renew(conversation: &Conversation, holder: &str) -> std::convert::Infallible {
    loop {
        sleep(RENEW_EVERY).await;
        _ = conversation.lease(holder, TERM).await;
    }
}
