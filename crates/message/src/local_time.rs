//! A moment as its speaker's clock showed it.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{TimestampError, parse_timestamp};

/// A timestamp with the UTC offset that it was written in. Its text form is RFC 3339, and it
/// parses whatever [`parse_timestamp`] does.
///
/// ```
/// use ctxmem_message::LocalTime;
///
/// let evening: LocalTime = "2026-03-10T19:00:00-08:00".parse()?;
/// assert_eq!(evening.date().to_string(), "2026-03-10");
/// assert_eq!(evening.timestamp().to_string(), "2026-03-11T03:00:00Z");
/// # Ok::<(), ctxmem_message::TimestampError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalTime {
    timestamp: Timestamp,
    offset: Offset,
}

impl LocalTime {
    /// `timestamp` on a clock at `offset`. RFC 3339 has no seconds in an offset, so they are dropped.
    pub fn new(timestamp: Timestamp, offset: Offset) -> Self {
        let offset = Offset::from_seconds(offset.seconds() / 60 * 60).unwrap_or(offset);
        Self { timestamp, offset }
    }

    /// The moment itself.
    pub fn timestamp(self) -> Timestamp {
        self.timestamp
    }

    /// How far the clock is ahead of UTC.
    pub fn offset(self) -> Offset {
        self.offset
    }

    /// The day on that clock.
    pub fn date(self) -> Date {
        self.offset.to_datetime(self.timestamp).date()
    }
}

impl From<Timestamp> for LocalTime {
    fn from(timestamp: Timestamp) -> Self {
        Self::new(timestamp, Offset::UTC)
    }
}

impl FromStr for LocalTime {
    type Err = TimestampError;

    fn from_str(text: &str) -> Result<Self, TimestampError> {
        let written = Pieces::parse(text.trim()).ok();
        let offset = written.and_then(|pieces| pieces.to_numeric_offset());
        Ok(Self::new(
            parse_timestamp(text)?,
            offset.unwrap_or(Offset::UTC),
        ))
    }
}

impl fmt::Display for LocalTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.offset == Offset::UTC {
            self.timestamp.fmt(f)
        } else {
            self.timestamp.display_with_offset(self.offset).fmt(f)
        }
    }
}

impl Serialize for LocalTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for LocalTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(de::Error::custom)
    }
}
