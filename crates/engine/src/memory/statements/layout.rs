//! The words of `words/layout.txt`, which give a block of text its role.

use std::sync::LazyLock;

static WORDS: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
    let lines = include_str!("words/layout.txt").lines();
    let sections = lines.filter_map(|line| line.split_once(": "));
    sections
        .map(|(section, words)| (section, words.split(", ").collect()))
        .collect()
});

pub(super) fn layout(section: &str) -> impl Iterator<Item = &'static str> {
    let lines = WORDS.iter().filter(move |(name, _)| *name == section);
    lines.flat_map(|(_, words)| words.iter().copied())
}
