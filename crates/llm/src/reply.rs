use ctxmem_message::{Dialect, Message, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A model's whole answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The text, which may be empty beside tool calls or a refusal.
    pub text: String,
    /// The tools that the model asks to have run.
    #[serde(default, with = "stored_calls")]
    pub tool_calls: Vec<ToolCall>,
    /// The model's words when it declines through the API's own field for that.
    pub refusal: Option<String>,
    /// The reasoning, where the server sends it apart from the text.
    pub reasoning: Option<String>,
    /// Why the model stopped.
    pub finish: Finish,
    /// The tokens that the server counted, if it said.
    pub usage: Option<Usage>,
    /// The model that answered, as the server names it.
    pub model: Option<String>,
    /// The server's name for its own configuration.
    pub system_fingerprint: Option<String>,
    /// Whether the reasoning came as `reasoning`, and not as `reasoning_content`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_reasoning_field: bool,
    /// What else the provider put in the message, such as `reasoning_details`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(crate) extra_fields: Map<String, Value>,
}

impl Reply {
    /// The reply as the next message of the conversation. It keeps the reasoning and the provider's
    /// own fields under the names that they came with, since some servers require them back.
    pub fn to_message(&self) -> Message {
        let text = match &self.refusal {
            Some(refusal) if self.text.is_empty() => refusal,
            _ => &self.text,
        };
        let mut json = serde_json::json!({"role": "assistant", "content": text});
        if let Some(reasoning) = &self.reasoning {
            let field = if self.has_reasoning_field {
                "reasoning"
            } else {
                "reasoning_content"
            };
            json[field] = reasoning.as_str().into();
        }
        for (key, value) in &self.extra_fields {
            json[key] = value.clone();
        }
        // The stored form is the one that takes any field, and it accepts every object.
        let stored = serde_json::json!({"dialect": Dialect::OpenAiChat, "wire": json});
        let message = Message::deserialize(stored).unwrap_or_else(|_| Message::assistant(text));
        message.with_tool_calls(self.tool_calls.clone())
    }
}

/// Why a model stopped. Its serde form is OpenAI's `finish_reason`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finish {
    /// It had finished.
    #[default]
    Stop,
    /// It ran into a token limit, so the reply is cut off.
    Length,
    /// It waits for the results of tools.
    ToolCalls,
    /// The provider withheld some or all of the reply.
    ContentFilter,
    /// Any other reason as the server gave it, or `unreported` if it gave none.
    #[serde(untagged)]
    Other(String),
}

impl Finish {
    /// Gateways often pass on the upstream provider's own word.
    pub(crate) fn from_wire(reason: &str) -> Self {
        match reason.to_ascii_lowercase().as_str() {
            "stop" | "end_turn" | "stop_sequence" | "eos" => Self::Stop,
            "length" | "max_tokens" | "model_length" | "model_context_window_exceeded" => {
                Self::Length
            }
            "tool_calls" | "function_call" | "tool_use" => Self::ToolCalls,
            "content_filter" | "refusal" => Self::ContentFilter,
            _ => Self::Other(reason.to_owned()),
        }
    }
}

/// The tokens of one call, as the server counted them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// The whole prompt.
    pub prompt: usize,
    /// The part of `prompt` that a cache served; 0 if the server did not say.
    pub cached: usize,
    /// The reply, reasoning included.
    pub completion: usize,
}

/// What the calls for one purpose have cost. For the offline model, it is what they would have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Spending {
    /// Calls made, failed ones included.
    pub calls: usize,
    /// Tokens sent, as reported or else as counted.
    pub prompt_tokens: usize,
    /// Tokens received, likewise.
    pub completion_tokens: usize,
}

mod stored_calls {
    use ctxmem_message::ToolCall;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::{Map, Value};

    #[derive(Serialize, Deserialize)]
    struct Call<Text> {
        id: Text,
        name: Text,
        arguments: Text,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        extra_fields: Map<String, Value>,
    }

    pub(super) fn serialize<S: Serializer>(calls: &[ToolCall], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(calls.iter().map(|call| {
            Call {
                id: call.id(),
                name: call.name(),
                arguments: call.arguments(),
                extra_fields: call
                    .extra_fields()
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .collect(),
            }
        }))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<ToolCall>, D::Error> {
        let calls = Vec::<Call<String>>::deserialize(from)?.into_iter();
        Ok(calls
            .map(|call| {
                ToolCall::new(call.id, call.name, call.arguments)
                    .with_extra_fields(&call.extra_fields)
            })
            .collect())
    }
}
