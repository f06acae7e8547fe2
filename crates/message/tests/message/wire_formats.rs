use ctxmem_message::{
    Dialect, Format, Message, ReadOptions, Rendered, ToolCall, Transcript, order,
};
use serde_json::{Value, json};

use crate::{ANTHROPIC, CHAT, RESPONSES, outline, read, written};

#[test]
fn bodies_and_bare_lists_come_back_with_their_key_order() {
    for (text, field, format) in [
        (CHAT, "messages", Format::OpenAiChat),
        (RESPONSES, "input", Format::OpenAiResponses),
        (ANTHROPIC, "messages", Format::Anthropic),
    ] {
        let body: Value = serde_json::from_str(text).unwrap();
        for input in [&body, &body[field]] {
            let transcript = read(input);
            let rendered = transcript.render(transcript.messages());
            assert_eq!(transcript.format(), format);
            assert_eq!(rendered.to_line(), input.to_string());
            assert_eq!(rendered.to_pretty(), format!("{input:#}"));
            assert_eq!(
                order::check(transcript.messages(), transcript.dialect()),
                Ok(())
            );
        }
    }
}

#[test]
fn a_chat_body_gives_its_model_tools_and_every_kind_of_call() {
    let transcript = read(CHAT);
    assert_eq!(transcript.model(), Some("gpt-4o"));
    assert_eq!(transcript.tools()[0]["function"]["name"], "lines");
    assert_eq!(transcript.field("stream"), Some(&json!(true)));
    assert_eq!(
        outline(&transcript.messages()[2..]),
        [
            r#"assistant: <a lines {"n": 28}><b sql select 1>"#,
            "tool b: ",
            "tool a: Graça",
            "assistant: <clock clock {}>",
            "tool clock: 09:30"
        ]
    );
}

#[test]
fn responses_items_join_into_replies() {
    assert_eq!(
        outline(read(RESPONSES).messages()),
        [
            "system: Answer in one line.",
            "user: Fix the build.",
            "assistant: On it.<a run {}><b patch +x>",
            "tool a: ok",
            "tool b: done",
            r#"assistant: <c local_shell {"command":["ls"]}>"#,
            "tool c: src"
        ]
    );
}

#[test]
fn anthropic_results_split_off_and_join_again() {
    let transcript = read(ANTHROPIC);
    let mut messages = transcript.messages().to_vec();
    assert_eq!(
        outline(&messages[3..]),
        ["tool a: A chart:", "tool b: no such file", "user: Skip b."]
    );
    assert!(!messages[3].is_error() && messages[4].is_error());

    messages[3] = Message::tool_result("a", "[lost]");
    let body = transcript.render(&messages[1..]).into_value();
    assert_eq!(body.get("system"), None);
    let blocks = body["messages"][2]["content"].as_array().unwrap();
    assert_eq!(
        blocks[0],
        json!({"type": "tool_result", "tool_use_id": "a", "content": "[lost]"})
    );
    assert_eq!(blocks.len(), 4);
}

#[test]
fn anthropic_text_before_a_result_moves_behind_it() {
    let (text, result) = (
        json!({"type": "text", "text": "x"}),
        json!({"type": "tool_result", "tool_use_id": "a"}),
    );
    let transcript = read(json!([{"role": "user", "content": [text, result]}]));
    assert_eq!(written(&transcript)[0]["content"], json!([result, text]));
    assert_eq!(transcript.notes().len(), 1);
}

#[test]
fn a_string_input_stays_a_string_while_it_is_alone() {
    let input = json!({"input": "Hi", "instructions": null});
    let transcript = read(&input);
    assert_eq!(written(&transcript), input);
    let longer = [
        transcript.messages()[0].clone(),
        Message::assistant("Hello"),
    ];
    assert_eq!(
        transcript.render(&longer).into_value()["input"],
        json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}])
    );
    let remote = json!({"model": "gpt-5", "previous_response_id": "r"});
    assert_eq!(written(&read(&remote)), remote);
}

#[test]
fn json_lines_come_back_as_lines_without_the_fields_of_ctxmem() {
    let transcript = read(concat!(
        r#"{"timestamp":"2026-03-01","pinned":true,"role":"user","content":"a"}"#,
        "\n",
        r#"{"role":"assistant","content":"b"}"#
    ));
    let lines = [
        r#"{"role":"user","content":"a"}"#,
        r#"{"role":"assistant","content":"b"}"#,
    ];
    let rendered = transcript.render(transcript.messages());
    assert!(transcript.messages()[0].is_pinned());
    assert_eq!(rendered.to_pretty(), lines.join("\n"));
    assert_eq!(rendered.to_line(), format!("[{}]", lines.join(",")));
}

#[test]
fn constructed_messages_are_written_in_any_dialect() {
    let messages = [
        Message::system("s"),
        Message::user("u").with_name("ines"),
        Message::assistant("").with_tool_calls(vec![ToolCall::new("a", "f", r#"{"n":1}"#)]),
        Message::tool_result("a", "r"),
    ];
    let options = ReadOptions::default().format(Dialect::Anthropic);
    let anthropic = Transcript::parse_with(br#"{"messages": []}"#, &options).unwrap();
    assert_eq!(
        anthropic.render(&messages).into_value(),
        json!({"system": "s", "messages": [
            {"role": "user", "content": "u"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {"n": 1}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "r"}]}
        ]})
    );
    assert_eq!(
        Rendered::array(&messages[1..], Dialect::OpenAiResponses).into_value(),
        json!([
            {"role": "user", "content": "u"},
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": r#"{"n":1}"#},
            {"type": "function_call_output", "call_id": "a", "output": "r"}
        ])
    );
}

#[test]
fn a_constructed_result_takes_the_form_that_its_call_needs() {
    let answer = |text, opener: usize, id| {
        let transcript = read(text);
        let messages = [
            transcript.messages()[opener].clone(),
            Message::tool_result(id, "r"),
        ];
        let written = Rendered::array(&messages, transcript.dialect()).into_value();
        written.as_array().unwrap().last().unwrap().clone()
    };
    assert_eq!(
        answer(CHAT, 5, "clock"),
        json!({"role": "function", "name": "clock", "content": "r"})
    );
    assert_eq!(answer(RESPONSES, 2, "b")["type"], "custom_tool_call_output");
}

#[test]
fn a_body_with_plain_text_is_told_by_its_other_fields() {
    let (system, user) = (
        json!({"role": "system", "content": "s"}),
        json!({"role": "user", "content": "u"}),
    );
    for (body, format) in [
        (
            json!({"model": "gpt-4o", "max_tokens": 9, "messages": [user]}),
            Format::OpenAiChat,
        ),
        (
            json!({"model": "claude-x", "max_tokens": 9, "messages": [user]}),
            Format::Anthropic,
        ),
        (
            json!({"model": "claude-x", "max_tokens": 9, "messages": [system, user]}),
            Format::OpenAiChat,
        ),
        (
            json!({"tools": [{"name": "f", "input_schema": {}}], "messages": [user]}),
            Format::Anthropic,
        ),
    ] {
        assert_eq!(read(&body).format(), format, "{body}");
    }
}

#[test]
fn only_an_anthropic_body_can_drop_stale_thinking() {
    let thinking = |input: Value| {
        let rendered = read(input).render(&[]).drop_stale_thinking();
        (
            rendered.drops_stale_thinking(),
            rendered.into_value()["thinking"].clone(),
        )
    };
    let body = |thinking: Value| json!({"system": "s", "messages": [], "thinking": thinking});
    let binding = json!({"prefix_mismatch_behavior": "drop_block"});
    assert_eq!(
        thinking(json!({"model": "claude-opus-5-5", "system": "s", "messages": []})),
        (true, json!({"type": "adaptive", "block_binding": binding}))
    );
    assert_eq!(
        thinking(body(json!({"type": "enabled", "budget_tokens": 9}))),
        (
            true,
            json!({"type": "enabled", "budget_tokens": 9, "block_binding": binding})
        )
    );
    assert_eq!(
        thinking(body(json!({"type": "disabled"}))),
        (false, json!({"type": "disabled"}))
    );
    assert_eq!(thinking(json!({"messages": []})), (false, Value::Null));
    assert_eq!(
        thinking(written(&read(ANTHROPIC))["messages"].clone()),
        (false, Value::Null)
    );
}
