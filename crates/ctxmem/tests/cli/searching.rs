//! The flags that choose an embedder and a reranker.

use ctxmem_embed::testing::{write_tiny_embedder, write_tiny_reranker};
use ctxmem_llm::mock::{MockResponse, MockServer};

use crate::{Desk, Ran};

#[test]
fn a_remote_embedder_serves_fit_and_memories_and_is_not_sent_the_chat_key() {
    let is_fruit = |text: &str| f32::from(text.contains("quince") || text.contains("fruit"));
    let embed = move |text: &str| vec![is_fruit(text), 1.0 - is_fruit(text)];
    let server =
        MockServer::start_with(move |request| MockResponse::embeddings(request, embed)).unwrap();
    let desk = Desk::new();
    desk.stored(&["mem", "add", "The quince is old"], "").ok();
    for line in [
        "fit chat.json -b 400 --query fruit?",
        "mem search fruit --db test.db",
    ] {
        assert!(!desk.run(line).ok().contains("quince"));
        let mut command = desk.command(&format!(
            "{line} --embedder remote --embedding-url {}",
            server.base_url()
        ));
        assert!(
            Ran::of(command.env("OPENAI_API_KEY", "sk-chat"), "")
                .ok()
                .contains("quince"),
            "{line}"
        );
    }
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn models_load_from_folders() {
    let desk = Desk::new();
    write_tiny_embedder(desk.0.path().join("embedder"), 1).unwrap();
    write_tiny_reranker(desk.0.path().join("reranker"), 2).unwrap();
    let line = "fit chat.json -b 500 --query quince? --offline --embedder embedder --rerank-model reranker --receipt r.json";
    // Their weights are random, so only that they take part can be seen.
    desk.run(line).ok();
    assert!(desk.read("r.json").contains("similar meaning"));
}

#[test]
fn flags_that_cannot_work_say_why() {
    let desk = Desk::new();
    let cases = [
        ("--search vector", "need --embedder"),
        ("--embedder nowhere", "unknown embedder `nowhere`"),
        ("--embedding-model english", "needs --embedder"),
        ("--embedder remote --offline", "--offline"),
        ("--embedder local --offline", "downloads are off"),
    ];
    for (flags, cause) in cases {
        let mut command = desk.command(&format!("fit chat.json -b 500 {flags}"));
        let ran = Ran::of(command.env("CTXMEM_MODELS", "no-models"), "");
        assert!(!ran.ok && ran.err.contains(cause), "{flags}: {}", ran.err);
    }
}
