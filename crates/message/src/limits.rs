//! The largest conversation that is read. One at all of these limits is fitted or stored in 4 GB of
//! address space. Bytes alone do not bound memory: a parsed JSON value takes up to 300 of them.

use crate::{Message, ReadError, Role, ToolCall};

/// The messages of one conversation.
pub const MAX_MESSAGES: usize = 500_000;
/// Their text and tool arguments, in bytes. That is some 15 million tokens.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// Their JSON, pictures and other attachments included, in bytes.
pub const MAX_CONVERSATION_BYTES: usize = 256 << 20;
/// The JSON values in an input. Of a ChatGPT export, only the chats and their fields count.
pub const MAX_VALUES: usize = 5_000_000;
/// One message, log record, chat of an export or field of a request body, in bytes.
pub const MAX_RECORD_BYTES: usize = 128 << 20;
/// The JSON values in one of those, or in the text of a tool's arguments or result.
pub const MAX_RECORD_VALUES: usize = 1_000_000;

/// Refuses JSON of over [`MAX_VALUES`] values, without parsing it.
pub fn check_values(json: &str) -> Result<(), ReadError> {
    check_values_to_depth(json, usize::MAX)
}

pub(crate) fn check_values_to_depth(json: &str, depth: usize) -> Result<(), ReadError> {
    let is_over = has_more_values(json, MAX_VALUES, depth);
    refuse_if(is_over, "the input", MAX_VALUES, "JSON values")
}

/// Refuses a conversation with too many messages, or too much in them.
pub fn check_messages(messages: &[Message]) -> Result<(), ReadError> {
    check_count(messages.len())?;
    let (mut text, mut json) = (0, 0);
    for message in messages {
        let arguments = message.tool_calls().iter().map(ToolCall::arguments);
        text += message.text().len() + arguments.clone().map(str::len).sum::<usize>();
        json += message.json_text().len();
        // These are text to the reader, but are parsed when the state of the work is taken.
        let result = (message.role() == Role::Tool).then(|| message.text());
        let is_over = arguments.chain(result).any(|text| {
            text.trim_start().starts_with(['[', '{'])
                && has_more_values(text, MAX_RECORD_VALUES, usize::MAX)
        });
        let what = "a tool call or result";
        refuse_if(is_over, what, MAX_RECORD_VALUES, "JSON values")?;
    }
    let what = "the conversation";
    let (text_limit, json_limit) = (MAX_TEXT_BYTES, MAX_CONVERSATION_BYTES);
    refuse_if(text > text_limit, what, text_limit >> 20, "MiB of text")?;
    refuse_if(json > json_limit, what, json_limit >> 20, "MiB")
}

pub(crate) fn check_count(messages: usize) -> Result<(), ReadError> {
    let is_over = messages > MAX_MESSAGES;
    refuse_if(is_over, "the conversation", MAX_MESSAGES, "messages")
}

/// Refuses what is about to be parsed into one tree.
pub(crate) fn check_record(json: &str) -> Result<(), ReadError> {
    let (what, limit) = ("one message, record or field", MAX_RECORD_BYTES);
    refuse_if(json.len() > limit, what, limit >> 20, "MiB")?;
    let is_over = has_more_values(json, MAX_RECORD_VALUES, usize::MAX);
    refuse_if(is_over, what, MAX_RECORD_VALUES, "JSON values")
}

fn refuse_if(
    is_over: bool,
    what: &'static str,
    limit: usize,
    unit: &'static str,
) -> Result<(), ReadError> {
    if is_over {
        return Err(ReadError::OverLimit { what, limit, unit });
    }
    Ok(())
}

/// Whether over `limit` values stand within `max_depth` brackets. Keys are no values.
fn has_more_values(json: &str, limit: usize, max_depth: usize) -> bool {
    if json.len() <= limit {
        return false;
    }
    let (mut values, mut depth, mut is_in_scalar) = (0_usize, 0_usize, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        let counts = usize::from(depth <= max_depth);
        let was_in_scalar = std::mem::take(&mut is_in_scalar);
        match byte {
            b'[' | b'{' => (values, depth) = (values + counts, depth + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b':' => values = values.saturating_sub(counts),
            b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
            b'"' => {
                values += counts;
                while let Some(b'\\') = bytes.find(|byte| matches!(byte, b'"' | b'\\')) {
                    bytes.next();
                }
            }
            _ => {
                is_in_scalar = true;
                values += if was_in_scalar { 0 } else { counts };
            }
        }
        if values > limit {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::has_more_values;

    #[test]
    fn values_are_counted_without_keys_or_what_strings_hold() {
        for (json, depth, values) in [
            (r#"{"a": [1.5e3, true, "x,[\"{\\"], "b": {}}"#, 9, 6),
            (r#"{"a": [1.5e3, true, "x,[\"{\\"], "b": {}}"#, 1, 3),
            ("1 22\nnull{}\"\"", 0, 5),
        ] {
            assert!(has_more_values(json, values - 1, depth), "{json}");
            assert!(!has_more_values(json, values, depth), "{json}");
        }
    }
}
