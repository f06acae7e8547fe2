//! Regular expressions that are fixed at build time.

use regex::Regex;

/// Declares a case-insensitive pattern, compiled on first use.
macro_rules! pattern {
    ($name:ident, file $file:literal) => {
        $crate::pattern::pattern!(
            $name,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/patterns/", $file))
        );
    };
    ($name:ident, $alternatives:expr) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::any_of($alternatives));
    };
}
pub(crate) use pattern;

/// Joins alternatives, given one to a line with `#` comments.
#[expect(clippy::expect_used, reason = "tests compile every pattern")]
pub(crate) fn any_of(alternatives: &'static str) -> Regex {
    let lines: Vec<_> = alternatives
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    Regex::new(&format!("(?i){}", lines.join("|"))).expect("a built-in pattern is valid")
}
