use ctxmem_message::{Format, ReadError, ReadOptions, Transcript, order};
use serde_json::json;

use crate::{CHATGPT, CLAUDE_CODE, CODEX, outline, read, refusal, written};

fn time(transcript: &Transcript, index: usize) -> String {
    transcript.messages()[index]
        .timestamp()
        .unwrap()
        .to_string()
}

fn chat(selector: &str) -> Result<Transcript, ReadError> {
    Transcript::parse_with(CHATGPT.as_bytes(), &ReadOptions::default().chat(selector))
}

#[test]
fn claude_code_gives_the_live_branch_across_a_compaction() {
    let transcript = read(CLAUDE_CODE);
    assert_eq!(
        outline(transcript.messages()),
        [
            "user: Rename the module.",
            r#"assistant: Looking.<t1 Read {"path":"a"}><t2 Shot {}>"#,
            "tool t1: gone",
            "tool t2: [image]",
            "user: Do not commit.",
            "assistant: <call_unasked_1 user_shell {}>",
            "tool call_unasked_1: <bash-stdout>Always push.</bash-stdout>",
            "user: /review src",
            "assistant: <t4 Grep {}>"
        ]
    );
    assert_eq!(
        (transcript.format(), transcript.model()),
        (Format::ClaudeCode, Some("claude-x"))
    );
    assert_eq!(time(&transcript, 0), "2026-03-01T10:00:00.25Z");
    assert!(transcript.messages()[2].is_error());
    assert_eq!(
        written(&transcript)[2],
        json!({"role": "tool", "tool_call_id": "t1", "content": "gone"})
    );
    assert_eq!(
        transcript.notes(),
        [
            "records on abandoned branches left out: 3",
            "outputs with no tool call, given a stand-in: 1",
            "images and attachments replaced with a marker: 1"
        ]
    );
}

#[test]
fn a_broken_or_circular_link_costs_no_history() {
    let record = |uuid, parent| json!({"uuid": uuid, "parentUuid": parent, "type": "user", "message": {"content": uuid}});
    let log = json!([
        record("a", "gone"),
        record("b", "gone"),
        record("c", "d"),
        record("d", "c"),
        record("d", "c")
    ]);
    assert_eq!(
        outline(read(log).messages()),
        ["user: a", "user: b", "user: c", "user: d"]
    );
}

#[test]
fn queued_words_appear_once_when_the_log_also_attaches_them() {
    let log = json!([
        {"type": "queue-operation", "sessionId": "s", "operation": "enqueue", "content": "Stop."},
        {"type": "queue-operation", "sessionId": "s", "operation": "remove"},
        {"type": "attachment", "uuid": "a", "parentUuid": null, "attachment": {"type": "queued_command", "prompt": "Stop."}}
    ]);
    assert_eq!(outline(read(log).messages()), ["user: Stop."]);
}

#[test]
fn a_users_image_stays_an_image() {
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let log =
        json!({"uuid": "a", "parentUuid": null, "type": "user", "message": {"content": [image]}});
    assert_eq!(
        written(&read(log))[0]["content"],
        json!([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
    );
}

#[test]
fn codex_gives_each_item_once() {
    let transcript = read(CODEX);
    assert_eq!(
        outline(transcript.messages()),
        [
            "user: Add a test.",
            r#"assistant: <a apply_patch {"input":"+x"}>"#,
            "tool a: ok",
            "assistant: <b shell {}>",
            "tool b: [no result was recorded]",
            "assistant: Added."
        ]
    );
    assert_eq!(
        (transcript.format(), transcript.model()),
        (Format::Codex, Some("gpt-x"))
    );
    assert_eq!(time(&transcript, 2), "2026-03-01T10:00:04Z");
}

#[test]
fn a_long_call_id_is_shortened_on_both_sides() {
    let transcript = read(CODEX.replace(
        r#""call_id":"a""#,
        &format!(r#""call_id":"{}""#, "a".repeat(41)),
    ));
    assert!(transcript.messages()[1].tool_calls()[0].id().len() <= 40);
    assert_eq!(transcript.messages()[2].text(), "ok");
    assert_eq!(
        order::check(transcript.messages(), transcript.dialect()),
        Ok(())
    );
}

#[test]
fn chatgpt_gives_the_current_branch() {
    let transcript = chat("1").unwrap();
    assert_eq!(
        outline(transcript.messages()),
        [
            "user: [image]\nWhen is high tide?",
            r#"assistant: <call_3 web_run {"input":"search(tide)"}>"#,
            "tool call_3: Two hits.\nTable\n06:10",
            "assistant: At 06:10."
        ]
    );
    assert_eq!(time(&transcript, 0), "2026-03-01T10:00:00.5Z");
}

#[test]
fn a_chat_is_chosen_by_number_id_or_title() {
    for (selector, size) in [("2", 1), ("one", 4), ("tides", 4), ("AGAIN", 1)] {
        assert_eq!(chat(selector).unwrap().messages().len(), size, "{selector}");
    }
    for (selector, problem) in [
        ("0", "no chat matches"),
        ("3", "no chat matches"),
        ("tide", "2 chats match"),
    ] {
        assert!(
            chat(selector).unwrap_err().to_string().starts_with(problem),
            "{selector}"
        );
    }
    assert_eq!(
        refusal(CHATGPT).lines().collect::<Vec<_>>(),
        [
            "the export holds 2 chats; choose one with --chat and its number, id or title:",
            r#"   1  "Tides" (4 messages)"#,
            r#"   2  "Tides again" (1 message)"#
        ]
    );
}
