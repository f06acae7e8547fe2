//! Reading times as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

/// A text that [`parse_timestamp`] cannot read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a time: use RFC 3339 (2025-01-31T09:30:00Z), a date or Unix seconds")]
pub struct TimestampError(String);

/// Reads a time as people write it: RFC 3339, with a space for the `T` or with no offset (UTC), a
/// bare date (midnight UTC), or Unix seconds, milliseconds or microseconds.
///
/// ```
/// use ctxmem_message::parse_timestamp;
///
/// assert_eq!(parse_timestamp("2025-01-31")?, parse_timestamp("1738281600")?);
/// # Ok::<(), ctxmem_message::TimestampError>(())
/// ```
pub fn parse_timestamp(text: &str) -> Result<Timestamp, TimestampError> {
    let text = text.trim();
    // Eight digits are far more often 20250131 than a second early in 1970.
    let compact_date = text.len() == 8 && text.parse::<Date>().is_ok();
    let time = match text.parse::<f64>() {
        Ok(number) if !compact_date => from_unix(number),
        _ => text.parse().ok().or_else(|| from_civil(text)),
    };
    time.ok_or_else(|| TimestampError(text.chars().take(60).collect()))
}

fn from_civil(text: &str) -> Option<Timestamp> {
    let civil: DateTime = text.strip_suffix(" UTC").unwrap_or(text).parse().ok()?;
    Offset::UTC.to_timestamp(civil).ok()
}

/// The unit follows from the size: 10^11 seconds would be the year 5138.
pub(crate) fn from_unix(number: f64) -> Option<Timestamp> {
    let microseconds = match number.abs() {
        size if size < 1e11 => number * 1e6,
        size if size < 1e14 => number * 1e3,
        size if size < 1e17 => number,
        _ => return None,
    };
    Timestamp::from_microsecond(microseconds.round() as i64).ok()
}
