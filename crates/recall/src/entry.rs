//! A turn after analysis, which can be stored and searched without its text.

mod bytes;

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::style::Style;
use crate::turn::Moment;
use crate::{Source, Turn, passages};
use ctxmem_text::{Analyzer, Root, Term};

pub use bytes::BadEntry;

/// One turn, analysed: who said it and when, its passages, and their terms.
///
/// ```
/// use ctxmem_recall::{Entry, Source, Turn};
/// use ctxmem_text::Analyzer;
///
/// let entry = Entry::new(Turn::new("I bought a cello.", Source::User), &mut Analyzer::default());
/// assert_eq!(Entry::from_bytes(&entry.to_bytes()), Ok(entry));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(crate) source: Source,
    pub(crate) speaker: Option<Box<str>>,
    pub(crate) at: Option<Moment>,
    passages: Vec<Passage>,
    /// The distinct words of each passage in turn.
    words: Vec<Word>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Passage {
    pub(crate) span: Range<usize>,
    /// The number of terms, with repeats.
    pub(crate) terms: usize,
    pub(crate) style: Style,
    words: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub(crate) term: Term,
    pub(crate) root: Option<Root>,
    pub(crate) count: u16,
}

impl Entry {
    /// Rises whenever a stored turn would get other bytes or other keys in [`pages`](crate::pages).
    /// What was stored under another version must be made again from the text.
    pub const VERSION: u32 = 3;

    /// Analyses `turn`. The analyzer is only a cache: any gives the same entry.
    pub fn new(turn: Turn<'_>, analyzer: &mut Analyzer) -> Self {
        let mut entry = Self {
            source: turn.source,
            speaker: turn.speaker_name().map(Box::from),
            at: turn.moment(),
            passages: Vec::new(),
            words: Vec::new(),
        };
        let mut tokens = Vec::new();
        for span in passages(turn) {
            tokens.clear();
            let style = passages::analyse(&turn.text[span.clone()], analyzer, |token| {
                tokens.push(token);
            });
            tokens.sort_by_key(|token| token.term);
            let first = entry.words.len();
            let runs = tokens.chunk_by(|a, b| a.term == b.term);
            entry.words.extend(runs.map(|run| Word {
                term: run[0].term,
                root: run[0].root,
                count: u16::try_from(run.len()).unwrap_or(u16::MAX),
            }));
            entry.end_passage(span, style, first);
        }
        entry
    }

    /// Dates it, unless its turn had a time.
    #[must_use]
    pub fn or_at(mut self, time: Timestamp, offset: Offset) -> Self {
        self.at.get_or_insert(Moment { time, offset });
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

    /// Makes a passage of the words from `first` on.
    fn end_passage(&mut self, span: Range<usize>, style: Style, first: usize) {
        let counts = self.words[first..].iter().map(|w| usize::from(w.count));
        self.passages.push(Passage {
            span,
            terms: counts.sum(),
            style: style.finished(),
            words: first..self.words.len(),
        });
    }

    pub(crate) fn passages(&self) -> impl Iterator<Item = (&Passage, &[Word])> {
        (self.passages.iter()).map(|passage| (passage, &self.words[passage.words.clone()]))
    }
}
