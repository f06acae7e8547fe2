//! The markup that models put around their words.
//!
//! It is wider than CommonMark (`•`, `6、`, `【title】`, `**预算：**一万`), and a claim's own text
//! must stay as written (`__init__`, `src/**/*.rs`), so a Markdown parser does not serve.

use crate::pattern::pattern;

// A marker needs its space, so that `-5 °C`, `--force` and `3.5 GB` stay whole.
pattern!(
    LIST_MARKER,
    r"^(?:[-*+–—](?:\s+|$)|[•·●▪]\s*|\d{1,3}[.)]\s+|[(（]\d{1,3}[)）]\s*|\d{1,3}[、）]\s*)"
);
pattern!(TIGHT_MARKER, r"^(?:-|\d{1,2}[.．])(\p{Han}.*)");
pattern!(
    HEADING,
    r"^(?:#{1,6}\s+(.+?)[\s#]*|\*\*([^*]+[^*.。!！])\*\*[:：]?|【([^】]+)】[:：]?)$"
);
// Code spans match first and stay; the edges rule out `**kwargs` and `src/**/*.rs`.
pattern!(
    BOLD,
    r"(`[^`]*`)|(^|[^a-z0-9/*])\*\*([^*\s/](?:[^*]*[^*\s/])?)\*\*"
);

/// The text of a list item, if `line` is one.
pub(super) fn list_item(line: &str) -> Option<&str> {
    match LIST_MARKER.find(line) {
        Some(marker) => Some(&line[marker.end()..]),
        None => Some(TIGHT_MARKER.captures(line)?.get(1)?.as_str()),
    }
}

/// The text of a heading, if `line` is one.
pub(super) fn heading(line: &str) -> Option<&str> {
    let text = HEADING.captures(line)?.iter().skip(1).flatten().next()?;
    Some(text.as_str())
}

pub(super) fn without_bold(text: &str) -> String {
    BOLD.replace_all(text, "$1$2$3").into_owned()
}
