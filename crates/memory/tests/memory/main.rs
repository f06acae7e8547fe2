//! Long-term memory, on a real store.

#![cfg(test)]

mod background;
mod capacity;
mod erasure;
mod exchange;
mod forgetting;
mod learning;
mod model;
mod recall;
mod search;
mod tombstones;
mod unlearning;
mod values;

use ctxmem_memory::{
    Decision, LongTermMemory, MemoryId, MemoryOptions, Note, Order, Place, Verdict,
};
use ctxmem_message::{Message, Timestamp};
use ctxmem_store::{Store, User};
use jiff::SignedDuration;

/// Noon, `n` days into the tests' calendar.
fn day(n: i64) -> Timestamp {
    let start: Timestamp = "2026-01-01T12:00:00Z".parse().unwrap();
    start + SignedDuration::from_hours(24 * n)
}

async fn user() -> User {
    let store = match std::env::var("CTXMEM_TEST_POSTGRES") {
        Ok(server) => {
            Store::connect(&format!("{server}?schema=test_{:x}", fastrand::u64(..))).await
        }
        Err(_) => Store::in_memory().await,
    };
    store.unwrap().user("ada").unwrap()
}

fn on_day(user: &User, n: i64) -> LongTermMemory {
    LongTermMemory::new(user.clone(), MemoryOptions::default().with_now(day(n)))
}

async fn fresh() -> LongTermMemory {
    on_day(&user().await, 100)
}

/// Learns from an undated transcript of the user's messages.
async fn hear(memory: &LongTermMemory, texts: &[&str]) -> Vec<Decision> {
    let messages: Vec<_> = texts.iter().copied().map(Message::user).collect();
    memory.learn(&Place::default(), 0, &messages).await.unwrap()
}

/// Stores `messages` in the conversation `name`, and learns from them.
async fn say(
    user: &User,
    memory: &LongTermMemory,
    name: &str,
    messages: &[Message],
) -> Vec<Decision> {
    let conversation = user.open_or_create(name).await.unwrap();
    let first = conversation.append(None, messages).await.unwrap() - messages.len();
    let place = Place::default().conversation(name);
    memory.learn(&place, first, messages).await.unwrap()
}

async fn add(memory: &LongTermMemory, note: Note) -> MemoryId {
    memory.add(note).await.unwrap().memory.unwrap().id
}

fn verdicts(decisions: &[Decision]) -> Vec<Verdict> {
    decisions.iter().map(|decision| decision.verdict).collect()
}

/// The texts of the current memories, oldest first.
async fn current(memory: &LongTermMemory) -> Vec<String> {
    let all = memory
        .list(&memory.current(), Order::Oldest, 0, 1_000)
        .await;
    all.unwrap().into_iter().map(|memory| memory.text).collect()
}

async fn found(memory: &LongTermMemory, query: &str) -> Vec<String> {
    let hits = memory.search(query, &memory.current(), 10).await.unwrap();
    hits.into_iter().map(|hit| hit.memory.text).collect()
}

#[tokio::test]
async fn every_call_can_move_to_another_thread() {
    let user = user().await;
    let memory = on_day(&user, 0);
    let task = tokio::spawn(async move {
        let (place, conversation) = (Place::default(), user.create(None).await?);
        memory
            .learn(&place, 0, &[Message::user("I'm vegan.")])
            .await?;
        memory.learn_conversation(&conversation).await?;
        memory.add(Note::new("I like tea.")).await?;
        memory.import(&memory.export().await?).await?;
        let id = memory.recall(&place, "tea", 5).await?[0].memory.id;
        memory.edit(id, "I like oolong.").await?;
        memory.set_pinned(id, true).await?;
        memory.forget(id, true).await?;
        memory.erase_text("oolong").await?;
        memory.stats().await
    });
    assert_eq!(task.await.unwrap().unwrap().current, 1);
}
