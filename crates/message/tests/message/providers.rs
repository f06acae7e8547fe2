use ctxmem_message::{Dialect, Format, Message, Part, Role, Tie, order};
use serde_json::{Value, json};

use crate::{read, written};

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn ties(input: &Value) -> Vec<Tie> {
    let transcript = read(input);
    assert_eq!(&written(&transcript), input);
    order::check(transcript.messages(), transcript.dialect()).unwrap();
    let stored = serde_json::to_string(transcript.messages()).unwrap();
    let loaded: Vec<Message> = serde_json::from_str(&stored).unwrap();
    assert_eq!(loaded, transcript.messages());
    loaded.iter().map(Message::tie).collect()
}

#[test]
fn block_binding_goes_only_where_it_is_valid_and_changes_no_thinking() {
    for (model, thinking, can_drop) in [
        ("claude-sonnet-5-5", json!({"type": "between_tools"}), false),
        ("claude-opus-5", json!({"type": "disabled"}), false),
        ("claude-opus-6", json!({"type": "not_invented_yet"}), false),
        ("claude-haiku-4-5", Value::Null, false),
        ("claude-opus-4-8", Value::Null, false),
        ("claude-3-7-sonnet-20250219", Value::Null, false),
        ("our-alias", Value::Null, false),
        ("our-alias", json!({"type": "adaptive"}), true),
        ("claude-haiku-4-5", json!({"type": "enabled"}), true),
        ("claude-fable-5-2", Value::Null, true),
        ("us.anthropic.claude-opus-5-6-v1:0", Value::Null, true),
    ] {
        let body =
            json!({"model": model, "system": "s", "thinking": thinking, "messages": [user("Hi")]});
        let transcript = read(&body);
        let rendered = transcript
            .render(transcript.messages())
            .drop_stale_thinking();
        assert_eq!(rendered.drops_stale_thinking(), can_drop, "{body}");
        assert_eq!(rendered.into_value() != body, can_drop, "{body}");
    }
}

#[test]
fn only_claudes_thinking_is_signed_even_after_storage() {
    for (model, signature, is_signed) in [
        ("claude-opus-5-5", "EqQBCgIYAhIM", true),
        ("our-alias", "EqQBCgIYAhIM", true),
        ("qwen-team/claude-opus-5", "EqQBCgIYAhIM", true),
        ("deepseek-v4-pro[1m]", "c2ln", false),
        ("Qwen3.5-Coder", "", false),
        (
            "claude-opus-5-5",
            "0c6f1d2e-7a3b-4c4d-9e5f-a1b2c3d4e5f6",
            false,
        ),
    ] {
        let block = json!({"type": "thinking", "thinking": "Hm.", "signature": signature});
        let messages = json!([user("Hi"), {"role": "assistant", "content": [block]}]);
        let transcript = read(json!({"model": model, "messages": messages}));
        let stored = serde_json::to_value(&transcript.messages()[1]).unwrap();
        let reply: Message = serde_json::from_value(stored).unwrap();
        assert_eq!(reply.has_signed_thinking(), is_signed, "{model}");
    }
}

#[test]
fn a_system_message_may_only_set_the_effort() {
    let effort = |level| json!({"role": "system", "output_config": {"effort": level}});
    let input = json!([user("Hi"), effort("low"), effort("max")]);
    assert_eq!(ties(&input), [Tie::None; 3]);
    let transcript = read(&input);
    let messages = transcript.messages();
    assert_eq!(transcript.format(), Format::Anthropic);
    assert_ne!(messages[1].fingerprint(), messages[2].fingerprint());
}

#[test]
fn a_system_message_for_one_turn_follows_that_turn_and_takes_no_cache_mark() {
    let marked = json!([{"type": "text", "text": "Next", "cache_control": {"type": "ephemeral"}}]);
    let input = json!([
        user("Hi"),
        {"role": "system", "content": "Be brief."},
        {"role": "system", "content": "It is noon.", "clear_at": "next_user_message"},
        {"role": "user", "content": marked},
    ]);
    assert_eq!(
        ties(&input),
        [Tie::None, Tie::Previous, Tie::Previous, Tie::None]
    );
    let transcript = read(&input);
    let messages = transcript.with_cache_mark_before(transcript.messages(), 3);
    assert_eq!(messages[2].to_json(), input[2]);
    assert!(messages[1].to_json()["content"][0]["cache_control"].is_object());
}

#[test]
fn a_hosted_anthropic_call_is_tied_to_its_result_in_a_later_reply() {
    let caller = json!({"type": "code_execution_20260120", "tool_id": "s"});
    let input = json!([
        user("Sum it"),
        {"role": "assistant", "content": [
            {"type": "server_tool_use", "id": "s", "name": "code_execution", "input": {}},
            {"type": "tool_use", "id": "t", "name": "query", "input": {}, "caller": caller}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "7"}]},
        {"role": "assistant", "content": [
            {"type": "code_execution_tool_result", "tool_use_id": "s", "content": {}}]},
        user("Thanks"),
    ]);
    assert_eq!(
        ties(&input),
        [
            Tie::None,
            Tie::None,
            Tie::Previous,
            Tie::Previous,
            Tie::None
        ]
    );
}

#[test]
fn an_approval_is_tied_to_its_request_and_to_the_call_that_it_allows() {
    let input = json!([
        user("Post it"),
        {"type": "mcp_approval_request", "id": "p", "name": "post"},
        {"type": "mcp_approval_response", "approval_request_id": "p", "approve": true},
        {"type": "mcp_call", "id": "c", "approval_request_id": "p", "output": "done"},
    ]);
    assert_eq!(
        ties(&input),
        [Tie::None, Tie::None, Tie::Previous, Tie::Previous]
    );
}

#[test]
fn a_bare_reference_shows_its_dialect_and_a_lost_call_is_still_an_error() {
    let referring = read(json!([user("Hi"), {"id": "msg_1"}]));
    assert_eq!(referring.format(), Format::OpenAiResponses);
    let parts = referring.messages()[1].parts();
    assert!(matches!(parts, [Part::Other(item)] if item.kind() == "item_reference"));
    let output = json!({"type": "function_call_output", "call_id": "c", "output": "7"});
    let orphan = read(json!([user("Hi"), output]));
    assert!(order::check(orphan.messages(), Dialect::OpenAiResponses).is_err());
}

#[test]
fn a_reply_may_hold_nothing_but_ollamas_reasoning() {
    let transcript = read(json!([{"role": "assistant", "reasoning": "Hm."}]));
    let reply = &transcript.messages()[0];
    assert_eq!((reply.role(), reply.parts().len()), (Role::Assistant, 1));
}
