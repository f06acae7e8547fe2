//! From bytes as people save them to text that a JSON parser accepts.

use std::borrow::Cow;

use super::ReadError;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark. Clean UTF-8 is borrowed.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let valid = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = last_line(valid.unwrap_or_default().as_bytes());
        return Err(ReadError::Encoding { line });
    }
    Ok(text)
}

/// The number of the line on which `text` ends.
pub(super) fn last_line(text: &[u8]) -> usize {
    1 + text.iter().filter(|&&byte| byte == b'\n').count()
}

/// Replaces each escape for half a surrogate pair with U+FFFD, and counts them. JavaScript clients
/// write these when they shorten text in the middle of an emoji.
pub(super) fn repair_surrogates(text: &mut Cow<'_, str>) -> usize {
    const ESCAPE_LEN: usize = r"\ud83d".len();
    let unit_at = |at: usize| {
        let digits = text.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut lone = Vec::new();
    let mut next = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), r"\u") {
        let backslashes = text[..at].bytes().rev().take_while(|&byte| byte == b'\\');
        if at < next || backslashes.count() % 2 == 1 {
            continue;
        }
        match unit_at(at) {
            Some(0xD800..=0xDBFF) if matches!(unit_at(at + ESCAPE_LEN), Some(0xDC00..=0xDFFF)) => {
                next = at + 2 * ESCAPE_LEN;
            }
            Some(0xD800..=0xDFFF) => lone.push(at),
            _ => {}
        }
    }
    for &at in &lone {
        text.to_mut().replace_range(at..at + ESCAPE_LEN, r"\ufffd");
    }
    lone.len()
}
