#![doc = include_str!("../README.md")]

mod analyzer;
mod clip;
mod compounds;
pub mod dates;
mod fence;
mod lexicon;
mod names;
mod normal_form;
mod sentences;
mod stemmer;
mod word_key;
mod word_lists;
mod words;
mod wrapped;

pub use analyzer::{Analyzer, Root, Shape, Term, Token};
pub use clip::{around, one_line, opening};
pub use fence::code_fence;
pub use lexicon::Kinds;
pub use names::proper_names;
pub use normal_form::{NormalForm, Word, WordKind};
pub use sentences::sentences;
pub use word_lists::WordLists;
pub use words::{Segment, SegmentKind, fold_forms, is_cjk, segments};
pub use wrapped::{after_bullet, prose_sentences, rejoin_wrapped};
