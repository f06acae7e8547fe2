//! Writing messages in the shape that a transcript came in.

mod layout;
mod tools;
pub(crate) mod translate;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use self::layout::Layout;
use self::tools::Chained;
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
    /// Fields that replace the body's or follow them. The body is shared, and too large to copy.
    changed: Map<String, Value>,
    /// What follows the body's `tools`.
    more_tools: Vec<Value>,
}

/// A [`Rendered`] as it is serialised.
struct Writer<'a> {
    rendered: &'a Rendered,
    /// Whether unchanged messages are copied as the compact JSON that they hold.
    is_compact: bool,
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
            changed: Map::new(),
            more_tools: Vec::new(),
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
        let (rendered, is_compact) = (self, true);
        serde_json::to_string(&Writer {
            rendered,
            is_compact,
        })
        .unwrap_or_default()
    }

    /// The JSON as a tree. JSON Lines input gives an array.
    pub fn into_value(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Sets a field of a request body. Messages alone stay as they are.
    #[must_use]
    pub fn with_field(mut self, name: &str, value: Value) -> Self {
        self.changed.insert(name.to_owned(), value);
        self
    }

    /// Adds definitions to the list that holds a request body's own functions.
    #[must_use]
    pub fn with_more_tools(mut self, more: Vec<Value>) -> Self {
        if self.field("tools").is_array() {
            self.more_tools.extend(more);
            return self;
        }
        match tools::in_first_item(&mut self.layout) {
            Some(own) => own.extend(more),
            None => return self.with_field("tools", more.into()),
        }
        self
    }

    /// Asks Anthropic to drop thinking that an edit of history has made stale, and not to refuse
    /// the request. The request must carry [`THINKING_BINDING_BETA`].
    ///
    /// Only an Anthropic body that thinks can say this: its `thinking` is `adaptive` or `enabled`,
    /// or is absent on a model that thinks by default. Anything else stays as it is.
    /// [`drops_stale_thinking`](Self::drops_stale_thinking) tells which happened.
    #[must_use]
    pub fn drop_stale_thinking(self) -> Self {
        let mut thinking = self.field("thinking").clone();
        let model = self.field("model").as_str().unwrap_or("");
        if self.dialect != Dialect::Anthropic || !takes_block_binding(&thinking, model) {
            return self;
        }
        if thinking.is_null() {
            thinking = json!({"type": "adaptive"});
        }
        if let Some(binding) = wire::slot(&mut thinking, "block_binding") {
            if !binding.is_object() {
                *binding = json!({});
            }
            wire::set(binding, "prefix_mismatch_behavior", "drop_block".into());
        }
        self.with_field("thinking", thinking)
    }

    /// Whether the body asks Anthropic to drop stale thinking. If it cannot, remove that thinking
    /// with [`Message::without_signed_thinking`].
    pub fn drops_stale_thinking(&self) -> bool {
        self.field("thinking")["block_binding"]["prefix_mismatch_behavior"] == "drop_block"
    }

    fn field(&self, name: &str) -> &Value {
        let Shape::Body(body) = &self.shape else {
            return &Value::Null;
        };
        let field = self.changed.get(name).or(body.fields.get(name));
        field.unwrap_or(&Value::Null)
    }
}

impl Writer<'_> {
    fn serialize_body<S: Serializer>(&self, body: &Body, serializer: S) -> Result<S::Ok, S::Error> {
        let (rendered, layout) = (self.rendered, &self.rendered.layout);
        let list_field = rendered.dialect.list_field();
        let prompt = rendered.dialect.prompt_field().zip(layout.prompt.as_ref());
        let added = rendered.changed.keys();
        let added = added.filter(|key| !body.fields.contains_key(*key));
        let mut map = serializer.serialize_map(None)?;
        for key in body.fields.keys().chain(added) {
            match (prompt, rendered.field(key)) {
                _ if key == list_field => self.serialize_list(&mut map)?,
                (Some((field, prompt)), _) if key == field => map.serialize_entry(key, prompt)?,
                _ if body.lifted.contains(&key.as_str()) => {}
                (_, Value::Array(own)) if key == "tools" => {
                    map.serialize_entry(key, &Chained(own, &rendered.more_tools))?;
                }
                (_, value) => map.serialize_entry(key, value)?,
            }
        }
        if let Some((field, prompt)) = prompt.filter(|(field, _)| !body.fields.contains_key(*field))
        {
            map.serialize_entry(field, prompt)?;
        }
        if !body.fields.contains_key(list_field) && !layout.entries.is_empty() {
            self.serialize_list(&mut map)?;
        }
        map.end()
    }

    fn serialize_list<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let (field, layout) = (self.rendered.dialect.list_field(), &self.rendered.layout);
        match &layout.bare_input {
            Some(text) => map.serialize_entry(field, text),
            None => map.serialize_entry(field, &layout.list(self.is_compact)),
        }
    }
}

impl Serialize for Writer<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Rendered { shape, layout, .. } = self.rendered;
        match shape {
            Shape::Body(body) => self.serialize_body(body, serializer),
            Shape::Array | Shape::Lines => layout.list(self.is_compact).serialize(serializer),
        }
    }
}

impl Serialize for Rendered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (rendered, is_compact) = (self, false);
        Writer {
            rendered,
            is_compact,
        }
        .serialize(serializer)
    }
}
