//! Memories as records.

use ctxmem_message::Timestamp;
use ctxmem_store::{Action, Event, Filter, Kind, Memory, MemoryId, Order, Scope, Source, limits};

use super::{day, fact, refusal, talk, user};

fn with(text: &str, change: impl FnOnce(&mut Memory)) -> Memory {
    let mut memory = fact(text);
    change(&mut memory);
    memory
}

#[tokio::test]
async fn every_field_survives_the_store_and_json() {
    let user = user().await;
    talk(&user, "a:b", &["hello"]).await;
    let mut memory = Memory::new("不吃花生", Kind::Preference, day(1));
    memory.scope = "conversation:a:b".parse().unwrap();
    (memory.subject, memory.importance, memory.pinned) = (Some("diet".into()), 0.7, true);
    (memory.said, memory.updated, memory.last_used) = (Timestamp::MIN, day(2), day(3));
    (memory.uses, memory.expires) = (3, Some(Timestamp::MAX));
    (memory.speaker, memory.held_from) = (Some("Li".into()), Some(day(0)));
    memory.sources = vec![Source::new("a:b", 0, 1..4), Source::new("unknown", 0, 0..1)];
    memory.history = vec![Event::new(day(1), Action::Merged, "said again").with_text("no peanuts")];

    let stored = user.memories().insert(memory.clone(), &[]).await.unwrap();
    memory.id = "1".parse().unwrap();
    memory.sources.pop();
    assert_eq!(stored, memory);
    let json = serde_json::to_string(&stored).unwrap();
    assert_eq!(serde_json::from_str::<Memory>(&json).unwrap(), memory);

    (memory.text, memory.scope) = ("No nuts.".into(), Scope::Project("kiln".into()));
    memory
        .history
        .push(Event::new(day(4), Action::Edited, "by hand"));
    user.memories().update(&memory).await.unwrap();
    assert_eq!(user.memories().get(memory.id).await.unwrap(), memory);
}

#[tokio::test]
async fn a_superseded_memory_is_history() {
    let memories = user().await.memories();
    let porto = memories
        .insert(fact("I live in Porto."), &[])
        .await
        .unwrap();
    let lisbon = memories
        .insert(fact("I live in Lisbon."), &[porto.id])
        .await
        .unwrap();
    let ghent = memories
        .insert(fact("I live in Ghent."), &[lisbon.id, porto.id])
        .await
        .unwrap();

    let found = memories
        .search("Where do I live?", &Filter::at(day(1)), 9)
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(|found| &found.memory)),
        [&ghent]
    );
    let before = memories.predecessors(ghent.id).await.unwrap();
    let links = before
        .iter()
        .map(|m| (m.id, m.superseded_by, m.history.len(), m.history[0].action));
    let expected = [(lisbon.id, ghent.id), (porto.id, lisbon.id)];
    assert!(links.eq(expected.map(|(id, by)| (id, Some(by), 1, Action::Superseded))));
    assert_eq!(
        memories
            .remove(&[ghent.id, MemoryId::new(u64::MAX)])
            .await
            .unwrap(),
        3
    );
}

#[tokio::test]
async fn filters_and_orders() {
    let user = user().await;
    talk(&user, "t", &[]).await;
    let (memories, now) = (user.memories(), || Filter::at(day(5)));
    let all = vec![
        with("newest", |m| {
            (m.created, m.subject) = (day(2), Some("home".into()))
        }),
        with("rule", |m| {
            (m.kind, m.pinned, m.importance) = (Kind::Rule, true, 0.9)
        }),
        with("project", |m| m.scope = Scope::Project("p".into())),
        with("local", |m| m.scope = Scope::Conversation("t".into())),
        with("expired", |m| m.expires = Some(day(5))),
    ];
    let ids = memories.import(all).await.unwrap();
    memories.touch(&ids[1..2], day(4)).await.unwrap();
    for (filter, order, expected) in [
        (now(), Order::Newest, "newest local project rule"),
        (
            now().with_history(),
            Order::Oldest,
            "rule project local expired newest",
        ),
        (now(), Order::LeastRecentlyUsed, "newest project local rule"),
        (now(), Order::MostImportant, "rule newest local project"),
        (now().only_expired(), Order::Newest, "expired"),
        (
            now().visible_from(Some("other"), None),
            Order::Newest,
            "newest rule",
        ),
        (
            now().visible_from(Some("t"), Some("q")),
            Order::Newest,
            "newest local rule",
        ),
        (
            now().visible_from(None, Some("p")).pinned(false),
            Order::Newest,
            "newest project",
        ),
        (
            now().scope(Scope::User).kind(Kind::Fact),
            Order::MostImportant,
            "newest",
        ),
        (
            now().scope(Scope::Project("p".into())),
            Order::Oldest,
            "project",
        ),
        (
            now().scope(Scope::Conversation("t".into())),
            Order::Newest,
            "local",
        ),
        (
            now().scope(Scope::Conversation("other".into())),
            Order::Newest,
            "",
        ),
        (
            now().kind(Kind::Rule).pinned(true),
            Order::MostImportant,
            "rule",
        ),
    ] {
        let listed = memories.list(&filter, order, 0, usize::MAX).await.unwrap();
        assert_eq!(
            Vec::from_iter(listed.iter().map(|m| &*m.text)).join(" "),
            expected
        );
        assert_eq!(memories.count(&filter).await.unwrap(), listed.len());
        let matches = memories
            .search("newest rule project local expired", &filter, 9)
            .await;
        assert_eq!(matches.unwrap().len(), listed.len());
    }
    assert_eq!(
        memories.list(&now(), Order::Oldest, 0, 1).await.unwrap()[0].uses,
        1
    );
    assert_eq!(
        memories.list(&now(), Order::Oldest, 1, 1).await.unwrap()[0].text,
        "project"
    );
    let stats = memories.stats(day(5)).await.unwrap();
    assert_eq!(
        (
            stats.current,
            stats.expired,
            stats.pinned,
            stats.by_kind[&Kind::Fact]
        ),
        (4, 1, 1, 3)
    );
}

#[tokio::test]
async fn an_import_renumbers_successors() {
    let memories = user().await.memories();
    memories.insert(fact("here already"), &[]).await.unwrap();
    let linked = |id, successor: Option<u64>| {
        with("x", |m| {
            (m.id, m.superseded_by) = (MemoryId::new(id), successor.map(MemoryId::new))
        })
    };
    let ids = memories
        .import(vec![
            linked(70, Some(90)),
            linked(90, None),
            linked(5, Some(1)),
        ])
        .await
        .unwrap();
    assert_eq!(
        memories.get(ids[0]).await.unwrap().superseded_by,
        Some(ids[1])
    );
    let orphan = memories.get(ids[2]).await.unwrap();
    let later = memories.insert(fact("later"), &[]).await.unwrap();
    assert!(
        orphan
            .superseded_by
            .is_some_and(|id| id > ids[2] && id < later.id)
    );
}

#[tokio::test]
async fn bad_memories_are_refused_with_their_whole_import() {
    let memories = user().await.memories();
    for (bad, expected) in [
        (fact(" "), "has no text"),
        (
            fact(&"x".repeat(limits::MEMORY_BYTES + 1)),
            "a memory is too large",
        ),
        (with("x", |m| m.importance = f32::NAN), "finite"),
        (
            with("x", |m| m.scope = Scope::Conversation("gone".into())),
            "no conversation",
        ),
        (
            with("x", |m| m.sources.push(Source::new("t", usize::MAX, 0..1))),
            "source",
        ),
    ] {
        let said = refusal(memories.import(vec![fact("fine"), bad])).await;
        assert!(said.contains(expected), "{said}");
    }
    assert_eq!(memories.count(&Filter::at(day(1))).await.unwrap(), 0);
    assert_eq!(
        refusal(memories.update(&fact("x"))).await,
        "there is no memory 0"
    );
    assert!("project:".parse::<Scope>().is_err() && "opinion".parse::<Kind>().is_err());
}
