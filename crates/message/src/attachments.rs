//! Carrying images and documents from one message to another.

use serde_json::Value;

use crate::message::Envelope;
use crate::wire::{self, anthropic, content};
use crate::write::translate;
use crate::{Dialect, Message, Part, Role};

/// The blocks besides images that a user message may hold.
const DOCUMENTS: [&str; 6] = [
    "document",
    "search_result",
    "container_upload",
    "file",
    "input_file",
    "input_audio",
];

impl Message {
    /// This user message with the images and documents of `other` before its own content.
    ///
    /// They are copied exactly, less their cache marks. A message of another dialect than `other`
    /// takes on that dialect, since documents do not translate. Other roles stay as they are.
    #[must_use]
    pub fn with_attachments_of(&self, other: &Self) -> Self {
        let mut blocks = attachments(other);
        if blocks.is_empty() || self.role() != Role::User {
            return self.clone();
        }
        let dialect = other.dialect();
        let mut json = if self.dialect() == dialect {
            self.to_json()
        } else {
            translate::message(self, dialect, None)
        };
        if json.get("role").is_none() {
            // An approval of a hosted call is the user's, but holds no content.
            return self.clone();
        }
        match json["content"].as_str() {
            Some(text) if dialect == Dialect::OpenAiResponses && !text.is_empty() => {
                blocks.push(content::text_block("input_text", text));
            }
            _ => blocks.append(&mut anthropic::take_blocks(&mut json)),
        }
        wire::set(&mut json, "content", blocks.into());
        let envelope = Envelope {
            dialect,
            ..self.envelope().clone()
        };
        Self::from_wire(envelope, &json)
    }
}

fn attachments(message: &Message) -> Vec<Value> {
    let json = message.to_json();
    let holder = match (message.role(), message.dialect()) {
        (Role::Tool, Dialect::Anthropic) => &json["content"][0]["content"],
        (Role::Tool, Dialect::OpenAiResponses) => &json["output"],
        _ => &json["content"],
    };
    let attachment = |block: &Value| {
        let mut block = match content::part(block)? {
            Part::Image(_) => block.clone(),
            Part::Other(other) if DOCUMENTS.contains(&other.kind()) => block.clone(),
            _ => return None,
        };
        if block["type"] == "computer_screenshot" {
            wire::set(&mut block, "type", "input_image".into());
            wire::set(&mut block, "detail", "auto".into());
        }
        for mark in content::CACHE_MARKS {
            wire::remove(&mut block, mark);
        }
        Some(block)
    };
    wire::list(holder).iter().filter_map(attachment).collect()
}
