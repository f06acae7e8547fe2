//! Keys, sites and limits.

use std::num::NonZeroU32;

use ctxmem_llm::mock::{MockResponse, MockServer};
use ctxmem_server::Keys;
use serde_json::json;

use crate::client::assert_has;
use crate::rig::{CHAT, Rig, agreeable, request, server, talk};

const SHOP: &str = "shop-0123456789abcdef";
const ADMIN: &str = "admin-0123456789abcdef";

fn keys() -> Keys {
    format!("[shop]\nkey = '{SHOP}'\nusers = ['al']\n[admin]\nkey = '{ADMIN}'\nusers = '*'")
        .parse()
        .unwrap()
}

#[tokio::test]
async fn another_address_needs_keys() {
    let refusal = server()
        .await
        .listen(([0, 0, 0, 0], 0).into())
        .await
        .err()
        .unwrap();
    assert_has(refusal, "needs API keys");
}

#[tokio::test]
async fn every_route_with_data_needs_a_key() {
    let rig = Rig::start(server().await.with_keys(keys())).await;
    let mut lines = ["GET /metrics", "GET /v1/models", CHAT]
        .map(String::from)
        .to_vec();
    for (path, methods) in rig.get("/api/openapi.json").await["paths"]
        .as_object()
        .unwrap()
    {
        let path = path.replace(['{', '}'], "");
        lines.extend(
            methods
                .as_object()
                .unwrap()
                .keys()
                .map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }
    assert!(lines.len() > 20);
    for line in &lines {
        assert_has(
            rig.call(line)
                .header("authorization", ADMIN)
                .refusal()
                .await,
            "401 invalid_key",
        );
        assert_has(
            rig.call(line)
                .header("x-ctxmem-key", &ADMIN[1..])
                .refusal()
                .await,
            "401 invalid_key",
        );
    }
    for line in ["GET /", "GET /healthz"] {
        assert_eq!(rig.call(line).send().await.status, 200);
    }
}

#[tokio::test]
async fn a_key_is_bound_to_its_users_and_stays_here() {
    let upstream = agreeable();
    let rig = Rig::start(
        server()
            .await
            .with_keys(keys())
            .with_upstream(upstream.base_url()),
    )
    .await;
    let with = |key, line| rig.call(line).header("x-ctxmem-key", key);
    with(ADMIN, "POST /api/memories")
        .user("alice")
        .body(json!({"text": "I live in Porto."}))
        .json()
        .await;
    for call in [
        with(SHOP, "GET /api/memories?user=alice"),
        with(SHOP, "GET /api/memories").user("al%"),
        with(SHOP, CHAT).user("alice"),
    ] {
        assert_has(call.refusal().await, "403 forbidden");
    }
    assert_has(
        with(SHOP, "GET /api/memories?user=alice")
            .user("al")
            .refusal()
            .await,
        "different users",
    );
    assert_has(with(SHOP, "GET /api/memories/1").refusal().await, "404");
    let stats = with(SHOP, "GET /api/stats").json().await;
    assert_eq!(
        json!([stats["user"], stats["database"]]),
        json!(["al", null])
    );
    assert_eq!(
        with(ADMIN, "GET /api/server").json().await["user"],
        "key:admin"
    );

    let mistaken = with(SHOP, CHAT).header("authorization", &format!("Bearer {SHOP}"));
    mistaken
        .header("x-api-key", "sk-1")
        .body(request(&talk(1)))
        .json()
        .await;
    let headers = format!("{:?}", upstream.requests()[0].headers);
    assert!(
        headers.contains("sk-1") && !headers.contains(SHOP),
        "{headers}"
    );
}

#[test]
fn a_faulty_key_file_names_the_fault_and_no_key() {
    let faults = [
        (format!("[a]\nkey = {SHOP}"), "line 2"),
        (format!("key = '{SHOP}'"), "line 1"),
        (format!("[a]\nkey = '{SHOP}'"), "[a] needs users"),
        (
            format!("[a]\nkey = '{SHOP}'\nuser = 'al'"),
            "other than key and users",
        ),
        (
            format!("[a]\nkey = '{SHOP}'\nusers = 'x'\n[b]\nkey = '{SHOP}'\nusers = 'y'"),
            "same key as [a]",
        ),
        ("[a]\nkey = 'short'\nusers = '*'".into(), "at least 16"),
        (String::new(), "no key"),
    ];
    for (text, cause) in faults {
        let said = text.parse::<Keys>().err().unwrap().to_string();
        assert!(said.contains(cause) && !said.contains(SHOP), "{said}");
    }
}

#[tokio::test]
async fn a_page_elsewhere_reads_nothing() {
    let allowing = server()
        .await
        .allow_host("Memory.example")
        .allow_origin("https://app.example:443/");
    let rig = Rig::start(allowing).await;
    let own = format!("http://{}", rig.address);
    let cases = [
        ("host", "rebound.example", 403),
        ("host", "localhost.rebound.example", 403),
        ("host", "localhost:1", 200),
        ("host", "[::1]:1", 200),
        ("host", "memory.example", 200),
        ("origin", "https://other.example", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("origin", &own, 200),
        ("origin", "https://app.example", 200),
        ("sec-fetch-site", "cross-site", 403),
        ("sec-fetch-site", "same-site", 403),
    ];
    for (name, value, status) in cases {
        let answer = rig
            .call("GET /api/memories")
            .header(name, value)
            .send()
            .await;
        assert_eq!(answer.status, status, "{name}: {value}");
        assert_eq!(
            answer.headers.contains_key("access-control-allow-origin"),
            value == "https://app.example"
        );
    }
    assert_eq!(
        rig.call("GET /")
            .header("sec-fetch-site", "cross-site")
            .send()
            .await
            .status,
        200,
        "a link"
    );
    let preflight = rig
        .call("OPTIONS /api/chat")
        .header("origin", "https://app.example");
    let answer = preflight
        .header("access-control-request-headers", "x-ctxmem-key")
        .send()
        .await;
    assert_eq!(
        (answer.status, answer.header("access-control-allow-headers")),
        (200, "x-ctxmem-key")
    );
}

#[tokio::test]
async fn a_request_cannot_choose_the_upstream() {
    let page = || {
        MockResponse::new(200)
            .header("content-type", "text/html")
            .header("access-control-allow-origin", "*")
    };
    let (upstream, other) = (
        MockServer::start_with(move |_| page()).unwrap(),
        agreeable(),
    );
    let rig = Rig::before(&upstream).await;
    let elsewhere = other.base_url();
    let host = elsewhere
        .trim_start_matches("http://")
        .trim_end_matches("/v1");
    for line in [
        format!("GET {elsewhere}/models"),
        format!("GET /v1//{host}/v1"),
        format!("GET /v1/@{host}"),
    ] {
        let answer = rig
            .call(&line)
            .header("host", host)
            .header("x-forwarded-host", host)
            .send()
            .await;
        assert_has(answer.header("content-security-policy"), "sandbox");
        assert!(!answer.headers.contains_key("access-control-allow-origin"));
    }
    for line in [
        "GET /v1/../admin",
        "GET /v1/%2e%2e/admin",
        "GET /v1/a/..%2f..%2fadmin",
    ] {
        assert_has(rig.call(line).refusal().await, "leaves the base URL");
    }
    assert_eq!((upstream.requests().len(), other.requests().len()), (3, 0));
}

#[tokio::test]
async fn size_nesting_and_rate_have_limits() {
    let upstream = agreeable();
    let limited = server()
        .await
        .with_upstream(upstream.base_url())
        .with_keys(keys())
        .with_body_limit(50_000);
    let rig = Rig::start(limited.with_rate_limit(NonZeroU32::new(4).unwrap())).await;
    let with = |key, line| rig.call(line).header("x-ctxmem-key", key);
    let deep = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
    for (line, field) in [(CHAT, "messages"), ("POST /api/fit", "transcript")] {
        assert_has(
            with(SHOP, line).body(" ".repeat(50_001)).refusal().await,
            "413 too_large",
        );
        assert_has(
            with(SHOP, line)
                .body(format!("{{\"{field}\": {deep}}}"))
                .refusal()
                .await,
            "nested",
        );
    }
    let refused = with(SHOP, "GET /api/server").send().await;
    assert!(refused.status == 429 && refused.number("retry-after") > 0);
    with(ADMIN, "GET /api/server").json().await;
}
