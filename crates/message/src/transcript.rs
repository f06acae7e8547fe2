//! A conversation as it was read.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::{Dialect, Format, Message, wire};

/// A conversation read from a file or a request, with what it takes to write it back.
#[derive(Clone, Debug)]
pub struct Transcript {
    pub(crate) format: Format,
    pub(crate) shape: Shape,
    pub(crate) messages: Vec<Message>,
    pub(crate) model: Option<String>,
    pub(crate) notes: Vec<String>,
}

/// What stands around the messages.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Array,
    Lines,
    Body(Arc<Body>),
}

/// A request body without its conversation.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub(crate) fields: Map<String, Value>,
    /// The fields that became messages. They hold `null`, to keep their place.
    pub(crate) lifted: Vec<&'static str>,
}

impl Transcript {
    /// The format of the input.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The dialect of its messages, and of what [`render`](Self::render) writes.
    pub fn dialect(&self) -> Dialect {
        self.format.dialect()
    }

    /// The conversation. A top-level `system` or `instructions` is the first message.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The request's tool definitions as written: `tools`, or else the legacy `functions`.
    pub fn tools(&self) -> &[Value] {
        self.field("tools")
            .or(self.field("functions"))
            .map_or(&[], wire::list)
    }

    /// The model that the request names, or the last one that the log names.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// What the reader skipped or repaired, one sentence each, for the user to see.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether the input is a whole request, and not only messages.
    pub fn is_request_body(&self) -> bool {
        matches!(self.shape, Shape::Body(_))
    }

    /// A field of the request body, such as `stream`, unless it is `null` or became messages.
    pub fn field(&self, name: &str) -> Option<&Value> {
        match &self.shape {
            Shape::Body(body) => body.fields.get(name).filter(|value| !value.is_null()),
            Shape::Array | Shape::Lines => None,
        }
    }
}
