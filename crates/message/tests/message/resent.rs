//! Reading a request that repeats the one before it.

use ctxmem_message::{Dialect, ParsedRequest, ReadOptions, Transcript};
use serde_json::{Value, json};

use crate::{ANTHROPIC, CHAT, RESPONSES};

/// Reads `body` after `earlier`, and checks that reading it alone gives the same.
fn read_after(
    earlier: Option<&ParsedRequest>,
    body: &str,
    dialect: Dialect,
) -> Option<(Transcript, ParsedRequest)> {
    let alone = Transcript::parse_with(body.as_bytes(), &ReadOptions::default().format(dialect));
    let after = Transcript::parse_request(body.as_bytes(), dialect, earlier);
    let transcript = after.as_ref().map(|(transcript, _)| transcript);
    assert_eq!(
        format!("{transcript:?}"),
        format!("{:?}", alone.as_ref()),
        "{body}"
    );
    after.ok()
}

#[test]
fn any_start_of_a_history_after_any_other_reads_as_it_does_alone() {
    for (fixture, dialect, field) in [
        (CHAT, Dialect::OpenAiChat, "messages"),
        (RESPONSES, Dialect::OpenAiResponses, "input"),
        (ANTHROPIC, Dialect::Anthropic, "messages"),
    ] {
        let whole: Value = serde_json::from_str(fixture).unwrap();
        let entries = whole[field].as_array().unwrap();
        let start = |len: usize| {
            let mut body = whole.clone();
            body[field] = entries[..len].into();
            body.to_string()
        };
        for first in 0..=entries.len() {
            let (_, earlier) = read_after(None, &start(first), dialect).unwrap();
            for second in 0..=entries.len() {
                let (_, next) = read_after(Some(&earlier), &start(second), dialect).unwrap();
                read_after(Some(&next), &start(entries.len()), dialect).unwrap();
            }
        }
    }
}

#[test]
fn repeated_messages_are_shared_and_whatever_differs_is_read() {
    let said = |text: &str| json!({"role": "user", "content": text});
    let body = json!({"messages": [said("one"), said("two"), said("three")], "model": "a"});
    let (body, dialect) = (
        serde_json::to_string_pretty(&body).unwrap(),
        Dialect::OpenAiChat,
    );
    let (first, earlier) = read_after(None, &body, dialect).unwrap();

    let (second, _) = read_after(Some(&earlier), &body.replace("three", "four"), dialect).unwrap();
    let text = |transcript: &Transcript| transcript.messages()[1].text().as_ptr();
    assert_eq!(text(&first), text(&second));

    for (old, new) in [
        ("one", "won"),
        ("two", "too"),
        ("\"three\"", "3"),
        ("\"three\"", "\"three"),
        ("three", "\\ud83d"),
        ("\"model\": \"a\"", "\"messages\": []"),
        (
            "\"model\": \"a\"",
            r#""Messages": [{"role": "user", "content": "x"}]"#,
        ),
        ("\"model\"", "\"role\""),
    ] {
        read_after(Some(&earlier), &body.replace(old, new), dialect);
    }
    read_after(Some(&earlier), &body, Dialect::Anthropic);
}
