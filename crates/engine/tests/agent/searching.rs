//! Old turns by keyword, by vector and by both.

use ctxmem_context::receipt::SearchReport;
use ctxmem_context::{Fitter, Message, Settings};
use ctxmem_embed::{Embedder, Hub, ModelSource, Reranker, testing};
use ctxmem_engine::{Agent, Engine, ExternalSession, Search};
use ctxmem_llm::Client;
use ctxmem_llm::mock::{MockResponse, MockServer};

use crate::{small_talk, store, text};

const ANSWER: &str = "The hives stand behind the barn.";
const QUESTION: &str = "Where does honey come from?";

/// A model that knows what bees make. Under the name `flipped` it uses its two axes the other way.
fn server() -> MockServer {
    let respond = |request: &ctxmem_llm::mock::MockRequest| {
        let is_flipped = request.json()["model"] == "flipped";
        MockResponse::embeddings(request, |text| {
            let is_bees = text.contains("hives") || text.contains("honey");
            if is_bees != is_flipped {
                vec![1.0, 0.0]
            } else {
                vec![0.0, 1.0]
            }
        })
    };
    MockServer::start_with(respond).unwrap()
}

fn embedder(server: &MockServer, model: &str) -> Embedder {
    Embedder::remote(Client::new(server.config()).unwrap(), model)
}

fn engine(search: Search) -> Engine {
    Engine::new(Client::offline()).with_search(search)
}

fn messages() -> Vec<Message> {
    [
        small_talk(40),
        vec![Message::user("Hm."), Message::assistant(ANSWER)],
        small_talk(60),
    ]
    .concat()
}

fn embedded(server: &MockServer) -> usize {
    let inputs =
        |request: &ctxmem_llm::mock::MockRequest| request.json()["input"].as_array().unwrap().len();
    server.requests().iter().map(inputs).sum()
}

#[tokio::test]
async fn a_vector_finds_what_shares_no_word_in_a_fitter_and_in_the_store_alike() {
    let server = server();
    let bees = embedder(&server, "bees");
    for (search, finds) in [
        (Search::keyword(), false),
        (Search::vector(bees.clone()), true),
        (Search::both(bees), true),
    ] {
        let all = [messages(), vec![Message::user(QUESTION)]].concat();
        let mut fitter = Fitter::new(Settings::new(500));
        fitter.extend(all.clone());
        let fitted = engine(search.clone()).fit(&mut fitter).await.unwrap();
        assert_eq!(text(&fitted).contains(ANSWER), finds);

        let search = search.without_deadline();
        let agent = Agent::new(engine(search), store().await, Settings::new(500)).with_memory(None);
        let mut session = agent.start("ana", None).await.unwrap();
        session.append(&all).await.unwrap();
        assert_eq!(text(&session.context().await.unwrap()), text(&fitted));
    }
}

#[tokio::test]
async fn the_receipt_says_what_has_no_vectors_until_the_background_has_made_them() {
    for is_in_store in [true, false] {
        let (server, store) = (server(), store().await);
        let (user, search) = (
            store.user("ana").unwrap(),
            Search::both(embedder(&server, "bees")),
        );
        let agent = Agent::new(engine(search), store, Settings::new(500)).with_memory(None);
        let stored = user.import(None, messages()).await.unwrap();
        let turn = async || {
            let mut session = ExternalSession::new(&agent, user.clone(), stored.clone());
            session.fitter().extend(messages());
            session.fitter().push(Message::user(QUESTION));
            session.fit(is_in_store).await.unwrap()
        };
        let mut context = turn().await;
        assert!(!text(&context).contains(ANSWER));
        assert!(
            context
                .receipt
                .to_string()
                .contains("not embedded yet and found by keyword")
        );
        let is_complete =
            |report: SearchReport| report.unembedded == 0 && report.keyword_only.is_none();
        for _ in 0..3_000 {
            if context.receipt.search.is_some_and(is_complete) {
                break;
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            context = turn().await;
        }
        assert!(text(&context).contains(ANSWER), "{}", context.receipt);
    }
}

#[tokio::test]
async fn each_message_is_embedded_once_for_each_model_and_models_never_mix() {
    let (server, store) = (server(), store().await);
    let user = store.user("ana").unwrap();
    user.import(Some("farm"), messages()).await.unwrap();
    let mut counts = Vec::new();
    for model in ["bees", "bees", "flipped", "bees"] {
        let (before, search) = (embedded(&server), Search::vector(embedder(&server, model)));
        let found = search
            .without_deadline()
            .conversations(&user, None, QUESTION, 1)
            .await
            .unwrap();
        assert_eq!(found[0].text, ANSWER, "{model}");
        counts.push(embedded(&server) - before);
    }
    assert_eq!(counts, [203, 1, 203, 1]);
}

#[tokio::test]
async fn the_reranker_has_a_say_in_the_order() {
    let folder = tempfile::tempdir().unwrap();
    testing::write_tiny_reranker(folder.path(), 7).unwrap();
    let reranker = Reranker::local(
        &ModelSource::folder(folder.path()),
        &Hub::new(folder.path()),
    )
    .await
    .unwrap();
    let user = store().await.user("ana").unwrap();
    // These match equally well by keyword.
    let equals = ["red", "tan", "big", "shy", "wet", "sly"].map(|kind| format!("a {kind} owl"));
    user.import(None, equals.iter().map(Message::user).collect())
        .await
        .unwrap();

    let scores = reranker.score("owl", equals.to_vec()).await.unwrap();
    let mut expected: Vec<_> = scores.into_iter().zip(equals).collect();
    expected.sort_by(|a, b| b.0.total_cmp(&a.0));
    let found = Search::keyword()
        .with_reranker(reranker)
        .conversations(&user, None, "owl", 6)
        .await
        .unwrap();
    assert!(
        found
            .iter()
            .map(|found| &found.text)
            .eq(expected.iter().map(|(_, text)| text))
    );
}

#[tokio::test]
async fn of_long_answers_a_fit_embeds_only_those_that_keywords_find() {
    let essay = |n| Message::assistant(format!("Essay {n} is on tides and moss. ").repeat(60));
    let talk = (0..80).flat_map(|n| [Message::user(format!("Write essay {n}.")), essay(n)]);
    let ends = [
        small_talk(1),
        vec![Message::user(ANSWER), Message::assistant("Noted.")],
    ]
    .concat();
    let messages = Vec::from_iter(
        ends.into_iter()
            .chain(talk)
            .chain([Message::user(QUESTION)]),
    );
    let mut counts = Vec::new();
    for search in [Search::both, Search::vector] {
        let server = server();
        let mut fitter = Fitter::new(Settings::new(500));
        fitter.extend(messages.clone());
        let engine = engine(search(embedder(&server, "bees")));
        let context = engine.fit(&mut fitter).await.unwrap();
        assert!(context.messages.last().unwrap().text().contains(ANSWER));
        counts.push(embedded(&server));
    }
    assert!(counts[0] * 2 < counts[1], "{counts:?}");
}
