#![doc = include_str!("../README.md")]

mod bm25;
mod coverage;
mod cutoff;
mod document;
mod entry;
mod excerpt;
mod fuse;
mod hit;
mod index;
mod intent;
mod later;
mod layout;
mod lexical;
mod matches;
mod nearby;
pub mod pages;
mod passages;
mod postings;
mod priors;
mod query;
mod relevance;
mod searchable;
mod similar;
mod speakers;
mod style;

pub use document::{Document, Source};
pub use entry::{BadEntry, Entry};
pub use excerpt::Excerpt;
pub use fuse::fuse;
pub use hit::{Hit, Reason};
pub use index::Index;
pub use intent::Asks;
pub use matches::{Match, Matches};
pub use passages::passages;
pub use query::{Query, QueryBuf};
pub use searchable::Searchable;
