use std::time::{Duration, SystemTime};

use ctxmem_llm::Error;

use super::*;

const HOUR: Duration = Duration::from_secs(3600);

fn failure(status: u16) -> MockResponse {
    MockResponse::error(status, "no").header("retry-after-ms", "1")
}

async fn is_retried(first: MockResponse) -> bool {
    let (server, client) = serve([first, ok()]);
    let outcome = client.complete(&hello()).await;
    assert_eq!(server.requests().len(), if outcome.is_ok() { 2 } else { 1 });
    outcome.is_ok()
}

fn impatient(server: &MockServer, retries: u32) -> Client {
    let config = server.config().with_timeout(Duration::from_millis(500));
    Client::new(config.with_max_retries(retries)).unwrap()
}

#[tokio::test]
async fn the_status_decides_unless_the_server_says_otherwise() {
    for status in [408, 409, 429, 500, 503, 529] {
        assert!(is_retried(failure(status)).await, "{status}");
    }
    for status in [400, 401, 402, 403, 404, 413, 422] {
        assert!(!is_retried(failure(status)).await, "{status}");
    }
    assert!(is_retried(failure(400).header("x-should-retry", "true")).await);
    assert!(!is_retried(failure(503).header("x-should-retry", "false")).await);
}

#[tokio::test]
async fn an_empty_account_is_not_retried() {
    let body = json!({"error": {"message": "Out of credit", "code": "insufficient_quota"}});
    assert!(!is_retried(MockResponse::json(429, &body)).await);
}

#[tokio::test]
async fn a_wait_of_over_two_minutes_is_not_made() {
    let date = httpdate::fmt_http_date(SystemTime::now() + HOUR);
    for (name, value) in [
        ("retry-after", "121"),
        ("retry-after-ms", "120001"),
        ("retry-after", &date),
    ] {
        assert!(
            !is_retried(MockResponse::error(429, "no").header(name, value)).await,
            "{value}"
        );
    }
}

#[tokio::test]
async fn the_asked_wait_is_kept() {
    let (_server, client) = serve([
        MockResponse::error(429, "no").header("retry-after", "60"),
        ok(),
    ]);
    let request = hello();
    let outcome = tokio::time::timeout(Duration::from_secs(1), client.complete(&request)).await;
    assert!(outcome.is_err(), "the call ended before the wait was over");
}

#[tokio::test]
async fn retries_are_counted() {
    for (setting, attempts) in [(None, 3), (Some(0), 1), (Some(4), 5)] {
        let server = MockServer::start_with(|_| failure(503)).unwrap();
        let config = setting.map_or(server.config(), |n| server.config().with_max_retries(n));
        let error = Client::new(config)
            .unwrap()
            .complete(&hello())
            .await
            .unwrap_err();
        assert!(
            matches!(
                error,
                Error::Api {
                    status: Some(503),
                    ..
                }
            ),
            "{error}"
        );
        assert_eq!(server.requests().len(), attempts);
    }
}

#[tokio::test]
async fn a_lost_connection_is_retried() {
    assert!(is_retried(MockResponse::hang_up()).await);
    assert!(is_retried(MockResponse::new(200).chunk("{\"cho").close_early()).await);
}

#[tokio::test]
async fn a_stream_is_retried_only_until_text_has_gone_out() {
    let overloaded = json!({"error": {"type": "overloaded_error", "message": "busy"}});
    for ending in [format!("data: {overloaded}\n\n"), String::new()] {
        let start = |content| {
            MockResponse::events()
                .event(text(content))
                .chunk(ending.clone())
        };
        let (_server, client) = serve([start(""), ok()]);
        assert_eq!(stream(&client).await.0, ["Hi ", "there"]);

        let (server, client) = serve([start("Half"), ok()]);
        let (pieces, outcome) = stream(&client).await;
        assert!(outcome.is_err());
        assert_eq!(
            (pieces.concat().as_str(), server.requests().len()),
            ("Half", 1)
        );
    }
}

#[tokio::test]
async fn a_silent_server_times_out_and_is_retried() {
    for silent in [
        ok().delay(HOUR),
        MockResponse::new(200).chunk("{").pause(HOUR),
    ] {
        let server = MockServer::start([silent]).unwrap();
        let outcome = impatient(&server, 0).complete(&hello()).await;
        assert_eq!(outcome, Err(Error::Timeout(Duration::from_millis(500))));
    }
    let server = MockServer::start([ok().delay(HOUR), ok(), ok()]).unwrap();
    assert_eq!(
        impatient(&server, 2).complete(&hello()).await.unwrap().text,
        "Hi there"
    );
}

#[tokio::test]
async fn events_keep_a_stream_alive_and_comments_do_not() {
    let drip = |line: String| {
        let step = |response: MockResponse, _| {
            response
                .chunk(line.clone())
                .pause(Duration::from_millis(20))
        };
        (0..50)
            .fold(MockResponse::events().event(text("a")), step)
            .event("[DONE]")
    };
    let server = MockServer::start([
        drip(format!("data: {}\n\n", text("a"))),
        drip(":\n\n".into()),
    ])
    .unwrap();
    let client = impatient(&server, 0);
    assert_eq!(stream(&client).await.1.unwrap().text.len(), 51);
    assert!(matches!(stream(&client).await.1, Err(Error::Timeout(_))));
}
