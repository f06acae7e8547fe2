//! What the proxy notes of a reply as it goes by: its text, its usage and its end.

use ctxmem_message::Dialect;
use serde_json::{Map, Value};

use crate::hosted::is_hosted;

/// A receipt keeps this much of a reply.
const REPLY_BYTES: usize = 1 << 20;
/// Each dialect has one of the first two. Only Anthropic counts its cache apart from them.
const PROMPT_PARTS: [&str; 4] = [
    "prompt_tokens",
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
];

#[derive(Default)]
pub(crate) struct ReplyObserver {
    text: String,
    usage: Map<String, Value>,
    used_hosted_tools: bool,
}

impl ReplyObserver {
    pub(crate) fn of_whole(dialect: Dialect, reply: &Value) -> Self {
        let texts: Vec<&Value> = match dialect {
            Dialect::Anthropic => items(&reply["content"])
                .map(|block| &block["text"])
                .collect(),
            Dialect::OpenAiResponses => {
                let messages = items(&reply["output"]).filter(|item| item["type"] == "message");
                messages
                    .flat_map(|item| items(&item["content"]))
                    .map(|part| &part["text"])
                    .collect()
            }
            _ => vec![&reply["choices"][0]["message"]["content"]],
        };
        let mut observer = Self::default();
        texts.into_iter().for_each(|text| observer.add_text(text));
        update_usage(&mut observer.usage, &reply["usage"]);
        let mut output = items(&reply["content"]).chain(items(&reply["output"]));
        observer.used_hosted_tools = output.any(is_hosted);
        observer
    }

    /// Notes an event of a stream, and says whether it is the last.
    pub(crate) fn note(&mut self, dialect: Dialect, event: &Value) -> bool {
        let kind = event["type"].as_str().unwrap_or_default();
        for usage in [
            &event["usage"],
            &event["message"]["usage"],
            &event["response"]["usage"],
        ] {
            update_usage(&mut self.usage, usage);
        }
        let mut output = [&event["content_block"], &event["item"]]
            .into_iter()
            .chain(items(&event["response"]["output"]));
        self.used_hosted_tools |= output.any(is_hosted);
        match dialect {
            Dialect::Anthropic => self.add_text(&event["delta"]["text"]),
            Dialect::OpenAiResponses if kind == "response.output_text.delta" => {
                self.add_text(&event["delta"])
            }
            _ if event["choices"][0]["index"].as_u64().unwrap_or(0) == 0 => {
                self.add_text(&event["choices"][0]["delta"]["content"]);
            }
            _ => {}
        }
        matches!(
            kind,
            "message_stop" | "response.completed" | "response.incomplete" | "response.failed"
        )
    }

    fn add_text(&mut self, text: &Value) {
        let text = text.as_str().unwrap_or_default();
        self.text += &text[..text.floor_char_boundary(REPLY_BYTES - self.text.len())];
    }

    pub(crate) fn prompt_tokens(&self) -> Option<usize> {
        // A provider that runs tools of its own reports the sum of several prompts. Anthropic may
        // list them, and then the first is the one that was sent.
        let mut passes = self.usage.get("iterations").into_iter().flat_map(items);
        let tool_uses = self.usage.get("server_tool_use").and_then(Value::as_object);
        let is_sum = self.used_hosted_tools
            || tool_uses.is_some_and(|uses| uses.values().any(|count| count.as_u64() > Some(0)));
        let usage = match passes.next() {
            Some(first) if first["type"] == "message" => first.as_object()?,
            None if !is_sum => &self.usage,
            _ => return None,
        };
        // Gateways put Anthropic's fields beside OpenAI's total.
        let parts = if usage.contains_key(PROMPT_PARTS[0]) {
            &PROMPT_PARTS[..1]
        } else {
            &PROMPT_PARTS[1..]
        };
        let tokens = parts.iter().filter_map(|name| usage.get(*name)?.as_u64());
        usize::try_from(tokens.fold(0, u64::saturating_add))
            .ok()
            .filter(|&tokens| tokens > 0)
    }

    /// Goes on to the next call of the same reply.
    pub(crate) fn next_round(&mut self) {
        self.usage.clear();
        self.used_hosted_tools = false;
    }

    pub(crate) fn into_reply_and_usage(self) -> (Option<String>, Option<Value>) {
        let usage = (!self.usage.is_empty()).then_some(Value::Object(self.usage));
        (Some(self.text).filter(|text| !text.is_empty()), usage)
    }
}

/// Later figures are totals, and replace earlier ones.
pub(crate) fn update_usage(usage: &mut Map<String, Value>, later: &Value) {
    let given = later
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    usage.extend(given.map(|(name, value)| (name.clone(), value.clone())));
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
