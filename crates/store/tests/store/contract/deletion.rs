//! Deleting conversations with their branches, and users.

use ctxmem_message::Message;
use ctxmem_store::{
    Action, Conversation, Event, Filter, IncomingHistory, Memory, Order, SearchOptions, Source,
    User, UserStats,
};

use super::{day, erases, fact, open, refusal, talk, user};
use crate::sample;

/// Says `text` in `talk`, and stores it as a memory from there.
async fn learn(user: &User, talk: &Conversation, text: &str) -> Memory {
    let length = talk.append(None, &[Message::user(text)]).await.unwrap();
    let mut memory = fact(text);
    memory
        .sources
        .push(Source::new(talk.name(), length - 1, 0..text.len()));
    user.memories().insert(memory, &[]).await.unwrap()
}

async fn remembered(user: &User) -> Vec<String> {
    let (memories, current) = (user.memories(), Filter::at(day(1)));
    let all = memories.list(&current, Order::Oldest, 0, 9).await.unwrap();
    all.into_iter().map(|memory| memory.text).collect()
}

async fn names(user: &User) -> Vec<String> {
    let all = user.conversations(0, 99).await.unwrap();
    let mut names = Vec::from_iter(all.into_iter().map(|info| info.name));
    names.sort();
    names
}

/// `t` has one message, and its branches `t.1` and `t.2` one more each.
async fn gone_back_twice(user: &User) -> Conversation {
    let mut talk = talk(user, "t", &[]).await;
    learn(user, &talk, "Shared otter.").await;
    talk.checkpoint(Some("mark")).await.unwrap();
    for text in ["First otter.", "Second otter."] {
        learn(user, &talk, text).await;
        talk = talk.go_back("mark").await.unwrap().conversation;
    }
    talk
}

#[tokio::test]
async fn branches_go_with_their_conversation_and_what_the_user_named_stays() {
    let user = user().await;
    let talk = gone_back_twice(&user).await;
    talk.fork(None, Some("t.3")).await.unwrap();
    user.open("t.2")
        .await
        .unwrap()
        .rename("saved")
        .await
        .unwrap();
    user.open("t.1")
        .await
        .unwrap()
        .go_back("mark")
        .await
        .unwrap();

    let deleted = talk.rename("u").await.unwrap().delete().await.unwrap();
    assert_eq!(deleted.conversations, ["t.1", "t.1.1", "u"]);
    assert_eq!((deleted.memories, deleted.erased), (2, erases()));
    assert_eq!(names(&user).await, ["saved", "t.3"]);
    assert_eq!(remembered(&user).await, ["Second otter."]);
}

#[tokio::test]
async fn a_branch_alone_takes_only_what_was_said_after_the_parting() {
    let user = user().await;
    gone_back_twice(&user).await;
    user.open("t.1").await.unwrap().delete().await.unwrap();
    assert_eq!(names(&user).await, ["t", "t.2"]);
    assert_eq!(remembered(&user).await, ["Shared otter.", "Second otter."]);
}

#[tokio::test]
async fn a_search_can_leave_out_what_the_user_went_back_from() {
    let user = user().await;
    gone_back_twice(&user).await;
    let found = async |options: SearchOptions| {
        let found = user.search("otter", &options).await.unwrap();
        let mut names = Vec::from_iter(found.into_iter().map(|found| found.conversation));
        names.sort();
        names.dedup();
        names
    };
    let (all, first) = (SearchOptions::new(9), user.open("t.1").await.unwrap());
    assert_eq!(found(all.clone()).await, ["t", "t.1", "t.2"]);
    assert_eq!(found(all.clone().without_abandoned(None)).await, ["t"]);
    assert_eq!(
        found(all.clone().without_abandoned(Some(first.id()))).await,
        ["t", "t.1"]
    );
    user.open("t.2").await.unwrap().delete().await.unwrap();
    assert_eq!(found(all.without_abandoned(None)).await, ["t"]);
}

#[tokio::test]
async fn all_that_was_resent_under_a_name_goes_with_it() {
    let user = user().await;
    let long = Vec::from_iter((0..10).map(|number| format!("Line {number}.")));
    let edited = [&long[..9], &["Another end.".into()]].concat();
    for texts in [
        &long[..],
        &edited,
        &edited[..1],
        &["Nothing in common.".into()],
    ] {
        let incoming = IncomingHistory::new(texts.iter().map(Message::user).collect());
        user.record(incoming.named("t")).await.unwrap();
    }
    user.open("t").await.unwrap().delete().await.unwrap();
    assert_eq!(user.stats().await.unwrap(), UserStats::default());
}

#[tokio::test]
async fn a_models_wording_and_reason_go_with_the_message_that_they_tell_of() {
    let user = user().await;
    let (a, b) = (
        talk(&user, "a", &[]).await,
        talk(&user, "b", &["Hi. I play the cello."]).await,
    );
    let mut memory = learn(&user, &a, "Since Ghent, cello is my life.").await;
    memory.text = "Has played cello since Ghent.".into();
    memory.sources.push(Source::new("b", 0, 4..21));
    memory.history = vec![
        Event::new(day(0), Action::Added, "began in Ghent")
            .with_text("Since Ghent, cello is my life."),
        Event::new(day(0), Action::Merged, "it is already known"),
    ];
    user.memories().update(&memory).await.unwrap();
    b.put_receipt(0, "quotes", format!("{:?}", memory.text), Vec::new())
        .await
        .unwrap();
    b.put_receipt(0, "other", "{}".into(), Vec::new())
        .await
        .unwrap();

    assert_eq!(a.delete().await.unwrap().memories, 0);
    let kept = user.memories().get(memory.id).await.unwrap();
    assert_eq!(
        (&*kept.text, &kept.history[1]),
        ("I play the cello.", &memory.history[1])
    );
    assert!(!format!("{kept:?}").contains("Ghent"));
    assert!(
        user.memories()
            .search("Ghent", &Filter::at(day(1)), 9)
            .await
            .unwrap()
            .is_empty()
    );
    b.put_receipt(0, "late", format!("{:?}", memory.text), Vec::new())
        .await
        .unwrap();
    let receipts = user.receipts(None, 0, 9).await.unwrap();
    assert_eq!(
        Vec::from_iter(receipts.iter().map(|receipt| &receipt.id)),
        ["other"]
    );
}

#[tokio::test]
async fn memories_that_are_kept_outlast_their_other_sources_too() {
    let user = user().await;
    let (a, b) = (
        talk(&user, "a", &[]).await,
        talk(&user, "b", &["I row."]).await,
    );
    learn(&user, &a, "I sail.").await;
    let mut twice = learn(&user, &a, "I row.").await;
    twice.sources.push(Source::new("b", 0, 0..6));
    user.memories().update(&twice).await.unwrap();

    assert_eq!(a.delete_keeping_memories().await.unwrap().memories, 0);
    b.delete().await.unwrap();
    assert_eq!(remembered(&user).await, ["I sail.", "I row."]);
}

#[tokio::test]
async fn a_deleted_user_is_gone_and_the_others_are_whole() {
    let store = open().await;
    let (ada, adam) = (store.user("ada").unwrap(), store.user("adam").unwrap());
    sample::fill(&adam).await;
    sample::fill(&ada).await;
    let trip = ada.open("trip").await.unwrap();

    let deleted = ada.delete().await.unwrap();
    assert_eq!(deleted.conversations, ["trip", "fork", "proxied"]);
    assert_eq!((deleted.memories, deleted.erased), (2, erases()));
    assert!(trip.append(None, &[Message::user("Late.")]).await.is_err());
    assert_eq!(store.users().await.unwrap(), ["adam"]);
    assert_eq!(
        refusal(ada.delete()).await,
        "the user \"ada\" has stored nothing"
    );
    sample::assert_caches(&adam).await;
    sample::assert_whole(&adam).await;

    assert_eq!(
        ada.memories()
            .insert(fact("Anew."), &[])
            .await
            .unwrap()
            .id
            .get(),
        1
    );
    assert_eq!(
        ada.memories()
            .tombstones()
            .await
            .unwrap()
            .get(&7)
            .map(|stone| stone.at),
        None
    );
}
