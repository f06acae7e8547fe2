//! A sentence as hashed words and signs.
//!
//! The search analyzer is no use here: it stems, and drops the punctuation that tells a question
//! or a line of code from an instruction.

use std::borrow::Cow;

use ctxmem_text::{SegmentKind, fold_forms, segments};

/// Only this many characters of a sentence are read, which caps the work for a huge one.
const MAX_CHARS: usize = 400;

/// How many letters stand in for a word's stem, in any language.
const STEM_CHARS: usize = 5;

/// How many letters stand in for a word's inflection.
const ENDING_CHARS: usize = 3;

/// What every name in code reads as. It is a word of no language.
const NAME: &str = "qqq";

pub(super) struct Token {
    pub(super) kind: SegmentKind,
    /// The whole token in lower case. All numbers hash masked.
    pub(super) hash: u64,
    /// The hashes of the first and the last letters of a word that is longer than an ending.
    pub(super) affixes: Option<[u64; 2]>,
    /// The hash of its runs of capitals, small letters and digits, and of whether it touches the
    /// token before it. Code, paths and headings show in this.
    pub(super) shape: u64,
}

/// Adds `value` to a hash. The weights depend on it, so it is the same on every platform.
pub(super) fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(26) ^ value)
        .wrapping_add(1)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

pub(super) fn tokenize(sentence: &str) -> Vec<Token> {
    let end = sentence.ceil_char_boundary(4 * MAX_CHARS);
    let text = fold_forms(&sentence[..end]);
    let end = (text.len() > MAX_CHARS).then(|| text.char_indices().nth(MAX_CHARS));
    let text = mask_names(&text[..end.flatten().map_or(text.len(), |(at, _)| at)]);

    let mut tokens = Vec::with_capacity(text.len() / 3);
    tokens.extend(segments(&text).map(|segment| match segment.kind {
        SegmentKind::Word => word(segment.text, segment.is_attached),
        SegmentKind::Cjk => single(
            segment.text.chars().next().unwrap_or_default(),
            SegmentKind::Cjk,
            0,
        ),
        SegmentKind::Sign(c) => {
            let c = if c == '。' { '.' } else { c };
            let shape = mix(segment.is_attached.into(), c.into());
            single(c, SegmentKind::Sign(c), shape)
        }
    }));
    tokens
}

/// `text` with one word for each path, file name or identifier. Read in pieces, a long path would
/// outweigh the "never touch" in front of it.
fn mask_names(text: &str) -> Cow<'_, str> {
    if !has_joint(text) {
        return text.into();
    }
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_./\\-".contains(c);
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !in_name(c)) {
        let name = piece.trim_end_matches(|c| !in_name(c) || c == '.');
        if has_joint(name) {
            masked.extend([NAME, &piece[name.len()..]]);
        } else {
            masked += piece;
        }
    }
    masked.into()
}

/// Whether two neighbours are joined as only those in a name are. With no branch and no early
/// exit, this is vectorised.
fn has_joint(text: &str) -> bool {
    let is_letter = |byte: u8| (byte | 0x20).wrapping_sub(b'a') < 26;
    let is_joint = |&[first, next]: &[u8; 2]| {
        let joins = (first == b'.') | (first == b'/') | (first == b'\\') | (first == b'_');
        joins & is_letter(next) | is_letter(first) & ((next == b'/') | next.is_ascii_digit())
    };
    let pairs = text.as_bytes().array_windows();
    pairs.fold(false, |seen, pair| seen | is_joint(pair))
}

fn word(text: &str, is_attached: bool) -> Token {
    let (mut shape, mut run) = (u64::from(is_attached), ' ');
    let (mut hash, mut stem, mut ending, mut length) = (0, 0, [0; ENDING_CHARS], 0);
    for letter in text.chars() {
        let (class, letter) = match letter {
            'a'..='z' => ('a', letter),
            '0'..='9' if run == '0' => continue,
            '0'..='9' => ('0', '0'),
            _ if letter.is_uppercase() => ('A', letter.to_lowercase().next().unwrap_or(letter)),
            _ => ('a', letter),
        };
        if class != run {
            (shape, run) = (mix(shape, class.into()), class);
        }
        (hash, length) = (mix(hash, letter.into()), length + 1);
        if length <= STEM_CHARS {
            stem = hash;
        }
        ending = [ending[1], ending[2], letter.into()];
    }
    Token {
        kind: SegmentKind::Word,
        hash,
        affixes: (length > ENDING_CHARS).then(|| [stem, ending.into_iter().fold(0, mix)]),
        shape,
    }
}

fn single(c: char, kind: SegmentKind, shape: u64) -> Token {
    Token {
        kind,
        hash: mix(0, c.into()),
        affixes: None,
        shape,
    }
}
