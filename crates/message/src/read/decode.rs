//! From bytes as people save them to text that a JSON parser accepts.

use std::borrow::Cow;

use super::ReadError;

/// The text of a file in UTF-8 or UTF-16, with or without a byte-order mark.
///
/// Clean UTF-8 is borrowed. A character cut off by the end of the file goes, like the rest of a
/// half-written line.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    // JSON starts with an ASCII character, so a zero byte gives UTF-16 away.
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(text.into()),
        Err(error) => {
            let valid = &bytes[..error.valid_up_to()];
            match error.error_len() {
                None => utf8(valid),
                Some(_) => Err(ReadError::Encoding {
                    line: last_line(valid),
                }),
            }
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, ReadError> {
    let (pairs, _) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    let mut characters = char::decode_utf16(pairs.iter().copied().map(unit)).peekable();
    while let Some(character) = characters.next() {
        match character {
            Ok(character) => text.push(character),
            Err(_) if characters.peek().is_none() => {}
            Err(_) => {
                return Err(ReadError::Encoding {
                    line: last_line(text.as_bytes()),
                });
            }
        }
    }
    Ok(text.into())
}

/// The number of the line on which `text` ends.
pub(super) fn last_line(text: &[u8]) -> usize {
    1 + text.iter().filter(|&&byte| byte == b'\n').count()
}

/// Replaces each escape for half a surrogate pair with U+FFFD, and counts them. JavaScript clients
/// write these when they shorten text in the middle of an emoji.
pub(super) fn mend_surrogates(text: &mut Cow<'_, str>) -> usize {
    const ESCAPE_LEN: usize = r"\ud83d".len();
    let unit_at = |at: usize| {
        let digits = text.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut lone = Vec::new();
    let mut next = 0;
    for (at, _) in text.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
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
