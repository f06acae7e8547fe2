//! Vectors of passages and of memories.

use ctxmem_recall::{Hit, Reason};
use ctxmem_store::{Filter, SearchOptions};

use super::{day, fact, refusal, talk, user};

#[tokio::test]
async fn passages_are_compared_within_one_model_and_length() {
    let talk = talk(&user().await, "t", &["north east", "", "south"]).await;
    let missing =
        async |model| Vec::from_iter(talk.unembedded(model, 9).await.unwrap().iter().map(|m| m.0));
    talk.put_vectors("a", 0, vec![(2, vec![(0..5, vec![0.0, -1.0])])])
        .await
        .unwrap();
    talk.put_vectors("a", 7, vec![(0, vec![])]).await.unwrap();
    assert_eq!(missing("a").await, [0, 1]);
    let passages = vec![(0..5, vec![0.0, 3.0]), (6..10, vec![1.0, 0.0])];
    talk.put_vectors("a", 0, vec![(0, passages), (1, vec![])])
        .await
        .unwrap();
    talk.put_vectors("b", 0, vec![(1, vec![(0..0, vec![0.0, 1.0])])])
        .await
        .unwrap();
    assert_eq!(
        (missing("a").await, missing("b").await),
        (vec![], vec![0, 2])
    );

    let expected = [
        Hit::new(0, 0..5, 1.0),
        Hit::new(0, 6..10, 0.0),
        Hit::new(2, 0..5, -1.0),
    ];
    assert_eq!(
        talk.nearest("a", &[0.0, 1.0], usize::MAX, 9).await.unwrap(),
        expected
    );
    assert_eq!(
        talk.nearest("a", &[0.0, -1.0], 2, 1).await.unwrap(),
        expected[1..2]
    );
    assert_eq!(talk.nearest("a", &[1.0], 9, 9).await.unwrap(), []);
    assert_eq!(talk.nearest("c", &[0.0, 1.0], 9, 9).await.unwrap(), []);
    assert!(
        refusal(talk.nearest("a", &[f32::NAN], 9, 9))
            .await
            .contains("finite")
    );
    assert!(
        refusal(talk.put_vectors("a", 0, vec![(3, vec![])]))
            .await
            .contains("no message 3")
    );
}

#[tokio::test]
async fn a_search_blends_words_and_vectors_by_the_share() {
    let user = user().await;
    let talk = talk(&user, "t", &["a pet shop", "my spaniel", "the train"]).await;
    let vectors = [[-0.1, 1.0], [1.0, 0.0], [-1.0, 0.0]].map(|v| vec![(0..9, v.to_vec())]);
    talk.put_vectors("m", 0, vectors.into_iter().enumerate().collect())
        .await
        .unwrap();
    let (words, similar) = ((0, Reason::Words), (1, Reason::Similar));
    for (query, share, expected) in [
        ("pet", 0.0, vec![words]),
        ("pet", 1.0, vec![similar]),
        ("pet", 0.8, vec![words, similar]),
        ("pets", 0.8, vec![similar, words]),
    ] {
        let options = SearchOptions::new(9).similar("m", vec![1.0, 0.0], share);
        let found = user.search(query, &options).await.unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(|f| (f.index, f.reason))),
            expected
        );
    }
}

#[tokio::test]
async fn a_memory_keeps_its_vector_while_it_keeps_its_text() {
    let (memories, now) = (user().await.memories(), Filter::at(day(1)));
    let mut tea = memories.insert(fact("tea"), &[]).await.unwrap();
    let rain = memories.insert(fact("rain"), &[]).await.unwrap();
    let vectors = vec![
        (tea.id, "tea".into(), vec![1.0, 0.0]),
        (rain.id, "rain".into(), vec![0.0, 1.0]),
    ];
    memories.put_vectors("a", vectors.clone()).await.unwrap();
    tea.pinned = true;
    memories.update(&tea).await.unwrap();
    assert_eq!(memories.unembedded("a", 9).await.unwrap(), []);
    assert_eq!(
        memories.unembedded("b", 1).await.unwrap(),
        [(tea.id, "tea".into())]
    );

    let nearest = async |model, vector: &[f32], filter: &Filter| {
        let found = memories.nearest(model, vector, filter, 9).await.unwrap();
        Vec::from_iter(found.iter().map(|found| (found.memory.id, found.score)))
    };
    assert_eq!(
        nearest("a", &[0.0, 2.0], &now).await,
        [(rain.id, 1.0), (tea.id, 0.0)]
    );
    assert_eq!(
        nearest("a", &[0.0, 1.0], &now.clone().pinned(true)).await,
        [(tea.id, 0.0)]
    );
    assert_eq!(nearest("b", &[0.0, 1.0], &now).await, []);
    assert_eq!(nearest("a", &[0.0, 1.0, 0.0], &now).await, []);

    tea.text = "coffee".into();
    memories.update(&tea).await.unwrap();
    memories.put_vectors("a", vectors).await.unwrap();
    assert_eq!(
        memories.unembedded("a", 9).await.unwrap(),
        [(tea.id, "coffee".into())]
    );
}
