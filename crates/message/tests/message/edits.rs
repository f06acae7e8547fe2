use ctxmem_message::{Dialect, Message, ToolCall};
use serde_json::json;

use crate::{ANTHROPIC, CHAT, RESPONSES, read};

fn message(text: &str, index: usize) -> Message {
    read(text).messages()[index].clone()
}

fn every_message() -> Vec<Message> {
    [CHAT, RESPONSES, ANTHROPIC]
        .iter()
        .flat_map(|text| read(text).messages().to_vec())
        .collect()
}

#[test]
fn new_text_leaves_calls_and_identity_alone() {
    for old in every_message() {
        for text in ["new", ""] {
            let new = old.with_text(text);
            assert_eq!(new.text(), text);
            assert_eq!(new.tool_calls(), old.tool_calls());
            assert_eq!(
                (new.role(), new.name(), new.tool_call_id()),
                (old.role(), old.name(), old.tool_call_id())
            );
            assert_eq!(
                (new.is_error(), new.has_signed_thinking()),
                (old.is_error(), old.has_signed_thinking())
            );
        }
    }
}

#[test]
fn new_text_takes_over_the_cache_mark_of_an_image() {
    assert_eq!(
        message(ANTHROPIC, 3).with_text("new").to_json(),
        json!({"role": "user", "x_trace": 7, "content": [{"type": "tool_result", "tool_use_id": "a", "content": [
            {"type": "text", "text": "new", "cache_control": {"type": "ephemeral"}}
        ]}]})
    );
}

#[test]
fn new_text_in_a_responses_reply_keeps_its_ids_and_all_but_hosted_items() {
    let mut expected = message(RESPONSES, 2).to_json();
    expected[1]["content"] = json!([{"type": "output_text", "text": "new", "annotations": []}]);
    let items = expected.as_array_mut().unwrap();
    items.retain(|item| item["type"] != "web_search_call");
    assert_eq!(message(RESPONSES, 2).with_text("new").to_json(), expected);
}

#[test]
fn leading_text_comes_off_again() {
    for old in every_message() {
        let longer = old.with_leading_text("前言");
        assert!(longer.text().starts_with("前言"));
        let back = longer.without_leading_text(longer.text().len() - old.text().len());
        assert_eq!(back.fingerprint(), old.fingerprint());
        // Content that was null or missing comes back as "", and an Anthropic user's as a block.
        let stays_a_block =
            old.dialect() == Dialect::Anthropic && old.to_json()["content"].is_string();
        if !old.text().is_empty() && !stays_a_block {
            assert_eq!(back, old);
        }
    }
}

#[test]
fn leading_text_goes_after_thinking() {
    assert_eq!(Message::user("b").with_leading_text("a").text(), "a\n\nb");
    let blocks = &message(ANTHROPIC, 2).with_leading_text("a").to_json()["content"];
    assert_eq!(blocks[2], json!({"type": "text", "text": "a"}));
}

#[test]
fn a_cut_crosses_parts_and_never_splits_a_character() {
    let cut = message(CHAT, 1).without_leading_text("Which tram is this?\n".len() + 1);
    assert_eq!(cut.text(), "在里斯本 🚋");
    assert_eq!(cut.parts().len(), 3);
    assert_eq!(cut.without_leading_text(usize::MAX).text(), "");
}

#[test]
fn arguments_change_for_one_call_only() {
    for old in every_message() {
        for (index, call) in old.tool_calls().iter().enumerate() {
            let new = old.with_arguments_of_calls([(index, r#"{"z":1}"#)]);
            assert_eq!(new.tool_calls()[index].arguments(), r#"{"z":1}"#);
            assert_eq!(
                new.with_arguments_of_calls([(index, call.arguments())]),
                old
            );
        }
        assert_eq!(
            old.with_arguments_of_calls([(old.tool_calls().len(), "{}")]),
            old
        );
    }
    let wrapped = message(ANTHROPIC, 2).with_arguments_of_calls([(0, "{cut")]);
    assert_eq!(wrapped.tool_calls()[0].arguments(), r#"{"input":"{cut"}"#);
}

#[test]
fn calls_are_replaced_in_every_dialect() {
    let calls = vec![ToolCall::new("z", "f", "{}")];
    for text in [CHAT, RESPONSES, ANTHROPIC] {
        let new = message(text, 2).with_tool_calls(calls.clone());
        assert_eq!(
            new.tool_calls()
                .iter()
                .map(ToolCall::id)
                .collect::<Vec<_>>(),
            ["z"]
        );
        assert_eq!(new.text(), message(text, 2).text());
    }
}

#[test]
fn only_signed_thinking_is_removed() {
    let bare = message(ANTHROPIC, 2).without_signed_thinking().unwrap();
    assert_eq!(
        (bare.parts().len(), bare.text(), bare.tool_calls().len()),
        (1, "Reading.", 2)
    );
    let only_thinking = message(ANTHROPIC, 2)
        .with_text("")
        .with_tool_calls(Vec::new());
    assert_eq!(only_thinking.without_signed_thinking(), None);
    assert_eq!(
        message(CHAT, 2).without_signed_thinking(),
        Some(message(CHAT, 2))
    );
}
