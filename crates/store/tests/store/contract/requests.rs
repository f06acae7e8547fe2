//! The request log.

use std::io::Cursor;

use ctxmem_message::{Message, Timestamp};
use ctxmem_store::{
    Conversation, Expiring, IncomingHistory, LoggedRequest, RequestFilter, RequestOrigin,
    RequestOutcome, RequestSource, User,
};

use super::transfer::exported;
use super::{day, forgetting, open, refusal, talk, user};
use crate::sample::request;

async fn origin(conversation: &Conversation) -> Option<RequestOrigin> {
    Some(RequestOrigin {
        conversation: conversation.id(),
        revision: conversation.info().await.unwrap().revision,
    })
}

fn named(id: &str) -> LoggedRequest {
    LoggedRequest {
        id: id.into(),
        ..request()
    }
}

/// The figures of [`request`], and none of its words.
fn wordless(id: &str) -> LoggedRequest {
    LoggedRequest {
        question: None,
        error: None,
        ..named(id)
    }
}

async fn ids(user: &User, change: impl FnOnce(&mut RequestFilter)) -> Vec<String> {
    let mut filter = RequestFilter::default();
    change(&mut filter);
    let found = user.requests(&filter, 0, 9).await.unwrap();
    found.into_iter().map(|request| request.id).collect()
}

#[tokio::test]
async fn requests_are_listed_newest_first_and_filtered() {
    let store = open().await;
    let user = store.user("ada").unwrap();
    let trip = origin(&talk(&user, "trip", &["Hello"]).await).await;
    let second = LoggedRequest {
        id: "b".into(),
        created: Timestamp::now(),
        source: Some(RequestSource::Chat),
        question: Some("Is 5%_off\0 it?".into()),
        ..LoggedRequest::default()
    };
    user.add_request(named("a"), trip).await.unwrap();
    user.add_request(second, trip).await.unwrap();
    let other = store.user("bo").unwrap();
    other.add_request(named("c"), trip).await.unwrap();
    other.add_request(named("d"), None).await.unwrap();

    assert_eq!(user.request("a").await.unwrap(), named("a"));
    assert_eq!(
        refusal(user.request("d")).await,
        r#"there is no request "d" in the log"#
    );
    assert_eq!(ids(&user, |_| {}).await, ["b", "a"]);
    assert_eq!(
        ids(&user, |f| f.conversation = Some("trip".into())).await,
        ["b", "a"]
    );
    assert_eq!(
        ids(&user, |f| f.source = Some(RequestSource::Chat)).await,
        ["b"]
    );
    assert_eq!(
        ids(&user, |f| f.outcome = Some(RequestOutcome::Running)).await,
        ["b"]
    );
    assert_eq!(ids(&user, |f| f.since = Some(day(2))).await, ["b"]);
    assert_eq!(ids(&user, |f| f.run = Some("run-1".into())).await, ["a"]);
    assert_eq!(
        ids(&user, |f| f.project = Some("music".into())).await,
        ["a"]
    );
    assert_eq!(ids(&user, |f| f.text = Some("STRINGS".into())).await, ["a"]);
    for plain in ["%", "_", "%_off"] {
        assert_eq!(ids(&user, |f| f.text = Some(plain.into())).await, ["b"]);
    }
}

#[tokio::test]
async fn a_request_that_never_ended_is_not_running_for_ever() {
    let user = user().await;
    let running = LoggedRequest {
        outcome: RequestOutcome::Running,
        ..named("a")
    };
    user.add_request(running, None).await.unwrap();
    assert_eq!(
        ids(&user, |f| f.outcome = Some(RequestOutcome::Unknown)).await,
        ["a"]
    );
    user.update_request(named("a"), None).await.unwrap();
    assert_eq!(
        user.request("a").await.unwrap().outcome,
        RequestOutcome::Failed
    );
}

#[tokio::test]
async fn forgetting_takes_the_words_out_of_the_log_and_a_slow_request_does_not_bring_them_back() {
    let user = user().await;
    let before = origin(&talk(&user, "trip", &["Which strings?"]).await).await;
    user.add_request(named("a"), before).await.unwrap();
    let forgetting = forgetting(&[], "strings");
    user.memories().forget(forgetting).await.unwrap();
    assert_eq!(user.request("a").await.unwrap(), wordless("a"));

    user.update_request(named("a"), before).await.unwrap();
    user.add_request(named("b"), before).await.unwrap();
    for id in ["a", "b"] {
        assert_eq!(user.request(id).await.unwrap(), wordless(id));
    }
}

#[tokio::test]
async fn the_figures_of_a_request_outlast_its_conversation_but_not_its_user() {
    let store = open().await;
    let user = store.user("ada").unwrap();
    let deleted = talk(&user, "trip", &["Hello"]).await;
    let history = IncomingHistory::new(vec![Message::user("Hi")]).private();
    let expired = user.record(history).await.unwrap().conversation;
    let (first, second) = (origin(&deleted).await, origin(&expired).await);
    user.add_request(named("a"), first).await.unwrap();
    user.add_request(named("b"), second).await.unwrap();

    deleted.delete().await.unwrap();
    assert_eq!(
        store
            .expire(Expiring::NoAccount, Timestamp::now())
            .await
            .unwrap(),
        1
    );
    for (id, project) in [("a", None), ("b", Some("music".into()))] {
        let expected = LoggedRequest {
            conversation: None,
            project,
            ..wordless(id)
        };
        assert_eq!(user.request(id).await.unwrap(), expected);
    }

    user.delete().await.unwrap();
    user.add_request(named("late"), first).await.unwrap();
    assert!(!user.exists().await.unwrap());
    user.create(None).await.unwrap();
    assert!(ids(&user, |_| {}).await.is_empty());
}

#[tokio::test]
async fn requests_are_exported_and_imported_once() {
    let (from, to) = (open().await, open().await);
    let user = from.user("ada").unwrap();
    user.add_request(named("a"), None).await.unwrap();
    user.add_request(named("b"), None).await.unwrap();
    let export = exported(&from, Some("ada")).await;
    for _ in 0..2 {
        to.import(Cursor::new(export.clone())).await.unwrap();
    }
    assert_eq!(ids(&to.user("ada").unwrap(), |_| {}).await, ["b", "a"]);
    assert_eq!(exported(&to, None).await, export);
}
