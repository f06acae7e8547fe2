//! Writing for people and for pipes.

use std::fmt::Display;
use std::io::{self, Write};

use unicode_width::UnicodeWidthChar;

/// A line on standard output. A closed pipe is an error that `main` keeps quiet about.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{text}")
}

/// A line on standard error, where a failure to write has nowhere to go.
pub(crate) fn report(text: impl Display) {
    let text: String = text
        .to_string()
        .chars()
        .map(|c| if c == '\n' { c } else { inert(c) })
        .collect();
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// A transcript's control characters must not drive the terminal.
fn inert(c: char) -> char {
    if c.is_control() { ' ' } else { c }
}

/// `text` on one line of exactly `width` columns.
pub(crate) fn cell(text: &str, width: usize) -> String {
    let line: Vec<char> = text
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .map(inert)
        .collect();
    let columns = |c: &char| c.width().unwrap_or(0);
    let fits = line.iter().map(columns).sum::<usize>() <= width;
    let mut left = width - usize::from(!fits);
    let fitting = line.iter().take_while(|c| {
        left.checked_sub(columns(c))
            .map(|rest| left = rest)
            .is_some()
    });
    let kept: String = fitting.collect();
    format!("{kept}{}{}", if fits { "" } else { "…" }, " ".repeat(left))
}
