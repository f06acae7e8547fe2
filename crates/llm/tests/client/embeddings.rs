use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_llm::{Client, Error, Result};
use serde_json::{Value, json};

use crate::serve;

async fn embed_two(client: &Client) -> Result<Vec<Vec<f32>>> {
    client.embed("small", &["a".into(), "bcd".into()]).await
}

fn list(data: Value) -> MockResponse {
    MockResponse::json(200, &json!({"data": data}))
}

#[tokio::test]
async fn the_request_names_the_model_and_keeps_the_key_and_the_query() {
    let server = MockServer::start_with(|request| {
        MockResponse::embeddings(request, |text| vec![text.len() as f32, 0.5])
    })
    .unwrap();
    let config = server
        .config()
        .with_api_key("sesame")
        .with_base_url(format!("{}?api-version=7", server.base_url()));
    let client = Client::new(config).unwrap();
    assert_eq!(embed_two(&client).await.unwrap(), [[1.0, 0.5], [3.0, 0.5]]);
    assert!(client.embed("small", &[]).await.unwrap().is_empty());

    let [request] = server.requests().try_into().unwrap();
    assert!(request.is_embeddings());
    assert_eq!(request.path, "/v1/embeddings?api-version=7");
    assert_eq!(request.header("authorization"), Some("Bearer sesame"));
    let expected = json!({"model": "small", "input": ["a", "bcd"]});
    assert_eq!(request.json(), expected);
}

#[tokio::test]
async fn vectors_come_in_input_order_from_each_form() {
    for data in [
        json!([{"index": 1, "embedding": [-2]}, {"index": 0, "embedding": [1.0]}]),
        json!([{"embedding": [1]}, {"embedding": [-2]}]),
        json!([{"embedding": "AACAPw=="}, {"index": 1, "embedding": "AAAAwA=="}]),
    ] {
        let (_server, client) = serve([list(data)]);
        assert_eq!(embed_two(&client).await.unwrap(), [[1.0], [-2.0]]);
    }
}

#[tokio::test]
async fn a_bad_list_is_an_error_that_says_how() {
    let with = |second: Value| list(json!([{"index": 0, "embedding": [1]}, second]));
    let not_finite = "vector 1 is not a list of finite numbers";
    for (response, cause) in [
        (list(json!([{"embedding": [1]}])), "1 vectors for 2 inputs"),
        (with(json!({"embedding": [1, 2]})), "of 1 and 2 numbers"),
        (with(json!({"index": 0, "embedding": [1]})), "0 is repeated"),
        (with(json!({"index": 2, "embedding": [1]})), "out of range"),
        (with(json!({"embedding": []})), not_finite),
        (with(json!({"embedding": [null]})), not_finite),
        (with(json!({"embedding": [1e300]})), not_finite),
        (with(json!({"embedding": "AADAfw=="})), not_finite),
        (with(json!({"embedding": "AACAPwA="})), not_finite),
        (MockResponse::new(200).chunk("<html>"), "<html>"),
    ] {
        let (_server, client) = serve([response]);
        let error = embed_two(&client).await.unwrap_err();
        assert!(matches!(error, Error::MalformedEmbeddings(_)), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn passing_failures_are_retried_up_to_the_limit() {
    let busy = || MockResponse::error(429, "busy").header("retry-after-ms", "1");
    let good = list(json!([{"embedding": [1]}, {"embedding": [2]}]));
    let (server, client) = serve([busy(), good, busy(), busy(), busy()]);
    assert_eq!(embed_two(&client).await.unwrap(), [[1.0], [2.0]]);
    let error = embed_two(&client).await.unwrap_err();
    assert!(error.to_string().contains("(HTTP 429): busy"), "{error}");
    assert_eq!(server.requests().len(), 5);
}

#[tokio::test]
async fn an_echoed_key_is_hidden() {
    let key = "sk-test-0123456789abcdefghij";
    for response in [
        MockResponse::error(401, key),
        MockResponse::error(200, key),
        list(json!(key)),
    ] {
        let server = MockServer::start([response]).unwrap();
        let client = Client::new(server.config().with_api_key(key)).unwrap();
        let shown = format!("{:?}", embed_two(&client).await.unwrap_err());
        assert!(
            shown.contains("[hidden]") && !shown.contains(key),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn the_offline_client_says_what_to_set() {
    let error = embed_two(&Client::offline()).await.unwrap_err();
    assert!(error.to_string().contains("OPENAI_BASE_URL"), "{error}");
}
