//! Writing messages in the shape that a transcript came in.

mod layout;
pub(crate) mod translate;

use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use self::layout::Layout;
use crate::thinking::takes_block_binding;
use crate::transcript::{Body, Shape};
use crate::{Dialect, Message, Transcript, wire};

/// The `anthropic-beta` header value that [`Rendered::drop_stale_thinking`] needs.
pub const THINKING_BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

/// Messages laid out for the wire. It serialises as the JSON of [`to_line`](Self::to_line).
#[derive(Clone, Debug)]
pub struct Rendered {
    shape: Shape,
    dialect: Dialect,
    layout: Layout,
}

impl Transcript {
    /// Puts `messages` where the input had its own. Logs and exports give an array.
    ///
    /// Messages of another dialect are translated. The work is in proportion to `messages`, not to
    /// the input.
    pub fn render(&self, messages: &[Message]) -> Rendered {
        Rendered::new(self.shape.clone(), self.dialect(), messages)
    }
}

impl Rendered {
    fn new(shape: Shape, dialect: Dialect, messages: &[Message]) -> Self {
        let layout = Layout::new(messages, dialect, matches!(shape, Shape::Body(_)));
        Self {
            shape,
            dialect,
            layout,
        }
    }

    /// A bare array in `dialect`, for messages that come from no one transcript.
    pub fn array(messages: &[Message], dialect: Dialect) -> Self {
        Self::new(Shape::Array, dialect, messages)
    }

    /// Indented JSON, or a message a line if the input was JSON Lines. No line break ends it.
    pub fn to_pretty(&self) -> String {
        // These values have only string keys, so serialising them cannot fail.
        match self.shape {
            Shape::Lines => {
                let lines = self.layout.entries.iter().map(serde_json::to_string);
                lines
                    .map(Result::unwrap_or_default)
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            Shape::Array | Shape::Body(_) => serde_json::to_string_pretty(self).unwrap_or_default(),
        }
    }

    /// JSON on one line. JSON Lines input gives an array.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The JSON as a tree. JSON Lines input gives an array.
    pub fn into_value(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Asks Anthropic to drop thinking that an edit of history has made stale, and not to refuse
    /// the request. The request must carry [`THINKING_BINDING_BETA`].
    ///
    /// Only an Anthropic body that thinks can say this: its `thinking` is `adaptive` or `enabled`,
    /// or is absent on a model that thinks by default. Anything else stays as it is.
    /// [`drops_stale_thinking`](Self::drops_stale_thinking) tells which happened.
    #[must_use]
    pub fn drop_stale_thinking(mut self) -> Self {
        let (Shape::Body(body), Dialect::Anthropic) = (&mut self.shape, self.dialect) else {
            return self;
        };
        let field = |name: &str| body.fields.get(name).unwrap_or(&Value::Null);
        if !takes_block_binding(field("thinking"), field("model").as_str().unwrap_or("")) {
            return self;
        }
        let fields = &mut Arc::make_mut(body).fields;
        let thinking = fields.entry("thinking").or_insert(Value::Null);
        if thinking.is_null() {
            *thinking = json!({"type": "adaptive"});
        }
        if let Some(binding) = wire::slot(thinking, "block_binding") {
            if !binding.is_object() {
                *binding = json!({});
            }
            wire::set(binding, "prefix_mismatch_behavior", "drop_block".into());
        }
        self
    }

    /// Whether the body asks Anthropic to drop stale thinking. If it cannot, remove that thinking
    /// with [`Message::without_signed_thinking`].
    pub fn drops_stale_thinking(&self) -> bool {
        let Shape::Body(body) = &self.shape else {
            return false;
        };
        body.fields.get("thinking").is_some_and(|thinking| {
            thinking["block_binding"]["prefix_mismatch_behavior"] == "drop_block"
        })
    }

    fn serialize_body<S: Serializer>(&self, body: &Body, serializer: S) -> Result<S::Ok, S::Error> {
        let list_field = self.dialect.list_field();
        let prompt = self.dialect.prompt_field().zip(self.layout.prompt.as_ref());
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in &body.fields {
            match prompt {
                _ if key == list_field => self.serialize_list(&mut map)?,
                Some((field, prompt)) if key == field => map.serialize_entry(key, prompt)?,
                _ if body.lifted.contains(&key.as_str()) => {}
                _ => map.serialize_entry(key, value)?,
            }
        }
        if let Some((field, prompt)) = prompt.filter(|(field, _)| !body.fields.contains_key(*field))
        {
            map.serialize_entry(field, prompt)?;
        }
        if !body.fields.contains_key(list_field) && !self.layout.entries.is_empty() {
            self.serialize_list(&mut map)?;
        }
        map.end()
    }

    fn serialize_list<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let field = self.dialect.list_field();
        match &self.layout.bare_input {
            Some(text) => map.serialize_entry(field, text),
            None => map.serialize_entry(field, &self.layout.entries),
        }
    }
}

impl Serialize for Rendered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.shape {
            Shape::Body(body) => self.serialize_body(body, serializer),
            Shape::Array | Shape::Lines => self.layout.entries.serialize(serializer),
        }
    }
}
