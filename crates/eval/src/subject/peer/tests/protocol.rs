//! Users' own adapters, well and badly behaved.

use super::*;

/// A peer whose context is one message, with the text that this Python code returns.
async fn peer_that(code: &str, client: Client) -> Peer {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("own.py");
    let source = format!(
        "import os, socket, sys, time\n\
         print('chatter')\n\
         def text(harness):\n {code}\n\
         class Adapter:\n \
         def __init__(self, harness, room): self.harness = harness\n \
         def context(self): return [dict(role='user', content=str(text(self.harness)))]\n"
    );
    std::fs::write(&path, source).unwrap();
    Peer::start(&adapter(path.to_str().unwrap()), parts(client)).await
}

async fn text(peer: &mut Peer) -> Result<String, String> {
    let seen = peer.context().await.map_err(|error| error.to_string())?;
    Ok(seen.messages[0].text().to_owned())
}

async fn outcome(code: &str) -> Result<String, String> {
    text(&mut peer_that(code, Client::offline()).await).await
}

#[tokio::test]
#[ignore = "needs Python"]
async fn printing_does_not_disturb_the_protocol() {
    let code = "os.write(1, b'{' * 200000); return harness.count_text('one two three')";
    assert_eq!(outcome(code).await.unwrap(), "3");
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_peer_inherits_no_settings_and_opens_no_connection() {
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    let names = outcome("return list(os.environ)").await.unwrap();
    assert!(names.contains("'PATH'") && !names.contains("CARGO") && !names.contains("CTXMEM"));

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let why = outcome(&format!("socket.create_connection(('127.0.0.1', {port}))")).await;
    assert!(why.unwrap_err().contains("may open no connection"));
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_peer_that_fails_gives_errors_from_then_on() {
    let ask = "harness.complete([dict(role='user', content='Hi')])";
    for (code, cause) in [
        (
            "sys.exit('out of luck')",
            "has ended, after printing: chatter out of luck",
        ),
        ("raise KeyError('x')", "own.py: KeyError: 'x'"),
        ("import not_installed", "cannot import `not_installed`"),
        ("harness.count({})", "bad line: missing field `role`"),
        (ask, NEEDS_MODEL),
    ] {
        let code = format!("sys.stdout.flush(); {code}");
        let mut peer = peer_that(&code, Client::offline()).await;
        let why = text(&mut peer).await.unwrap_err();
        assert!(why.contains(cause), "{why}");
        assert_eq!(text(&mut peer).await, Err(why));
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_peer_that_hangs_or_calls_without_end_is_stopped() {
    let mut peer = peer_that("time.sleep(9999)", Client::offline()).await;
    tokio::time::pause();
    assert!(
        text(&mut peer)
            .await
            .unwrap_err()
            .contains("no answer in 300 seconds")
    );
    tokio::time::resume();

    let server = MockServer::start_with(|_| MockResponse::chat("Hello", "stop")).unwrap();
    let code = "while True: harness.complete([dict(role='user', content='Hi')])";
    let why = text(&mut peer_that(code, client(&server)).await).await;
    assert!(why.unwrap_err().contains("over 200 model calls"));
    assert_eq!(server.requests().len(), MAX_CALLS);
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_reply_that_reasoning_left_empty_is_asked_for_with_more_room() {
    let replies = [
        MockResponse::chat("", "length"),
        MockResponse::chat("Hello", "stop"),
    ];
    let server = MockServer::start(replies).unwrap();
    let code = "return harness.complete([dict(role='user', content='Hi')], 50)";
    let reply = text(&mut peer_that(code, client(&server)).await).await;
    let limits = Vec::from_iter(
        server
            .requests()
            .iter()
            .map(|each| each.json()["max_tokens"].clone()),
    );
    assert_eq!(reply.unwrap(), "Hello");
    assert_eq!(limits, [50, 50 + REASONING_ALLOWANCE]);
}
