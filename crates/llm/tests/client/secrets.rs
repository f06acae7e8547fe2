use std::sync::{Arc, Mutex};

use tracing_subscriber::util::SubscriberInitExt;

use super::*;

const KEY: &str = "test-0123456789/abcdefghijklmnop";

fn keyed(server: &MockServer) -> Client {
    Client::new(server.config().with_api_key(KEY)).unwrap()
}

struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn an_echoed_key_reaches_no_error_and_no_log() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&log);
    // Global, since a subscriber of one thread misses events that another thread met first.
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    subscriber
        .with_writer(move || Log(Arc::clone(&sink)))
        .finish()
        .init();

    let echo = json!({"error": {"message": format!("bad key {KEY}"), "code": KEY}});
    for response in [
        MockResponse::json(500, &echo).header("retry-after-ms", "1"),
        MockResponse::events().event(&echo),
        MockResponse::error(401, &format!("bad key {}...", &KEY[..18])),
        MockResponse::error(400, &format!("prompt is too long for {KEY}")),
        MockResponse::new(200).chunk(format!("{}{KEY}", "x".repeat(540))),
    ] {
        let server = MockServer::start(vec![response; 3]).unwrap();
        let error = keyed(&server).complete(&hello()).await.unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(
            shown.contains("[hidden]") && !shown.contains("0123"),
            "{shown}"
        );
    }
    let log = String::from_utf8(log.lock().unwrap().clone()).unwrap();
    assert!(
        log.contains("bad key [hidden]") && !log.contains("0123456789"),
        "{log}"
    );
}

#[tokio::test]
async fn a_key_in_the_reply_is_hidden_even_across_pieces() {
    let pieces = ["Bad: ", &KEY[..9], &KEY[9..], ", a test"].map(text);
    let response = pieces
        .iter()
        .fold(MockResponse::events(), MockResponse::event)
        .event("[DONE]");
    let server = MockServer::start([response]).unwrap();
    let (pieces, reply) = stream(&keyed(&server)).await;
    assert_eq!(
        [pieces.concat(), reply.unwrap().text],
        ["Bad: [hidden], a test"; 2]
    );
}

#[tokio::test]
async fn credentials_in_the_url_are_sent_and_never_shown() {
    let server = MockServer::start_with(|request| {
        let echo = format!(
            "{} {} p@ssword",
            request.path,
            request.header("authorization").unwrap()
        );
        MockResponse::error(401, &echo)
    })
    .unwrap();
    let url = server.base_url().replace("//", "//admin:p%40ssword@") + "?token=querysecret";
    let config = server.config().with_base_url(url).with_api_key(KEY);
    let client = Client::new(config.clone()).unwrap();
    let error = client.complete(&hello()).await.unwrap_err();

    let got = &server.requests()[0];
    assert_eq!(
        got.header("authorization"),
        Some("Basic YWRtaW46cEBzc3dvcmQ=")
    );
    assert_eq!(got.path, "/v1/chat/completions?token=querysecret");
    assert_eq!(client.endpoint(), server.base_url());
    let shown = format!("{config:?} {client:?} {error:?}");
    for secret in ["ssword", "querysecret", "YWRt", KEY] {
        assert!(!shown.contains(secret), "{shown}");
    }
}

#[tokio::test]
async fn only_a_redirect_within_the_origin_is_followed() {
    let elsewhere = MockServer::start([ok()]).unwrap();
    let server = MockServer::start([
        MockResponse::new(307).header("location", "/moved"),
        ok(),
        MockResponse::new(307).header("location", elsewhere.base_url()),
    ])
    .unwrap();
    let client = keyed(&server);
    assert_eq!(client.complete(&hello()).await.unwrap().text, "Hi there");
    assert_eq!(
        server.requests()[1].header("authorization"),
        Some(&*format!("Bearer {KEY}"))
    );

    let error = client.complete(&hello()).await.unwrap_err();
    assert!(error.to_string().contains("redirect"), "{error}");
    assert_eq!(elsewhere.requests(), []);
}
