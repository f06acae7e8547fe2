//! Content blocks. Gateways mix the dialects' blocks freely, so all are known everywhere.

use serde_json::{Value, json};

use super::json::{compact, string};
use crate::thinking::is_other_signature;
use crate::{Block, Image, Part, Thinking};

/// The fields with which a client asks for a prompt cache breakpoint.
pub(crate) const CACHE_MARKS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

fn is_text_block(block: &Value) -> bool {
    matches!(string(block, "type"), "text" | "input_text" | "output_text")
}

pub(crate) fn text_of(block: &Value) -> Option<&str> {
    if is_text_block(block) {
        return block["text"].as_str();
    }
    block.as_str()
}

pub(crate) fn text_mut(mut block: &mut Value) -> Option<&mut String> {
    if is_text_block(block) {
        block = block.get_mut("text")?;
    }
    match block {
        Value::String(text) => Some(text),
        _ => None,
    }
}

pub(crate) fn text_block(block_type: &str, text: &str) -> Value {
    match block_type {
        "output_text" => json!({"type": block_type, "text": text, "annotations": []}),
        _ => json!({"type": block_type, "text": text}),
    }
}

pub(crate) fn is_signed_thinking(block: &Value) -> bool {
    matches!(string(block, "type"), "thinking" | "redacted_thinking")
}

/// The part that a block holds; `None` for empty text.
pub(crate) fn part(block: &Value) -> Option<Part> {
    if let Some(text) = text_of(block) {
        return (!text.is_empty()).then(|| Part::Text(text.to_owned()));
    }
    let signed = |text, field| {
        let opaque = string(block, field);
        Part::Thinking(Thinking::new(text, opaque, !is_other_signature(opaque)))
    };
    Some(match string(block, "type") {
        "thinking" => signed(string(block, "thinking"), "signature"),
        "redacted_thinking" => signed("", "data"),
        "image" | "image_url" | "input_image" | "computer_screenshot" => {
            image(block).map_or_else(|| other(block), Part::Image)
        }
        _ => other(block),
    })
}

pub(super) fn other(block: &Value) -> Part {
    Part::Other(Block {
        kind: string(block, "type").into(),
        json: compact(block).into(),
    })
}

fn image(block: &Value) -> Option<Image> {
    let (link, source) = (&block["image_url"], &block["source"]);
    let first = |places: &[&Value]| {
        places
            .iter()
            .find_map(|place| place.as_str())
            .map(Box::from)
    };
    let url = match source["data"].as_str() {
        Some(data) => Some(format!("data:{};base64,{data}", string(source, "media_type")).into()),
        None => first(&[link, &link["url"], &source["url"]]),
    };
    Some(Image {
        is_file_id: url.is_none(),
        source: url.or_else(|| first(&[&block["file_id"], &source["file_id"]]))?,
        detail: first(&[&link["detail"], &block["detail"]]),
    })
}
