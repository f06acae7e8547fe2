//! A sentence as hashed words and signs.
//!
//! The search analyzer is no use here: it stems, and drops the punctuation that tells a question
//! or a line of code from an instruction.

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
    let text: String = text.chars().take(MAX_CHARS).collect();
    let text = mask_names(&text);
    let mut letters = Vec::with_capacity(32);
    let tokens = segments(&text).map(|segment| {
        letters.clear();
        letters.extend(segment.text.chars());
        match segment.kind {
            SegmentKind::Word => word(&mut letters, segment.is_attached),
            SegmentKind::Cjk => single(letters[0], SegmentKind::Cjk, 0),
            SegmentKind::Sign(c) => {
                let c = if c == '。' { '.' } else { c };
                single(
                    c,
                    SegmentKind::Sign(c),
                    mix(segment.is_attached.into(), c.into()),
                )
            }
        }
    });
    tokens.collect()
}

/// `text` with one word for each path, file name or identifier. Read in pieces, a long path would
/// outweigh the "never touch" in front of it.
fn mask_names(text: &str) -> String {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_./\\-".contains(c);
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !in_name(c)) {
        let name = piece.trim_end_matches(|c| !in_name(c) || c == '.');
        if is_name(name) {
            masked.extend([NAME, &piece[name.len()..]]);
        } else {
            masked += piece;
        }
    }
    masked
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

fn word(letters: &mut Vec<char>, is_attached: bool) -> Token {
    let (mut shape, mut run) = (u64::from(is_attached), ' ');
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
        kind: SegmentKind::Word,
        hash: hash(letters),
        affixes: (length > ENDING_CHARS).then(|| {
            let stem = &letters[..length.min(STEM_CHARS)];
            [hash(stem), hash(&letters[length - ENDING_CHARS..])]
        }),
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
