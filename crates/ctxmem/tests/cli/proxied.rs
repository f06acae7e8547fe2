//! What the commands make of the proxy's traffic.

use ctxmem_llm::mock::{MockResponse, MockServer};
use serde_json::json;

use crate::serving::Serving;
use crate::{Desk, chat};

/// A desk whose database has one request, which was cut to fit and billed as 1,000 tokens.
fn after_a_request() -> (Desk, i64) {
    let reply = json!({"choices": [], "usage": {"prompt_tokens": 1_000}});
    let upstream = MockServer::start([MockResponse::json(200, &reply)]).unwrap();
    let desk = Desk::new();
    let flags = format!("--budget 1000 --upstream {}", upstream.base_url());
    let request = json!({"model": "gpt-4o", "messages": chat()});
    let answer = Serving::start(&desk, &flags).post("/v1/chat/completions", &request);
    let header = |name: &str| -> i64 {
        let mut values = answer.lines().filter_map(|line| line.strip_prefix(name));
        values.next().unwrap().trim().parse().unwrap()
    };
    let removed = header("x-ctxmem-tokens-before:") - header("x-ctxmem-tokens-after:");
    (desk, removed)
}

#[test]
fn stats_shows_the_savings_by_day_and_project_at_the_prices_given() {
    let (desk, removed) = after_a_request();
    desk.write(
        "prices.toml",
        "models.gpt = { input = 1000, output = 0, cache_read = 1 }",
    );
    let stats = desk
        .run_stored("stats --json --days 2 --prices prices.toml")
        .json();
    assert_eq!(stats["totals"]["conversations"], 1);
    assert_eq!(stats["savings"]["days"][0]["saved_tokens"], removed);
    assert_eq!(stats["savings"]["total"]["dollars"], 1.0);

    let text = desk
        .run_stored("stats --prices prices.toml --timezone -08:00")
        .ok();
    let row = text
        .lines()
        .find(|line| line.starts_with("(none)"))
        .unwrap();
    let cells = Vec::from_iter(row.split_whitespace());
    assert_eq!([cells[1], cells[2], cells[5]], ["1", "1,000", "$1.00"]);
    assert_eq!(cells[4].replace(',', ""), removed.to_string());
    assert!(text.contains("against the same requests uncut"), "{text}");
    for other in ["stats --user bo", "stats --project shop"] {
        assert!(desk.run_stored(other).ok().contains("no requests"));
    }
}

#[test]
fn the_chat_says_nothing_into_a_proxied_conversation_but_goes_on_in_a_fork() {
    let (desk, _) = after_a_request();
    let before = desk.run_stored("conv list --json").json()[0].clone();
    let chat = ["chat", "--conversation", before["name"].as_str().unwrap()];
    let refused = desk.stored(&chat, "Mine\n");
    assert!(refused.err.contains("/fork"), "{}", refused.err);
    desk.stored(&["chat", "--resume"], "Hello\n").ok();
    desk.stored(&chat, "/fork\nMine\n").ok();

    let after = desk.run_stored("conv list --json").json();
    let length = before["messages"].as_u64().unwrap();
    let lengths = after
        .as_array()
        .unwrap()
        .iter()
        .map(|info| info["messages"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(lengths), [length + 2, 2, length]);
}
