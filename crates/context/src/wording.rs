//! Small pieces of text that markers, notes and reports share.

use std::ops::Range;
use std::sync::LazyLock;

use ctxmem_message::LocalTime;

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

/// `1 rule`, `2 rules`.
pub(crate) fn counted(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(number))
}

/// `text` with one space for each run of white space.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of `text` on one line, at most about `max_bytes` long.
pub(crate) fn opening(text: &str, max_bytes: usize) -> String {
    let text = text.trim();
    around(text, 0..0, max_bytes)
}

/// The part of `text` around `focus` on one line, cut between words where it has any.
pub(crate) fn around(text: &str, focus: Range<usize>, max_bytes: usize) -> String {
    let spare = max_bytes.saturating_sub(focus.len());
    let before = (spare * 2 / 3).max(spare.saturating_sub(text.len() - focus.end));
    let mut start = text.ceil_char_boundary(focus.start.saturating_sub(before));
    let mut end = text.floor_char_boundary((start + max_bytes).max(focus.end));
    if start > 0 {
        start += text[start..focus.start]
            .find(char::is_whitespace)
            .unwrap_or(0);
    }
    if end < text.len() {
        // A word is dropped whole, since half a path would read as another path.
        let kept = text[focus.end..end].rfind(|c: char| c.is_whitespace() || !c.is_ascii());
        end = match kept {
            Some(at) => focus.end + at,
            None if focus.is_empty() => end,
            None => focus.end,
        };
    }

    let mark = |cut: bool| if cut { "…" } else { "" };
    format!(
        "{}{}{}",
        mark(start > 0),
        one_line(&text[start..end]),
        mark(end < text.len())
    )
}

/// `2026-03-10 Tue`, on the speaker's clock. Models are poor at working out weekdays.
pub(crate) fn day(time: LocalTime) -> String {
    time.date().strftime("%F %a").to_string()
}

/// One [`day`], or `2024-05-01 Wed to 2024-06-02 Sun`.
pub(crate) fn days(first: LocalTime, last: LocalTime) -> String {
    match (day(first), day(last)) {
        (first, last) if first == last => first,
        (first, last) => format!("{first} to {last}"),
    }
}

/// The entries of a word-list file: one a line, with `#` for comments.
pub(crate) fn listed(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Whether a sentence opens as courtesy or narration does.
pub(crate) fn is_filler(sentence: &str) -> bool {
    static OPENERS: LazyLock<Vec<&str>> =
        LazyLock::new(|| listed(include_str!("filler.txt")).collect());
    let opens_with = |opener: &&str| {
        sentence
            .get(..opener.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(opener))
    };
    OPENERS.iter().any(opens_with)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_the_focus_and_whole_words() {
        let text = "one two three src/lib.rs four five six seven";
        assert_eq!(around(text, 14..24, 26), "…three src/lib.rs four…");
        assert_eq!(opening(text, 20), "one two three…");
        assert_eq!(opening("预算是一万两千", 10), "预算…");
        assert_eq!(opening(" a\n b ", 10), "a b");
    }
}
