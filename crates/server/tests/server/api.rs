//! The API's routes, but for chat.

use serde_json::{Value, json};

use crate::client::{assert_has, each};
use crate::rig::{BUDGET, RULE, Rig, request, talk, user};

async fn with_talk() -> Rig {
    let rig = Rig::new().await;
    rig.call("POST /api/history")
        .body(json!({"name": "a/b c", "messages": talk(30)}))
        .json()
        .await;
    rig
}

#[tokio::test]
async fn a_history_is_read_in_pages() {
    let (rig, mut offset, mut indexes) = (with_talk().await, json!(0), Vec::new());
    while !offset.is_null() {
        let page = rig
            .get(&format!("/api/history/a%2Fb%20c?limit=25&offset={offset}"))
            .await;
        indexes.extend(each(&page["items"], "index").as_array().unwrap().clone());
        offset = page["next_offset"].clone();
    }
    assert_eq!(Value::from(indexes), Value::from_iter(0..61));
    assert_eq!(
        rig.get("/api/history?limit=1").await["next_offset"],
        Value::Null
    );
    assert_eq!(rig.get("/api/history?user=bo").await["items"], json!([]));
}

#[tokio::test]
async fn an_append_that_is_retried_is_stored_once() {
    let rig = with_talk().await;
    let append = || {
        rig.call("POST /api/history/a%2Fb%20c")
            .body(json!({"messages": [user("More.")], "expected_length": 61}))
    };
    assert_eq!(append().json().await["messages"], 62);
    assert_has(append().refusal().await, "409 conflict");
    rig.call("DELETE /api/history/a%2Fb%20c").json().await;
    assert_has(append().refusal().await, "404 not_found");
}

#[tokio::test]
async fn a_search_gives_handles_that_expand() {
    let rig = with_talk().await;
    let found = rig.get("/api/search?q=flowerpot&limit=1").await;
    let handle = found["items"][0]["handle"]
        .as_str()
        .unwrap()
        .replace(' ', "+");
    assert_eq!(
        rig.get(&format!("/api/expand?handle={handle}")).await["text"],
        talk(0)[0]["content"]
    );
    assert_eq!(
        rig.get(&format!("/api/expand?handle={handle}&search=zebra"))
            .await["notice"],
        "no line matches"
    );
    assert_has(
        rig.call(&format!("GET /api/expand?handle={handle}"))
            .user("bo")
            .refusal()
            .await,
        "404",
    );
}

#[tokio::test]
async fn a_memory_is_added_superseded_edited_and_forgotten() {
    let rig = Rig::new().await;
    rig.call("POST /api/chat")
        .body(json!({"message": "Hello! I live in Porto."}))
        .json()
        .await;
    assert_eq!(
        each(&rig.get("/api/memories/1").await["passages"], "text"),
        json!(["I live in Porto."])
    );
    let added = rig
        .call("POST /api/memories")
        .body(json!({"text": "I moved to Lisbon.", "replaces": [1]}))
        .json()
        .await;
    assert_eq!(
        json!([added["verdict"], added["replaced"]]),
        json!(["supersede", [1]])
    );
    rig.call("POST /api/memories")
        .body(json!({"text": "我们的预算是三千元", "kind": "rule"}))
        .json()
        .await;
    let ids = async |query| {
        each(
            &rig.get(&format!("/api/memories?{query}")).await["items"],
            "id",
        )
    };
    assert_eq!(
        [ids("").await, ids("history=true").await],
        [json!([3, 2]), json!([3, 2, 1])]
    );
    assert_eq!(
        [ids("q=%E9%A2%84%E7%AE%97").await, ids("kind=rule").await],
        [json!([3]), json!([3])]
    );

    rig.call("PATCH /api/memories/2")
        .body(json!({"text": "I live in Faro.", "pinned": true}))
        .json()
        .await;
    let edited = rig.get("/api/memories/2").await;
    assert_eq!(
        json!([
            edited["memory"]["pinned"],
            each(&edited["predecessors"], "id")
        ]),
        json!([true, [1]])
    );
    assert_has(&edited["memory"]["history"], "Lisbon");
    rig.call("DELETE /api/memories/2?purge=true").json().await;
    assert_eq!(
        [
            ids("history=true").await,
            rig.get("/api/search?q=Porto").await["items"].clone()
        ],
        [json!([3]), json!([])]
    );
}

#[tokio::test]
async fn a_transcript_is_fitted_in_its_own_shape_and_not_stored() {
    let rig = Rig::new().await;
    let asked = json!({"transcript": request(&talk(150)), "query": "Where is the spare key?"});
    let fitted = rig.call("POST /api/fit").body(asked).json().await;
    assert_eq!(fitted["context"]["model"], "gpt-4o");
    assert_has(&fitted["context"], "blue flowerpot");
    assert!(fitted["receipt"]["tokens"].as_u64() <= Some(BUDGET as u64));

    let file: String = talk(150)
        .iter()
        .map(|message| format!("{message}\r\n"))
        .collect();
    let asked =
        json!({"transcript": file, "budget": 600, "strategies": ["buffer", "truncate", "managed"]});
    let compared = rig.call("POST /api/compare").body(asked).json().await;
    let rule = compared["facts"]
        .as_array()
        .unwrap()
        .iter()
        .position(|fact| fact["text"].as_str().unwrap().starts_with(RULE))
        .unwrap();
    assert_has(&compared["arms"][0]["error"], "over the budget of 600");
    assert_eq!(
        [1, 2].map(|arm| compared["arms"][arm]["kept"][rule].clone()),
        [json!(false), json!(true)]
    );
    let asked = json!({"transcript": file, "handle": compared["facts"][rule]["handle"]});
    assert_has(
        rig.call("POST /api/expand").body(asked).json().await,
        "flowerpot",
    );
    assert_eq!(rig.get("/api/stats").await["stored"]["messages"], 0);
}

#[tokio::test]
async fn every_error_has_one_shape_and_names_its_cause() {
    let rig = with_talk().await;
    let calls = [
        ("GET /nothing", json!(null)),
        ("GET /web/../Cargo.toml", json!(null)),
        ("PUT /api/chat", json!(null)),
        ("POST /api/chat", json!({"text": "Hi."})),
        ("POST /api/chat", json!({"message": " "})),
        ("POST /api/chat", json!({"message": "Hi.", "budget": -1})),
        (
            "POST /api/chat",
            json!({"message": "Hi.", "conversation": "a\u{0}"}),
        ),
        ("GET /api/history?limit=0", json!(null)),
        ("GET /api/history?offset=x", json!(null)),
        ("GET /api/history?user=", json!(null)),
        (
            "POST /api/history",
            json!({"name": "a/b c", "messages": []}),
        ),
        (
            "POST /api/history",
            json!({"messages": [{"role": "wizard", "content": "Hi."}]}),
        ),
        ("GET /api/memories/seven", json!(null)),
        ("GET /api/memories?kind=dream", json!(null)),
        (
            "POST /api/memories",
            json!({"text": "Tea.", "scope": "team"}),
        ),
        (
            "POST /api/memories",
            json!({"text": "Tea.", "importance": 7}),
        ),
        (
            "POST /api/memories",
            json!({"text": "Tea.", "expires": "soon"}),
        ),
        ("PATCH /api/memories/1", json!({})),
        ("GET /api/expand?handle=m1", json!(null)),
        ("GET /api/expand?handle=a/b+c/m99", json!(null)),
        ("GET /api/receipts/r-1", json!(null)),
        (
            "PUT /api/state/a%2Fb%20c",
            json!({"markdown": "word ".repeat(2_000)}),
        ),
        (
            "POST /api/fit",
            json!({"transcript": talk(1), "tokenizer": "tokenizer.json"}),
        ),
        ("POST /api/fit", json!({"transcript": talk(1), "budget": 0})),
        (
            "POST /api/compare",
            json!({"transcript": talk(1), "strategies": []}),
        ),
    ];
    let mut refusals = String::new();
    for (line, body) in calls {
        refusals += &format!("{line}\n  {}\n", rig.call(line).body(body).refusal().await);
    }
    insta::assert_snapshot!(refusals);
}

#[tokio::test]
async fn the_largest_budget_is_no_fault() {
    let rig = Rig::new().await;
    let asked = json!({"transcript": talk(3), "budget": usize::MAX});
    assert_eq!(
        rig.call("POST /api/fit").body(asked).json().await["context"],
        json!(talk(3))
    );
    rig.call("POST /api/chat")
        .body(json!({"message": "Hi.", "budget": usize::MAX}))
        .json()
        .await;
}

#[tokio::test]
async fn metrics_name_routes_and_no_user() {
    let rig = with_talk().await;
    rig.get("/api/history/a%2Fb%20c").await;
    let metrics = rig.call("GET /metrics").send().await.text;
    assert_has(
        &metrics,
        "ctxmem_requests_total{route=\"/api/history/{conversation}\",status=\"200\"} 1\n",
    );
    assert!(!metrics.contains("a%2Fb"));
}

#[tokio::test]
async fn the_page_and_all_that_it_links_are_built_in() {
    let rig = Rig::new().await;
    let page = rig.call("GET /").send().await;
    assert_has(
        page.header("content-security-policy"),
        "default-src 'none'; script-src 'self'",
    );
    let links = Vec::from_iter(page.text.split('"').filter(|text| text.starts_with("web/")));
    assert!(!links.is_empty());
    for link in links {
        let file = rig.call(&format!("GET /{link}")).send().await;
        assert!(
            file.status == 200 && !file.header("content-type").contains("octet"),
            "{link}"
        );
    }
}
