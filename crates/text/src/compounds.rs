//! Joining segments into identifiers, paths and CJK pairs, and splitting those into their parts.

use crate::words::{SegmentKind, fold_forms, is_cjk, segments};

/// A longer unbroken run is data, such as base64, and is not taken apart.
const MAX_COMPOUND_BYTES: usize = 256;

/// A piece of text that may become a term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    /// A word, or a part of an identifier.
    Word(&'a str),
    /// A whole identifier, path or number, which is matched as it is written.
    Compound(&'a str),
    /// One CJK character.
    Character(&'a str),
    /// Two adjacent CJK characters.
    Pair(&'a str),
}

pub(crate) fn split(text: &str, mut emit: impl FnMut(Piece<'_>)) {
    let text = fold_forms(text);
    let mut rest = &*text;
    while let Some(start) = rest.find(|c: char| c.is_alphanumeric()) {
        rest = &rest[start..];
        let length = plain_word_length(rest);
        let length = if length > 0 {
            emit(Piece::Word(&rest[..length]));
            length
        } else if rest.starts_with(is_cjk) {
            split_cjk(rest, &mut emit)
        } else {
            let length = compound_length(rest);
            split_compound(&rest[..length], &mut emit);
            length
        };
        rest = &rest[length..];
    }
}

/// The fast path: the length of an ordinary English word at the start of `text`, or else 0.
fn plain_word_length(text: &str) -> usize {
    let [first, rest @ ..] = text.as_bytes() else {
        return 0;
    };
    let lower = rest.iter().take_while(|b| b.is_ascii_lowercase()).count();
    let ends = matches!(
        rest[lower..],
        [] | [b' ' | b',' | b'\n' | b'*' | b')' | b'?' | b'!' | b'"', ..]
            | [b'.' | b':']
            | [b'.' | b':', b' ' | b'\n', ..]
    );
    if first.is_ascii_alphabetic() && ends && lower < MAX_COMPOUND_BYTES {
        lower + 1
    } else {
        0
    }
}

fn split_cjk(text: &str, emit: &mut impl FnMut(Piece<'_>)) -> usize {
    let (mut previous, mut end) = (None, 0);
    for (start, c) in text.char_indices().take_while(|&(_, c)| is_cjk(c)) {
        end = start + c.len_utf8();
        if let Some(previous) = previous.replace(start) {
            emit(Piece::Pair(&text[previous..end]));
        }
        emit(Piece::Character(&text[start..end]));
    }
    end
}

fn is_joiner(c: char) -> bool {
    matches!(c, '_' | '-' | '.' | '/' | '\\' | ':' | '@' | '+' | '\'')
}

/// The length of the letters at the start of `text`, with the joiners that stand between them.
fn compound_length(text: &str) -> usize {
    let (mut length, mut end) = (0, 0);
    for segment in segments(text) {
        if end > 0 && !segment.is_attached {
            break;
        }
        end += segment.text.len();
        match segment.kind {
            SegmentKind::Word => length = end,
            SegmentKind::Sign(c) if is_joiner(c) => {}
            _ => break,
        }
    }
    length + language_suffix(&text[..length], &text[length..])
}

/// The length of the `++` or `#` that makes `word` the name of a language.
fn language_suffix(word: &str, after: &str) -> usize {
    let last = word.rsplit(is_joiner).next().unwrap_or(word);
    match after.as_bytes() {
        [b'+', b'+', ..] if last.len() == 1 => 2,
        [b'#', ..] if last.len() == 1 => 1,
        _ => 0,
    }
}

fn split_compound(compound: &str, emit: &mut impl FnMut(Piece<'_>)) {
    if compound.len() > MAX_COMPOUND_BYTES {
        return emit(Piece::Compound(compound));
    }
    let is_separator = |c| is_joiner(c) && c != '\'';
    let is_decimal = compound.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    if compound.trim_end_matches('+').contains(is_separator) || is_decimal {
        emit(Piece::Compound(compound));
        if is_decimal {
            return;
        }
        if let Some((_, file)) = compound.rsplit_once(['/', '\\'])
            && file.contains(is_separator)
        {
            emit(Piece::Compound(file));
        }
    }
    let mut rest = compound;
    while !rest.is_empty() {
        let length = rest.find(is_separator).unwrap_or(rest.len());
        let length = length + language_suffix(&rest[..length], &rest[length..]);
        split_camel_case(&rest[..length], emit);
        rest = rest[length..].trim_start_matches(is_joiner);
    }
}

/// Emits `word`, and its parts if it is in camel case or mixes letters and digits.
fn split_camel_case(word: &str, emit: &mut impl FnMut(Piece<'_>)) {
    emit(Piece::Word(word));
    let bytes = word.as_bytes();
    let starts_part = |&at: &usize| {
        let (before, here) = (bytes[at - 1], bytes[at]);
        let lower_follows = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        before.is_ascii_alphanumeric()
            && here.is_ascii_alphanumeric()
            && (before.is_ascii_digit() != here.is_ascii_digit()
                || here.is_ascii_uppercase() && (before.is_ascii_lowercase() || lower_follows))
    };
    let cuts = (1..bytes.len()).filter(starts_part);
    let count = cuts.clone().count();
    // Many tiny parts mean a hash or a key, whose parts are noise.
    if count == 0 || count > 2 && word.len() < 3 * (count + 1) {
        return;
    }
    let mut start = 0;
    for end in cuts.chain([word.len()]) {
        emit(Piece::Word(&word[start..end]));
        start = end;
    }
}
