//! A request body: its conversation becomes messages, and every other field is kept.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::list::List;
use super::source::Piece;
use super::{ReadError, detect};
use crate::message::{Envelope, Placement};
use crate::thinking::is_other_family;
use crate::transcript::{Body, Shape};
use crate::{Dialect, Format, Message, Role, Transcript};

const KNOWN_FIELDS: [&str; 6] = [
    "messages",
    "input",
    "system",
    "instructions",
    "tools",
    "model",
];

/// The entries of its list go on from `list`.
pub(super) fn read(
    mut pieces: Vec<(String, Piece<'_>)>,
    format: Option<Format>,
    list: &mut List,
) -> Result<Transcript, ReadError> {
    for (key, _) in &mut pieces {
        if KNOWN_FIELDS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(key))
        {
            key.make_ascii_lowercase();
        }
    }
    let piece = |name: &str| {
        pieces
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|&(_, piece)| piece)
    };
    let forced = format.map(Format::dialect);
    let is_responses = forced.map_or(piece("messages").is_none(), |dialect| {
        dialect == Dialect::OpenAiResponses
    });
    let list_field = if is_responses { "input" } else { "messages" };

    let mut body = Body {
        fields: Map::new(),
        lifted: Vec::new(),
    };
    for (key, piece) in &pieces {
        let value = if key == list_field {
            Value::Null
        } else {
            piece.value()?
        };
        body.fields.insert(key.clone(), value);
    }
    let (entries, bare_input) = match piece(list_field) {
        Some(array) if array.is_array() => (array.items()?, None),
        Some(text) if is_responses && text.text.starts_with('"') => {
            (Vec::new(), Some(text.value()?))
        }
        Some(other) => return Err(other.error(format!("`{list_field}` must be an array"))),
        None if is_responses && history_is_remote(&body.fields) => (Vec::new(), None),
        None => {
            let expected = if forced.is_some() {
                format!("`{list_field}`")
            } else {
                "`messages` or `input`".into()
            };
            return Err(ReadError::Unrecognised(format!(
                "the request has no {expected}"
            )));
        }
    };
    let dialect = match forced {
        Some(dialect) => dialect,
        None if is_responses => Dialect::OpenAiResponses,
        None => detect::dialect_of_body(&body.fields, &entries),
    };

    let mut notes = Vec::new();
    let mut messages = list.read(&entries, dialect, &mut notes)?;
    let model = body.fields.get("model").and_then(Value::as_str);
    if model.is_some_and(is_other_family) {
        for message in messages.iter_mut().filter(|m| m.has_signed_thinking()) {
            *message = message.reread(|envelope| envelope.unbound = true);
        }
    }
    messages.extend(bare_input.map(|text| top_level(dialect, Role::User, text)));
    if let Some(field) = dialect.prompt_field()
        && let Some(prompt) = body
            .fields
            .get_mut(field)
            .filter(|prompt| !prompt.is_null())
    {
        let is_valid = prompt.is_string() || (prompt.is_array() && dialect == Dialect::Anthropic);
        if !is_valid && let Some(piece) = piece(field) {
            return Err(piece.error(format!("`{field}` must be text")));
        }
        messages.insert(0, top_level(dialect, Role::System, prompt.take()));
        body.lifted.push(field);
    }
    Ok(Transcript {
        format: dialect.into(),
        model: body
            .fields
            .get("model")
            .and_then(Value::as_str)
            .map(String::from),
        shape: Shape::Body(Arc::new(body)),
        messages,
        notes,
    })
}

/// A Responses request needs no `input` when it points to something that the provider keeps.
fn history_is_remote(fields: &Map<String, Value>) -> bool {
    fields.contains_key("previous_response_id")
        || fields.contains_key("conversation")
        || fields.get("prompt").is_some_and(Value::is_object)
}

fn top_level(dialect: Dialect, role: Role, content: Value) -> Message {
    let envelope = Envelope {
        placement: Placement::TopLevel,
        ..Envelope::new(dialect)
    };
    Message::from_wire(envelope, &json!({"role": role, "content": content}))
}
