//! The text that a model can read in a context.

use ctxmem_context::Message;
use ctxmem_text::{is_cjk, one_line};

/// Every text and tool call of a context, with each run of white space as one space.
pub(crate) struct Visible {
    pub(super) text: String,
    lower: String,
}

impl Visible {
    pub(crate) fn new(messages: &[Message]) -> Self {
        Self::of_text(&Vec::from_iter(messages.iter().flat_map(texts)).join("\n"))
    }

    pub(crate) fn of_text(text: &str) -> Self {
        let text = one_line(text);
        let lower = folded(&text);
        Self { text, lower }
    }

    /// Whether `text` stands there word for word.
    pub(crate) fn quotes(&self, text: &str) -> bool {
        self.text.contains(&one_line(text))
    }

    /// Whether `value` stands there in any case, and not as a part of a longer word or number.
    pub(crate) fn has(&self, value: &str) -> bool {
        let value = folded(&one_line(value));
        let joins = |a: Option<char>, b: Option<char>| {
            let is_spaced = |c: char| c.is_alphanumeric() && !is_cjk(c);
            a.is_some_and(is_spaced) && b.is_some_and(is_spaced)
        };
        let stands_alone = |(at, _): (usize, &str)| {
            let (before, after) = (&self.lower[..at], &self.lower[at + value.len()..]);
            !joins(before.chars().next_back(), value.chars().next())
                && !joins(value.chars().next_back(), after.chars().next())
        };
        !value.is_empty() && self.lower.match_indices(&value).any(stands_alone)
    }

    pub(crate) fn has_any(&self, values: &[String]) -> bool {
        values.iter().any(|value| self.has(value))
    }
}

/// In lower case, and with `9,141` as `9141`.
pub(super) fn folded(text: &str) -> String {
    let bytes = text.as_bytes();
    let groups_digits = |at: usize| {
        let digits = bytes[at + 1..]
            .iter()
            .take(4)
            .take_while(|byte| byte.is_ascii_digit());
        bytes[..at].last().is_some_and(u8::is_ascii_digit) && digits.count() == 3
    };
    let kept = text
        .char_indices()
        .filter(|&(at, c)| c != ',' || !groups_digits(at));
    kept.flat_map(|(_, c)| c.to_lowercase()).collect()
}

pub(crate) fn texts(message: &Message) -> impl Iterator<Item = &str> {
    let calls = message.tool_calls().iter();
    std::iter::once(message.text()).chain(calls.flat_map(|call| [call.name(), call.arguments()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_not_found_inside_another() {
        let seen = Visible::of_text("Gate  B-17, room 4412, £9,141.\n房间号是8801号");
        for found in ["gate b-17", "4412", "4,412", "9141", "8801", "房间号"] {
            assert!(seen.has(found), "{found}");
        }
        for missing in ["B-1", "141", "441", "412", "880", ""] {
            assert!(!seen.has(missing), "{missing}");
        }
    }
}
