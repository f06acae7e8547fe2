//! The word lists under `words/`, read on first use.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

fn lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.starts_with('#'))
}

fn words(file: &'static str) -> impl Iterator<Item = &'static str> {
    lines(file).flat_map(str::split_whitespace)
}

pub(super) fn is_stop(word: &str) -> bool {
    static STOP: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| words(include_str!("../../words/stop.txt")).collect());
    STOP.contains(word)
}

pub(super) fn base_form(word: &str) -> &str {
    static BASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        lines(include_str!("../../words/irregular.txt"))
            .filter_map(|line| line.split_once(' '))
            .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)))
            .collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}

pub(super) fn is_abbreviation(word: &str) -> bool {
    static KNOWN: LazyLock<Vec<&str>> =
        LazyLock::new(|| words(include_str!("../../words/abbreviations.txt")).collect());
    KNOWN.iter().any(|known| known.eq_ignore_ascii_case(word))
}
