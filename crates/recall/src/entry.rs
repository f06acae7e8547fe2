//! A turn after analysis, which can be stored and searched without its text.

use std::ops::Range;

use ctxmem_message::LocalTime;
use ctxmem_text::{Analyzer, Root, Term};
use jiff::Timestamp;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::style::Style;
use crate::{Document, Source, passages};

/// No passage is this long, so a term that is said more often marks damage.
const MAX_REPEATS: u16 = 4096;

/// One turn, analysed: who said it and when, its passages, and their terms.
///
/// ```
/// use ctxmem_recall::{Entry, Source, Document};
/// use ctxmem_text::Analyzer;
///
/// let entry = Entry::new(Document::new("I bought a cello.", Source::User), &mut Analyzer::default());
/// assert_eq!(Entry::from_bytes(&entry.to_bytes()), Ok(entry));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) source: Source,
    pub(crate) speaker: Option<Box<str>>,
    /// Unix seconds, nanoseconds and the offset in seconds, which are smaller than a time's text.
    time: Option<(i64, i32, i32)>,
    pub(crate) passages: Vec<Passage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Passage {
    pub(crate) span: Range<usize>,
    pub(crate) style: Style,
    /// Its distinct words.
    pub(crate) words: Vec<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Word {
    /// The hash of its term. As a varint it would take two bytes more.
    hash: [u8; 8],
    pub(crate) root: Option<Root>,
    pub(crate) count: u16,
}

/// Bytes that [`Entry::to_bytes`] did not write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an entry of the search index is cut short or malformed")]
#[non_exhaustive]
pub struct BadEntry;

impl Entry {
    /// Rises whenever a stored turn would get other bytes or other keys in [`pages`](crate::pages).
    /// What was stored under another version must be made again from the text.
    pub const VERSION: u32 = 5;

    /// Analyses `document`. The analyzer is only a cache: any gives the same entry.
    pub fn new(document: Document<'_>, analyzer: &mut Analyzer) -> Self {
        let spans = passages(document).into_iter();
        Self {
            source: document.source,
            speaker: document.speaker_name().map(Box::from),
            time: document.local_time().map(time_fields),
            passages: spans
                .map(|span| Passage::new(document.text, span, analyzer))
                .collect(),
        }
    }

    /// Dates it, unless its turn had a time.
    #[must_use]
    pub fn or_at(mut self, time: Timestamp, offset: Offset) -> Self {
        self.time
            .get_or_insert(time_fields(LocalTime::new(time, offset)));
        self
    }

    /// Who said it.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The length of its text in bytes, to the end of its last passage.
    pub fn text_len(&self) -> usize {
        self.passages.last().map_or(0, |last| last.span.end)
    }

    /// A compact form that is the same on every platform, for one [`Entry::VERSION`].
    pub fn to_bytes(&self) -> Vec<u8> {
        // Every field has a known length, so writing to a vector cannot fail.
        postcard::to_extend(self, Vec::new()).unwrap_or_default()
    }

    /// Reads what [`Entry::to_bytes`] wrote, with no analysis.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BadEntry> {
        match postcard::take_from_bytes::<Self>(bytes) {
            Ok((entry, [])) if entry.is_valid() => Ok(entry),
            _ => Err(BadEntry),
        }
    }

    fn is_valid(&self) -> bool {
        let edges = self
            .passages
            .iter()
            .flat_map(|p| [p.span.start, p.span.end]);
        let mut words = self.passages.iter().flat_map(|passage| &passage.words);
        edges.is_sorted()
            && words.all(|word| (1..=MAX_REPEATS).contains(&word.count))
            && self.time.is_some() == self.local_time().is_some()
    }

    pub(crate) fn local_time(&self) -> Option<LocalTime> {
        let (seconds, nanoseconds, offset) = self.time?;
        let time = Timestamp::new(seconds, nanoseconds).ok()?;
        Some(LocalTime::new(time, Offset::from_seconds(offset).ok()?))
    }
}

fn time_fields(at: LocalTime) -> (i64, i32, i32) {
    let time = at.timestamp();
    (
        time.as_second(),
        time.subsec_nanosecond(),
        at.offset().seconds(),
    )
}

impl Passage {
    fn new(text: &str, span: Range<usize>, analyzer: &mut Analyzer) -> Self {
        let mut tokens = Vec::with_capacity(span.len() / 4);
        let style = Style::analyse(&text[span.clone()], analyzer, |token| tokens.push(token));
        tokens.sort_by_key(|token| token.term);
        let runs = tokens.chunk_by(|a, b| a.term == b.term);
        let words = runs.map(|run| Word {
            hash: run[0].term.get().to_le_bytes(),
            root: run[0].root,
            count: u16::try_from(run.len()).unwrap_or(u16::MAX),
        });
        Self {
            span,
            style,
            words: words.collect(),
        }
    }

    /// The number of terms, with repeats.
    pub(crate) fn terms(&self) -> usize {
        self.words.iter().map(|word| usize::from(word.count)).sum()
    }
}

impl Word {
    pub(crate) fn term(&self) -> Term {
        Term::from_hash(u64::from_le_bytes(self.hash))
    }
}
