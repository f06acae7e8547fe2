//! Sentences and search terms, for English and Chinese.

mod analyzer;
mod lexicon;
mod names;
mod sentences;
mod words;

pub use analyzer::{Analyzer, Term};
pub(crate) use analyzer::{Root, Shape, Token};
pub(crate) use lexicon::{Kinds, lines};
pub(crate) use names::proper_names;
pub use sentences::sentences;
pub(crate) use words::fold_forms;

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
