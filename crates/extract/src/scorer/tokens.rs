//! A sentence as hashed words and signs.
//!
//! The search analyzer is no use here: it stems, and drops the punctuation that tells a question
//! or a line of code from an instruction.

use ctxmem_text::{fold_forms, is_cjk};

/// Only this many characters of a sentence are read, which caps the work for a huge one.
const MAX_CHARS: usize = 400;

/// How many letters stand in for a word's stem, in any language.
const STEM_CHARS: usize = 5;

/// How many letters stand in for a word's inflection.
const ENDING_CHARS: usize = 3;

/// What every name in code reads as. It is a word of no language.
const NAME: &str = "qqq";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Word,
    /// One Han, kana or Hangul character.
    Cjk,
    Sign(char),
}

pub(super) struct Token {
    pub(super) kind: Kind,
    /// The whole token in lower case. All numbers hash alike.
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
    let text: String = text.chars().take(MAX_CHARS).collect();
    let text = with_names_alike(&text);
    let mut chars = text.chars().peekable();
    let in_word = |c: &char| c.is_alphanumeric() && !is_cjk(*c);
    let mut tokens = Vec::with_capacity(32);
    let mut letters = Vec::with_capacity(32);
    let mut touches = false;
    while let Some(first) = chars.next() {
        if first.is_whitespace() {
            touches = false;
            continue;
        }
        if in_word(&first) {
            letters.clear();
            letters.push(first);
            letters.extend(std::iter::from_fn(|| chars.next_if(in_word)));
            tokens.push(word(&mut letters, touches));
        } else {
            tokens.push(single(first, touches));
        }
        touches = true;
    }
    tokens
}

/// `text` with one word for each path, file name or identifier. Read in pieces, a long path would
/// outweigh the "never touch" in front of it.
fn with_names_alike(text: &str) -> String {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_./\\-".contains(c);
    let mut alike = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !in_name(c)) {
        let name = piece.trim_end_matches(|c| !in_name(c) || c == '.');
        if is_name(name) {
            alike.extend([NAME, &piece[name.len()..]]);
        } else {
            alike += piece;
        }
    }
    alike
}

fn is_name(run: &str) -> bool {
    let mut pairs = run.as_bytes().windows(2);
    let is_joint = |pair: &[u8]| match *pair {
        [b'.' | b'/' | b'\\' | b'_', next] => next.is_ascii_alphabetic(),
        [letter, next] => letter.is_ascii_alphabetic() && (next == b'/' || next.is_ascii_digit()),
        _ => false,
    };
    pairs.any(is_joint)
}

fn word(letters: &mut Vec<char>, touches: bool) -> Token {
    let (mut shape, mut run) = (u64::from(touches), ' ');
    for letter in letters.iter_mut() {
        let class = if letter.is_uppercase() {
            *letter = letter.to_lowercase().next().unwrap_or(*letter);
            'A'
        } else if letter.is_ascii_digit() {
            *letter = '0';
            '0'
        } else {
            'a'
        };
        if class != run {
            shape = mix(shape, class.into());
            run = class;
        }
    }
    letters.dedup_by(|a, b| *a == '0' && *b == '0');
    let hash = |part: &[char]| part.iter().fold(0, |state, &c| mix(state, c.into()));
    let length = letters.len();
    Token {
        kind: Kind::Word,
        hash: hash(letters),
        affixes: (length > ENDING_CHARS).then(|| {
            let stem = &letters[..length.min(STEM_CHARS)];
            [hash(stem), hash(&letters[length - ENDING_CHARS..])]
        }),
        shape,
    }
}

fn single(c: char, touches: bool) -> Token {
    let c = if c == '。' { '.' } else { c };
    let (kind, shape) = if is_cjk(c) {
        (Kind::Cjk, 0)
    } else {
        (Kind::Sign(c), mix(touches.into(), c.into()))
    };
    Token {
        kind,
        hash: mix(0, c.into()),
        affixes: None,
        shape,
    }
}
