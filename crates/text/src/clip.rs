//! Fitting text on one line of limited length.

use std::ops::Range;

/// `text` with one space for each run of white space.
pub fn one_line(text: &str) -> String {
    // With no early exit, this is vectorised. A wide space starts with a byte outside ASCII.
    let is_odd =
        |seen, &[a, b]: &[u8; 2]| seen | !(b' '..0x80).contains(&b) | (a == b' ') & (b == b' ');
    let text = text.trim();
    if !text.as_bytes().array_windows().fold(false, is_odd) {
        return text.to_owned();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of `text` on one line, at most about `max_bytes` long.
pub fn opening(text: &str, max_bytes: usize) -> String {
    let text = text.trim();
    around(text, 0..0, max_bytes)
}

/// The part of `text` around `focus` on one line, cut between words where it has any.
pub fn around(text: &str, focus: Range<usize>, max_bytes: usize) -> String {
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
