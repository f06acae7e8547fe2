use ctxmem_message::{MAX_DEPTH, MAX_INPUT_BYTES, ReadError, Transcript};
use serde_json::json;

use crate::{ANTHROPIC, CHAT, CLAUDE_CODE, CODEX, RESPONSES, read, refusal, written};

const LINES: &str =
    "{\"role\":\"user\",\"content\":\"预算 🚋\"}\n{\"role\":\"assistant\",\"content\":\"好 🚋\"}\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn encodings_line_ends_and_blank_lines_change_nothing() {
    for text in [LINES, CHAT, RESPONSES, ANTHROPIC, CLAUDE_CODE, CODEX] {
        let clean = read(text);
        let marked = format!("\u{feff}{text}");
        for bytes in [
            marked.clone().into_bytes(),
            text.replace('\n', "\r\n").into_bytes(),
            format!("\n{}", text.replace('\n', "\n \n\n")).into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            let saved = Transcript::parse(&bytes).unwrap();
            assert_eq!(saved.messages(), clean.messages());
            assert_eq!(written(&saved), written(&clean));
        }
    }
}

#[test]
fn keys_and_roles_in_other_spellings_are_written_clean() {
    let transcript = read(json!({"Messages": [
        {"Role": "SYSTEM", "Content": "s"},
        {"ROLE": "Human", "content": "u"},
        {"role": "ai", "Content": "a"}
    ]}));
    assert_eq!(
        written(&transcript),
        json!({"messages": [
            {"role": "system", "content": "s"},
            {"role": "user", "content": "u"},
            {"role": "assistant", "content": "a"}
        ]})
    );
}

#[test]
fn times_are_read_in_every_common_form() {
    for time in [
        json!("2026-03-01T01:00:00+01:00"),
        json!("2026-03-01 00:00:00Z"),
        json!("2026-03-01 00:00"),
        json!("2026-03-01 00:00:00 UTC"),
        json!("2026-03-01"),
        json!("20260301"),
        json!("1772323200"),
        json!(1_772_323_200),
        json!(1_772_323_200.0),
        json!(1_772_323_200_000_u64),
    ] {
        let transcript = read(json!([{"role": "user", "content": "", "Timestamp": time}]));
        assert_eq!(
            transcript.messages()[0].timestamp().unwrap().to_string(),
            "2026-03-01T00:00:00Z",
            "{time}"
        );
    }
}

#[test]
fn a_half_written_last_line_is_skipped_with_a_note_unless_it_ends_inside_a_character() {
    let first_line = LINES.split_inclusive('\n').next().unwrap();
    for end in first_line.len() + 1..LINES.trim_end().len() {
        let read_part = Transcript::parse(&LINES.as_bytes()[..end]);
        if LINES.is_char_boundary(end) {
            let transcript = read_part.unwrap();
            assert_eq!(transcript.messages(), &read(LINES).messages()[..1]);
            assert_eq!(
                transcript.notes(),
                ["line 2 is half written and was skipped"]
            );
        } else {
            assert!(read_part.unwrap_err().to_string().starts_with("line 2"));
        }
    }
    assert!(ctxmem_message::decode_text(b"caf\xe9").is_err());
    for log in [CLAUDE_CODE, CODEX] {
        assert_eq!(
            read(format!("{log}{{\"type\":\"us\r\n")).messages(),
            read(log).messages()
        );
    }
}

#[test]
fn half_an_emoji_becomes_a_replacement_character() {
    let transcript = read(r#"[{"role":"user","content":"\ud83d \ud83d\ude8b \\ud83d \ude8b"}]"#);
    assert_eq!(
        transcript.messages()[0].text(),
        "\u{fffd} 🚋 \\ud83d \u{fffd}"
    );
    assert_eq!(
        transcript.notes(),
        ["halves of a surrogate pair replaced with U+FFFD: 2"]
    );
}

#[test]
fn an_error_names_the_place_and_the_cause() {
    for (third_line, expected) in [
        (
            r#"{"role":"user","content":"cut"#,
            "line 3, column 29: not valid JSON: it ends in the middle",
        ),
        (
            r#"{"role":"user","content":"#,
            "line 3, column 25: not valid JSON: it ends in the middle",
        ),
        (r#"{"role":"user",}"#, "line 3, column 16: not valid JSON"),
        (
            r#"{"role":"narrator","content":""}"#,
            r#"message 3 (line 3): unknown role "narrator""#,
        ),
        (r#"{"content":""}"#, "message 3 (line 3): `role` is missing"),
        (
            r#"{"role":"user","text":"a"}"#,
            "message 3 (line 3): `content` is missing",
        ),
        (
            r#"{"role":"user","content":7}"#,
            "message 3 (line 3): `content` must be text",
        ),
        (
            r#"{"role":"user","Role":"ai"}"#,
            "message 3 (line 3): `role` is given twice",
        ),
        (
            r#"{"role":"ai","tool_calls":[{}]}"#,
            "message 3 (line 3): tool call 1 has no `function.name`",
        ),
        (
            r#"{"role":"ai","content":"","pinned":"yes"}"#,
            "message 3 (line 3): `pinned` must be true or false",
        ),
        (
            r#"{"role":"ai","content":"","timestamp":"soon"}"#,
            r#"message 3 (line 3): timestamp "soon" is not"#,
        ),
        ("[]", "message 3 (line 3): expected an object"),
    ] {
        let error = refusal(format!("{LINES}{third_line}\n{LINES}"));
        assert!(error.starts_with(expected), "{error}");
    }
    assert_eq!(refusal(" \n"), "the input is empty");
    assert!(
        refusal(b"[\n\"caf\xe9\"]").starts_with("line 2: the text is neither UTF-8 nor UTF-16")
    );
    assert!(
        refusal(&CHAT[..CHAT.find("\"tools\"").unwrap()])
            .starts_with("line 18, column 2: not valid JSON")
    );
    assert_eq!(
        refusal("{\n\"messages\": 3}"),
        "line 2: `messages` must be an array"
    );
}

#[test]
fn nesting_and_size_have_limits() {
    let nested = |depth: usize| {
        format!(
            r#"[{{"role":"user","content":"","x":{}{}}}]"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    assert_eq!(
        written(&read(nested(MAX_DEPTH - 1))).to_string(),
        nested(MAX_DEPTH - 1)
    );
    for depth in [MAX_DEPTH, 100_000] {
        assert_eq!(
            refusal(nested(depth)),
            "line 1: JSON is nested more than 100 levels deep"
        );
    }
    // Zeroed pages that are never touched take no memory.
    let bytes = MAX_INPUT_BYTES + 1;
    assert_eq!(
        Transcript::parse(&vec![0; bytes]).unwrap_err(),
        ReadError::TooLarge { bytes }
    );
}
