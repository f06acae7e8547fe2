//! Tests of the public API alone. [`open`] is the one place that knows the database.

mod branches;
mod deletion;
mod forgetting;
mod incoming;
mod log;
mod memories;
mod model;
mod nearest;
mod recall;
mod requests;
mod search;
mod serving;
mod transactions;
mod transfer;
mod users;
mod vectors;
mod waiting;

use std::ops::Range;

use ctxmem_message::{Message, Timestamp};
use ctxmem_recall::Index;
use ctxmem_recall::Searchable;
use ctxmem_store::{Conversation, Forgetting, Kind, Memory, MemoryId, Store, User};

use crate::postgres::Schema;

pub(crate) const ALL: Range<usize> = 0..usize::MAX;

/// An empty store.
async fn open() -> Store {
    match Schema::if_asked_for() {
        Some(schema) => schema.store().await,
        None => Store::in_memory().await.unwrap(),
    }
}

/// Only SQLite can say that deleted bytes are gone.
fn erases() -> bool {
    Schema::if_asked_for().is_none()
}

async fn user() -> User {
    open().await.user("ada").unwrap()
}

pub(crate) async fn talk(user: &User, name: &str, texts: &[&str]) -> Conversation {
    let messages = texts.iter().map(|text| Message::user(*text)).collect();
    user.import(Some(name), messages).await.unwrap()
}

pub(crate) fn texts(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(Message::text).collect()
}

pub(crate) fn day(number: i64) -> Timestamp {
    Timestamp::new(1_704_067_200 + number * 86_400, 123_456_789).unwrap()
}

pub(crate) fn fact(text: &str) -> Memory {
    Memory::new(text, Kind::Fact, day(0))
}

fn index(messages: &[Message]) -> Index {
    let mut index = Index::default();
    for message in messages {
        index.push(Searchable::of(message).document());
    }
    index
}

/// Takes `word` out of messages, states and artifacts.
pub(crate) fn forgetting(ids: &[MemoryId], word: &str) -> Forgetting {
    let word = word.to_owned();
    let hide = move |text: &str| text.contains(&word).then(|| text.replace(&word, "[…]"));
    Forgetting::new(ids, day(9))
        .states(hide.clone())
        .artifacts(hide.clone())
        .messages(move |_, _, message| Some(message.with_text(hide(message.text())?)))
}

/// The message of the error that `call` must give.
pub(crate) async fn refusal<T: std::fmt::Debug>(
    call: impl Future<Output = ctxmem_store::Result<T>>,
) -> String {
    call.await.unwrap_err().to_string()
}
