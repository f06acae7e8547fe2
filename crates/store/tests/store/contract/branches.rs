//! Checkpoints, forks and going back.

use ctxmem_message::Message;
use ctxmem_store::{Filter, Order, Scope, Source, limits};

use super::{ALL, day, fact, refusal, talk, texts, user};

#[tokio::test]
async fn a_fork_has_what_there_was_at_the_checkpoint() {
    let talk = talk(&user().await, "t", &["one", "two"]).await;
    talk.set_project(Some("kiln")).await.unwrap();
    talk.settle("early", 1).await.unwrap();
    talk.put_artifact("a", "", "v1").await.unwrap();
    talk.put_summary(0, 5, "summary").await.unwrap();
    let (checkpoint, then) = (
        talk.checkpoint(None).await.unwrap(),
        talk.info().await.unwrap(),
    );

    talk.put_artifact("a", "", "v2").await.unwrap();
    talk.put_artifact("b", "", "new").await.unwrap();
    talk.append(None, &[Message::user("three")]).await.unwrap();
    talk.settle("late", 3).await.unwrap();
    talk.checkpoint(Some("late")).await.unwrap();
    talk.put_vectors(
        "m",
        0,
        (0..3).map(|at| (at, vec![(0..3, vec![1.0])])).collect(),
    )
    .await
    .unwrap();

    let fork = talk.fork(Some(&checkpoint.name), Some("f")).await.unwrap();
    let info = fork.info().await.unwrap();
    assert_eq!(
        (&*info.state, info.fresh_start, &*info.title, info.tokens),
        ("early", 1, "one", then.tokens)
    );
    assert_eq!(
        (info.project.as_deref(), info.forked_from.as_deref()),
        (Some("kiln"), Some("t"))
    );
    talk.delete().await.unwrap();
    fork.append(Some(2), &[Message::user("other")])
        .await
        .unwrap();

    assert_eq!(
        texts(&fork.messages(ALL).await.unwrap()),
        ["one", "two", "other"]
    );
    assert_eq!(fork.checkpoints().await.unwrap(), [checkpoint]);
    assert_eq!(fork.artifacts().await.unwrap().len(), 1);
    assert_eq!(fork.artifact(1, None).await.unwrap().content, "v1");
    assert_eq!(fork.summary(5).await.unwrap().unwrap(), "summary");
    assert_eq!(fork.nearest("m", &[1.0], 9, 9).await.unwrap().len(), 2);
    assert_eq!(
        fork.unembedded("m", 9).await.unwrap(),
        [(2, Message::user("other"))]
    );
}

#[tokio::test]
async fn going_back_sets_the_rest_aside_and_takes_the_memories_of_then() {
    let user = user().await;
    let (memories, talk) = (user.memories(), talk(&user, "t", &["Use tabs."]).await);
    let scoped = |text, message| {
        let mut memory = fact(text);
        memory.scope = Scope::Conversation("t".into());
        memory.sources.push(Source::new("t", message, 0..3));
        memory
    };
    let tabs = memories.insert(scoped("tabs", 0), &[]).await.unwrap();
    talk.checkpoint(Some("before")).await.unwrap();
    talk.append(None, &[Message::user("Use spaces.")])
        .await
        .unwrap();
    memories
        .insert(scoped("spaces", 1), &[tabs.id])
        .await
        .unwrap();
    user.create(Some("t.1")).await.unwrap();

    let went = talk.go_back("before").await.unwrap();
    assert_eq!(
        (&*went.set_aside, &*talk.info().await.unwrap().name),
        ("t.2", "t.2")
    );
    assert_eq!(user.open("t").await.unwrap().id(), went.conversation.id());
    assert_eq!(
        texts(&went.conversation.messages(ALL).await.unwrap()),
        ["Use tabs."]
    );
    assert_eq!(talk.messages(ALL).await.unwrap().len(), 2);
    for (name, text) in [("t", "tabs"), ("t.2", "spaces")] {
        let visible = Filter::at(day(1)).visible_from(Some(name), None);
        let found = memories.list(&visible, Order::Newest, 0, 9).await.unwrap();
        let found: Vec<_> = found
            .iter()
            .map(|m| (&*m.text, &*m.sources[0].conversation))
            .collect();
        assert_eq!(found, [(text, name)]);
    }
}

#[tokio::test]
async fn names_are_never_shared_or_too_long() {
    let user = user().await;
    let name = "名".repeat(limits::NAME_BYTES / 3);
    let talk = talk(&user, &name, &[]).await;
    talk.checkpoint(Some("2")).await.unwrap();
    assert_eq!(talk.checkpoint(None).await.unwrap().name, "3");
    assert!(
        refusal(talk.checkpoint(Some("2")))
            .await
            .contains("exists already")
    );
    assert!(
        refusal(talk.fork(None, Some(&name)))
            .await
            .contains("exists already")
    );
    assert_eq!(
        refusal(talk.go_back("9")).await,
        "there is no checkpoint named \"9\""
    );

    let set_aside = talk.go_back("2").await.unwrap().set_aside;
    assert_eq!(user.open(&set_aside).await.unwrap().id(), talk.id());
}
