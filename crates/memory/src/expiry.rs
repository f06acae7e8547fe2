//! Reading when a memory is to expire.

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use crate::Error;

/// The moment that `text` names: a span from `now` such as `90m`, `12h`, `30d`, `2w` or `1y`, the
/// end of a day in UTC such as `2027-01-31`, or an RFC 3339 time. It must lie after `now`.
///
/// ```
/// use ctxmem_memory::parse_expiry;
///
/// let now = "2026-03-01T09:00:00Z".parse()?;
/// assert_eq!(parse_expiry("12h", now)?.to_string(), "2026-03-01T21:00:00Z");
/// assert!(parse_expiry("2020-01-01", now).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parse_expiry(text: &str, now: Timestamp) -> Result<Timestamp, Error> {
    let text = text.trim();
    let moment = parse_span(text)
        .and_then(|span| now.checked_add(span).ok())
        .or_else(|| text.parse().ok())
        .or_else(|| end_of_day(text));
    match moment {
        Some(moment) if moment > now => Ok(moment),
        Some(_) => Err(Error::input(format!("the expiry `{text}` is in the past"))),
        None => Err(Error::input(format!(
            "`{text}` is not an expiry: give a span such as 12h or 30d, a date such as 2027-01-31, or never"
        ))),
    }
}

/// The length of time that `text` names, such as `90m`, `12h`, `30d`, `2w` or `1y`.
pub fn parse_span(text: &str) -> Option<SignedDuration> {
    let text = text.trim();
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let seconds: i64 = match unit.trim().to_lowercase().as_str() {
        "s" | "second" | "seconds" => 1,
        "m" | "min" | "minute" | "minutes" => 60,
        "h" | "hour" | "hours" => 3_600,
        "d" | "day" | "days" => 86_400,
        "w" | "week" | "weeks" => 7 * 86_400,
        "y" | "year" | "years" => 365 * 86_400,
        _ => return None,
    };
    seconds
        .checked_mul(count.parse().ok()?)
        .map(SignedDuration::from_secs)
}

fn end_of_day(text: &str) -> Option<Timestamp> {
    // A date with a time but no offset would parse too, and lose its time.
    let day: Date = text.parse().ok().filter(|_| !text.contains(':'))?;
    let start: Timestamp = format!("{day}T00:00:00Z").parse().ok()?;
    start.checked_add(SignedDuration::from_hours(24)).ok()
}
