//! Several calls as one write.

use ctxmem_message::Message;

use super::{ALL, fact, open, refusal, talk, texts, user};

#[tokio::test]
async fn a_transaction_sees_its_own_writes_and_its_handles_outlast_the_commit() {
    let user = user().await;
    let transaction = user.transaction().unwrap();
    assert!(transaction.user().open("t").await.is_err());
    let inner = transaction.user().transaction().unwrap();
    let talk = talk(inner.user(), "t", &["one"]).await;
    inner.commit().await.unwrap();
    assert_eq!(transaction.user().stats().await.unwrap().messages, 1);
    transaction.commit().await.unwrap();

    talk.append(Some(1), &[Message::user("two")]).await.unwrap();
    let stored = user.open("t").await.unwrap().messages(ALL).await.unwrap();
    assert_eq!(texts(&stored), ["one", "two"]);
}

#[tokio::test]
async fn a_transaction_that_is_dropped_or_fails_stores_nothing() {
    let store = open().await;
    let user = store.user("ada").unwrap();

    let dropped = user.transaction().unwrap();
    let orphan = talk(dropped.user(), "t", &["one"]).await;
    dropped
        .user()
        .memories()
        .insert(fact("One."), &[])
        .await
        .unwrap();
    drop(dropped);
    assert!(
        refusal(orphan.set_state("late"))
            .await
            .contains("rolled back")
    );

    let failed = user.transaction().unwrap();
    talk(failed.user(), "t", &["one"]).await;
    assert!(
        refusal(failed.user().create(Some("t")))
            .await
            .contains("exists already")
    );
    assert!(refusal(failed.commit()).await.contains("rolled back"));

    let outer = user.transaction().unwrap();
    talk(outer.user(), "t", &["one"]).await;
    drop(outer.user().transaction().unwrap());
    assert!(refusal(outer.commit()).await.contains("rolled back"));

    assert!(store.users().await.unwrap().is_empty());
    talk(&user, "t", &["The lock is free again."]).await;
}
