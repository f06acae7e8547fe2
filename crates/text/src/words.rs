//! The word splitter, and the classes of characters that it goes by.

use std::borrow::Cow;

/// A word, a CJK character or a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    /// Its characters.
    pub text: &'a str,
    /// What it is.
    pub kind: SegmentKind,
    /// Whether it follows the segment before it with no white space between them.
    pub is_attached: bool,
}

/// What a [`Segment`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// A run of letters and digits, none of them CJK.
    Word,
    /// One Han, kana or Hangul character.
    Cjk,
    /// Any other character that is not white space.
    Sign(char),
}

/// Splits `text` into words, single CJK characters and signs.
///
/// ```
/// let found = ctxmem_text::segments("改 main.rs").map(|segment| segment.text);
/// assert!(found.eq(["改", "main", ".", "rs"]));
/// ```
pub fn segments(text: &str) -> impl Iterator<Item = Segment<'_>> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c.is_alphanumeric() && !is_cjk(c);
    let mut rest = text;
    std::iter::from_fn(move || {
        let is_attached = rest.len() < text.len() && !rest.starts_with(char::is_whitespace);
        rest = rest.trim_start();
        let (kind, length) = match rest.chars().next()? {
            c if is_cjk(c) => (SegmentKind::Cjk, c.len_utf8()),
            c if !c.is_alphanumeric() => (SegmentKind::Sign(c), c.len_utf8()),
            _ => (
                SegmentKind::Word,
                rest.len() - rest.trim_start_matches(is_letter).len(),
            ),
        };
        let (text, after) = rest.split_at(length);
        rest = after;
        Some(Segment {
            text,
            kind,
            is_attached,
        })
    })
}

/// Turns full-width letters, digits and signs, and the curly apostrophe, into ASCII.
pub fn fold_forms(text: &str) -> Cow<'_, str> {
    let folded = |c: char| match c {
        '’' => Some('\''),
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(c) - 0xFEE0),
        _ => None,
    };
    // The characters start with these bytes.
    let mut starts = memchr::memchr2_iter(0xE2, 0xEF, text.as_bytes());
    if !starts.any(|at| text[at..].starts_with(|c| folded(c).is_some())) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| folded(c).unwrap_or(c)).collect()
}

/// Whether `c` is a Han, kana or Hangul character. Punctuation is not.
pub fn is_cjk(c: char) -> bool {
    matches!(c,
        '\u{3005}'..='\u{3007}'
        | '\u{3041}'..='\u{30FA}'
        | '\u{30FC}'..='\u{30FF}'
        | '\u{3400}'..='\u{4DBF}'
        | '\u{4E00}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7AF}'
        | '\u{F900}'..='\u{FAFF}'
        | '\u{FF66}'..='\u{FF9F}'
        | '\u{20000}'..='\u{323AF}')
}
