use ctxmem_message::{Dialect, Format, ReadOptions, Rendered, Transcript, order};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{ANTHROPIC, CHAT, CHATGPT, CLAUDE_CODE, CODEX, RESPONSES};

const DIALECTS: [Dialect; 3] = [
    Dialect::OpenAiChat,
    Dialect::OpenAiResponses,
    Dialect::Anthropic,
];
const FIXTURES: [&str; 6] = [CHAT, RESPONSES, ANTHROPIC, CLAUDE_CODE, CODEX, CHATGPT];

/// One entry of a list in `dialect`. Entries follow each other in any order, valid or not.
fn entry(dialect: Dialect, kind: u8, text: &str) -> Value {
    let block = json!({"text": text, "type": "text", "cache_control": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [block]});
    match (dialect, kind) {
        (_, 0) => json!({"content": text, "role": "user", "extra": [0.1, null]}),
        (_, 1) => json!({"role": "assistant", "content": [block, {"type": "new"}]}),
        (_, 2) => json!({"role": "system", "content": text}),
        (Dialect::OpenAiChat, 3) => json!({"role": "assistant", "content": null, "tool_calls": [
            {"id": "a", "function": {"name": "f", "arguments": text}}
        ]}),
        (Dialect::OpenAiChat, _) => json!({"role": "tool", "tool_call_id": "a", "content": text}),
        (Dialect::OpenAiResponses, 3) => {
            json!({"type": "function_call", "call_id": "a", "name": "f", "arguments": text})
        }
        (Dialect::OpenAiResponses, 4) => {
            json!({"type": "function_call_output", "call_id": "a", "output": text})
        }
        (Dialect::OpenAiResponses, _) => json!({"type": "reasoning", "summary": [block]}),
        (Dialect::Anthropic, 3) => json!({"role": "assistant", "content": [
            {"type": "tool_use", "id": "a", "name": "f", "input": {"text": text}}
        ]}),
        (Dialect::Anthropic, 4) => json!({"role": "user", "content": [result]}),
        _ => json!({"role": "user", "content": [result, result, block]}),
    }
}

fn pointers(json: &Value, at: String, all: &mut Vec<String>) {
    match json {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(i, item)| pointers(item, format!("{at}/{i}"), all)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| pointers(field, format!("{at}/{key}"), all)),
        _ => {}
    }
    all.push(at);
}

/// Whatever is read can be edited and written, and what a log gives is in valid order.
fn exercise(bytes: &[u8]) -> Result<(), TestCaseError> {
    let Ok(transcript) = Transcript::parse_with(bytes, &ReadOptions::default().chat("1")) else {
        return Ok(());
    };
    let mut messages = transcript.messages().to_vec();
    let order = order::check(&messages, transcript.dialect());
    if matches!(
        transcript.format(),
        Format::ClaudeCode | Format::Codex | Format::ChatGpt
    ) {
        prop_assert_eq!(order, Ok(()));
    }
    for message in transcript.messages() {
        let edited = message
            .with_leading_text("é")
            .without_leading_text(1)
            .with_arguments_of_calls([(0, "[")]);
        prop_assert_eq!(edited.role(), message.role());
        message.fingerprint();
        messages.extend(
            edited
                .with_text("x")
                .with_tool_calls(Vec::new())
                .without_signed_thinking(),
        );
    }
    prop_assert!(
        !transcript
            .render(&messages)
            .drop_stale_thinking()
            .into_value()
            .is_null()
    );
    for dialect in DIALECTS {
        prop_assert!(Rendered::array(&messages, dialect).into_value().is_array());
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_list_comes_back_as_it_was(
        dialect in select(&DIALECTS),
        entries in vec((0..6u8, "(?s).{0,8}"), 0..10),
        prompt in any::<Option<String>>(),
    ) {
        let list: Value = entries.iter().map(|(kind, text)| entry(dialect, *kind, text)).collect();
        let body = match dialect {
            Dialect::OpenAiResponses => json!({"input": list, "instructions": prompt}),
            _ => json!({"system": prompt, "messages": list}),
        };
        for input in [body.to_string(), list.to_string()] {
            let transcript = Transcript::parse_with(input.as_bytes(), &ReadOptions::default().format(dialect))?;
            prop_assert_eq!(transcript.render(transcript.messages()).to_line(), input);
        }
    }

    #[test]
    fn arbitrary_bytes_never_panic(fixture in select(&FIXTURES), at: Index, noise in vec(any::<u8>(), 0..12)) {
        exercise(&noise)?;
        let (head, tail) = fixture.as_bytes().split_at(at.index(fixture.len()));
        exercise(head)?;
        exercise(&[head, &noise, tail].concat())?;
    }

    #[test]
    fn values_in_the_wrong_place_never_panic(fixture in select(&FIXTURES), swaps in vec(any::<(Index, Index)>(), 1..4)) {
        let values = serde_json::Deserializer::from_str(fixture).into_iter();
        let mut records: Value = values.map(Result::<Value, _>::unwrap).collect();
        for (from, to) in swaps {
            let mut all = Vec::new();
            pointers(&records, String::new(), &mut all);
            all.pop();
            let moved = records.pointer(from.get::<String>(&all)).unwrap().clone();
            *records.pointer_mut(to.get::<String>(&all)).unwrap() = moved;
        }
        let lines: Vec<String> = records.as_array().unwrap().iter().map(Value::to_string).collect();
        exercise(lines.join("\n").as_bytes())?;
    }
}
