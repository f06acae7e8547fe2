//! Bringing a clause to the one form that the table of slots is written for.

use std::sync::LazyLock;

use regex::Regex;

use super::phrases::{compile, lines, phrase};

/// A clause without its subject.
pub(super) struct Predicate {
    /// Without adverbs and closing marks, and with one form of each auxiliary.
    pub plain: String,
    /// Without its denial, too.
    pub affirmed: String,
    pub is_denied: bool,
    pub is_change: bool,
    pub is_addition: bool,
    pub is_long_ago: bool,
}

impl Predicate {
    /// `rest` follows the subject. Cues of change are looked for in all of `clause`.
    pub(super) fn new(rest: &str, clause: &str) -> Self {
        let plain = phrase!("adverb").replace_all(rest, "");
        let plain = phrase!("adverb_zh").replace(plain.trim_start(), "");
        let plain = phrase!("ending").replace(&plain, "").into_owned();
        let denial = phrase!("denial").captures(&plain);
        let affirmed = denial.as_ref().map_or_else(
            || plain.clone(),
            |found| {
                let verb = match found.name("verb") {
                    Some(verb) => verb.as_str(),
                    None if found.name("copula").is_some() => "是",
                    None if found.name("lacks").is_some() => "有",
                    None => "",
                };
                let rest = &plain[found.get_match().end()..];
                format!("{verb}{}", phrase!("adverb_zh").replace(rest, ""))
            },
        );
        Self {
            is_denied: denial.is_some(),
            is_change: phrase!("change").is_match(clause),
            is_addition: phrase!("addition").is_match(clause),
            is_long_ago: phrase!("long_ago").is_match(clause),
            plain,
            affirmed,
        }
    }
}

/// `clause` with its contractions written out, and one form of each auxiliary.
pub(super) fn spelled_out(clause: &str) -> String {
    static FORMS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        lines(include_str!("../../../words/memory/forms.txt"))
            .filter_map(|line| line.split_once(" => "))
            .map(|(written, plain)| (compile(written), plain))
            .collect()
    });
    let words: Vec<&str> = clause.split_whitespace().collect();
    let start = words.join(" ").replace('’', "'");
    FORMS.iter().fold(start, |text, (written, plain)| {
        written.replace_all(&text, *plain).into_owned()
    })
}
