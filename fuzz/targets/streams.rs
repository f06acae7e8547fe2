//! Events are the same however their bytes are split, and the proxy can rewrite any of them.

#![no_main]

// The proxy's modules are private, so they are compiled in here, beside the one name that they
// take from the engine.
extern crate self as ctxmem_engine;

#[path = "../../crates/server/src/proxy"]
#[allow(dead_code)]
mod proxy {
    pub mod observed;
    pub mod splice;

    use ctxmem_message::Dialect;
    use serde_json::Value;

    pub fn rewrite(dialect: Dialect, events: &[Value]) {
        let mut splicer = splice::for_stream(dialect);
        let mut seen = observed::Observed::default();
        for may_go_on in [true, false] {
            for event in events {
                seen.note(dialect, event);
                splicer.take(event.clone(), may_go_on);
                observed::Observed::of_whole(dialect, event).prompt_tokens();
                splice::whole(dialect, &mut event.clone(), may_go_on);
            }
            let goes_on = splicer.end_round().is_some();
            assert!(may_go_on || !goes_on, "a round past the last");
            seen.prompt_tokens();
            seen.next_round();
        }
    }
}

use ctxmem_llm::relay::Events;
use ctxmem_message::Dialect;
use serde_json::Value;

struct Relay;

impl Relay {
    fn is_lookup(name: &str) -> bool {
        name.starts_with("ctxmem_")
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
        proxy::rewrite(dialect, &objects);
    }
});
