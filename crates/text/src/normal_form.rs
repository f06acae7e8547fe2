//! The form that all spellings of a text share, whatever their case, accents, width and spacing.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::is_cjk;

/// The digit zero of the scripts that have digits of their own. One to nine follow it.
const ZEROS: [u32; 17] = [
    0x660, 0x6F0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50,
    0xED0, 0xF20, 0x1040, 0x17E0,
];

/// The letters and digits of a text in lower case, and where each of its words stood.
///
/// Stores keep hashes of this form, so what it gives for a text must never change. That is why it
/// does not go through [`segments`](crate::segments), which may.
///
/// ```
/// use ctxmem_text::NormalForm;
///
/// assert_eq!(NormalForm::of("José: (４１５) 555-0132").as_str(), "jose4155550132");
/// ```
#[derive(Clone, Debug, Default)]
pub struct NormalForm {
    text: String,
    words: Vec<Word>,
}

/// A run of letters, a run of digits, or one character of a script that puts no spaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Its bytes in the original text.
    pub span: Range<usize>,
    /// Its bytes in the normal form.
    pub normal: Range<usize>,
    /// What it is made of.
    pub kind: WordKind,
}

/// What a [`Word`] is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    /// Letters of a script that puts spaces between words.
    Letters,
    /// Digits of any script.
    Digits,
    /// One Chinese, Japanese, Korean, Thai, Lao, Burmese or Khmer character.
    Character,
}

impl NormalForm {
    /// The normal form of `text`.
    pub fn of(text: &str) -> Self {
        let mut form = Self::default();
        for (at, c) in text.char_indices() {
            let touching = form.words.last().filter(|word| word.span.end == at);
            let continues = match (touching, kind(c)) {
                (Some(_), _) if is_mark(c) => true,
                (Some(word), Some(kind)) => word.kind == kind && kind != WordKind::Character,
                // C++ and C# are not C.
                (Some(word), None) if matches!(c, '+' | '#') => {
                    let letters = form.get(word).trim_end_matches('+');
                    let joins_words = text[at + 1..].starts_with(char::is_alphanumeric);
                    word.kind == WordKind::Letters && letters.len() == 1 && !joins_words
                }
                _ => false,
            };
            if !continues {
                let Some(kind) = kind(c).filter(|_| !is_mark(c)) else {
                    continue;
                };
                let (span, normal) = (at..at, form.text.len()..form.text.len());
                form.words.push(Word { span, normal, kind });
            }
            push_folded(c, &mut form.text);
            if let Some(word) = form.words.last_mut() {
                (word.span.end, word.normal.end) = (at + c.len_utf8(), form.text.len());
            }
        }
        form
    }

    /// The words, with nothing between them.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The words in order.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// The normal form of one of its words.
    pub fn get(&self, word: &Word) -> &str {
        &self.text[word.normal.clone()]
    }
}

fn kind(c: char) -> Option<WordKind> {
    let has_no_spaces = || {
        is_cjk(c)
            || matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}')
    };
    if is_ideograph(c) {
        Some(WordKind::Character)
    } else if !c.is_alphanumeric() {
        None
    } else if c.is_numeric() && !is_cjk(c) {
        Some(WordKind::Digits)
    } else if has_no_spaces() {
        Some(WordKind::Character)
    } else {
        Some(WordKind::Letters)
    }
}

/// The common Han characters, which have no other form and so need no look-up.
fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{4E00}'..='\u{9FFF}')
}

fn is_mark(c: char) -> bool {
    // The two are the half-width voicing marks of katakana.
    !c.is_ascii()
        && !is_ideograph(c)
        && (is_combining_mark(c) || matches!(c, '\u{FF9E}' | '\u{FF9F}'))
}

fn push_folded(c: char, out: &mut String) {
    if c.is_ascii() || is_ideograph(c) {
        return out.push(c.to_ascii_lowercase());
    }
    let own_digit = |zero: &u32| char::from_digit(u32::from(c).checked_sub(*zero)?, 10);
    if let Some(digit) = ZEROS.iter().find_map(own_digit) {
        return out.push(digit);
    }
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase() {
            match lower {
                // Accents and variation selectors. The marks of other scripts tell words apart.
                '\u{300}'..='\u{36F}' | '\u{FE00}'..='\u{FE0F}' => {}
                'ß' => out.push_str("ss"),
                'ς' => out.push('σ'),
                _ if lower.is_alphanumeric() || is_mark(lower) => out.push(lower),
                _ => {}
            }
        }
    });
}
