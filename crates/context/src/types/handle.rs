//! Handles: short names for what was left out.

use std::fmt;
use std::ops::Range;

use ctxmem_message::Message;

/// Names one message (`m12.kqa`) or a run of them (`m3-40.xbe`), counted from 1.
///
/// The three letters come from the first and last message's content, so a handle used on the wrong
/// conversation is an error, not the wrong text. People may leave them out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) check: Option<[u8; 3]>,
}

impl Handle {
    pub(crate) fn new(range: Range<usize>, first: u128, last: u128) -> Self {
        let mixed = first ^ last.rotate_left(17);
        let letter = |place: u32| b'a' + (mixed / 26u128.pow(place) % 26) as u8;
        Self {
            start: range.start,
            end: range.end,
            check: Some([0, 1, 2].map(letter)),
        }
    }

    pub(crate) fn of_one(index: usize, fingerprint: u128) -> Self {
        Self::new(index..index + 1, fingerprint, fingerprint)
    }

    /// The handle of the messages in `range`, from the first and the last of them.
    pub fn of(range: Range<usize>, first: &Message, last: &Message) -> Self {
        Self::new(range, first.fingerprint(), last.fingerprint())
    }

    /// The indices of the messages, counted from 0.
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "m{}", self.start + 1)?;
        if self.end > self.start + 1 {
            write!(out, "-{}", self.end)?;
        }
        match self.check {
            Some(letters) => write!(out, ".{}", letters.escape_ascii()),
            None => Ok(()),
        }
    }
}

pub(super) fn parse(text: &str) -> Option<Handle> {
    let text = text
        .trim_matches(|c: char| c.is_whitespace() || "[]()`'\".,:".contains(c))
        .to_ascii_lowercase();
    let (numbers, check) = match text.split_once('.') {
        Some((numbers, letters)) => (numbers, Some(<[u8; 3]>::try_from(letters.as_bytes()).ok()?)),
        None => (text.as_str(), None),
    };
    let numbers = numbers.strip_prefix('m')?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let start = first.parse::<usize>().ok()?.checked_sub(1)?;
    let end = last.trim_start_matches('m').parse().ok()?;
    let letters_only = check.is_none_or(|letters| letters.iter().all(u8::is_ascii_lowercase));
    (start < end && letters_only).then_some(Handle { start, end, check })
}

impl serde::Serialize for Handle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Handle {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        parse(&text).ok_or_else(|| serde::de::Error::custom(format!("`{text}` is not a handle")))
    }
}
