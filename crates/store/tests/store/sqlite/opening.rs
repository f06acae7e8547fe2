//! Files that can and cannot be opened.

use std::fs;

use ctxmem_recall::Query;
use ctxmem_store::{Error, Filter, SearchOptions, Store};

use super::Place;
use crate::contract::{day, fact, refusal, talk};

async fn assert_refused_and_untouched(place: &Place, expected: &str) {
    let before = place.files();
    let said = refusal(Store::open(&place.path)).await;
    assert!(
        said.contains(expected) && said.contains("ctxmem.db"),
        "{said}"
    );
    assert!(place.files() == before, "{said}");
}

#[tokio::test]
async fn what_is_not_our_database_is_refused_and_untouched() {
    for content in ["x".to_owned(), "Dear diary,\n".repeat(900)] {
        let place = Place::new();
        fs::write(&place.path, content).unwrap();
        assert_refused_and_untouched(&place, "not a database").await;
    }
    for sql in [
        "CREATE TABLE users (name)",
        "PRAGMA journal_mode = WAL; CREATE TABLE t (x); PRAGMA user_version = 1",
        "PRAGMA application_id = 7",
    ] {
        let place = Place::new();
        place.connect().execute_batch(sql).unwrap();
        assert_refused_and_untouched(&place, "another program's").await;
    }
    assert!(
        refusal(Store::open(Place::new().folder.path()))
            .await
            .contains("is a folder")
    );
}

#[tokio::test]
async fn a_newer_or_read_only_database_is_refused_and_untouched() {
    let place = Place::new();
    let user = place.user().await;
    let other = place.connect();
    other.execute_batch("PRAGMA user_version = 99").unwrap();
    assert!(matches!(user.create(None).await, Err(Error::TakenOver)));
    drop((user, other));
    assert_refused_and_untouched(&place, "has schema version 99").await;

    let mut permissions = place.path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&place.path, permissions).unwrap();
    assert_refused_and_untouched(&place, "read-only").await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_file_and_its_folder_are_private() {
    use std::os::unix::fs::PermissionsExt;

    let place = Place::new();
    let folder = place.folder.path().join("new/预算?mode=ro");
    let store = Store::open(folder.join("db")).await.unwrap();
    assert_eq!(store.stats().await.unwrap().path, Some(folder.join("db")));
    let mode = |name| folder.join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([".", "db", "db-wal"].map(mode), [0o700, 0o600, 0o600]);
}

#[tokio::test]
async fn an_index_of_another_version_is_rebuilt() {
    let place = Place::new();
    let (user, mut said) = (place.user().await, vec!["Filler."; 70]);
    said[3] = "I bought a cello.";
    talk(&user, "t", &said).await;
    user.memories()
        .insert(fact("Has a cello."), &[])
        .await
        .unwrap();
    drop(user);
    let spoil = "UPDATE search_index SET version = 0; UPDATE entries SET entry = x'ff';
                 DELETE FROM message_postings; DELETE FROM memory_postings";
    place.connect().execute_batch(spoil).unwrap();

    let user = place.user().await;
    let talk = user.open("t").await.unwrap();
    assert_eq!(
        talk.recall(&Query::new("cello"), 70).await.unwrap()[0].turn,
        3
    );
    assert_eq!(
        user.search("cello", &SearchOptions::new(1)).await.unwrap()[0].index,
        3
    );
    assert_eq!(
        user.memories()
            .search("cello", &Filter::at(day(1)), 1)
            .await
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test]
async fn a_write_that_waits_holds_up_neither_the_runtime_nor_reads() {
    let place = Place::new();
    let (user, other) = (place.user().await, place.connect());
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let writer = user.clone();
    let waiting = tokio::spawn(async move { writer.memories().insert(fact("x"), &[]).await });
    for _ in 0..20 {
        assert_eq!(user.stats().await.unwrap().memories, 0);
    }
    other.execute_batch("COMMIT").unwrap();
    assert_eq!(waiting.await.unwrap().unwrap().id.get(), 1);
}
