//! The byte form of an entry. Numbers are LEB128, and terms are little-endian.
//!
//! ```text
//! entry    flags, [length, speaker], [seconds, nanoseconds, [offset]], count, passages
//! passage  gap since the last, length, style, count, words
//! word     repeats * 2 + has root, term, [root]
//! ```

use std::fmt;

use jiff::Timestamp;
use jiff::tz::Offset;

use super::{Entry, Word};
use crate::Source;
use crate::style::Style;
use crate::turn::Moment;
use ctxmem_text::Term;

const HAS_SPEAKER: u8 = 1 << 2;
const HAS_TIME: u8 = 1 << 3;
const HAS_OFFSET: u8 = 1 << 4;
const SMALLEST_WORD: usize = 9;
/// No passage is this long, so a term said more often marks damage.
const MOST_REPEATS: u16 = 4096;

/// Bytes that [`Entry::to_bytes`] did not write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BadEntry;

impl fmt::Display for BadEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entry of the search index is cut short or malformed")
    }
}

impl std::error::Error for BadEntry {}

impl Entry {
    /// A compact form that is the same on every platform, for one [`Entry::VERSION`].
    pub fn to_bytes(&self) -> Vec<u8> {
        let source = match self.source {
            Source::User => 0,
            Source::Assistant => 1,
            Source::Tool => 2,
        };
        let speaker = self.speaker.as_ref().map_or(0, |_| HAS_SPEAKER);
        let mut out = vec![source | speaker | self.at.map_or(0, |_| HAS_TIME)];
        if let Some(speaker) = &self.speaker {
            put(&mut out, speaker.len());
            out.extend(speaker.as_bytes());
        }
        if let Some(at) = self.at {
            put_signed(&mut out, at.time.as_second());
            put_signed(&mut out, at.time.subsec_nanosecond().into());
            if at.offset != Offset::UTC {
                out[0] |= HAS_OFFSET;
                put_signed(&mut out, at.offset.seconds().into());
            }
        }
        put(&mut out, self.passages.len());
        let mut end = 0;
        for (passage, words) in self.passages() {
            put(&mut out, passage.span.start - end);
            put(&mut out, passage.span.len());
            end = passage.span.end;
            out.push(passage.style.to_bits());
            put(&mut out, words.len());
            for word in words {
                let has_root = usize::from(word.root.is_some());
                put(&mut out, usize::from(word.count) * 2 + has_root);
                out.extend(word.term.get().to_le_bytes());
                out.extend(word.root.iter().flatten());
            }
        }
        out
    }

    /// Reads what [`Entry::to_bytes`] wrote, with no analysis.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BadEntry> {
        Reader(bytes).entry().ok_or(BadEntry)
    }
}

fn put(out: &mut Vec<u8>, number: usize) {
    put_wide(out, number as u64);
}

fn put_signed(out: &mut Vec<u8>, number: i64) {
    put_wide(out, ((number << 1) ^ (number >> 63)).cast_unsigned());
}

fn put_wide(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn entry(&mut self) -> Option<Entry> {
        let [flags] = self.array()?;
        let source = match flags & !(HAS_SPEAKER | HAS_TIME | HAS_OFFSET) {
            0 => Source::User,
            1 => Source::Assistant,
            2 => Source::Tool,
            _ => return None,
        };
        let mut entry = Entry {
            source,
            speaker: None,
            at: None,
            passages: Vec::new(),
            words: Vec::with_capacity(self.0.len() / SMALLEST_WORD),
        };
        if flags & HAS_SPEAKER != 0 {
            let length = self.number()?;
            entry.speaker = Some(str::from_utf8(self.0.split_off(..length)?).ok()?.into());
        }
        if flags & HAS_TIME != 0 {
            let (seconds, nanoseconds) = (self.signed()?, self.signed()?);
            let total = i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds);
            let known = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
            let total = known.contains(&total).then_some(total)?;
            let time = Timestamp::from_nanosecond(total).ok()?;
            let mut offset = Offset::UTC;
            if flags & HAS_OFFSET != 0 {
                offset = Offset::from_seconds(self.signed()?.try_into().ok()?).ok()?;
            }
            entry.at = Some(Moment { time, offset });
        }
        let mut end = 0_usize;
        for _ in 0..self.number()? {
            let start = end.checked_add(self.number()?)?;
            end = start.checked_add(self.number()?)?;
            let [style] = self.array()?;
            let first = entry.words.len();
            for _ in 0..self.number()? {
                entry.words.push(self.word()?);
            }
            entry.end_passage(start..end, Style::from_bits(style)?, first);
        }
        self.0.is_empty().then_some(entry)
    }

    fn word(&mut self) -> Option<Word> {
        let head = self.number()?;
        let count = u16::try_from(head / 2).ok()?;
        let term = Term::from_hash(u64::from_le_bytes(self.array()?));
        let root = match head % 2 {
            0 => None,
            _ => Some(self.array()?),
        };
        (1..=MOST_REPEATS)
            .contains(&count)
            .then_some(Word { term, root, count })
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*head)
    }

    fn number(&mut self) -> Option<usize> {
        usize::try_from(self.wide()?).ok()
    }

    fn signed(&mut self) -> Option<i64> {
        let folded = self.wide()?;
        Some((folded >> 1).cast_signed() ^ -(folded & 1).cast_signed())
    }

    fn wide(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }
}
