//! Search, and the choice of memories for a turn.

use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker, testing};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_memory::{Kind, LongTermMemory, MemoryOptions, Note, Place, Reason, Search};
use ctxmem_store::{Store, User};

use crate::{add, found, fresh, hear, on_day, user};

#[tokio::test]
async fn no_user_sees_anothers_memories() {
    let store = Store::in_memory().await.unwrap();
    let names = ["al", "alice", "al%", "al_ce"];
    let of = |name| on_day(&store.user(name).unwrap(), 0);
    for name in names {
        add(
            &of(name),
            Note::new(format!("The locker belongs to {name}")),
        )
        .await;
    }
    for name in names {
        assert_eq!(
            found(&of(name), "locker").await,
            [format!("The locker belongs to {name}")]
        );
    }
    assert_eq!(found(&of("bo"), "locker").await, [""; 0]);
}

#[tokio::test]
async fn a_query_is_plain_text() {
    let memory = fresh().await;
    let held = [
        ("C++", "The engine is in C++"),
        ("\"", "The pipe is 3\" wide"),
        ("a-b", "The a-b test ended"),
        ("NOT", "Shipping is NOT free"),
        ("*", "Rated 5* overall"),
        ("预算", "我们定的上下文预算是 12000 token"),
    ];
    for (_, text) in held {
        add(&memory, Note::new(text)).await;
    }
    for (query, text) in held {
        assert_eq!(found(&memory, query).await[0], text);
    }
}

#[tokio::test]
async fn many_rules_crowd_out_neither_the_match_nor_the_pin() {
    let memory = fresh().await;
    add(&memory, Note::new("The spare key is under the flowerpot")).await;
    add(&memory, Note::new("Blood group O").pinned(true)).await;
    add(&memory, Note::new("I love sailing").importance(0.9)).await;
    for n in 0..40 {
        add(
            &memory,
            Note::new(format!("Never mention topic{n}")).kind(Kind::Rule),
        )
        .await;
    }
    let reasons = async |query| {
        let recalled = memory.recall(&Place::default(), query, 4).await.unwrap();
        recalled.into_iter().map(|one| one.why).collect::<Vec<_>>()
    };
    let (matched, pinned, rule) = (Reason::Matched, Reason::Pinned, Reason::Rule);
    assert_eq!(
        reasons("Where is the key?").await,
        [pinned, matched, rule, rule]
    );
    assert!(
        reasons("Suggest an outing")
            .await
            .contains(&Reason::Background)
    );
}

/// A model for which texts are alike if they are about bees, or about trains.
fn topics() -> MockServer {
    let embed = |text: &str| {
        let has = |words: [&str; 2]| f32::from(words.iter().any(|word| text.contains(word)));
        let (bees, trains) = (has(["bees", "honey"]), has(["train", "rail"]));
        vec![bees, trains, 1.0 - bees.max(trains)]
    };
    MockServer::start_with(move |request| MockResponse::embeddings(request, embed)).unwrap()
}

fn remote(server: &MockServer, model: &str) -> Embedder {
    Embedder::remote(Client::new(server.config()).unwrap(), model)
}

fn searching(user: &User, search: Search) -> LongTermMemory {
    LongTermMemory::new(user.clone(), MemoryOptions::default().with_search(search))
}

const BEES: &str = "Aunt Edda keeps bees";
const TRAIN: &str = "The train leaves from Oriente";

async fn with_bees_and_trains() -> User {
    let user = user().await;
    for text in [BEES, TRAIN] {
        add(&on_day(&user, 0), Note::new(text)).await;
    }
    user
}

#[tokio::test]
async fn vectors_find_by_meaning_and_serve_nothing_unrelated() {
    let (server, user) = (topics(), with_bees_and_trains().await);
    assert_eq!(found(&on_day(&user, 0), "honey").await, [""; 0]);
    let by_vector = searching(&user, Search::vector(remote(&server, "a")));
    assert_eq!(found(&by_vector, "honey").await, [BEES]);
    assert_eq!(found(&by_vector, "Oriente").await, [""; 0]);
    assert_eq!(server.requests().len(), 3, "the memories are embedded once");

    let by_both = searching(&user, Search::both(remote(&server, "a")));
    assert_eq!(found(&by_both, "honey Oriente").await.len(), 2);
    assert_eq!(found(&by_both, "honey Edda Oriente").await, [BEES, TRAIN]);
}

#[tokio::test]
async fn vectors_of_different_models_are_never_compared() {
    let (first, user) = (topics(), with_bees_and_trains().await);
    found(
        &searching(&user, Search::vector(remote(&first, "a"))),
        "honey",
    )
    .await;

    // This model's "honey" lies just where the first one put the train.
    let swapped = |text: &str| {
        if text.contains("train") {
            vec![1.0, 0.0, 0.0]
        } else {
            vec![0.0, 1.0, 0.0]
        }
    };
    let second = MockServer::start_with(move |request| MockResponse::embeddings(request, swapped));
    let second = second.unwrap();
    let memory = searching(&user, Search::vector(remote(&second, "b")));
    assert_eq!(found(&memory, "honey").await, [BEES]);
}

#[tokio::test]
async fn the_reranker_has_the_last_word() {
    let folder = tempfile::tempdir().unwrap();
    testing::write_tiny_reranker(folder.path(), 3).unwrap();
    let source = ModelSource::folder(folder.path());
    let reranker = Reranker::local(&source, &Hub::from_env()).await.unwrap();
    let query = "bees train";
    let logits = reranker
        .score(query, vec![BEES.into(), TRAIN.into()])
        .await
        .unwrap();

    let search = Search::keyword().with_reranker(reranker);
    let memory = searching(&with_bees_and_trains().await, search);
    let hits = memory.search(query, &memory.current(), 1).await.unwrap();
    let best = logits[0].max(logits[1]);
    assert_eq!(
        hits[0].memory.text,
        if best == logits[0] { BEES } else { TRAIN }
    );
    assert!((hits[0].score - 1.0 / (1.0 + (-best).exp())).abs() < 1e-4);
}

#[tokio::test]
async fn a_search_finds_related_words_and_the_beginnings_of_words() {
    let memory = fresh().await;
    let said = [
        "I moved to Lisbon.",
        "I am allergic to walnuts.",
        "愛車はスバルです。",
    ];
    hear(&memory, &said[..2]).await;
    add(&memory, Note::new(said[2])).await;
    for (query, answer) in [
        ("Where do I live?", 0),
        ("lis", 0),
        ("to WAL", 1),
        ("ｽﾊﾞﾙ", 2),
    ] {
        assert_eq!(found(&memory, query).await, [said[answer]], "{query}");
    }
    for query in ["Where do penguins live?", "sbon"] {
        assert_eq!(found(&memory, query).await, [""; 0], "{query}");
    }
}

#[tokio::test]
async fn an_embedder_that_fails_or_hangs_costs_only_the_vectors() {
    let hanging = MockResponse::error(503, "late").delay(std::time::Duration::from_secs(3_600));
    for reply in [MockResponse::error(401, "no"), hanging] {
        let (server, user) = (
            MockServer::start([reply]).unwrap(),
            with_bees_and_trains().await,
        );
        let memory = searching(&user, Search::vector(remote(&server, "a")));
        for _ in 0..2 {
            assert_eq!(found(&memory, "Who keeps bees?").await[0], BEES);
            let recalled = memory.recall(&Place::default(), "Who keeps bees?", 5).await;
            assert_eq!(recalled.unwrap()[0].memory.text, BEES);
        }
        // One from the search that waited, and one from the background if that was cut short.
        assert!(server.requests().len() <= 2);
    }
}
