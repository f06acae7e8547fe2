//! From a handle that a person or a model gives back to the original messages.

use std::str::FromStr;

use ctxmem_message::{Dialect, Message, Part};
use serde_json::{Value, json};

use super::error::Error;
use super::handle::{self, Handle};

/// The name of the tool that [`expand_tool`] defines.
pub const EXPAND_TOOL: &str = "ctxmem_expand";

/// Ids and hashes are shorter than this, and are shown.
const MIN_PAYLOAD_BYTES: usize = 256;

impl FromStr for Handle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        handle::parse(text).ok_or_else(|| Error::MalformedHandle(text.chars().take(60).collect()))
    }
}

impl Handle {
    /// The exact originals, from the conversation that the handle was made from.
    pub fn expand<'a>(&self, conversation: &'a [Message]) -> Result<&'a [Message], Error> {
        let originals = conversation.get(self.range()).unwrap_or_default();
        if originals.is_empty() {
            return Err(self.beyond(conversation.len()));
        }
        self.check(originals).map(|()| originals)
    }

    /// Checks the messages that a log holds at the handle's [`range`](Self::range), or as many of
    /// them as it has.
    pub fn check(&self, originals: &[Message]) -> Result<(), Error> {
        let is_whole = originals.len() == self.range().len();
        let (Some(first), Some(last), true) = (originals.first(), originals.last(), is_whole)
        else {
            return Err(self.beyond(self.start + originals.len()));
        };
        if self.check.is_some() && self.check != Self::of(self.range(), first, last).check {
            return Err(Error::ForeignHandle(*self));
        }
        Ok(())
    }

    fn beyond(&self, len: usize) -> Error {
        Error::NoSuchMessage {
            number: self.end,
            len,
        }
    }

    /// The originals as text: see [`to_text`](Self::to_text).
    pub fn expand_to_text(&self, conversation: &[Message]) -> Result<String, Error> {
        Ok(self.to_text(self.expand(conversation)?))
    }

    /// The handle's messages as text: one plain message exactly as it was, several under a
    /// heading each.
    ///
    /// Parts that are not text are named and shown, except for the bytes of files and encrypted data.
    pub fn to_text(&self, originals: &[Message]) -> String {
        if let [only] = originals
            && only.tool_calls().is_empty()
            && only.parts().iter().all(|part| part.as_text().is_some())
        {
            return only.text().to_owned();
        }
        let mut text = String::new();
        for (number, message) in (self.start + 1..).zip(originals) {
            text += &format!("--- m{number} {}\n", message.role());
            for part in message.parts() {
                text += &format!("{}\n", shown(part));
            }
            for call in message.tool_calls() {
                text += &format!("call {} {}\n", call.name(), call.arguments());
            }
        }
        text
    }

    /// Reads the arguments of a model's call to the [`expand_tool`].
    pub fn from_tool_arguments(arguments: &str) -> Result<Self, Error> {
        let parsed: Value = serde_json::from_str(arguments).unwrap_or_default();
        parsed["handle"].as_str().unwrap_or(arguments).parse()
    }
}

fn shown(part: &Part) -> String {
    let (name, detail) = match part {
        Part::Text(text) => return text.clone(),
        Part::Thinking(thinking) => ("thinking", thinking.text().to_owned()),
        Part::Image(image) => {
            let source = image.media_type().or(image.url());
            ("image", source.unwrap_or_default().to_owned())
        }
        Part::Other(block) => {
            let mut json: Value = serde_json::from_str(block.json()).unwrap_or_default();
            name_payloads(&mut json);
            let kind = Some(block.kind()).filter(|kind| !kind.is_empty());
            (kind.unwrap_or("data"), json.to_string())
        }
        _ => ("other content", String::new()),
    };
    format!("[{name}] {detail}").trim_end().to_owned()
}

/// Puts its size in place of each long run of base64, which no reader can use.
fn name_payloads(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(name_payloads),
        Value::Object(fields) => fields.values_mut().for_each(name_payloads),
        Value::String(text) => {
            let data = text
                .strip_prefix("data:")
                .and_then(|url| url.split_once(";base64,"));
            let data = data.map_or(text.as_str(), |(_, data)| data);
            let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=-_".contains(&byte);
            if data.len() >= MIN_PAYLOAD_BYTES && data.bytes().all(is_base64) {
                *text = format!("[{} characters of encoded data]", data.len());
            }
        }
        _ => {}
    }
}

/// A tool definition with which a model can expand a handle itself, in the given API's shape.
///
/// Answer its calls with [`Handle::from_tool_arguments`] and [`Handle::expand_to_text`].
pub fn expand_tool(dialect: Dialect) -> Value {
    let description = "Returns the exact original of messages that were shortened or put aside.";
    let schema = json!({
        "type": "object",
        "properties": {"handle": {
            "type": "string",
            "description": "A handle from the conversation, such as m12.kqa. \
                            For one message of a range, give its number alone, such as m15.",
        }},
        "required": ["handle"],
    });
    match dialect {
        Dialect::Anthropic => {
            json!({"name": EXPAND_TOOL, "description": description, "input_schema": schema})
        }
        Dialect::OpenAiResponses => json!({
            "type": "function", "name": EXPAND_TOOL, "description": description, "parameters": schema,
        }),
        _ => json!({
            "type": "function",
            "function": {"name": EXPAND_TOOL, "description": description, "parameters": schema},
        }),
    }
}
