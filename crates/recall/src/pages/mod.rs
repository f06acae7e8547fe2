//! Searching a history that is too long to read whole.
//!
//! A page is [`PAGE`] consecutive turns. For each full page a store keeps the [`postings`] of its
//! entries. A [`Choice`] asks for a bounded number of those and names the turns worth reading,
//! whose entries then go into an [`Excerpt`](crate::Excerpt).
//!
//! ```
//! use ctxmem_recall::pages::{Choice, PAGE, postings};
//! use ctxmem_recall::{Entry, Query, Source, Document};
//! use ctxmem_text::Analyzer;
//!
//! let entry = Entry::new(Document::new("I bought a cello.", Source::User), &mut Analyzer::default());
//! let stored = postings([(70 * PAGE + 5, &entry)]);
//!
//! let mut choice = Choice::new(&Query::new("cello"), 1000 * PAGE, None);
//! while let Some(read) = choice.next_read() {
//!     let found = stored.iter().rev();
//!     let found = found.filter(|(key, posting)| *key == read.key && posting.page < read.before);
//!     choice.record(found.map(|(_, posting)| *posting).take(read.limit).collect());
//! }
//! assert!(choice.ranges()[0].contains(&(70 * PAGE + 5)));
//! ```

mod choice;
mod keys;
mod lookup;

pub use choice::{Choice, READ_WHOLE};
pub(crate) use keys::word_keys;
pub use keys::{Key, Posting, postings};
pub use lookup::{Lookup, Read};

/// The number of turns in a page: one for each bit of a mask.
pub const PAGE: usize = 64;
