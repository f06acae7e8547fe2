//! Forgotten text is gone from the bytes of every file.

use ctxmem_message::Message;
use ctxmem_store::{Action, Event, Forgetting, Store};

use super::Place;
use crate::contract::{day, fact, forgetting, talk};

impl Place {
    fn holds(&self, text: &str) -> bool {
        (self.files().iter()).any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
    }
}

#[tokio::test]
async fn purged_and_deleted_text_is_in_no_file() {
    let place = Place::new();
    let user = place.user().await;
    let long = format!("{0}Zanzibar{0}", "Filler. ".repeat(2000));
    let kept = talk(
        &user,
        "kept",
        &["I live in Zanzibar.", &long, "Ouagadougou"],
    )
    .await;
    kept.set_state("Zanzibar").await.unwrap();
    kept.checkpoint(None).await.unwrap();
    kept.put_artifact("a", "Zanzibar", &long).await.unwrap();
    kept.put_summary(0, 1, "Zanzibar").await.unwrap();
    kept.put_snapshot(0, 7, b"Zanzibar").await.unwrap();
    kept.fork(None, None).await.unwrap();
    let doomed = talk(&user, "doomed", &["Timbuktu"]).await;
    let mut memory = fact("Lives in Zanzibar.");
    memory.subject = Some("Zanzibar".into());
    memory
        .history
        .push(Event::new(day(0), Action::Added, "Zanzibar"));
    let (memories, ids) = (
        user.memories(),
        user.memories().import(vec![memory]).await.unwrap(),
    );

    assert!(place.holds("Zanzibar"));
    assert!(
        memories
            .forget(forgetting(&ids, "Zanzibar").purge(true))
            .await
            .unwrap()
            .erased
    );
    assert!(!place.holds("Zanzibar") && !place.holds("zanz"));

    memories
        .forget(forgetting(&[], "Ouagadougou"))
        .await
        .unwrap();
    assert!(place.holds("Ouagadougou"));
    memories.purge_hidden().await.unwrap();
    assert!(!place.holds("Ouagadougou") && place.holds("Timbuktu"));
    doomed.delete().await.unwrap();
    assert!(!place.holds("Timbuktu"));
}

#[tokio::test]
async fn a_deleted_user_leaves_neither_name_nor_text_in_any_file() {
    let (place, mut rng) = (Place::new(), fastrand::Rng::with_seed(6));
    let store = Store::open(&place.path).await.unwrap();
    let users = ["Zanzibar", "Other"].map(|name| store.user(name).unwrap());
    crate::sample::fill(&users[0]).await;
    // Taking turns, so that their rows share pages.
    for round in 0..40 {
        let user = &users[round % 2];
        let mut text = || format!("{} {}", user.name(), "word ".repeat(rng.usize(..1500)));
        let messages = Vec::from_iter((0..20).map(|_| Message::user(text())));
        user.import(Some(&format!("{} {round}", user.name())), messages)
            .await
            .unwrap();
        user.memories()
            .import((0..20).map(|_| fact(&text())).collect())
            .await
            .unwrap();
    }

    assert!(place.holds("Zanzibar") && place.holds("Ghent"));
    assert!(users[0].delete().await.unwrap().erased);
    assert!(!place.holds("Zanzibar") && !place.holds("Ghent") && place.holds("Other"));
    place.assert_sound();
}

/// Rows that grow move between pages. Older versions of SQLite left copies of them behind.
#[tokio::test]
async fn rows_that_have_moved_leave_no_copies() {
    let (place, mut rng) = (Place::new(), fastrand::Rng::with_seed(4));
    let memories = place.user().await.memories();
    let memory = |number: usize| {
        let padding = "x".repeat(rng.usize(..300));
        fact(&format!("{padding} {}", ["Zanzibar", "Other"][number % 2]))
    };
    let ids = memories
        .import((0..3000).map(memory).collect())
        .await
        .unwrap();
    // One transaction stands in for thousands of edits, each of which would wait for the disk.
    let db = place.connect();
    db.execute_batch("PRAGMA secure_delete = ON; BEGIN")
        .unwrap();
    for _ in 0..6000 {
        let edit = (rng.usize(1..=ids.len()), "y".repeat(rng.usize(1..200)));
        db.execute(
            "UPDATE memories SET subject = ?2 WHERE owner = 1 AND id = ?1",
            (edit.0 as i64, edit.1),
        )
        .unwrap();
    }
    db.execute_batch("COMMIT").unwrap();
    let marked: Vec<_> = ids.into_iter().step_by(2).collect();
    assert!(
        memories
            .forget(Forgetting::new(marked, day(1)))
            .await
            .unwrap()
            .erased
    );
    assert!(!place.holds("Zanzibar") && place.holds("Other"));
}

#[tokio::test]
async fn a_reader_that_prevents_erasing_is_reported() {
    let place = Place::new();
    let memories = place.user().await.memories();
    let ids = memories.import(vec![fact("Zanzibar")]).await.unwrap();
    let reader = place.connect();
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM memories")
        .unwrap();
    let forgotten = memories
        .forget(Forgetting::new(ids.clone(), day(1)))
        .await
        .unwrap();
    assert_eq!((forgotten.memories, forgotten.erased), (ids, false));
    reader.execute_batch("COMMIT").unwrap();
    assert!(
        memories
            .forget(Forgetting::new([], day(1)))
            .await
            .unwrap()
            .erased
    );
    assert!(!place.holds("Zanzibar"));
}

#[tokio::test]
async fn a_message_that_was_edited_away_keeps_no_original() {
    let place = Place::new();
    let user = place.user().await;
    let talk = user.create(Some("t")).await.unwrap();
    let json = serde_json::to_string(&ctxmem_message::Message::user("Off to Zanzibar.")).unwrap();
    let sql = "INSERT INTO replaced_messages (conversation, fingerprint, position, json)
        VALUES (?1, x'01', 0, ?2)";
    place
        .connect()
        .execute(sql, (talk.id() as i64, json))
        .unwrap();
    user.memories()
        .forget(forgetting(&[], "Zanzibar"))
        .await
        .unwrap();
    let sql = "SELECT json FROM replaced_messages";
    let left: String = place
        .connect()
        .query_one(sql, [], |row| row.get(0))
        .unwrap();
    assert!(
        left.contains("Off to […].") && !left.contains("Zanzibar"),
        "{left}"
    );
}
