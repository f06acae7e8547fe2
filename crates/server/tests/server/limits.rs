//! The server within its memory, and beside a writer that is stuck.

use std::io::{BufReader, Write};
use std::time::Duration;

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Server;
use ctxmem_store::Store;
use serde_json::{Value, json};

use crate::client::{assert_has, next_piece};
use crate::rig::{CHAT, Rig, agent, agreeable, request, server, talk, user};

const MEMORY: usize = 32 << 20;

async fn gauge(rig: &Rig, part: &str) -> usize {
    let metrics = rig.call("GET /metrics").send().await.text;
    let name = format!("ctxmem_memory_bytes{{part=\"{part}\"}} ");
    let value = metrics.lines().find_map(|line| line.strip_prefix(&name));
    value.unwrap().parse().unwrap()
}

async fn until_idle(rig: &Rig) {
    let idle = async {
        while gauge(rig, "requests").await > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), idle)
        .await
        .unwrap();
}

/// A request that is quick to fit, and holds a little over half of what large ones may.
fn bulky() -> Value {
    let mut body = request(&[user("Hello.")]);
    body["metadata"] = vec![0; 70_000].into();
    body
}

/// Streams one event, and then nothing.
fn lingering() -> MockServer {
    let respond = |request: &ctxmem_llm::mock::MockRequest| {
        if request.json()["stream"] != true {
            return MockResponse::chat("Fine.", "stop");
        }
        let first = MockResponse::events().event(json!({"choices": []}));
        first.pause(Duration::from_secs(600)).event("[DONE]")
    };
    MockServer::start_with(respond).unwrap()
}

#[tokio::test]
async fn past_the_limit_a_large_request_gets_503_on_every_route_and_a_small_one_is_served() {
    let upstream = lingering();
    let server = server().await.with_upstream(upstream.base_url());
    let server = server.with_memory_limit(MEMORY);
    let rig = Rig::start(server.with_max_wait(Duration::from_millis(500))).await;
    let mut streamed = bulky();
    streamed["stream"] = true.into();
    let mut holder = rig.call(CHAT).body(streamed).open().await;
    next_piece(&mut holder).await;

    for line in [CHAT, "POST /api/fit", "POST /api/history", "POST /api/chat"] {
        let refusal = rig.call(line).body(bulky()).refusal().await;
        assert_has(
            refusal,
            "503 unavailable: other requests are using the server's memory",
        );
    }
    rig.call(CHAT).body(request(&talk(1))).json().await;

    drop(holder);
    until_idle(&rig).await;
    rig.call(CHAT).body(bulky()).json().await;
}

#[tokio::test]
async fn requests_that_do_not_fit_together_take_turns() {
    let upstream = agreeable();
    let server = server().await.with_upstream(upstream.base_url());
    let rig = Rig::start(server.with_memory_limit(MEMORY)).await;
    let calls = (0..6).map(|_| rig.call(CHAT).body(bulky()).json());
    futures_util::future::join_all(calls).await;
    assert_eq!(upstream.requests().len(), 6);
    until_idle(&rig).await;
}

#[tokio::test]
async fn a_request_that_could_never_fit_is_told_the_setting() {
    let rig = Rig::start(server().await.with_memory_limit(MEMORY)).await;
    let many = json!({"transcript": vec![user("a"); 30_000]});
    let long = json!({"transcript": [user(&"a".repeat(8 << 20))]});
    for body in [many, long] {
        let refusal = rig.call("POST /api/fit").body(body).refusal().await;
        assert_has(&refusal, "413 too_large: the request may need");
        assert_has(&refusal, "--max-memory");
    }

    rig.call("POST /api/history")
        .body(json!({"name": "t", "messages": []}))
        .json()
        .await;
    let padded = json!({"role": "user", "content": "Hi", "padding": "a".repeat(1 << 20)});
    for _ in 0..3 {
        let body = json!({"messages": [padded]});
        rig.call("POST /api/history/t").body(body).json().await;
    }
    for line in ["GET /api/history/t", "GET /api/expand?handle=t/m1-3"] {
        assert_has(rig.call(line).refusal().await, "413 too_large");
    }
    rig.get("/api/history/t?limit=1").await;
}

#[tokio::test]
async fn caches_keep_to_their_bytes_however_budgets_and_conversations_vary() {
    let upstream = agreeable();
    let server = server().await.with_upstream(upstream.base_url());
    let rig = Rig::start(server.with_memory_limit(16 << 20)).await;
    let stored = json!({"name": "t", "messages": talk(100)});
    rig.call("POST /api/history").body(stored).json().await;
    let (mut chat, mut proxy) = (Vec::new(), Vec::new());
    for round in 0..16 {
        let turn = json!({"conversation": "t", "message": "And then?", "budget": 1_500 + round});
        rig.call("POST /api/chat").body(turn).json().await;
        chat.push(gauge(&rig, "chat_cache").await);
        let call = rig
            .call(CHAT)
            .header("x-ctxmem-conversation", &format!("c{round}"));
        call.body(request(&talk(100))).json().await;
        proxy.push(gauge(&rig, "proxy_cache").await);
    }
    for (sizes, limit) in [(chat, 1 << 20), (proxy, 3 << 20)] {
        assert!(
            sizes[0] * sizes.len() > limit,
            "too little was sent: {sizes:?}"
        );
        assert!(
            sizes.iter().all(|size| (1..=limit).contains(size)),
            "{sizes:?}"
        );
    }
}

#[tokio::test]
async fn with_the_database_held_health_says_so_and_a_request_with_no_account_is_forwarded() {
    let folder = tempfile::tempdir().unwrap();
    let open = async || Store::open(folder.path().join("ctxmem.db")).await.unwrap();
    let (store, other) = (open().await, open().await);
    let server = Server::new(agent(&store, None)).with_max_wait(Duration::from_millis(50));
    let upstream = crate::rig::agreeable();
    let rig = Rig::start(server.with_upstream(upstream.base_url())).await;
    let (from, mut to) = std::io::pipe().unwrap();
    let importing = tokio::spawn(async move { other.import(BufReader::new(from)).await });
    // More than a pipe holds, so this returns only once the import has begun.
    let fill = move || to.write_all(&vec![b'\n'; 2 << 20]).map(|()| to).unwrap();
    let to = tokio::task::spawn_blocking(fill).await.unwrap();

    let refusal = rig.call("GET /healthz").refusal().await;
    assert_has(refusal, "503 unavailable: the database cannot be written");
    let create = || rig.call("POST /api/history").body(json!({"messages": []}));
    assert_has(
        create().refusal().await,
        "503 unavailable: the database is busy",
    );
    rig.get("/api/history").await;
    let long = crate::rig::request(&crate::rig::talk(200));
    let forwarded = rig.call(crate::rig::CHAT).body(long).send().await;
    assert!(forwarded.number("x-ctxmem-tokens-after") <= crate::rig::BUDGET);
    assert_has(crate::rig::last_sent(&upstream), crate::rig::RULE);

    drop(to);
    importing.await.unwrap().unwrap_err();
    rig.get("/healthz").await;
    create().json().await;
}
