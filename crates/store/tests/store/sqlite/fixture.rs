//! A database of schema version 1, which every later version must read.

use std::fs;

use ctxmem_message::Message;
use ctxmem_recall::{Hit, Query};
use ctxmem_store::{
    Action, Event, Filter, Kind, Memory, MemoryId, Order, Scope, SearchOptions, Source,
};

use super::Place;
use crate::contract::{ALL, day, fact, forgetting};

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1.db");

/// More than a page of them, so that there are postings.
fn messages() -> Vec<Message> {
    let mut messages = vec![
        Message::user("I bought a cello in Ghent.")
            .with_timestamp(day(0))
            .with_pinned(true),
        Message::user("我们的预算是三千元。"),
    ];
    messages.resize(65, Message::assistant("Ok."));
    messages
}

fn rule() -> Memory {
    let mut rule = Memory::new("预算不超过三千元", Kind::Rule, day(1));
    (rule.id, rule.scope) = (MemoryId::new(2), Scope::Conversation("trip".into()));
    (rule.subject, rule.pinned, rule.expires) = (Some("budget".into()), true, Some(day(30)));
    rule.sources.push(Source::new("trip", 1, 0..30));
    rule.history
        .push(Event::new(day(1), Action::Added, "a limit").with_text("三千元"));
    rule
}

#[tokio::test]
#[ignore = "writes the fixture, which must not change once its version is released"]
async fn write_v1() {
    let place = Place::new();
    // Small pages keep the file small.
    place
        .connect()
        .execute_batch("PRAGMA page_size = 512; VACUUM")
        .unwrap();
    let user = place.user().await;
    let (memories, talk) = (user.memories(), user.create(Some("trip")).await.unwrap());
    talk.fork(None, Some("fork")).await.unwrap();
    talk.append(None, &messages()).await.unwrap();
    let old = memories
        .insert(fact("The budget is open."), &[])
        .await
        .unwrap();
    let new = memories.insert(rule(), &[old.id]).await.unwrap();
    memories
        .put_vectors("m", vec![(new.id, new.text, vec![0.0, 1.0])])
        .await
        .unwrap();
    memories
        .forget(forgetting(&[], "Ghent").tombstones(vec![7]))
        .await
        .unwrap();
    talk.set_project(Some("music")).await.unwrap();
    talk.settle("Goal: play", 2).await.unwrap();
    talk.put_artifact("notes", "first", "one\n").await.unwrap();
    talk.checkpoint(Some("start")).await.unwrap();
    talk.put_artifact("notes", "second", "two\n").await.unwrap();
    talk.put_vectors("m", 1, vec![(0, vec![(0..8, vec![1.0, 0.0])])])
        .await
        .unwrap();
    talk.put_summary(1, 5, "A cello.").await.unwrap();
    talk.set_label("colour", "green").await.unwrap();
    talk.put_snapshot(1, 7, [1, 2, 3]).await.unwrap();
    assert_eq!(
        place
            .connect()
            .pragma_query_value(None, "user_version", |row| row.get(0)),
        Ok(1)
    );
    drop((user, memories, talk));
    fs::copy(&place.path, V1).unwrap();
}

fn copy_of_v1() -> Place {
    let place = Place::new();
    fs::write(&place.path, fs::read(V1).unwrap()).unwrap();
    place
}

fn column(place: &Place, sql: &str) -> Vec<String> {
    let db = place.connect();
    let mut statement = db.prepare(sql).unwrap();
    statement
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[tokio::test]
async fn v1_uses_every_table_and_migrates_to_the_schema_of_a_new_file() {
    let (old, new) = (copy_of_v1(), Place::new());
    for table in column(&old, "SELECT name FROM sqlite_schema WHERE type = 'table'") {
        assert_eq!(
            column(&old, &format!("SELECT 'row' FROM {table} LIMIT 1")),
            ["row"],
            "{table}"
        );
    }
    drop((old.user().await, new.user().await));
    let schema = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name";
    assert_eq!(column(&old, schema), column(&new, schema));
    old.assert_sound();
}

#[tokio::test]
async fn v1_conversations_are_read_whole() {
    let place = copy_of_v1();
    let user = place.user().await;
    let talk = user.open("trip").await.unwrap();
    let info = talk.info().await.unwrap();
    assert_eq!(
        (&*info.title, &*info.state),
        ("I bought a cello in […].", "Goal: play")
    );
    assert_eq!((info.messages, info.revision, info.fresh_start), (65, 1, 2));
    assert_eq!(info.project.unwrap(), "music");
    assert_eq!(
        user.open("fork")
            .await
            .unwrap()
            .info()
            .await
            .unwrap()
            .forked_from
            .unwrap(),
        "trip"
    );
    assert_eq!(talk.originals(ALL).await.unwrap(), messages());
    assert_eq!(talk.messages_at(&[64]).await.unwrap()[0].time, Some(day(0)));
    assert_eq!(talk.pins().await.unwrap(), [0]);
    assert_eq!(
        talk.recall(&Query::new("cello"), 65).await.unwrap()[0].turn,
        0
    );
    assert_eq!(
        user.search("预算", &SearchOptions::new(9)).await.unwrap()[0].index,
        1
    );
    assert_eq!(
        talk.nearest("m", &[1.0, 0.0], 65, 9).await.unwrap(),
        [Hit::new(0, 0..8, 1.0)]
    );
    assert_eq!(talk.unembedded("m", 1).await.unwrap()[0].0, 1);
    assert_eq!(talk.summary(5).await.unwrap().unwrap(), "A cello.");
    assert_eq!(talk.label("colour").await.unwrap().unwrap(), "green");
    assert_eq!(talk.snapshot(7).await.unwrap().unwrap(), [1, 2, 3]);
    assert_eq!(talk.artifact(1, None).await.unwrap().content, "two\n");
    let back = talk.go_back("start").await.unwrap().conversation;
    assert_eq!(back.artifact(1, None).await.unwrap().content, "one\n");
    assert_eq!(
        back.append(Some(65), &[Message::user("Again.")])
            .await
            .unwrap(),
        66
    );
}

#[tokio::test]
async fn v1_memories_are_read_whole() {
    let place = copy_of_v1();
    let (memories, now) = (place.user().await.memories(), Filter::at(day(2)));
    assert_eq!(
        memories.list(&now, Order::Newest, 0, 9).await.unwrap(),
        [rule()]
    );
    assert_eq!(
        memories.predecessors(rule().id).await.unwrap()[0].text,
        "The budget is open."
    );
    assert_eq!(
        memories.search("预算", &now, 9).await.unwrap()[0].memory,
        rule()
    );
    assert_eq!(
        memories.nearest("m", &[0.0, 1.0], &now, 9).await.unwrap()[0].score,
        1.0
    );
    assert_eq!(memories.forgotten_at(7).await.unwrap(), Some(day(9)));
    assert_eq!(
        memories.insert(fact("New."), &[]).await.unwrap().id.get(),
        3
    );
}
