//! Embedding beside the turns.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use ctxmem_embed::Embedder;
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_memory::{LongTermMemory, MemoryOptions, Note, Place, Search};
use ctxmem_message::Message;
use ctxmem_store::Coverage;

use crate::{add, on_day, user};

const SECRET: &str = "The vault opens with marzipan";

fn bees(text: &str) -> Vec<f32> {
    let has = |word| f32::from(text.contains(word));
    vec![has("hives") + has("honey"), has("marzipan"), 0.1]
}

fn embedder(server: &MockServer) -> Embedder {
    Embedder::remote(Client::new(server.config()).unwrap(), "m")
}

fn sent(server: &MockServer) -> Vec<String> {
    let inputs = |request: ctxmem_llm::mock::MockRequest| {
        serde_json::from_value::<Vec<String>>(request.json()["input"].clone()).unwrap()
    };
    server.requests().into_iter().flat_map(inputs).collect()
}

async fn until(is_done: impl AsyncFn() -> bool) {
    for _ in 0..30_000 {
        if is_done().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}

/// An endpoint that answers nothing until the sender is dropped.
fn held_back() -> (MockServer, mpsc::Sender<()>, Arc<tokio::sync::Notify>) {
    let ((release, released), asked) = (mpsc::channel(), Arc::new(tokio::sync::Notify::new()));
    let (released, tell) = (Mutex::new(released), asked.clone());
    let server = MockServer::start_with(move |request| {
        tell.notify_one();
        _ = released.lock().unwrap().recv();
        MockResponse::embeddings(request, bees)
    });
    (server.unwrap(), release, asked)
}

#[tokio::test]
async fn a_turn_goes_on_by_keyword_and_says_so_while_the_backlog_is_embedded() {
    let ((server, release, _), user) = (held_back(), user().await);
    let mut said = vec![Message::user("The hives stand behind the barn.")];
    said.extend((0..300).map(|n| Message::user(format!("Remark {n} is on moss."))));
    user.import(Some("farm"), said).await.unwrap();
    let (model, place) = (embedder(&server), Place::default());
    let search = Search::both(model.clone());
    let recall = async |search: &Search, query| {
        let options = MemoryOptions::default().with_search(search.clone());
        let memory = LongTermMemory::new(user.clone(), options);
        let found = memory.recollect(&place, query).await.unwrap();
        (
            format!("{:?}", found.past).contains("behind the barn"),
            found.search.unwrap(),
        )
    };
    let (is_found, report) = recall(&search, "Where are the hives?").await;
    assert!(is_found && report.keyword_only.is_some() && report.unembedded == 301);
    assert!(!recall(&search, "Where is honey made?").await.0);

    drop(release);
    until(async || user.unembedded(model.name()).await.unwrap().is_none()).await;
    assert_eq!(sent(&server).len(), 301);
    let (is_found, report) = recall(&search.without_deadline(), "Where is honey made?").await;
    assert!(is_found && report.keyword_only.is_none() && report.unembedded == 0);
    assert_eq!(sent(&server).len(), 302);
}

#[tokio::test]
async fn what_is_erased_while_it_is_being_embedded_gets_no_vector() {
    let ((server, release, asked), user) = (held_back(), user().await);
    let said = vec![Message::user(SECRET), Message::user("The hives are new.")];
    let talk = user.import(None, said).await.unwrap();
    let model = embedder(&server);
    let search = Search::both(model.clone());
    search.prepare(&talk).await.unwrap();
    asked.notified().await;
    on_day(&user, 0).erase_text("marzipan").await.unwrap();
    drop(release);
    until(async || talk.coverage(model.name(), 2).await.unwrap().missing == 0).await;
    let hits = talk
        .nearest(model.name(), &[0.0, 1.0, 0.0], 2, 9)
        .await
        .unwrap();
    assert!(
        hits.len() == 2 && hits.iter().all(|hit| hit.score == 0.0),
        "{hits:?}"
    );
}

#[tokio::test]
async fn a_user_who_is_deleted_meanwhile_does_not_come_back() {
    let ((server, release, asked), user) = (held_back(), user().await);
    let search = Search::both(embedder(&server));
    let memory = LongTermMemory::new(
        user.clone(),
        MemoryOptions::default().with_search(search.clone()),
    );
    add(&memory, Note::new(SECRET)).await;
    asked.notified().await;
    user.delete().await.unwrap();
    drop(release);
    // Steps run one at a time, so this one comes after the job's.
    search.embed_in_background(Vec::new).await;
    assert!(!user.exists().await.unwrap());
}

#[tokio::test]
async fn of_megabytes_only_a_bounded_part_is_embedded() {
    let server = MockServer::start_with(|request| MockResponse::embeddings(request, bees)).unwrap();
    let log = "error: the linker found no such symbol in this object.\n".repeat(20_000);
    let paste = format!("{}So where are the hives?", &log[..100_000]);
    let said = vec![Message::tool_result("call", &log), Message::user(paste)];
    let talk = user().await.import(None, said).await.unwrap();
    let search = Search::both(embedder(&server)).without_deadline();
    search.prepare(&talk).await.unwrap();
    let sent = sent(&server);
    assert_eq!(sent.len(), 4 + 64);
    assert!(sent[67].contains("hives"));
}

#[tokio::test]
async fn a_few_vectors_get_only_a_small_share() {
    let server = MockServer::start_with(|request| MockResponse::embeddings(request, bees)).unwrap();
    let search = Search::vector(embedder(&server)).without_deadline();
    for (missing, share) in [(0, 1.0), (2, 0.375), (6, 0.125), (8, 0.0)] {
        let meaning = search
            .meaning("honey", Coverage { total: 8, missing })
            .await;
        assert_eq!(meaning.unwrap().share, share);
    }
}
