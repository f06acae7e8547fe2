//! Whether a user's message can be understood without the turns just before it.

use ctxmem_text::{Analyzer, NormalForm, WordKind, WordLists, is_cjk, sentences};
use rustc_hash::FxHashSet;

/// A shorter question, such as "Why not?", cannot name its subject.
const MIN_WORDS: usize = 4;
/// A message of this many words brings its own subject, even if it asks nothing.
const OWN_SUBJECT: usize = 25;
/// Only this much is read of a question, and of each message before it, since either may be a paste.
const BYTES_READ: usize = 400;
const BYTES_COMPARED: usize = 8_000;
const MIN_NEW_TERMS: usize = 2;

const CUES: WordLists = WordLists::new(include_str!("../../words/follow_up.txt"));

/// Whether `text` is a full question or a long message, and does not open by pointing back.
pub(super) fn stands_alone(text: &str) -> bool {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(BYTES_READ)];
    let length = start.split_whitespace().count() + start.matches(is_cjk).count() / 2;
    let asks = text.ends_with(['?', '？']);
    let first = sentences(start).next().unwrap_or_default();
    // In a long message, check only the first sentence: a later "it" may refer to that sentence.
    let end = if length < OWN_SUBJECT {
        start.len()
    } else {
        first.end
    };
    if length < if asks { MIN_WORDS } else { OWN_SUBJECT } {
        return false;
    }
    let words = NormalForm::of(&start[..end]);
    !has_cue(&words, "pointers", usize::MAX) && !has_cue(&words, "first_pointers", 1)
}

/// Whether `question` is about the past or the asker, and mostly in other words than the `last` exchange. Any
/// other may need all of that exchange, as "Can you add type hints?" does.
pub(super) fn looks_further_back<'a>(question: &str, last: impl Iterator<Item = &'a str>) -> bool {
    let ends = question.ceil_char_boundary(question.len().saturating_sub(BYTES_READ));
    let question = &question[ends..];
    let words = NormalForm::of(question);
    let is_on_own_life = has_cue(&words, "question_words", 1) && has_cue(&words, "own", usize::MAX);
    if !question.contains(['?', '？']) || !has_cue(&words, "past", usize::MAX) && !is_on_own_life {
        return false;
    }
    let (mut analyzer, mut asked) = (Analyzer::default(), FxHashSet::default());
    analyzer.terms(question, |term| _ = asked.insert(term));
    let all = asked.len();
    for text in last {
        let start = &text[..text.floor_char_boundary(BYTES_COMPARED)];
        analyzer.terms(start, |term| _ = asked.remove(&term));
    }
    asked.len() >= MIN_NEW_TERMS && asked.len() * 3 >= all * 2
}

/// Whether a cue of this `list` stands at one of the `first` words of the text. In a script without
/// spaces each character is a word, so there a cue may run on over several.
fn has_cue(text: &NormalForm, list: &str, first: usize) -> bool {
    CUES.words(list).any(|cue| {
        text.words().iter().take(first).any(|word| match word.kind {
            WordKind::Character => text.as_str()[word.normal.start..].starts_with(cue),
            _ => text.get(word) == cue,
        })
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
