//! Telling a command from a message, and reading its arguments.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;

pub(super) const COMMANDS: &str = include_str!("commands.txt");
/// How many results a command lists.
pub(super) const LISTED: usize = 10;

pub(crate) fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = COMMANDS
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    names.dedup();
    names
}

pub(super) enum Typed<'a> {
    /// Its name in lower case, and the rest of the line.
    Command(String, &'a str),
    Message(&'a str),
}

/// Paths, code comments and pasted text may start with a slash too, and are messages.
pub(super) fn read(line: &str) -> Typed<'_> {
    let trimmed = line.trim();
    let (word, rest) = trimmed
        .split_once(char::is_whitespace)
        .unwrap_or((trimmed, ""));
    let word = word.to_lowercase();
    let is_known = |word: &str| names().contains(&word);
    if word.strip_prefix('/').is_some_and(is_known) {
        return Typed::Message(&trimmed[1..]);
    }
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '?');
    match word.strip_prefix('/').filter(is_name) {
        Some(name) if is_known(&word) || !trimmed.contains('\n') => {
            Typed::Command(name.to_owned(), rest.trim())
        }
        _ => Typed::Message(line),
    }
}

pub(super) fn usage(name: &str) -> String {
    let about = |line: &&str| line[1..].split(' ').next() == Some(name);
    COMMANDS
        .lines()
        .filter(about)
        .collect::<Vec<_>>()
        .join("\n       ")
}

/// A path as it is typed or dropped on a terminal.
pub(super) fn file(typed: &str) -> Result<PathBuf> {
    let path = Path::new(typed.trim_matches(['"', '\'']));
    anyhow::ensure!(!files::is_stdin(path), "standard input is the chat's own");
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    Ok(in_home.map_or(path.to_owned(), |(rest, home)| home.join(rest)))
}
