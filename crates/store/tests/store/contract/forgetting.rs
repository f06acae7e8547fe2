//! What reads see after a forgetting.

use ctxmem_message::Message;
use ctxmem_recall::Query;
use ctxmem_store::{Filter, Forgetting, SearchOptions};

use super::{ALL, day, fact, forgetting, talk, texts, user};

#[tokio::test]
async fn a_hidden_passage_is_gone_from_every_read_but_the_originals() {
    let user = user().await;
    let mut said = vec!["Nothing much."; 70];
    said[0] = "I live in Porto.";
    let (memories, talk) = (user.memories(), talk(&user, "t", &said).await);
    let home = memories.insert(fact("Lives in Porto."), &[]).await.unwrap();
    talk.set_state("Goal: leave Porto").await.unwrap();
    talk.put_artifact("map", "of Porto", "Porto\n")
        .await
        .unwrap();
    talk.checkpoint(Some("c")).await.unwrap();
    talk.put_summary(0, 1, "Porto").await.unwrap();
    talk.put_snapshot(0, 7, b"Porto").await.unwrap();
    talk.put_vectors(
        "m",
        0,
        (0..70).map(|at| (at, vec![(0..5, vec![1.0])])).collect(),
    )
    .await
    .unwrap();

    let forgotten = memories
        .forget(forgetting(&[home.id], "Porto").tombstones(vec![42]))
        .await
        .unwrap();
    assert_eq!(
        (forgotten.memories, forgotten.messages),
        (vec![home.id], vec![("t".into(), 0)])
    );
    assert_eq!(
        (forgotten.states, forgotten.artifacts, forgotten.erased),
        (2, 1, super::erases())
    );
    talk.put_summary(0, 2, "Porto, from a slow writer")
        .await
        .unwrap();

    let fork = talk.fork(Some("c"), None).await.unwrap();
    for talk in [&talk, &fork] {
        let info = talk.info().await.unwrap();
        assert_eq!(
            (&*info.title, &*info.state),
            ("I live in […].", "Goal: leave […]")
        );
        assert_eq!(
            texts(&talk.messages(0..1).await.unwrap()),
            ["I live in […]."]
        );
        assert_eq!(texts(&talk.originals(ALL).await.unwrap()), said);
        assert_eq!(talk.recall(&Query::new("Porto"), 70).await.unwrap(), []);
        assert_eq!(talk.artifact(1, None).await.unwrap().content, "[…]\n");
        assert_eq!(
            (
                talk.summary(1).await.unwrap(),
                talk.summary(2).await.unwrap()
            ),
            (None, None)
        );
        assert_eq!(talk.snapshot(7).await.unwrap(), None);
        assert_eq!(
            talk.unembedded("m", 9).await.unwrap(),
            [(0, Message::user("I live in […]."))]
        );
    }
    assert_eq!(
        user.search("Porto", &SearchOptions::new(9)).await.unwrap(),
        []
    );
    assert_eq!(
        user.search("live", &SearchOptions::new(9))
            .await
            .unwrap()
            .len(),
        2
    );
    let everything = Filter::at(day(1)).with_history();
    assert_eq!(memories.search("Porto", &everything, 9).await.unwrap(), []);
    assert_eq!(
        memories
            .tombstones()
            .await
            .unwrap()
            .get(&42)
            .map(|stone| stone.at),
        Some(day(9))
    );
    assert_eq!(
        memories
            .tombstones()
            .await
            .unwrap()
            .get(&43)
            .map(|stone| stone.at),
        None
    );
}

#[tokio::test]
async fn purging_reaches_what_was_hidden_earlier_and_no_more() {
    let user = user().await;
    let (memories, talk) = (
        user.memories(),
        talk(&user, "t", &["Porto and Ghent"]).await,
    );
    for city in ["Porto", "Ghent"] {
        memories.forget(forgetting(&[], city)).await.unwrap();
    }
    assert_eq!(
        texts(&talk.originals(ALL).await.unwrap()),
        ["Porto and Ghent"]
    );
    memories
        .forget(forgetting(&[], "Porto").purge(true))
        .await
        .unwrap();
    assert_eq!(
        texts(&talk.originals(ALL).await.unwrap()),
        ["[…] and Ghent"]
    );
    assert_eq!(
        memories.purge_hidden().await.unwrap().messages,
        [("t".into(), 0)]
    );
    assert_eq!(texts(&talk.originals(ALL).await.unwrap()), ["[…] and […]"]);
    assert_eq!(talk.info().await.unwrap().revision, 4);
}

#[tokio::test]
async fn forgetting_a_memory_does_not_bring_back_what_it_replaced() {
    let memories = user().await.memories();
    let porto = memories.insert(fact("Porto"), &[]).await.unwrap();
    let lisbon = memories.insert(fact("Lisbon"), &[porto.id]).await.unwrap();
    let ghent = memories.insert(fact("Ghent"), &[lisbon.id]).await.unwrap();
    memories
        .forget(Forgetting::new([lisbon.id], day(1)))
        .await
        .unwrap();
    assert_eq!(
        memories.predecessors(ghent.id).await.unwrap()[0].text,
        "Porto"
    );
    memories
        .forget(Forgetting::new([ghent.id], day(1)))
        .await
        .unwrap();
    let stats = memories.stats(day(1)).await.unwrap();
    assert_eq!((stats.current, stats.superseded), (0, 1));
    assert_eq!(
        memories.insert(fact("Oslo"), &[]).await.unwrap().id.get(),
        4
    );
}

#[tokio::test]
async fn a_forgetting_that_fails_changes_nothing() {
    let user = user().await;
    let (memories, talk) = (user.memories(), talk(&user, "t", &["Porto"]).await);
    let home = memories.insert(fact("Porto"), &[]).await.unwrap();
    talk.set_state("Porto").await.unwrap();
    let failing = forgetting(&[home.id], "Porto").states(|_| panic!("a fault in the caller"));
    assert!(memories.forget(failing).await.is_err());
    assert_eq!(memories.get(home.id).await.unwrap(), home);
    assert_eq!(texts(&talk.messages(ALL).await.unwrap()), ["Porto"]);
}
