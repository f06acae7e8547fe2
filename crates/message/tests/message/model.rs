use ctxmem_message::{Message, Part, ToolCall, parse_timestamp};
use serde_json::{Value, json};

use crate::{ANTHROPIC, CHAT, CLAUDE_CODE, RESPONSES, read, written};

fn describe(text: &str, index: usize) -> Vec<String> {
    let describe = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Image(image) => format!(
            "{:?} {:?} {:?}",
            image.media_type(),
            image.base64(),
            image.detail()
        ),
        Part::Thinking(thought) => format!(
            "{:?} {} {}",
            thought.text(),
            thought.opaque_len(),
            thought.is_signed()
        ),
        Part::Other(block) => block.kind().to_owned(),
        _ => String::new(),
    };
    read(text).messages()[index]
        .parts()
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn parts_give_what_a_counter_needs() {
    let image = r#"Some("image/png") Some("AAAA") Some("low")"#;
    assert_eq!(
        describe(CHAT, 1),
        ["Which tram is this?", image, "我在里斯本 🚋", "input_audio"]
    );
    assert_eq!(describe(CHAT, 2), [r#""Look it up." 0 false"#]);
    assert_eq!(
        describe(RESPONSES, 2),
        [r#""Plan." 6 false"#, "On it.", "web_search_call"]
    );
    assert_eq!(
        describe(ANTHROPIC, 2),
        [r#""Read both." 4 true"#, r#""" 6 true"#, "Reading."]
    );
    assert_eq!(
        describe(ANTHROPIC, 3),
        ["A chart:", r#"Some("image/png") Some("AAAA") None"#]
    );
    assert_eq!(
        read(CHAT).messages()[1].text(),
        "Which tram is this?\n我在里斯本 🚋"
    );
}

#[test]
fn the_stored_form_loses_nothing() {
    let time = parse_timestamp("2026-03-01T10:00:00.123456789Z").unwrap();
    for text in [CHAT, RESPONSES, ANTHROPIC, CLAUDE_CODE] {
        let transcript = read(text);
        let mut messages = transcript.messages().to_vec();
        messages.push(
            messages[1]
                .clone()
                .with_name("rui")
                .with_timestamp(time)
                .with_pinned(true),
        );
        let mut loaded: Vec<Message> =
            serde_json::from_str(&serde_json::to_string(&messages).unwrap()).unwrap();
        assert_eq!(loaded, messages);
        let last = loaded.pop().unwrap();
        assert_eq!(
            (last.name(), last.timestamp(), last.is_pinned()),
            (Some("rui"), Some(time), true)
        );
        assert_eq!(
            transcript.render(&loaded).into_value(),
            written(&transcript)
        );
    }
}

#[test]
fn the_stored_form_does_not_change() {
    let stored = json!({"dialect": "anthropic", "wire": {"role": "system", "content": "s"}, "placement": "top_level"});
    assert_eq!(
        json!(read(json!({"system": "s", "messages": []})).messages()[0]),
        stored
    );
}

#[test]
fn a_fingerprint_ignores_what_changes_when_history_is_resent() {
    let print = |message: Value| {
        read(json!({"system": null, "stop_sequences": [], "messages": [message]})).messages()[0]
            .fingerprint()
    };
    let mark = json!({"type": "ephemeral"});
    assert_eq!(
        print(
            json!({"content": [{"text": "a", "type": "text", "cache_control": mark}], "role": "user", "pinned": true})
        ),
        Message::user("a").fingerprint()
    );
    assert_eq!(
        print(json!({"role": "assistant", "content": [
            {"type": "new", "x": 1, "y": 2},
            {"type": "tool_use", "id": "a", "name": "f", "input": {"x": 1, "y": 2}}
        ]})),
        print(json!({"role": "assistant", "content": [
            {"y": 2, "type": "new", "x": 1, "cache_control": mark},
            {"type": "tool_use", "id": "a", "name": "f", "input": {"y": 2, "x": 1}, "cache_control": mark}
        ]}))
    );
}

#[test]
fn a_fingerprint_tells_content_apart() {
    let calling =
        |id, name| Message::assistant("a").with_tool_calls(vec![ToolCall::new(id, name, "{}")]);
    let hashed_before = Message::user("a");
    hashed_before.fingerprint();
    let messages = [
        Message::user("a"),
        Message::user("b"),
        Message::user("").with_name("a"),
        hashed_before.with_timestamp(parse_timestamp("2026-03-01").unwrap()),
        Message::assistant("a"),
        Message::tool_result("x", "a"),
        Message::tool_result("y", "a"),
        calling("ab", "c"),
        calling("a", "bc"),
    ];
    let prints: std::collections::HashSet<_> = messages.iter().map(Message::fingerprint).collect();
    assert_eq!(prints.len(), messages.len());
}

/// Stores hold fingerprints, so the bytes behind them are fixed.
#[test]
fn a_fingerprint_does_not_change() {
    let bytes = b"r\x04\0\0\0\0\0\0\0usert\x02\0\0\0\0\0\0\0hi";
    assert_eq!(
        Message::user("hi").fingerprint(),
        xxhash_rust::xxh3::xxh3_128(bytes)
    );
    let all = [CHAT, RESPONSES, ANTHROPIC, CLAUDE_CODE].map(read);
    let prints = all
        .iter()
        .flat_map(|transcript| transcript.messages())
        .map(Message::fingerprint);
    assert_eq!(
        format!("{:032x}", prints.fold(0, u128::wrapping_add)),
        "b29813707f9d6163b658d801b68e3ab4"
    );
}

#[test]
fn an_offset_is_kept_and_leaves_the_fingerprint_alone() {
    let stamped = |time: &str| {
        let transcript = read(json!([{"role": "user", "content": "Hi", "timestamp": time}]));
        transcript.messages()[0].clone()
    };
    let utc = stamped("2026-03-11T03:00:00Z");
    for written in ["2026-03-10T19:00:00-08:00", " 2026-03-10 19:00-0800"] {
        let local = stamped(written);
        assert_eq!(local.local_time().unwrap().date().to_string(), "2026-03-10");
        assert_eq!(local.timestamp(), utc.timestamp());
        assert_eq!(local.fingerprint(), utc.fingerprint());
        let stored = serde_json::to_value(&local).unwrap();
        assert_eq!(stored["timestamp"], "2026-03-10T19:00:00-08:00");
        assert_eq!(serde_json::from_value::<Message>(stored).unwrap(), local);
    }
    assert_eq!(
        serde_json::to_value(&utc).unwrap()["timestamp"],
        "2026-03-11T03:00:00Z"
    );
}
