//! Regular expressions that are fixed at build time.

use ctxmem_text::WordLists;
use regex::Regex;

const REPLIES: WordLists = WordLists::new(include_str!("../words/replies.txt"));

/// Declares a case-insensitive pattern, compiled on first use.
macro_rules! pattern {
    ($name:ident, $source:expr) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::compile(&$source));
    };
}
pub(crate) use pattern;

/// The alternatives of one list in `words/replies.txt`, as one pattern.
pub(crate) fn any_of(list: &str) -> String {
    REPLIES.lines(list).collect::<Vec<_>>().join("|")
}

#[expect(clippy::expect_used, reason = "tests compile every pattern")]
pub(crate) fn compile(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a built-in pattern is valid")
}
