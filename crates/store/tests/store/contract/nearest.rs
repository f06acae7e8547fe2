//! Search among more vectors than are rescored, and the account of what has none.

use std::time::Duration;

use ctxmem_message::Message;
use ctxmem_store::{
    Conversation, Coverage, Filter, IncomingHistory, MemoryId, SearchOptions, User,
};

use super::{day, fact, forgetting, open, talk, user};

/// More than a search for one result rescores.
const CROWD: usize = 200;
const QUERY: [f32; 2] = [1.0, 0.0];
const FAR: [f32; 2] = [1.0, 2.0];

async fn embed(talk: &Conversation, vector: impl Fn(usize) -> Vec<f32>) {
    let info = talk.info().await.unwrap();
    let vectors = (0..info.messages).map(|at| (at, vec![(0..1, vector(at))]));
    let stored = talk.put_vectors("m", info.revision, vectors.collect());
    stored.await.unwrap();
}

fn first_is_far(at: usize) -> Vec<f32> {
    Vec::from(if at == 0 { FAR } else { QUERY })
}

async fn nearest(talk: &Conversation, before: usize) -> Vec<usize> {
    let hits = talk.nearest("m", &QUERY, before, 1).await.unwrap();
    hits.iter().map(|hit| hit.turn).collect()
}

async fn remember(user: &User, vectors: &[Vec<f32>]) -> Vec<MemoryId> {
    let facts = vectors.iter().map(|_| fact("a")).collect();
    let ids = user.memories().import(facts).await.unwrap();
    let rows = ids.iter().zip(vectors);
    let rows = rows.map(|(id, vector)| (*id, "a".into(), vector.clone()));
    user.memories()
        .put_vectors("m", rows.collect())
        .await
        .unwrap();
    ids
}

#[tokio::test]
async fn the_best_are_those_of_an_exact_search_even_if_all_vectors_point_one_way() {
    for (dimensions, lean) in [(95, 0.0), (384, 0.5)] {
        let mut random = fastrand::Rng::with_seed(7);
        let mut vector = || Vec::from_iter((0..dimensions).map(|_| random.f32() - 0.5 + lean));
        let (vectors, query) = (Vec::from_iter((0..600).map(|_| vector())), vector());
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let cosine =
            |at: &usize| dot(&vectors[*at], &query) / dot(&vectors[*at], &vectors[*at]).sqrt();
        let mut exact = Vec::from_iter(0..vectors.len());
        exact.sort_by(|a, b| cosine(b).total_cmp(&cosine(a)));
        exact.truncate(10);

        let user = user().await;
        let talk = talk(&user, "t", &["a"; 600]).await;
        embed(&talk, |at| vectors[at].clone()).await;
        let hits = talk.nearest("m", &query, usize::MAX, 10).await.unwrap();
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.turn)), exact);

        let (ids, now) = (remember(&user, &vectors).await, Filter::at(day(1)));
        let found = user
            .memories()
            .nearest("m", &query, &now, 10)
            .await
            .unwrap();
        assert!(
            found
                .iter()
                .map(|hit| hit.memory.id)
                .eq(exact.iter().map(|&at| ids[at]))
        );

        let in_timeline = user.timeline(None, None, move |all| all.nearest("m", &query, 10));
        assert_eq!(in_timeline.await.unwrap(), hits);
    }
}

/// A code that outlived its vector would take the place of the one passage that is left.
#[tokio::test]
async fn no_code_outlives_forgetting_an_edit_or_the_end_of_a_fork() {
    let user = user().await;
    let talk = talk(&user, "t", &["far"]).await;
    talk.checkpoint(Some("early")).await.unwrap();
    let crowd = vec![Message::user("secret"); CROWD];
    talk.append(None, &crowd).await.unwrap();
    // Many passages each, so that a single page holds a crowd.
    let crowded = |at| {
        (
            at,
            vec![(0..1, first_is_far(at)); if at == 0 { 1 } else { 3 }],
        )
    };
    let vectors = Vec::from_iter((0..=CROWD).map(crowded));
    talk.put_vectors("m", 0, vectors.clone()).await.unwrap();
    assert_eq!(nearest(&talk, usize::MAX).await, [CROWD]);
    assert_eq!(nearest(&talk, 1).await, [0]);
    let whole = talk.fork(None, None).await.unwrap();
    assert_eq!(nearest(&whole, usize::MAX).await, [CROWD]);
    let early = talk.fork(Some("early"), None).await.unwrap();
    assert_eq!(nearest(&early, usize::MAX).await, [0]);

    user.memories()
        .forget(forgetting(&[], "secret"))
        .await
        .unwrap();
    for talk in [&talk, &whole] {
        assert_eq!(nearest(talk, usize::MAX).await, [0]);
    }

    let record = async |rest: &[Message]| {
        let history = IncomingHistory::new([&[Message::user("far")], rest].concat());
        user.record(history.named("p")).await.unwrap().conversation
    };
    let said = Vec::from_iter((0..CROWD).map(|n| Message::assistant(format!("Point {n}."))));
    let proxied = record(&said).await;
    let revision = proxied.info().await.unwrap().revision;
    proxied.put_vectors("m", revision, vectors).await.unwrap();
    let edited = record(&[Message::assistant("Something else.")]).await;
    assert_eq!(
        (edited == proxied, nearest(&edited, usize::MAX).await),
        (true, vec![0])
    );
}

#[tokio::test]
async fn memories_that_are_filtered_out_reworded_or_deleted_hide_no_other() {
    let (user, now) = (user().await, Filter::at(day(1)));
    let memories = user.memories();
    let ids = remember(&user, &Vec::from_iter((0..=2 * CROWD).map(first_is_far))).await;
    let nearest = async |filter: &Filter| {
        let found = memories.nearest("m", &QUERY, filter, 1).await.unwrap();
        found[0].memory.id
    };
    let mut far = memories.get(ids[0]).await.unwrap();
    far.pinned = true;
    memories.update(&far).await.unwrap();
    assert_eq!(nearest(&now).await, ids[2 * CROWD]);
    assert_eq!(nearest(&now.clone().pinned(true)).await, far.id);

    for &id in &ids[1..=CROWD] {
        let mut memory = memories.get(id).await.unwrap();
        memory.text = "b".into();
        memories.update(&memory).await.unwrap();
    }
    memories
        .forget(forgetting(&ids[CROWD + 1..], "zzz"))
        .await
        .unwrap();
    assert_eq!(nearest(&now).await, far.id);
    assert_eq!(memories.coverage("m").await.unwrap().missing, CROWD);
}

#[tokio::test]
async fn tool_output_and_other_projects_do_not_crowd_the_timeline() {
    let user = user().await;
    let mut messages = vec![Message::user("far")];
    messages.extend(vec![Message::tool_result("call", "output"); CROWD]);
    let work = user.import(Some("work"), messages).await.unwrap();
    work.set_project(Some("p")).await.unwrap();
    embed(&work, first_is_far).await;
    for n in 0..40 {
        embed(&talk(&user, &format!("t{n}"), &["near"; 5]).await, |_| {
            QUERY.into()
        })
        .await;
    }
    let found = user.timeline(Some("p"), None, |own| own.nearest("m", &QUERY, 1));
    assert_eq!(found.await.unwrap()[0].turn, 0);

    let names = (0..39).map(|n| format!("t{n}")).collect();
    let options = SearchOptions::new(1)
        .among(names)
        .similar("m", QUERY.into(), 1.0);
    assert_eq!(
        user.search("", &options).await.unwrap()[0].conversation,
        "t38"
    );
}

#[tokio::test]
async fn the_backlog_is_counted_and_leased() {
    let store = open().await;
    let (user, coverage) = (store.user("ada").unwrap(), |total, missing| Coverage {
        total,
        missing,
    });
    let lease = async |holder, seconds| {
        let time = Duration::from_secs(seconds);
        user.lease_embedding("m", holder, time).await.unwrap()
    };
    assert!(!lease("one", 600).await && !user.exists().await.unwrap());
    let (old, new) = (
        talk(&user, "old", &["a"; 4]).await,
        talk(&user, "new", &["a"; 3]).await,
    );
    old.put_vectors("m", 0, vec![(0, vec![]), (2, vec![])])
        .await
        .unwrap();
    assert_eq!(old.coverage("m", 3).await.unwrap(), coverage(3, 1));
    assert_eq!(
        user.coverage("m", None, None).await.unwrap(),
        coverage(7, 5)
    );
    assert_eq!(
        user.coverage("m", None, Some("new")).await.unwrap(),
        coverage(4, 2)
    );
    assert_eq!(
        user.coverage("m", Some("p"), None).await.unwrap(),
        coverage(0, 0)
    );
    for talk in [new, old] {
        assert_eq!(store.unembedded("m").await.unwrap(), ["ada"]);
        assert_eq!(user.unembedded("m").await.unwrap().unwrap(), talk);
        embed(&talk, |_| QUERY.into()).await;
    }
    assert_eq!(store.unembedded("m").await.unwrap(), [""; 0]);
    user.memories().insert(fact("tea"), &[]).await.unwrap();
    assert_eq!(store.unembedded("m").await.unwrap(), ["ada"]);

    let taken = [
        lease("one", 600).await,
        lease("two", 600).await,
        lease("one", 0).await,
    ];
    assert_eq!(
        (taken, lease("two", 600).await),
        ([true, false, true], true)
    );
    user.delete().await.unwrap();
}
