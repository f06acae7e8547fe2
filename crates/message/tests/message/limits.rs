//! Inputs that are small in bytes for the memory that they would take.

use ctxmem_message::limits::{self, MAX_MESSAGES, MAX_RECORD_VALUES, MAX_VALUES};
use ctxmem_message::{Message, ReadOptions, ToolCall, Transcript};
use serde_json::Value;

use super::{CHATGPT, refusal};

fn list(item: &str, count: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(count - 1))
}

#[track_caller]
fn assert_over(refusal: impl ToString, start: &str) {
    let refusal = refusal.to_string();
    assert!(refusal.starts_with(start), "{refusal}");
}

#[test]
fn too_many_messages_or_values_are_refused_before_they_are_parsed() {
    // Neither is a message, so parsing one would give another error.
    assert_over(
        refusal(list("{}", MAX_MESSAGES + 1)),
        "the conversation is over the limit of 500000 messages",
    );
    assert_over(
        refusal(list("0", MAX_VALUES)),
        "the input is over the limit of 5000000 JSON values",
    );
    let zeros = list("0", MAX_RECORD_VALUES);
    assert_over(
        refusal(format!(
            "[\n{{\"role\": \"user\", \"content\": \"Hi\", \"x\": {zeros}}}]"
        )),
        "line 2: one message, record or field is over the limit of 1000000 JSON values",
    );
}

#[test]
fn an_export_may_have_more_values_than_the_chat_that_is_read() {
    let chats: Value = serde_json::from_str(CHATGPT).unwrap();
    let other = format!(r#"{{"mapping": {{"a": {}}}}}"#, list("0", MAX_VALUES));
    let export = format!("[{}, {other}]", chats[0]);
    let read = |text: &str, chat| {
        Transcript::parse_with(text.as_bytes(), &ReadOptions::default().chat(chat))
    };
    assert_eq!(
        read(&export, "1").unwrap().messages(),
        read(CHATGPT, "1").unwrap().messages()
    );
    assert_over(
        read(&export, "2").unwrap_err(),
        "line 1: one message, record or field",
    );
}

#[test]
fn text_attachments_and_json_inside_text_have_their_own_limits() {
    let check = |message: &Message, count| limits::check_messages(&vec![message.clone(); count]);
    let mib = "a".repeat(1 << 20);
    let text = Message::user(&mib);
    assert_eq!(check(&text, 64), Ok(()));
    assert_over(
        check(&text, 65).unwrap_err(),
        "the conversation is over the limit of 64 MiB of text",
    );

    let part = format!(
        r#"{{"type": "image_url", "image_url": {{"url": "data:image/png;base64,{mib}"}}}}"#
    );
    let picture = super::read(format!(r#"[{{"role": "user", "content": [{part}]}}]"#));
    assert_eq!(check(&picture.messages()[0], 255), Ok(()));
    assert_over(
        check(&picture.messages()[0], 256).unwrap_err(),
        "the conversation is over the limit of 256 MiB:",
    );

    let zeros = list("0", MAX_RECORD_VALUES);
    assert_eq!(check(&Message::user(&zeros), 1), Ok(()));
    let call = Message::assistant("").with_tool_calls(vec![ToolCall::new("a", "plot", &zeros)]);
    for message in [call, Message::tool_result("a", &zeros)] {
        assert_over(
            check(&message, 1).unwrap_err(),
            "a tool call or result is over",
        );
    }
}
