//! Conversations, their messages, caches and artifacts.

use ctxmem_budget::Counter;
use ctxmem_message::{Message, ToolCall, Transcript};
use ctxmem_store::{Error, Scope, Source, limits};

use super::{ALL, day, fact, refusal, talk, texts, user};

#[tokio::test]
async fn messages_come_back_exactly() {
    let request = r#"{"system": "Be brief.", "messages": [
        {"role": "user", "content": "预算\u0000 <|endoftext|>", "extra": [1.5, null]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "ls", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "is_error": true}]}]}"#;
    let mut messages = Transcript::parse(request.as_bytes())
        .unwrap()
        .messages()
        .to_vec();
    messages.push(
        Message::user("Go on.")
            .with_name("Ada")
            .with_timestamp(day(1))
            .with_pinned(true),
    );
    let talk = user().await.import(None, messages.clone()).await.unwrap();

    assert_eq!(talk.messages(ALL).await.unwrap(), messages);
    assert_eq!(talk.messages(3..99).await.unwrap(), messages[3..]);
    assert_eq!(talk.messages(usize::MAX..usize::MAX).await.unwrap(), []);
    assert_eq!(talk.pins().await.unwrap(), [4]);
    let info = talk.info().await.unwrap();
    let tokens: usize = messages
        .iter()
        .map(|m| Counter::default().message(m).total())
        .sum();
    assert_eq!((info.messages, info.tokens), (5, tokens));
    assert_eq!(info.title, "预算 <|endoftext|>");
}

#[tokio::test]
async fn a_long_title_is_cut_to_one_line() {
    let talk = talk(
        &user().await,
        "t",
        &[" ", &"one\n two ".repeat(20), "later"],
    )
    .await;
    assert_eq!(
        talk.info().await.unwrap().title,
        format!("{}one…", "one two ".repeat(7))
    );
}

#[tokio::test]
async fn of_racing_appends_at_one_length_one_wins() {
    let talk = talk(&user().await, "t", &["first"]).await;
    let mut racers = tokio::task::JoinSet::new();
    for talk in vec![talk.clone(); 8] {
        racers.spawn(async move { talk.append(Some(1), &[Message::user("next")]).await });
    }
    let results = racers.join_all().await;
    let lost = |result: &&_| {
        matches!(
            result,
            Err(Error::Conflict {
                expected: 1,
                actual: 2
            })
        )
    };
    assert_eq!(results.iter().filter(lost).count(), 7);
    assert_eq!(texts(&talk.messages(ALL).await.unwrap()), ["first", "next"]);
}

#[tokio::test]
async fn a_tool_result_comes_with_its_call_and_the_last_time() {
    let calls = ["a", "b"].map(|id| ToolCall::new(id, "read", "{}"));
    let messages = [
        Message::user("No time."),
        Message::user("Read both.").with_timestamp(day(3)),
        Message::assistant("").with_tool_calls(calls.into()),
        Message::tool_result("a", "one"),
        Message::tool_result("b", "two"),
    ];
    let talk = user()
        .await
        .import(None, messages[..3].to_vec())
        .await
        .unwrap();
    talk.append(None, &messages[3..]).await.unwrap();
    let logged = talk.messages_at(&[4, 0, 4, 77]).await.unwrap();
    let found: Vec<_> = logged
        .iter()
        .map(|logged| (logged.index, logged.time.map(|time| time.timestamp())))
        .collect();
    assert_eq!(
        found,
        [
            (0, None),
            (2, Some(day(3))),
            (3, Some(day(3))),
            (4, Some(day(3)))
        ]
    );
    assert!(
        logged
            .iter()
            .all(|logged| logged.message == messages[logged.index])
    );
}

#[tokio::test]
async fn a_pin_raises_the_revision_and_stale_caches_are_dropped() {
    let talk = talk(&user().await, "t", &["a"]).await;
    talk.put_snapshot(0, 7, b"old").await.unwrap();
    talk.put_summary(0, u128::MAX, "kept").await.unwrap();
    talk.append(None, &[Message::user("b")]).await.unwrap();
    talk.set_pinned(1, false).await.unwrap();
    assert_eq!(talk.snapshot(7).await.unwrap().unwrap(), b"old");

    talk.set_pinned(1, true).await.unwrap();
    talk.put_snapshot(0, 7, b"stale").await.unwrap();
    talk.put_summary(0, 7, "stale").await.unwrap();
    assert_eq!(talk.info().await.unwrap().revision, 1);
    assert_eq!(talk.snapshot(7).await.unwrap(), None);
    assert_eq!(talk.summary(7).await.unwrap(), None);
    assert_eq!(talk.summary(u128::MAX).await.unwrap().unwrap(), "kept");
}

#[tokio::test]
async fn conversations_are_listed_by_activity() {
    let user = user().await;
    let first = talk(&user, "first", &[]).await;
    let unnamed = user.create(None).await.unwrap();
    talk(&user, "last", &[]).await;
    first.append(None, &[Message::user("hello")]).await.unwrap();

    let all = user.conversations(0, usize::MAX).await.unwrap();
    let names: Vec<_> = all.iter().map(|info| &info.name).collect();
    assert_eq!(names, ["first", "last", unnamed.name()]);
    assert_eq!(user.conversations(1, 1).await.unwrap(), all[1..2]);
    assert_eq!(user.open_or_create("first").await.unwrap().id(), first.id());
    assert!(
        refusal(user.create(Some("first")))
            .await
            .contains("exists already")
    );
}

#[tokio::test]
async fn a_deleted_conversation_takes_what_is_its_own() {
    let user = user().await;
    let (memories, talk) = (user.memories(), talk(&user, "t", &["I like tea."]).await);
    let (mut local, mut general) = (fact("Leave this file alone."), fact("Likes tea."));
    local.scope = Scope::Conversation("t".into());
    general.sources.push(Source::new("t", 0, 0..11));
    let ids = memories.import(vec![local, general]).await.unwrap();

    assert_eq!(talk.delete().await.unwrap().erased, super::erases());
    assert_ne!(user.create(Some("t")).await.unwrap().id(), talk.id());
    assert_eq!(
        refusal(talk.info()).await,
        "there is no conversation named \"t\""
    );
    assert!(matches!(
        talk.append(None, &[]).await,
        Err(Error::NoSuchConversation(_))
    ));
    assert_eq!(refusal(memories.get(ids[0])).await, "there is no memory 1");
    assert_eq!(refusal(memories.get(ids[1])).await, "there is no memory 2");
}

#[tokio::test]
async fn artifacts_have_versions() {
    let talk = talk(&user().await, "t", &[]).await;
    let mut stored = Vec::new();
    for (name, description, content) in [
        ("a.rs", "first", "one\ntwo\n"),
        ("log", "a log", ""),
        ("a.rs", "again", "one\ntwo\n"),
        ("a.rs", "edited", "预\0算"),
    ] {
        let info = talk.put_artifact(name, description, content).await.unwrap();
        stored.push((info.number, info.version, info.lines, info.bytes));
    }
    assert_eq!(
        stored,
        [(1, 1, 2, 8), (2, 1, 0, 0), (1, 1, 2, 8), (1, 2, 1, 7)]
    );

    let (old, new) = (
        talk.artifact(1, Some(1)).await.unwrap(),
        talk.artifact(1, None).await.unwrap(),
    );
    assert_eq!(
        (
            &*old.content,
            &*old.info.description,
            old.info.latest_version
        ),
        ("one\ntwo\n", "again", 2)
    );
    assert_eq!(new.content, "预\0算");
    let log = talk.artifact(2, None).await.unwrap();
    assert_eq!(talk.artifacts().await.unwrap(), [new.info, log.info]);
    assert_eq!(
        refusal(talk.artifact(1, Some(3))).await,
        "there is no artifact 1 with version 3"
    );
}

#[tokio::test]
async fn bad_input_is_refused_and_nothing_of_it_is_kept() {
    let user = user().await;
    let talk = talk(&user, "t", &["a"]).await;
    let over = |limit: usize| "x".repeat(limit + 1);
    let batch = vec![
        Message::user("fine"),
        Message::user(over(limits::MESSAGE_BYTES)),
    ];
    let refusals = [
        (refusal(user.create(Some(""))).await, "name is empty"),
        (
            refusal(user.create(Some("a\nb"))).await,
            "control character",
        ),
        (
            refusal(user.open(&over(limits::NAME_BYTES))).await,
            "1025 bytes, and the limit is 1024",
        ),
        (
            refusal(talk.append(None, &batch)).await,
            "a message is too large",
        ),
        (
            refusal(user.import(Some("u"), batch)).await,
            "a message is too large",
        ),
        (
            refusal(talk.set_state(&over(limits::STATE_BYTES))).await,
            "state is too large",
        ),
        (
            refusal(talk.put_artifact("a", "", &over(limits::ARTIFACT_BYTES))).await,
            "too large",
        ),
        (refusal(talk.settle("done", 2)).await, "no message 2"),
        (
            refusal(talk.set_pinned(usize::MAX, true)).await,
            "the conversation has 1",
        ),
    ];
    for (said, expected) in refusals {
        assert!(said.contains(expected), "{said}");
    }
    let stats = user.stats().await.unwrap();
    assert_eq!(
        (stats.conversations, stats.messages, stats.artifacts),
        (1, 1, 0)
    );
    assert_eq!(talk.info().await.unwrap().state, "");
}

#[tokio::test]
async fn the_newest_snapshots_are_kept_and_go_only_to_a_whole_fork() {
    let talk = talk(&user().await, "t", &["a"]).await;
    talk.checkpoint(Some("early")).await.unwrap();
    talk.append(None, &[Message::user("b")]).await.unwrap();
    for key in [1, 2, 3, 4, 1, u64::MAX] {
        talk.put_snapshot(0, key, key.to_le_bytes()).await.unwrap();
    }
    let (whole, early) = (
        talk.fork(None, None).await.unwrap(),
        talk.fork(Some("early"), None).await.unwrap(),
    );
    for (key, is_kept) in [(1, true), (2, false), (3, true), (u64::MAX, true)] {
        assert_eq!(
            whole.snapshot(key).await.unwrap().is_some(),
            is_kept,
            "{key}"
        );
        assert_eq!(early.snapshot(key).await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_conversation_takes_a_free_name_with_all_that_it_holds() {
    let user = user().await;
    let (old, _other) = (
        talk(&user, "old", &["a"]).await,
        talk(&user, "taken", &[]).await,
    );
    old.set_label("colour", "green").await.unwrap();
    assert!(old.rename("taken").await.is_err());
    assert_eq!(old.rename("new").await.unwrap().name(), "new");
    assert!(user.open("old").await.is_err());
    assert_eq!(
        user.open("new")
            .await
            .unwrap()
            .label("colour")
            .await
            .unwrap()
            .unwrap(),
        "green"
    );
}
