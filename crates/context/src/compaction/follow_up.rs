//! Whether a user's message can be understood without the turns just before it.

use std::sync::LazyLock;

use ctxmem_text::{Analyzer, is_cjk, sentences};
use rustc_hash::FxHashSet;

const FEWEST_WORDS: usize = 4;
/// A message of this many words brings its own subject, even if it asks nothing.
const OWN_SUBJECT: usize = 25;
const BYTES_READ: usize = 400;
const BYTES_COMPARED: usize = 8_000;
const FEWEST_NEW_TERMS: usize = 2;

static POINTERS: LazyLock<Vec<&str>> = LazyLock::new(|| words(include_str!("pointers.txt")));
static PAST: LazyLock<Vec<&str>> = LazyLock::new(|| words(include_str!("past.txt")));
const OPENERS: [&str; 6] = ["^what", "^which", "^who", "^where", "^when", "^how"];
const OWN: [&str; 3] = ["my", "have", "am"];

fn words(file: &'static str) -> Vec<&'static str> {
    ctxmem_text::lines(file)
        .flat_map(str::split_whitespace)
        .collect()
}

/// Whether `text` is a full question or a long message, and does not open by pointing back.
pub(super) fn stands_alone(text: &str) -> bool {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(BYTES_READ)];
    let length = start.split_whitespace().count() + start.matches(is_cjk).count() / 2;
    let asks = text.ends_with(['?', '？']);
    let first = sentences(start).next().unwrap_or_default();
    // Later in a long message, "it" has something of its own to point at.
    let read = if length < OWN_SUBJECT {
        start
    } else {
        &start[first]
    };
    length >= if asks { FEWEST_WORDS } else { OWN_SUBJECT } && !has_any(read, &POINTERS)
}

/// Whether `question` is about the past or the asker, and mostly in other words than the `last` exchange. Any
/// other may need all of that exchange, as "Can you add type hints?" does.
pub(super) fn looks_further_back<'a>(question: &str, last: impl Iterator<Item = &'a str>) -> bool {
    let ends = question.ceil_char_boundary(question.len().saturating_sub(BYTES_READ));
    let question = &question[ends..];
    let is_on_own_life = has_any(question, &OPENERS) && has_any(question, &OWN);
    if !question.contains(['?', '？']) || !has_any(question, &PAST) && !is_on_own_life {
        return false;
    }
    let (mut analyzer, mut asked) = (Analyzer::default(), FxHashSet::default());
    analyzer.terms(question, |term| _ = asked.insert(term));
    let all = asked.len();
    for text in last {
        let start = &text[..text.floor_char_boundary(BYTES_COMPARED)];
        analyzer.terms(start, |term| _ = asked.remove(&term));
    }
    asked.len() >= FEWEST_NEW_TERMS && asked.len() * 3 >= all * 2
}

fn has_any(text: &str, cues: &[&str]) -> bool {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    cues.iter().any(|cue| match cue.strip_prefix('^') {
        Some(opener) if opener.is_ascii() => words.first() == Some(&opener),
        Some(opener) => lower.starts_with(opener),
        None if cue.is_ascii() => words.contains(cue),
        None => lower.contains(cue),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_stands_alone_unless_it_points_back() {
        for question in [
            "Which port did we pick for the cache?",
            "客栈的订单号是多少？",
        ] {
            assert!(stands_alone(question), "{question}");
        }
        for follow_up in [
            "Why?",
            "Can you make it a bit shorter?",
            "And for the staging server as well?",
            "Write the letter to the landlord.",
            "这个方案要花多少钱？",
        ] {
            assert!(!stands_alone(follow_up), "{follow_up}");
        }
    }

    #[test]
    fn only_a_question_about_something_older_looks_further_back() {
        let last = [
            "Compare the plans.",
            "The basic plan was 9 euros, and the family plan 15.",
        ];
        let looks = |question| looks_further_back(question, last.into_iter());
        assert!(looks("Where did I park the van?") && looks("上次说的客栈叫什么名字？"));
        assert!(looks("What is my locker number?"));
        for about_the_last in [
            "Can you add my postal address?",
            "How much was the family plan?",
        ] {
            assert!(!looks(about_the_last), "{about_the_last}");
        }
    }
}
