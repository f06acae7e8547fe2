use ctxmem_message::{Dialect, Message, Rendered};
use serde_json::{Value, json};

use crate::read;

fn first(input: Value) -> Message {
    read(input).messages()[0].clone()
}

#[test]
fn a_stand_in_result_has_the_type_that_its_call_needs() {
    for (call, text) in [
        ("function_call", "none"),
        ("custom_tool_call", "none"),
        ("shell_call", "none"),
        ("local_shell_call", "none"),
        ("apply_patch_call", "none"),
        ("computer_call", ""),
    ] {
        let reply = first(json!({"input": [{"type": call, "call_id": "a", "name": "f"}]}));
        let result = reply.result_for(0, "none");
        assert_eq!(result.to_json()["type"], format!("{call}_output"));
        assert_eq!((result.tool_call_id(), result.text()), (Some("a"), text));
    }
}

#[test]
fn shell_output_reads_as_text_whatever_the_order_of_its_keys() {
    let outcome = json!({"type": "exit", "exit_code": 0});
    let run = json!({"stderr": "two", "stdout": "one", "outcome": outcome});
    let result = first(json!([{"type": "shell_call_output", "call_id": "a", "output": [run]}]));
    assert_eq!(result.text(), "one\ntwo");
    assert_eq!(result.without_leading_text(4).text(), "two");
    assert_eq!(
        result.with_text("new").to_json()["output"],
        json!([{"stderr": "", "stdout": "new", "outcome": outcome}])
    );
}

#[test]
fn a_hosted_call_goes_with_its_reasoning_unless_something_depends_on_it() {
    let reply = first(json!([
        {"type": "reasoning", "id": "r1", "summary": []},
        {"type": "web_search_call", "id": "w", "status": "completed"},
        {"type": "message", "id": "m", "role": "assistant", "content": "old"},
        {"type": "reasoning", "id": "r2", "summary": []},
        {"type": "mcp_call", "id": "c", "approval_request_id": "p", "output": "old"},
    ]));
    assert_eq!(
        reply.with_text("new").to_json(),
        json!([
            {"type": "message", "role": "assistant", "content": "new"},
            {"type": "reasoning", "id": "r2", "summary": []},
            {"type": "mcp_call", "id": "c", "approval_request_id": "p", "output": ""},
        ])
    );
}

#[test]
fn an_anthropic_hosted_call_stays_until_it_has_its_result() {
    let call = |id| json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {}});
    let found = json!({"type": "web_search_tool_result", "tool_use_id": "a", "content": []});
    let content = json!([call("a"), found, call("b")]);
    let body = json!({"system": "s", "messages": [{"role": "assistant", "content": content}]});
    assert_eq!(
        read(body).messages()[1].with_text("new").to_json()["content"],
        json!([{"type": "text", "text": "new"}, call("b")])
    );
}

#[test]
fn attachments_move_in_front_without_their_text_or_cache_marks() {
    let document = json!({"type": "document", "source": {"type": "file", "file_id": "f"}});
    let mut marked = document.clone();
    marked["cache_control"] = json!({"type": "ephemeral"});
    let pinned =
        first(json!([{"role": "user", "content": [{"type": "text", "text": "old"}, marked]}]));
    let carrier = Message::user("new").with_attachments_of(&pinned);
    assert_eq!(
        Rendered::array(&[carrier], Dialect::Anthropic).into_value(),
        json!([{"role": "user", "content": [document, {"type": "text", "text": "new"}]}])
    );
}
