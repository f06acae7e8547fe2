//! Splits text into the pieces that are merged separately, as OpenAI's regular expressions do.
//!
//! Each function takes the start of a piece and returns its end.

use super::layout::{BLOCK, LETTER, LOWER, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER};

static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/unicode.index"));
static BLOCKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/unicode.blocks"));

const MAX_PIECE_DIGITS: usize = 3;

#[inline]
pub(super) fn o200k(text: &str, start: usize) -> usize {
    if let Some(end) = short_word(text.as_bytes(), start) {
        return end;
    }
    let (first, second_start) = class_at(text, start);
    let word_start = if first & (UPPER | LOWER) != 0 {
        start
    } else if first & NUMBER != 0 {
        return number(text, start);
    } else if first & NEWLINE == 0 && class_at(text, second_start).0 & (UPPER | LOWER) != 0 {
        second_start
    } else {
        return symbols(text, start, b"\r\n/").unwrap_or_else(|| white_space(text, start));
    };
    let end = cased_word(text, word_start);
    contraction(text, end).unwrap_or(end)
}

#[inline]
pub(super) fn cl100k(text: &str, start: usize) -> usize {
    let (first, second_start) = class_at(text, start);
    if let Some(end) = contraction(text, start) {
        end
    } else if first & NUMBER != 0 {
        number(text, start)
    } else if first & LETTER != 0
        || (first & NEWLINE == 0 && class_at(text, second_start).0 & LETTER != 0)
    {
        run(text, second_start, LETTER)
    } else if let Some(end) = symbols(text, start, b"\r\n") {
        end
    } else if run(text, start, SPACE) == text.len() {
        text.len()
    } else {
        white_space(text, start)
    }
}

/// Most pieces of English are a space and small letters. Reading 16 bytes as one number finds
/// their end without a loop, whose last turn the processor could not predict.
#[inline(always)]
fn short_word(text: &[u8], start: usize) -> Option<usize> {
    const EACH: u128 = u128::MAX / 0xff;
    let [b' ', bytes @ ..]: &[u8; 17] = text[start..].first_chunk()? else {
        return None;
    };
    let all = u128::from_le_bytes(*bytes);
    let low = all & (EACH * 0x7f);
    let from = |byte: u8| low + EACH * u128::from(0x80 - byte);
    let small = from(b'a') & !from(b'z' + 1) & !all;
    let length = (!small & (EACH * 0x80)).trailing_zeros() as usize / 8;
    let next = *bytes.get(length)?;
    (length > 0 && next.is_ascii() && next != b'\'').then_some(start + 1 + length)
}

/// The class of the character at `at`, and its end. The end of the text has no class.
#[inline(always)]
fn class_at(text: &str, at: usize) -> (u8, usize) {
    match text.as_bytes().get(at) {
        Some(&byte) if byte.is_ascii() => (BLOCKS[usize::from(byte)], at + 1),
        _ => text[at..].chars().next().map_or((0, at), |character| {
            let code = character as usize;
            let block = usize::from(INDEX[code / BLOCK]);
            let class = BLOCKS[block * BLOCK + code % BLOCK];
            (class, at + character.len_utf8())
        }),
    }
}

#[inline(always)]
fn run(text: &str, mut at: usize, wanted: u8) -> usize {
    loop {
        let (class, next) = class_at(text, at);
        if class & wanted == 0 {
            return at;
        }
        at = next;
    }
}

/// Capitals and then small letters. Caseless characters pass for both, so capitals that follow
/// the last of them belong to this word only if a small letter comes next.
#[inline]
fn cased_word(text: &str, mut at: usize) -> usize {
    let mut caseless_end = None;
    loop {
        let (class, next) = class_at(text, at);
        match class & (UPPER | LOWER) {
            LOWER => return run(text, next, LOWER),
            UPPER => {}
            0 => return caseless_end.unwrap_or(at),
            _ => caseless_end = Some(next),
        }
        at = next;
    }
}

#[inline]
fn contraction(text: &str, start: usize) -> Option<usize> {
    let length = match text.as_bytes()[start..].strip_prefix(b"'")? {
        [b's' | b'S' | b't' | b'T' | b'm' | b'M' | b'd' | b'D', ..] => 1,
        [b'r' | b'R' | b'v' | b'V', b'e' | b'E', ..] | [b'l' | b'L', b'l' | b'L', ..] => 2,
        // Unicode case folding makes the long s an `s`.
        rest if rest.starts_with("ſ".as_bytes()) => 'ſ'.len_utf8(),
        _ => return None,
    };
    Some(start + 1 + length)
}

fn number(text: &str, mut at: usize) -> usize {
    for _ in 0..MAX_PIECE_DIGITS {
        let (class, next) = class_at(text, at);
        if class & NUMBER == 0 {
            break;
        }
        at = next;
    }
    at
}

/// An optional space, at least one symbol, and any `trailing` bytes.
#[inline]
fn symbols(text: &str, start: usize, trailing: &[u8]) -> Option<usize> {
    let bytes = text.as_bytes();
    let first = start + usize::from(bytes[start] == b' ');
    let end = run(text, first, SYMBOL);
    let rest = bytes[end..].iter();
    (end > first).then(|| end + rest.take_while(|byte| trailing.contains(byte)).count())
}

/// A run up to its last line break. Without one, the last space is left to what follows.
#[inline]
fn white_space(text: &str, start: usize) -> usize {
    let (mut at, mut last_start, mut line_end) = (start, start, None);
    loop {
        let (class, next) = class_at(text, at);
        if class & SPACE == 0 {
            let takes_all = at == text.len() || last_start == start;
            return line_end.unwrap_or(if takes_all { at } else { last_start });
        }
        if class & NEWLINE != 0 {
            line_end = Some(next);
        }
        (last_start, at) = (at, next);
    }
}
