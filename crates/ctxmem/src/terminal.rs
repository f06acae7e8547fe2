//! Writing for people and for pipes.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use ctxmem_text::one_line;
use unicode_width::UnicodeWidthChar;

/// A line on standard output. A closed pipe is an error that `main` keeps quiet about.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        return writeln!(out, "{}", escape_controls(&text.to_string()));
    }
    writeln!(out, "{text}")
}

/// JSON leaves DEL and the C1 controls raw, and a terminal obeys them. Escaped, the JSON is equal.
fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && !matches!(c, '\n' | '\t') {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Stored text on standard output. A pipe gets it byte for byte.
pub(crate) fn print_original(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        writeln!(out, "{}", harmless(text.strip_suffix('\n').unwrap_or(text)))?;
    } else {
        out.write_all(text.as_bytes())?;
    }
    out.flush()
}

/// A line on standard error, where a failure to write has nowhere to go.
pub(crate) fn report(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{}", harmless(&text.to_string()));
}

/// A status line of the chat on standard error, dimmed on a terminal.
pub(crate) fn aside(text: impl Display) {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_none_or(|name| name == "dumb");
    if io::stderr().is_terminal() && !is_plain {
        let text = harmless(&text.to_string());
        _ = writeln!(io::stderr().lock(), "\x1b[2m{text}\x1b[0m");
    } else {
        report(text);
    }
}

/// `text` with no control character but line breaks and tabs.
pub(crate) fn harmless(text: &str) -> String {
    let shown = |c| {
        if matches!(c, '\n' | '\t') {
            c
        } else {
            inert(c)
        }
    };
    text.chars().map(shown).collect()
}

/// A transcript's control characters must not drive the terminal.
fn inert(c: char) -> char {
    if c.is_control() { ' ' } else { c }
}

/// `text` on one line of exactly `width` columns.
pub(crate) fn cell(text: &str, width: usize) -> String {
    let line: Vec<char> = one_line(text).chars().map(inert).collect();
    let columns = |c: &char| c.width().unwrap_or(0);
    let fits = line.iter().map(columns).sum::<usize>() <= width;
    let mut left = width - usize::from(!fits);
    let mut kept = String::new();
    for c in line.iter() {
        let Some(rest) = left.checked_sub(columns(c)) else {
            break;
        };
        left = rest;
        kept.push(*c);
    }
    format!("{kept}{}{}", if fits { "" } else { "…" }, " ".repeat(left))
}
