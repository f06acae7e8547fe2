//! A database of schema version 1, which every later version must read.

use std::fs;

use ctxmem_store::Store;

use super::Place;
use crate::old_branches;
use crate::sample::{self, fixture};

#[tokio::test]
#[ignore = "writes the fixture, which must not change once its version is released"]
async fn write_v3() {
    let place = Place::new();
    // Small pages keep the file small.
    place
        .connect()
        .execute_batch("PRAGMA page_size = 512; VACUUM")
        .unwrap();
    sample::fill(&place.user().await).await;
    assert_eq!(
        place
            .connect()
            .pragma_query_value(None, "user_version", |row| row.get(0)),
        Ok(3)
    );
    fs::copy(&place.path, fixture("v3.db")).unwrap();
}

fn copy_of(name: &str) -> Place {
    let place = Place::new();
    fs::write(&place.path, fs::read(fixture(name)).unwrap()).unwrap();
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
    let (old, new) = (copy_of("v1.db"), Place::new());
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
async fn v1_is_read_whole() {
    let place = copy_of("v1.db");
    let user = place.user().await;
    assert_eq!(user.memories().tombstones().await.unwrap()[&7].version, 1);
    sample::embed_again(&user).await;
    sample::assert_caches(&user).await;
    sample::assert_request_of_receipt(&user).await;
    sample::assert_whole(&user).await;
}

#[tokio::test]
async fn v2_is_read_whole() {
    let place = copy_of("v2.db");
    let user = place.user().await;
    sample::embed_again(&user).await;
    sample::assert_caches(&user).await;
    sample::assert_request_of_receipt(&user).await;
    sample::assert_whole(&user).await;
}

#[tokio::test]
async fn v3_is_read_whole() {
    let place = copy_of("v3.db");
    let user = place.user().await;
    sample::assert_caches(&user).await;
    sample::assert_request(&user).await;
    sample::assert_whole(&user).await;
}

#[tokio::test]
async fn the_branches_of_v1_are_marked() {
    let place = copy_of("v1.db");
    let rows = old_branches::sql(|hex| format!("x'{hex}'"));
    place.connect().execute_batch(&rows).unwrap();
    old_branches::assert_marked(&Store::open(&place.path).await.unwrap()).await;
}
