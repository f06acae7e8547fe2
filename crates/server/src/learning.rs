//! Taking up the messages that wait for the model, after a failure of its or a restart.

use std::time::Duration;

use ctxmem_engine::Agent;

const CHECK_EVERY: Duration = Duration::from_secs(5);
const USERS_AT_ONCE: usize = 8;

/// Never ends.
pub(crate) async fn catch_up(agent: &Agent) {
    if !agent.learns() || agent.learning_spending().is_none() {
        return std::future::pending().await;
    }
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let waiting = agent.store().waiting().await.unwrap_or_default();
        for users in waiting.chunks(USERS_AT_ONCE) {
            let users = users
                .iter()
                .filter_map(|(name, _)| agent.store().user(name).ok());
            // A claimed memory has a chat turn under way, which reports its own learning.
            let memories = users
                .filter_map(|user| agent.memory_of(&user))
                .filter(|memory| !memory.is_claimed());
            for task in Vec::from_iter(memories.filter_map(|each| each.learn_in_background())) {
                _ = task.await;
            }
        }
    }
}
