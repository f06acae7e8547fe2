//! Finding the exact error lines in tool output and pasted logs.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use crate::words::ERROR_CUES;

/// Later errors mostly follow from the first ones.
const MAX_LINES: usize = 64;
/// How far from its cue a line is followed, in output that is one endless line.
const REACH: usize = 200;

static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| AhoCorasick::new(&*ERROR_CUES).ok());

/// The distinct error lines of `text`, in order. Of very many, the first ones and the last.
pub fn error_lines(text: &str) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut seen = FxHashSet::default();
    let mut done = 0;
    for cue in CUES.iter().flat_map(|cues| cues.find_iter(text)) {
        if cue.start() < done {
            continue;
        }
        let line = line_around(text, cue.range());
        done = line.end;
        if !is_source_code(&text[line.clone()]) && seen.insert(&text[line.clone()]) {
            lines.truncate(MAX_LINES - 1);
            lines.push(line);
        }
    }
    lines
}

/// The trimmed line that holds `focus`.
pub fn line_around(text: &str, focus: Range<usize>) -> Range<usize> {
    let from = text.ceil_char_boundary(focus.start.saturating_sub(REACH));
    let to = text.floor_char_boundary(focus.end + REACH);
    let start = text[from..focus.start]
        .rfind(['\n', '\r'])
        .map_or(from, |at| from + at + 1);
    let end = text[focus.end..to]
        .find(['\n', '\r'])
        .map_or(to, |at| focus.end + at);
    let line = text[start..end].trim_start();
    end - line.len()..end - line.len() + line.trim_end().len()
}

/// Whether a file viewer put a number before `line`. A time such as `12:30` is none.
fn has_line_number(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_more_digits = rest
        .get(1..)
        .is_some_and(|r| r.starts_with(char::is_numeric));
    rest.len() < line.len() && rest.starts_with(['\t', '→', ':', '|']) && !has_more_digits
}

/// Code that handles errors is not an error.
fn is_source_code(line: &str) -> bool {
    const OPENERS: [&str; 12] = [
        "except ", "raise ", "throw ", "catch", "return ", "class ", "if ", "print(", "# ", "//",
        "+", "log.",
    ];
    has_line_number(line) || OPENERS.iter().any(|opener| line.starts_with(opener))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_errors_once_and_skips_code_that_handles_them() {
        let text =
            "  12\texcept KeyError:\nok\r\n  KeyError: 'sku'  \nKeyError: 'sku'\n连接失败：超时";
        let lines: Vec<&str> = error_lines(text)
            .into_iter()
            .map(|line| &text[line])
            .collect();
        assert_eq!(lines, ["KeyError: 'sku'", "连接失败：超时"]);
    }
}
