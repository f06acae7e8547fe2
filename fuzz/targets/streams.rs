//! Events are the same however their bytes are split, and the proxy can rewrite any of them.

#![no_main]

// The proxy's modules are private, so they are compiled in here, beside the one name that they
// take from the engine.
extern crate self as ctxmem_engine;

#[allow(dead_code)]
#[path = "../../crates/proxy/src/hosted.rs"]
mod hosted;
#[allow(dead_code)]
#[path = "../../crates/proxy/src/reply.rs"]
mod reply;
#[allow(dead_code, unused_imports)]
#[path = "../../crates/proxy/src/splice/mod.rs"]
mod splice;

mod tools {
    pub fn is_lookup(name: &str) -> bool {
        name.starts_with("ctxmem_")
    }
}

use ctxmem_llm::wire::Events;
use ctxmem_message::Dialect;
use serde_json::Value;

fn rewrite(dialect: Dialect, events: &[Value]) {
    let mut splicer = splice::for_stream(dialect, splice::HiddenUsage::default());
    let mut observer = reply::ReplyObserver::default();
    for may_continue in [true, false] {
        for event in events {
            observer.note(dialect, event);
            splicer.take(event.clone(), may_continue);
            reply::ReplyObserver::of_whole(dialect, event).prompt_tokens();
            splice::whole(dialect, &mut event.clone(), may_continue);
        }
        let continues = splicer.end_round().continues;
        assert!(may_continue || !continues, "a round past the last");
        observer.prompt_tokens();
        observer.next_round();
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = Events::default().push(bytes).unwrap();
    let mut events = Events::default();
    let pieces = bytes.chunks(1 + bytes.len() % 7);
    let split = pieces.flat_map(|piece| events.push(piece).unwrap());
    assert_eq!(split.collect::<Vec<_>>(), whole);

    let json = whole.iter().flat_map(|data| serde_json::from_slice(data));
    let objects: Vec<Value> = json.filter(Value::is_object).collect();
    for dialect in [
        Dialect::OpenAiChat,
        Dialect::OpenAiResponses,
        Dialect::Anthropic,
    ] {
        rewrite(dialect, &objects);
    }
});
