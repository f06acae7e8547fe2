use ctxmem_embed::Embedder;
use ctxmem_llm::mock::{MockRequest, MockResponse, MockServer};
use ctxmem_llm::{Client, Config};

use crate::assert_says;

fn serve(
    responder: impl FnMut(&MockRequest) -> MockResponse + Send + 'static,
) -> (MockServer, Embedder) {
    let server = MockServer::start_with(responder).unwrap();
    let embedder = Embedder::remote(Client::new(server.config()).unwrap(), "small");
    (server, embedder)
}

/// Each vector's slope is the length of its text.
fn by_length(request: &MockRequest) -> MockResponse {
    MockResponse::embeddings(request, |text| vec![1.0, text.len() as f32])
}

async fn lengths_received(embedder: &Embedder, texts: Vec<String>) -> Vec<usize> {
    let vectors = embedder.embed_passages(texts).await.unwrap();
    let slope = |vector: &Vec<f32>| (vector[1] / vector[0]).round() as usize;
    vectors.iter().map(slope).collect()
}

fn inputs(request: &MockRequest) -> Vec<String> {
    serde_json::from_value(request.json()["input"].take()).unwrap()
}

#[tokio::test]
async fn vectors_are_scaled_to_unit_length() {
    let (server, embedder) = serve(|request| MockResponse::embeddings(request, |_| vec![3.0, 4.0]));
    assert_eq!(embedder.embed_query("bees").await.unwrap(), [0.6, 0.8]);
    assert_eq!(server.requests()[0].json()["model"], "small");
}

#[tokio::test]
async fn texts_go_in_batches_by_count_and_by_size() {
    for (lengths, batches) in [
        (Vec::from_iter(1..=130), vec![64, 64, 2]),
        (vec![8000; 20], vec![16, 4]),
        (vec![], vec![]),
    ] {
        let (server, embedder) = serve(by_length);
        let texts = lengths.iter().map(|&length| "a".repeat(length)).collect();
        assert_eq!(lengths_received(&embedder, texts).await, lengths);
        let sent = Vec::from_iter(server.requests().iter().map(|sent| inputs(sent).len()));
        assert_eq!(sent, batches);
    }
}

#[tokio::test]
async fn an_empty_text_is_a_space_and_a_long_one_is_cut_between_characters() {
    let (_server, embedder) = serve(by_length);
    let texts = vec![String::new(), "蜂".repeat(1_000_000)];
    assert_eq!(lengths_received(&embedder, texts).await, [1, 7998]);
}

#[tokio::test]
async fn only_a_text_that_the_server_finds_too_long_is_shortened() {
    for refusal in [
        MockResponse::error(413, "no"),
        MockResponse::error(400, "This model's maximum context length is 256 tokens."),
        MockResponse::error(400, "the input is too large to process"),
    ] {
        let (_server, embedder) = serve(move |request| {
            if inputs(request).iter().any(|text| text.len() > 1000) {
                return refusal.clone();
            }
            by_length(request)
        });
        let texts = [900, 3000, 1000, 5].map(|length| "a".repeat(length));
        let received = lengths_received(&embedder, texts.into()).await;
        assert_eq!(received, [900, 888, 1000, 5]);
    }
}

#[tokio::test]
async fn a_server_that_refuses_everything_has_its_words_passed_on() {
    for status in [401, 413] {
        let (_server, embedder) = serve(move |_| MockResponse::error(status, "go away"));
        let vectors = embedder.embed_passages(vec!["a".repeat(500); 3]).await;
        assert_says(vectors.unwrap_err(), &["go away"]);
    }
}

#[tokio::test]
async fn a_zero_vector_or_a_new_length_is_an_error() {
    let zeros = |request: &_| MockResponse::embeddings(request, |text| vec![0.0; text.len()]);
    let (_server, embedder) = serve(zeros);
    assert_says(embedder.embed_query("ab").await.unwrap_err(), &["zero"]);
    let error = embedder.embed_query("abc").await.unwrap_err();
    assert_says(error, &["from 2 to 3 numbers"]);
}

#[test]
fn a_name_tells_endpoints_apart_and_holds_no_secret() {
    let embedder = |url| {
        let config = Config::default().with_base_url(url).with_model("chat");
        Embedder::remote(Client::new(config.with_api_key("sesame")).unwrap(), "small")
    };
    let first = embedder("http://ana:sesame@127.0.0.1:81/sesame/v1?key=sesame");
    // Stored vectors carry this name, so it must not change between versions.
    assert_eq!(first.name(), "small@127.0.0.1:81/35b12438");
    assert!(!format!("{first:?}").contains("sesame"));
    for (url, is_same) in [
        ("http://127.0.0.1:81/sesame/", true),
        ("http://127.0.0.1:82/sesame/v1", false),
        ("http://127.0.0.1:81/other/v1", false),
    ] {
        assert_eq!(embedder(url).name() == first.name(), is_same, "{url}");
    }
}
