//! No user reaches another's data.

use ctxmem_store::{Filter, Forgetting, MemoryId, Order, SearchOptions, UserStats};

use super::{ALL, day, fact, forgetting, open, talk, texts};

#[tokio::test]
async fn users_with_like_names_share_nothing() {
    let (store, everything) = (open().await, Filter::at(day(1)).with_history());
    let (names, first) = (
        ["AL", "al", "al%", "al_ce", "alice", "阿'--"],
        MemoryId::new(1),
    );
    for name in names {
        let (user, text) = (store.user(name).unwrap(), format!("secret of {name}!"));
        let talk = talk(&user, "t", &[&text]).await;
        talk.put_vectors("m", 0, vec![(0, vec![(0..6, vec![1.0])])])
            .await
            .unwrap();
        user.memories().insert(fact(&text), &[]).await.unwrap();
        user.memories()
            .put_vectors("m", vec![(first, text, vec![1.0])])
            .await
            .unwrap();
    }
    let al = store.user("al").unwrap();
    al.memories()
        .forget(forgetting(&[first], "secret").tombstones(vec![1]))
        .await
        .unwrap();
    al.open("t").await.unwrap().delete().await.unwrap();

    for name in names.into_iter().filter(|name| *name != "al") {
        let (user, own) = (store.user(name).unwrap(), [format!("secret of {name}!")]);
        let memories = user.memories();
        assert_eq!(
            texts(&user.open("t").await.unwrap().messages(ALL).await.unwrap()),
            own
        );
        for query in ["secret", "!"] {
            let found = user
                .search(query, &SearchOptions::new(9).similar("m", vec![1.0], 0.5))
                .await;
            assert_eq!(
                Vec::from_iter(found.unwrap().into_iter().map(|found| found.text)),
                own
            );
            let found = memories.search(query, &everything, 9).await.unwrap();
            assert_eq!(
                Vec::from_iter(found.into_iter().map(|found| found.memory.text)),
                own
            );
        }
        assert_eq!(
            memories
                .nearest("m", &[1.0], &everything, 9)
                .await
                .unwrap()
                .len(),
            1
        );
        assert_eq!(
            memories
                .list(&everything, Order::Newest, 0, 9)
                .await
                .unwrap()
                .len(),
            1
        );
        assert_eq!(
            memories
                .tombstones()
                .await
                .unwrap()
                .get(&1)
                .map(|stone| stone.at),
            None
        );
        assert_eq!(user.stats().await.unwrap().messages, 1);
    }
    assert_eq!(store.users().await.unwrap(), names);
    let stats = store.stats().await.unwrap();
    assert_eq!(
        (stats.users, stats.totals.messages, stats.totals.memories),
        (6, 5, 5)
    );
}

#[tokio::test]
async fn a_user_exists_from_the_first_thing_stored() {
    let store = open().await;
    let user = store.user("new").unwrap();
    assert_eq!(user.stats().await.unwrap(), UserStats::default());
    assert_eq!(
        user.memories()
            .search("x", &Filter::at(day(1)), 9)
            .await
            .unwrap(),
        []
    );
    assert_eq!(
        user.memories().remove(&[MemoryId::new(1)]).await.unwrap(),
        0
    );
    assert!(user.open("t").await.is_err() && store.user("").is_err());
    assert!(store.users().await.unwrap().is_empty());
    user.memories()
        .forget(Forgetting::new([], day(1)).tombstones(vec![1]))
        .await
        .unwrap();
    assert_eq!(store.users().await.unwrap(), ["new"]);
}
