//! Whom a clause is about.

use std::sync::LazyLock;

use regex::Regex;

use super::phrases::{compile, lines, phrase};

/// The user, or someone in their life.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::memory) struct Owner {
    /// As `relatives.txt` names it. Empty for the user.
    pub relation: &'static str,
    /// What tells two sisters apart: a name, "older", or 姐 as against 妹.
    pub mark: String,
    /// The user may well have several.
    pub is_one_of_many: bool,
}

struct Relative {
    words: Vec<&'static str>,
    is_one_of_many: bool,
}

static RELATIVES: LazyLock<Vec<Relative>> = LazyLock::new(|| {
    let relative = |line: &'static str| Relative {
        words: line.split(' ').skip(1).collect(),
        is_one_of_many: line.starts_with("many"),
    };
    let file = include_str!("../../../words/memory/relatives.txt");
    lines(file).map(relative).collect()
});

fn any_relative(chinese: bool) -> String {
    let all = RELATIVES.iter().flat_map(|relative| &relative.words);
    let mut words: Vec<&str> = all
        .copied()
        .filter(|word| word.starts_with(|c: char| c.is_ascii()) != chinese)
        .collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.join("|")
}

static ENGLISH: LazyLock<Regex> = LazyLock::new(|| {
    compile(&format!(
        r"\b(my|our) (new )?(?<mark>(older|younger|elder|eldest|oldest|youngest|little|big|best|other|twin|\d+.years?.old) )?(?<who>{})\b(?<name>,? (?-i:[A-Z][a-z]+),?)? ?",
        any_relative(false)
    ))
});

static CHINESE: LazyLock<Regex> = LazyLock::new(|| {
    let who = any_relative(true);
    compile(&format!("我们?家?的?(?<mark>[大小二])??(?<who>{who})"))
});

impl Owner {
    /// The owner that `clause` opens with, and where the rest begins.
    pub(super) fn opening(clause: &str) -> Option<(Self, usize)> {
        let speaker = phrase!("speaker").find(clause).map(|found| found.end());
        let relative = Self::named_in(clause).filter(|(_, span)| span.start == 0);
        match (relative, speaker) {
            (Some((owner, span)), _) if speaker.is_none_or(|end| end < span.end) => {
                Some((owner, span.end))
            }
            (_, end) => Some((Self::default(), end?)),
        }
    }

    /// The first relative that `text` speaks of.
    pub(super) fn named_in(text: &str) -> Option<(Self, std::ops::Range<usize>)> {
        let pattern = if text.contains('我') {
            &CHINESE
        } else {
            &ENGLISH
        };
        let found = pattern.captures(text)?;
        let who = found["who"].to_lowercase();
        let relative = RELATIVES.iter().find(|r| r.words.contains(&who.as_str()))?;
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let mut mark = [part("mark"), part("name")].concat().to_lowercase();
        mark.retain(char::is_alphanumeric);
        // Chinese has a word for each of an older and a younger sister.
        if relative.is_one_of_many {
            mark.extend(who.chars().find(|c| "姐妹哥弟奶外姥爷".contains(*c)));
        }
        let owner = Self {
            relation: relative.words.first()?,
            mark,
            is_one_of_many: relative.is_one_of_many,
        };
        Some((owner, found.get(0)?.range()))
    }

    /// The subject under which what is said of this owner's `slot` is stored.
    pub(in crate::memory) fn subject(&self, slot: &str) -> String {
        match self.relation {
            "" => slot.to_owned(),
            relation => format!("{relation}: {slot}"),
        }
    }
}
