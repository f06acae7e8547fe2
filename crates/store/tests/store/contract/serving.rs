//! Receipts and leases.

use std::time::Duration;

use super::{fact, forgetting, open, refusal, talk, user};

const HOUR: Duration = Duration::from_secs(3_600);

#[tokio::test]
async fn the_newest_receipts_are_kept_for_their_user() {
    let store = open().await;
    let (ada, bo) = (store.user("ada").unwrap(), store.user("bo").unwrap());
    let (long, short) = (
        talk(&ada, "long", &["A"]).await,
        talk(&ada, "short", &["B"]).await,
    );
    short
        .put_receipt(0, "only", "first".into(), Vec::new())
        .await
        .unwrap();
    for number in 0..55 {
        long.put_receipt(0, &format!("r{number}"), "{}".into(), Vec::new())
            .await
            .unwrap();
    }
    short
        .put_receipt(0, "only", "second".into(), Vec::new())
        .await
        .unwrap();
    assert_eq!(ada.receipt("only").await.unwrap().body, "second");
    assert_eq!(ada.receipts(None, 0, 99).await.unwrap().len(), 51);
    let page = ada.receipts(Some("long"), 48, 9).await.unwrap();
    assert_eq!(
        Vec::from_iter(page.iter().map(|receipt| &*receipt.id)),
        ["r6", "r5"]
    );
    assert!(refusal(bo.receipt("only")).await.contains("no receipt"));
    assert!(bo.receipts(None, 0, 9).await.unwrap().is_empty());
}

#[tokio::test]
async fn no_receipt_outlasts_forgetting() {
    let user = user().await;
    let home = user
        .memories()
        .insert(fact("I live in Porto."), &[])
        .await
        .unwrap();
    // The memory was shown in this conversation, and never said in it.
    let other = talk(&user, "other", &["Where do I live?"]).await;
    other
        .put_receipt(0, "before", "Porto".into(), Vec::new())
        .await
        .unwrap();
    user.memories()
        .forget(forgetting(&[home.id], "Porto"))
        .await
        .unwrap();
    other
        .put_receipt(0, "slow", "Porto".into(), Vec::new())
        .await
        .unwrap();
    assert_eq!(user.receipts(None, 0, 9).await.unwrap(), []);
}

#[tokio::test]
async fn a_lease_has_one_holder_until_it_ends() {
    let user = user().await;
    let (one, other) = (
        talk(&user, "one", &[]).await,
        talk(&user, "other", &[]).await,
    );
    assert!(one.lease("a", HOUR).await.unwrap());
    assert!(!one.lease("b", HOUR).await.unwrap());
    assert!(
        !one.lease("b", Duration::ZERO).await.unwrap(),
        "nor can another give it up"
    );
    assert!(other.lease("b", HOUR).await.unwrap());
    assert!(one.lease("a", HOUR).await.unwrap());
    assert!(one.lease("a", Duration::ZERO).await.unwrap());
    assert!(one.lease("b", HOUR).await.unwrap());
}
