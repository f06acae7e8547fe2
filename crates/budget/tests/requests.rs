//! The cost of messages and tool definitions.

use ctxmem_budget::Counter;
use ctxmem_message::{Message, ToolCall};
use serde_json::{Value, json};

fn weather_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "location": {
                "type": "string",
                "description": "The city and state, e.g. San Francisco, CA",
            },
            "unit": {
                "type": "string",
                "description": "The unit of temperature to return",
                "enum": ["celsius", "fahrenheit"],
            },
        },
        "required": ["location"],
    })
}

fn tool(schema_key: &str, schema: Value) -> Value {
    json!({
        "name": "get_current_weather",
        "description": "Get the current weather in a given location",
        schema_key: schema,
    })
}

fn chat_tool(schema: Value) -> Value {
    json!({"type": "function", "function": tool("parameters", schema)})
}

/// The example and the figures are from OpenAI's cookbook.
#[test]
fn named_messages_cost_what_the_api_reported() {
    let example = |name, text| Message::system(text).with_name(format!("example_{name}"));
    let chat = [
        Message::system(
            "You are a helpful, pattern-following assistant that translates corporate jargon \
             into plain English.",
        ),
        example("user", "New synergies will help drive top-line growth."),
        example(
            "assistant",
            "Things working well together will increase revenue.",
        ),
        example(
            "user",
            "Let's circle back when we have more bandwidth to touch base on opportunities for \
             increased leverage.",
        ),
        example(
            "assistant",
            "Let's talk later when we're less busy about how to do better.",
        ),
        Message::user(
            "This late pivot means we don't have time to boil the ocean for the client \
             deliverable.",
        ),
    ];
    assert_eq!(Counter::for_model("gpt-4").request(&chat, &[]), 129);
    assert_eq!(Counter::for_model("gpt-4o").request(&chat, &[]), 124);
}

/// The example and the figures with the tool are from OpenAI's cookbook.
#[test]
fn a_tool_costs_what_the_api_reported() {
    let chat = [
        Message::system(
            "You are a helpful assistant that can answer to questions about the weather.",
        ),
        Message::user("What's the weather like in San Francisco?"),
    ];
    for (model, without, with) in [("gpt-4", 34, 105), ("gpt-4o", 33, 101)] {
        let counter = Counter::for_model(model);
        assert_eq!(counter.request(&chat, &[]), without);
        assert_eq!(counter.request(&chat, &[chat_tool(weather_schema())]), with);
        let responses_tool = tool("parameters", weather_schema());
        assert_eq!(counter.request(&chat, &[responses_tool]), with);
    }
}

#[test]
fn an_anthropic_tool_costs_its_json_and_the_prompt_that_introduces_tools() {
    let counter = Counter::for_model("claude-sonnet-4-5");
    let tool = tool("input_schema", weather_schema());
    let json = counter.text(&tool.to_string());
    assert_eq!(counter.tools(&[tool]), 490 + 10 + json);
}

#[test]
fn ten_thousand_tokens_of_schema_count_wherever_they_are_nested() {
    let long = json!({"type": "string", "description": " word".repeat(10_000)});
    for schema in [
        json!({"properties": {"a": long}}),
        json!({"properties": {"a": {"type": "object", "properties": {"b": long}}}}),
        json!({"properties": {"a": {"type": "array", "items": long}}}),
        json!({"properties": {"a": {"anyOf": [long, {"type": "null"}]}}}),
        json!({"properties": {"a": {"$ref": "#/$defs/b"}}, "$defs": {"b": long}}),
    ] {
        let tokens = Counter::default().request(&[], &[chat_tool(schema)]);
        assert!((10_000..10_100).contains(&tokens), "{tokens}");
    }
}

#[test]
fn hosted_and_malformed_tools_cost_their_json() {
    let counter = Counter::default();
    for tool in [
        json!({"type": "web_search"}),
        json!({"type": "function", "function": {"name": "f", "parameters": 3}}),
        json!(null),
    ] {
        let json = counter.text(&tool.to_string());
        assert_eq!(counter.tools(&[tool]), 12 + 7 + json);
    }
}

#[test]
fn calls_and_results_cost_their_text_and_framing() {
    let counter = Counter::default();
    let arguments = r#"{"path":"a.txt"}"#;
    let calls = ["c1", "c2"].map(|id| ToolCall::new(id, "read", arguments));
    let asking = counter.message(&Message::assistant("Looking").with_tool_calls(calls.into()));
    assert_eq!(asking.calls, 2 * (1 + counter.text(arguments)));
    assert_eq!((asking.framing, asking.text), (4 + 2 * 8, 1));

    let result = counter.message(&Message::tool_result("c1", "empty"));
    assert_eq!((result.framing, result.text), (4 + counter.text("c1"), 1));
    assert_eq!((asking + result).total(), asking.total() + result.total());
}
