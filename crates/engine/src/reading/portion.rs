//! A part of a long text, by line range or by search.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ctxmem_text::{Analyzer, Term};

use crate::Error;

const MAX_MATCHES: usize = 40;
/// Of a longer line, a search shows this much around the match.
const MAX_LINE_BYTES: usize = 400;

/// How much of a text to read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Portion {
    /// All of it.
    #[default]
    Whole,
    /// These lines, counted from 1.
    Lines(RangeInclusive<usize>),
    /// The lines that hold this plain text, or else the most of its words, with their neighbours.
    Matching(String),
}

impl Portion {
    /// A line range from text such as `12`, `12-40`, `12-` or `12:40`.
    pub fn lines(range: &str) -> Result<Self, Error> {
        let bare = range.trim().replace("..", "-");
        let (first, last) = bare
            .split_once(['-', '–', ':', ','])
            .unwrap_or((&bare, &bare));
        let number = |text: &str, open: usize| match text.trim() {
            "" if !bare.is_empty() => Some(open),
            digits => digits.parse().ok(),
        };
        match (number(first, 1), number(last, usize::MAX)) {
            (Some(first @ 1..), Some(last)) if first <= last => Ok(Self::Lines(first..=last)),
            _ => Err(Error::Input(format!(
                "cannot read the lines `{range}`: expected a range like 12-40, counted from 1"
            ))),
        }
    }

    /// These lines if any are given, else the matches of this search, else the whole. Blank text
    /// counts as not given, since models and forms fill optional fields with it.
    pub fn chosen(lines: Option<&str>, search: Option<&str>) -> Result<Self, Error> {
        let is_given = |text: &&str| !text.trim().is_empty();
        match (lines.filter(is_given), search.filter(is_given)) {
            (Some(lines), _) => Self::lines(lines),
            (None, Some(search)) => Ok(Self::Matching(search.to_owned())),
            (None, None) => Ok(Self::Whole),
        }
    }

    /// What the reader is to be told of the `text` that [`of`](Self::of) gave.
    pub fn notice(&self, text: &str) -> Option<String> {
        (text.is_empty() && matches!(self, Self::Matching(_))).then(|| "no line matches".to_owned())
    }

    /// This much of `text`. Unless it is the whole, its lines are numbered.
    pub fn of(&self, text: String) -> Result<String, Error> {
        let numbered = |number: usize, line: &str| format!("{number}: {line}\n");
        match self {
            Self::Whole => Ok(text),
            Self::Lines(range) => {
                let count = text.lines().count();
                if *range.start() > count {
                    let first = range.start();
                    return Err(Error::Input(format!(
                        "there is no line {first}: the text has {count}"
                    )));
                }
                let lines = (1..)
                    .zip(text.lines())
                    .filter(|(number, _)| range.contains(number));
                Ok(lines.map(|(number, line)| numbered(number, line)).collect())
            }
            Self::Matching(query) => {
                let matches = matching_lines(&text, query, MAX_MATCHES + 1);
                let shown = matches.iter().take(MAX_MATCHES);
                let near: BTreeSet<usize> = shown.flat_map(|(n, _)| n - 1..=n + 1).collect();
                let lines = (1..)
                    .zip(text.lines())
                    .filter(|(number, _)| near.contains(number));
                let mut found: String = lines
                    .map(|(n, line)| numbered(n, &around(line, query)))
                    .collect();
                if matches.len() > MAX_MATCHES {
                    found += &format!("[only the first {MAX_MATCHES} matches are shown]\n");
                }
                Ok(found)
            }
        }
    }
}

/// Up to `limit` lines that match, with their numbers.
pub(crate) fn matching_lines(text: &str, query: &str, limit: usize) -> Vec<(usize, String)> {
    let lines = || (1..).zip(text.lines());
    let shown = |(number, line): (usize, &str)| (number, around(line, query));
    let wanted = query.trim().to_lowercase();
    let holds =
        |(_, line): &(usize, &str)| !wanted.is_empty() && line.to_lowercase().contains(&wanted);
    let literal: Vec<_> = lines().filter(holds).take(limit).map(shown).collect();
    if !literal.is_empty() {
        return literal;
    }
    let mut analyzer = Analyzer::default();
    let mut terms_of = |text: &str| {
        let mut terms = BTreeSet::<Term>::new();
        analyzer.terms(text, |term| _ = terms.insert(term));
        terms
    };
    let terms = terms_of(query);
    let shared: Vec<usize> = text
        .lines()
        .map(|line| terms_of(line).intersection(&terms).count())
        .collect();
    let most = shared.iter().copied().max().unwrap_or(0).max(1);
    let best = lines().filter(|(number, _)| shared[number - 1] == most);
    best.take(limit).map(shown).collect()
}

fn around(line: &str, query: &str) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let lower = line.to_ascii_lowercase();
    let mut pieces = [query.trim()].into_iter().chain(query.split_whitespace());
    let at = pieces.find_map(|piece| lower.find(&piece.to_ascii_lowercase()));
    let start = line.floor_char_boundary(at.unwrap_or(0).saturating_sub(MAX_LINE_BYTES / 3));
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!(
        "{}{}{}",
        mark(start > 0),
        &line[start..end],
        mark(end < line.len())
    )
}
