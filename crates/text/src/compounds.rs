//! Joining words into identifiers, paths and CJK pairs, and splitting those into their parts.

use crate::word_key::WordKey;
use crate::words::{fold_forms, is_cjk};

/// A longer unbroken run is data, such as base64, and is not taken apart.
const MAX_COMPOUND_BYTES: usize = 256;

/// A piece of text that may become a term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    /// A word or a part of an identifier, and the key of it or of its lower case.
    Word(&'a str, WordKey),
    /// A whole identifier, path or number, which is matched as it is written.
    Compound(&'a str),
    /// One CJK character.
    Character(&'a str),
    /// Two adjacent CJK characters.
    Pair(&'a str),
}

/// What an ASCII character does after a word.
#[derive(Clone, Copy, PartialEq)]
enum Follower {
    Ends,
    /// It ends the word if the next one does.
    Joins,
    Other,
}

const FOLLOWERS: [Follower; 256] = {
    let mut table = [Follower::Other; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        if is_joiner(byte as char) {
            table[byte as usize] = Follower::Joins;
        } else if !byte.is_ascii_alphanumeric() && byte != b'#' {
            table[byte as usize] = Follower::Ends;
        }
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn split(text: &str, mut emit: impl FnMut(Piece<'_>)) {
    let text = fold_forms(text);
    let (bytes, mut at) = (text.as_bytes(), 0);
    let follower = |at: usize| {
        bytes
            .get(at)
            .map_or(Follower::Ends, |byte| FOLLOWERS[usize::from(*byte)])
    };
    let ends_word = |at: usize| match follower(at) {
        Follower::Ends => true,
        Follower::Joins => follower(at + 1) == Follower::Ends,
        Follower::Other => false,
    };
    while at < bytes.len() {
        if follower(at) != Follower::Other {
            at += 1;
        } else if let Some((key, length)) = WordKey::of_first_letters(&bytes[at..])
            && ends_word(at + length)
        {
            // Nearly all of English takes this path.
            emit(Piece::Word(&text[at..at + length], key));
            at += length + 1;
        } else {
            at += split_first(&text[at..], &mut emit);
        }
    }
}

/// Splits the compound or the CJK text that starts `text`, or skips a sign. Gives its length.
#[inline(never)]
fn split_first(text: &str, emit: &mut dyn FnMut(Piece<'_>)) -> usize {
    match text.chars().next() {
        Some(first) if !first.is_alphanumeric() => first.len_utf8(),
        Some(first) if is_cjk(first) => split_cjk(text, emit),
        _ => {
            let length = compound_length(text);
            split_compound(&text[..length], emit);
            length
        }
    }
}

fn split_cjk(text: &str, emit: &mut dyn FnMut(Piece<'_>)) -> usize {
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

const fn is_joiner(c: char) -> bool {
    matches!(c, '_' | '-' | '.' | '/' | '\\' | ':' | '@' | '+' | '\'')
}

/// The length of the letters at the start of `text`, with the joiners that stand between them.
fn compound_length(text: &str) -> usize {
    let mut length = 0;
    for (at, c) in text.char_indices() {
        if c.is_alphanumeric() && !is_cjk(c) {
            length = at + c.len_utf8();
        } else if !is_joiner(c) {
            break;
        }
    }
    length + language_suffix(&text[..length], &text[length..])
}

/// The length of the `++` or `#` that makes `word` the name of a language.
fn language_suffix(word: &str, after: &str) -> usize {
    let is_letter = || word.rsplit(is_joiner).next().unwrap_or(word).len() == 1;
    match after.as_bytes() {
        [b'+', b'+', ..] if is_letter() => 2,
        [b'#', ..] if is_letter() => 1,
        _ => 0,
    }
}

fn split_compound(compound: &str, emit: &mut dyn FnMut(Piece<'_>)) {
    if compound.len() > MAX_COMPOUND_BYTES {
        return emit(Piece::Compound(compound));
    }
    // Contractions and numbers are most of what comes here from English.
    if compound
        .bytes()
        .skip(1)
        .all(|b| b.is_ascii_lowercase() || b == b'\'')
        && compound.starts_with(|c: char| c.is_ascii_alphabetic())
    {
        return emit(Piece::Word(compound, WordKey::of(compound)));
    }
    if compound.bytes().all(|b| b.is_ascii_digit() || b == b'.') {
        return emit(Piece::Compound(compound));
    }
    let is_separator = |c| is_joiner(c) && c != '\'';
    if compound.trim_end_matches('+').contains(is_separator) {
        emit(Piece::Compound(compound));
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
fn split_camel_case(word: &str, emit: &mut dyn FnMut(Piece<'_>)) {
    let mut emit = |word| emit(Piece::Word(word, WordKey::of(word)));
    emit(word);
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
        emit(&word[start..end]);
        start = end;
    }
}
