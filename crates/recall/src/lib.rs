//! Finds the passages of a conversation that bear on a new message, in English and Chinese.
//!
//! An [`Index`] scores passages with BM25, then applies priors: what stands next to a match, who
//! spoke, and when. [`fuse`] merges its hits with those of other searches. There is no I/O and no
//! model.
//!
//! ```
//! use ctxmem_recall::{Index, Query, Source, Turn};
//!
//! let said = ["I bought a cello in Ghent.", "The train was late.", "我们的预算是三千元。"];
//! let mut index = Index::default();
//! for text in said {
//!     index.push(Turn::new(text, Source::User));
//! }
//!
//! let best = &index.search(&Query::new("Where did I buy my cello?"))[0];
//! assert_eq!(&said[best.turn][best.span.clone()], "I bought a cello in Ghent.");
//! assert_eq!(index.search(&Query::new("预算"))[0].turn, 2);
//! ```
//!
//! A store keeps an [`Entry`] for each turn, and searches an [`Excerpt`] of them: all, or those
//! that a query chooses through [`pages`].

mod coverage;
mod cutoff;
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
mod turn;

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
pub use turn::{Source, Turn};
