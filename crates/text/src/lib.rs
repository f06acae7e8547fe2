//! Sentences, search terms, normal forms and dates in plain text.
//!
//! ```
//! let text = "We painted the shed. 预算是三千元。";
//! assert_eq!(ctxmem_text::sentences(text).count(), 2);
//!
//! let (mut analyzer, mut terms) = (ctxmem_text::Analyzer::default(), Vec::new());
//! analyzer.terms("painted paints", |term| terms.push(term));
//! assert_eq!(terms[0], terms[1]);
//! ```

mod analyzer;
mod clip;
pub mod dates;
mod lexicon;
mod names;
mod normal_form;
mod sentences;
mod word_lists;
mod words;

pub use analyzer::{Analyzer, Root, Shape, Term, Token};
pub use clip::{around, one_line, opening};
pub use lexicon::{Kinds, lines};
pub use names::proper_names;
pub use normal_form::{NormalForm, Word, WordKind};
pub use sentences::sentences;
pub use word_lists::WordLists;
pub use words::fold_forms;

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
