use ctxmem_message::order::{OrderError, check};
use ctxmem_message::{Dialect, Message, ToolCall};
use serde_json::json;

use crate::read;

/// `u` is a user message, `+ab` a reply with calls `a` and `b`, and `=a` the result of `a`.
fn conversation(script: &str) -> Vec<Message> {
    let message = |word: &str| match word.split_at(1) {
        ("+", ids) => Message::assistant("")
            .with_tool_calls(ids.chars().map(|id| ToolCall::new(id, "f", "{}")).collect()),
        ("=", id) => Message::tool_result(id, ""),
        _ => Message::user("text"),
    };
    script.split(' ').map(message).collect()
}

#[test]
fn results_pair_with_the_calls_just_before_them() {
    let orphan = |index, id: &str| {
        Err(OrderError::OrphanResult {
            index,
            id: id.into(),
        })
    };
    for (script, expected) in [
        ("u +ab =b =a u +a =a", Ok(())),
        ("u +ab", Ok(())),
        ("u +ab =b", Ok(())),
        ("u +aba =a =b =a u", Ok(())),
        ("u +aba =a =a =a", orphan(4, "a")),
        ("=a", orphan(0, "a")),
        ("u +a =a =a", orphan(3, "a")),
        ("u +a =a +b =a", orphan(4, "a")),
        (
            "u +ab =a u",
            Err(OrderError::UnansweredCall {
                index: 1,
                id: "b".into(),
            }),
        ),
    ] {
        assert_eq!(
            check(&conversation(script), Dialect::OpenAiChat),
            expected,
            "{script}"
        );
    }
}

#[test]
fn anthropic_wants_a_user_first_and_no_empty_text() {
    let reply_first = [Message::system("s"), Message::assistant("a")];
    assert_eq!(check(&reply_first, Dialect::OpenAiChat), Ok(()));
    assert_eq!(
        check(&reply_first, Dialect::Anthropic),
        Err(OrderError::FirstIsNotUser { index: 1 })
    );
    assert_eq!(check(&conversation("u +a =a"), Dialect::Anthropic), Ok(()));
    assert_eq!(
        check(&[Message::user(" ")], Dialect::Anthropic),
        Err(OrderError::EmptyText { index: 0 })
    );

    let content = json!([{"type": "text", "text": "a"}, {"type": "text", "text": ""}]);
    let transcript =
        read(json!({"system": "s", "messages": [{"role": "user", "content": content}]}));
    assert_eq!(
        check(transcript.messages(), Dialect::Anthropic),
        Err(OrderError::EmptyText { index: 1 })
    );
}
