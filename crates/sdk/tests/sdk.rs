//! What every binding relies on. The packages' own tests cover each setting and call.
#![allow(clippy::unwrap_used)]

use ctxmem_sdk::{ErrorKind, Fitter, Memory, Summariser};
use serde_json::{Value, json};

fn chat() -> Vec<Value> {
    let turn = |page: usize| {
        let answer = format!("Page {page} renders its widgets in order, and caches each of them.");
        [
            json!({"role": "user", "content": format!("What of page {page}?")}),
            json!({"role": "assistant", "content": answer}),
        ]
    };
    (0..100).flat_map(turn).collect()
}

fn fitter(settings: &Value, messages: &[Value]) -> Fitter {
    let mut fitter = Fitter::new(&settings.to_string(), None).unwrap();
    fitter
        .update(json!(messages).to_string().as_bytes())
        .unwrap();
    fitter
}

#[tokio::test]
async fn a_history_gives_one_context_however_it_arrived() {
    let (settings, mut messages) = (json!({"budget": 700}), chat());
    // Only these last two show that the dialect is Anthropic's.
    let call = json!({"type": "tool_use", "id": "t1", "name": "ls", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "t1", "content": "a.txt"});
    messages.pop();
    messages.push(json!({"role": "assistant", "content": [call]}));
    messages.push(json!({"role": "user", "content": [result]}));

    let mut grown = fitter(&settings, &[]);
    for some in messages.chunks(67) {
        grown.extend(&json!(some).to_string()).unwrap();
        grown.fit(None).await.unwrap();
    }
    let whole = fitter(&settings, &messages).fit(None).await.unwrap();
    assert_eq!(grown.fit(None).await.unwrap(), whole);
    assert!(whole.messages.contains("tool_use_id"));
}

#[tokio::test]
async fn a_request_comes_back_whole_and_takes_no_appended_messages() {
    let request = json!({"model": "gpt-5", "instructions": "Be brief.", "input": "Hello"});
    let mut fitter = fitter(&json!({"budget": 100}), &[]);
    fitter.update(request.to_string().as_bytes()).unwrap();
    let fitted = fitter.fit(None).await.unwrap();
    assert_eq!(fitted.request, Some(request.to_string()));
    assert_eq!(fitted.messages, r#"[{"role":"user","content":"Hello"}]"#);
    let refusal = fitter.extend(&fitted.messages).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::Input);
}

#[tokio::test]
async fn a_function_that_fails_leaves_the_extractive_summary() {
    let failing = Summariser::new(|_| async { Err("no credit".to_owned()) });
    let settings = r#"{"budget": 1000, "strategy": "summary"}"#;
    let mut fitter = Fitter::new(settings, Some(failing)).unwrap();
    fitter.extend(&json!(chat()).to_string()).unwrap();
    let fitted = fitter.fit(Some("Go on.")).await.unwrap();
    assert!(fitted.receipt.contains("no credit"), "{}", fitted.receipt);
}

#[test]
fn a_shelf_life_table_and_shares_may_be_objects_or_text() {
    let context = |settings: Value| {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let mut messages = chat();
        messages[0]["content"] = "Never touch the migrations.".into();
        runtime
            .block_on(fitter(&settings, &messages).fit(None))
            .unwrap()
            .messages
    };
    let objects =
        json!({"budget": 700, "shelf_life": {"kinds": {"said": "drop"}}, "shares": {"recall": 0}});
    let texts =
        json!({"budget": "700", "shelf_life": "[kinds]\nsaid = 'drop'", "shares": "recall=0"});
    assert!(context(json!({"budget": 700})).contains("migrations"));
    assert!(!context(objects.clone()).contains("migrations"));
    assert_eq!(context(objects), context(texts));
}

#[tokio::test]
async fn memory_opens_again_after_it_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"db": folder.path().join("app.db"), "user": "ana", "embedder": "none"});
    let memory = Memory::new(&settings.to_string(), None).unwrap();
    let said = r#"{"messages": "I live in Porto."}"#;
    memory.call("add", said).await.unwrap();
    memory.close();
    let found = memory.call("search", r#"{"query": "Where do I live?"}"#);
    assert!(found.await.unwrap().contains("I live in Porto."));
    let unknown = memory.call("search", r#"{"q": "tea"}"#).await.unwrap_err();
    assert!(unknown.message.contains("unknown field `q`"), "{unknown}");
}
