//! Whether a clause is about something in the user's world, and what.

use super::frame::{Form, Frame};
use super::values::{Sort, Value};
use crate::memory::reading::owner::Owner;
use crate::memory::reading::phrases::phrase;
use crate::memory::reading::terms::Terms;

/// Without "my" or "the", more words than this before any preposition are seldom one noun phrase.
const LONGEST_BARE: usize = 3;

#[derive(Default)]
pub(super) struct Subject<'a> {
    text: &'a str,
    pub head: &'a str,
    pub terms: Terms,
    pub is_own: bool,
    pub is_one_of_many: bool,
    has_determiner: bool,
}

impl<'a> Subject<'a> {
    /// `None` if the frame has no proper subject, or one that only the conversation can identify.
    pub(super) fn of(frame: &Frame<'a>, lead_in: &str) -> Option<Self> {
        // "On Sundays, the shop opens at 10" is about another thing than "the shop opens at 9".
        let sets_condition = !phrase!("only_when").is_match(lead_in);
        let condition = if sets_condition { lead_in } else { "" };
        if frame.subject.is_empty() {
            return is_an_event(frame).then(|| Self {
                terms: Terms::of(condition),
                is_own: true,
                ..Self::default()
            });
        }
        let possessor = phrase!("possessor_zh").find(frame.subject);
        let text = &frame.subject[possessor.map_or(0, |found| found.end())..];
        let noun = phrase!("after_head").split(text).next()?;
        let has_determiner = phrase!("definite").is_match(text);
        let follows_verb =
            |found: regex::Captures<'_>| !phrase!("only_preposition").is_match(&found["before"]);
        let is_misread = phrase!("not_a_subject").is_match(text)
            || phrase!("two_phrases").captures_iter(text).any(follows_verb)
            || !has_determiner && noun.split(' ').count() > LONGEST_BARE
            || phrase!("source_code").is_match(text)
            || phrase!("in_hand").is_match(text)
            || phrase!("of_the_talk").is_match(noun);
        let named = phrase!("subject_wording").replace_all(text, "");
        if is_misread || Terms::of(&named).is_empty() {
            return None;
        }
        let relative = Owner::opening(frame.subject).filter(|(_, end)| *end == frame.subject.len());
        Some(Self {
            text,
            head: head(noun),
            terms: Terms::of(&format!("{condition} {named}")),
            is_own: possessor.is_some() || phrase!("first_person").is_match(text),
            is_one_of_many: relative.is_some_and(|(owner, _)| owner.is_one_of_many),
            has_determiner,
        })
    }

    /// Whether these values make it a fact of the user's world, rather than general knowledge.
    pub(super) fn can_have(&self, frame: &Frame<'_>, values: &[Value]) -> bool {
        let has = |sort| values.iter().any(|value| value.sort == sort);
        let is_dated = has(Sort::Date) || has(Sort::Clock);
        // "I'll try Kotlin" and "I opened main.rs" are part of the conversation.
        let is_passing = frame.form == Form::Intention || phrase!("handling").is_match(frame.verb);
        if self.text.is_empty() && is_passing {
            return is_dated;
        }
        if frame.verb.ends_with('有') && !has(Sort::Number) && !self.is_own {
            return false;
        }
        if self.is_own || frame.form == Form::Role || has(Sort::Address) {
            return true;
        }
        if frame.is_past {
            return is_dated && self.has_determiner && !phrase!("of_the_world").is_match(self.text);
        }
        // "Paris is in France" and "Python is a Dutch invention" open as "Rent is 900" does.
        let may_be_a_name = !frame.is_chinese
            && !self.has_determiner
            && !self.text.contains(' ')
            && frame.form != Form::Changed
            && frame.said.contains(char::is_uppercase)
            && !phrase!("named_by").is_match(self.head);
        is_dated
            || !phrase!("of_the_world").is_match(self.text) && (has(Sort::Number) || !may_be_a_name)
    }
}

fn is_an_event(frame: &Frame<'_>) -> bool {
    match frame.is_chinese {
        true => !phrase!("not_an_event_zh").is_match(frame.said),
        false => {
            !phrase!("not_an_event").is_match(frame.verb)
                && !phrase!("not_a_value").is_match(frame.said)
                && !frame.said.contains('`')
        }
    }
}

/// The last word of `noun`, or its last two characters in Chinese.
fn head(noun: &str) -> &str {
    if noun.ends_with(ctxmem_text::is_cjk) {
        let start = noun.char_indices().rev().nth(1);
        return &noun[start.map_or(0, |(at, _)| at)..];
    }
    noun.rsplit(' ').next().unwrap_or(noun)
}
