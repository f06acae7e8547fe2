//! Text as one line, to show in a list or to compare whatever its line breaks.

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
