//! Handles: short names for what was left out, and the way back to the original.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use ctxmem_message::{Message, Part};
use serde_json::{Value, json};

use crate::Error;

/// The name of the tool that [`expand_tool`] defines.
pub const EXPAND_TOOL: &str = "ctxmem_expand";

/// Ids and hashes are shorter than this, and are shown.
const SHORTEST_PAYLOAD: usize = 256;

/// Names one message (`m12.kqa`) or a run of them (`m3-40.xbe`), counted from 1.
///
/// The three letters come from the first and last message's content, so a handle used on the wrong
/// conversation is an error, not the wrong text. People may leave them out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handle {
    start: usize,
    end: usize,
    check: Option<[u8; 3]>,
}

impl Handle {
    pub(crate) fn new(range: Range<usize>, first: u128, last: u128) -> Self {
        let mixed = first ^ last.rotate_left(17);
        let letter = |place: u32| b'a' + (mixed / 26u128.pow(place) % 26) as u8;
        Self {
            start: range.start,
            end: range.end,
            check: Some([0, 1, 2].map(letter)),
        }
    }

    /// The handle of the messages in `range`, from the first and the last of them.
    pub fn of(range: Range<usize>, first: &Message, last: &Message) -> Self {
        Self::new(range, first.fingerprint(), last.fingerprint())
    }

    /// The indices of the messages, counted from 0.
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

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
        match self.check.is_none() || self.check == Self::of(self.range(), first, last).check {
            true => Ok(()),
            false => Err(Error::ForeignHandle(*self)),
        }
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
            if data.len() >= SHORTEST_PAYLOAD && data.bytes().all(is_base64) {
                *text = format!("[{} characters of encoded data]", data.len());
            }
        }
        _ => {}
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "m{}", self.start + 1)?;
        if self.end > self.start + 1 {
            write!(out, "-{}", self.end)?;
        }
        match self.check {
            Some(letters) => write!(out, ".{}", letters.escape_ascii()),
            None => Ok(()),
        }
    }
}

impl FromStr for Handle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).ok_or_else(|| Error::MalformedHandle(text.chars().take(60).collect()))
    }
}

fn parse(text: &str) -> Option<Handle> {
    let text = text
        .trim_matches(|c: char| c.is_whitespace() || "[]()`'\".,:".contains(c))
        .to_ascii_lowercase();
    let (numbers, check) = match text.split_once('.') {
        Some((numbers, letters)) => (numbers, Some(<[u8; 3]>::try_from(letters.as_bytes()).ok()?)),
        None => (text.as_str(), None),
    };
    let numbers = numbers.strip_prefix('m')?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let start = first.parse::<usize>().ok()?.checked_sub(1)?;
    let end = last.trim_start_matches('m').parse().ok()?;
    let letters_only = check.is_none_or(|letters| letters.iter().all(u8::is_ascii_lowercase));
    (start < end && letters_only).then_some(Handle { start, end, check })
}

impl serde::Serialize for Handle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Handle {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

/// A tool definition with which a model can expand a handle itself, in the given API's shape.
///
/// Answer its calls with [`Handle::from_tool_arguments`] and [`Handle::expand_to_text`].
pub fn expand_tool(dialect: ctxmem_message::Dialect) -> Value {
    use ctxmem_message::Dialect;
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
