//! Small pieces of text that markers, notes and reports share.

use ctxmem_message::LocalTime;

/// The bullets that people and models start a list's items with.
pub(crate) const BULLETS: [&str; 3] = ["- ", "* ", "• "];

/// `12345` as `12,345`.
pub(crate) fn thousands(number: usize) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `count` and ever smaller counts down to 1, for trying shorter forms of a list until one fits.
pub(crate) fn shrinking(count: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(count), |&count| (count > 1).then_some(count * 2 / 3))
}

/// `1 rule`, `2 rules`.
pub(crate) fn counted(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(number))
}

/// `2026-03-10 Tue`, on the speaker's clock. Models are poor at working out weekdays.
pub(crate) fn day(time: LocalTime) -> String {
    with_weekday(time.date())
}

pub(crate) fn with_weekday(date: jiff::civil::Date) -> String {
    date.strftime("%F %a").to_string()
}

/// One [`day`], or `2024-05-01 Wed to 2024-06-02 Sun`.
pub(crate) fn days(first: LocalTime, last: LocalTime) -> String {
    match (day(first), day(last)) {
        (first, last) if first == last => first,
        (first, last) => format!("{first} to {last}"),
    }
}
