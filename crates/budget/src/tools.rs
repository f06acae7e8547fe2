//! The cost of tool definitions.
//!
//! Functions follow the formula in OpenAI's cookbook. Whatever a schema holds beyond the reach of
//! that formula is counted as JSON, which is longer than the form that the model is shown.

use serde_json::{Map, Value};

use crate::Tokenizer;
use crate::models::ToolRule;

// The cookbook's fixed tokens for each of these.
const PROPERTY_LIST: usize = 3;
const PROPERTY: usize = 3;
const ENUM_VALUE: usize = 3;

pub(crate) fn cost(rule: ToolRule, tokenizer: &Tokenizer, tools: &[Value]) -> usize {
    if tools.is_empty() {
        return 0;
    }
    // The model sees a deferred tool only once it has searched for it.
    let loaded = tools.iter().filter(|tool| tool["defer_loading"] != true);
    let costs = loaded.map(|tool| rule.each + tool_cost(tokenizer, tool));
    tokenizer.with_margin(rule.once) + costs.sum::<usize>()
}

fn tool_cost(tokenizer: &Tokenizer, tool: &Value) -> usize {
    let function = tool.get("function").unwrap_or(tool);
    let schema = ["parameters", "input_schema"]
        .into_iter()
        .find_map(|key| function.get(key)?.as_object());
    let (Some(name), Some(schema)) = (function["name"].as_str(), schema) else {
        return count_as_json(tokenizer, tool);
    };
    // The formula is OpenAI's. Anthropic shows the model the definition as JSON.
    let as_json = function
        .get("input_schema")
        .map_or(0, |_| count_as_json(tokenizer, tool));

    let mut tokens = tokenizer.count(&format!("{name}:{}", description(function)));
    if let Some(properties) = schema.get("properties").and_then(Value::as_object)
        && !properties.is_empty()
    {
        let costs = properties.iter();
        let costs = costs.map(|(key, property)| property_cost(tokenizer, key, property));
        tokens += PROPERTY_LIST + costs.sum::<usize>();
    }
    tokens += uncovered(tokenizer, schema, |key, _| {
        matches!(key, "type" | "properties" | "required")
    });
    tokens.max(as_json)
}

fn count_as_json(tokenizer: &Tokenizer, tool: &Value) -> usize {
    // A `Value` always serialises, and this is faster than its `Display`.
    tokenizer.count(&serde_json::to_string(tool).unwrap_or_default())
}

fn property_cost(tokenizer: &Tokenizer, key: &str, property: &Value) -> usize {
    let kind = property["type"].as_str().unwrap_or_default();
    let heading = tokenizer.count(&format!("{key}:{kind}:{}", description(property)));
    let framing = match property["enum"].as_array() {
        Some(values) if !values.is_empty() => values
            .iter()
            .map(|value| match value {
                Value::String(text) => ENUM_VALUE + tokenizer.count(text),
                other => ENUM_VALUE + tokenizer.count(&other.to_string()),
            })
            .sum(),
        _ => PROPERTY,
    };
    let rest = property.as_object().map_or(0, |fields| {
        uncovered(tokenizer, fields, |key, value| match key {
            "type" | "description" => value.is_string(),
            "enum" => value.is_array(),
            _ => false,
        })
    });
    heading + framing + rest
}

fn description(described: &Value) -> &str {
    let text = described["description"].as_str().unwrap_or_default();
    text.strip_suffix('.').unwrap_or(text)
}

/// The cost of the fields that the formula does not count.
fn uncovered(
    tokenizer: &Tokenizer,
    fields: &Map<String, Value>,
    is_covered: impl Fn(&str, &Value) -> bool,
) -> usize {
    fields
        .iter()
        .filter(|(key, value)| !is_covered(key, value))
        .map(|(key, value)| tokenizer.count(&format!("\"{key}\":{value},")))
        .sum()
}
