//! What a query is after, beyond its words.

use ctxmem_text::dates::{self, Period};
use ctxmem_text::{Kinds, Shape, Token, WordLists, fold_forms};
use jiff::civil::Date;

use crate::Query;
use crate::passages::content_tokens;

#[derive(Debug)]
pub(crate) struct Intent {
    /// It asks what the assistant said or did.
    pub(crate) wants_assistant: bool,
    pub(crate) wants_advice: bool,
    pub(crate) wants_time: bool,
    pub(crate) wants_number: bool,
    pub(crate) wants_name: bool,
    /// It asks for a count, a total, an order or a list, and so for every mention.
    pub(crate) wants_everything: bool,
    /// Its hits bring the later statements on their subjects.
    pub(crate) is_for_quoting: bool,
    /// The user speaks of themselves.
    pub(crate) is_personal: bool,
    /// The user speaks of themselves, but asks for nothing that was said: "My printer is offline."
    /// The word for "I" shows that the cues know its language.
    pub(crate) is_new_matter: bool,
    /// It has a word such as "it", whose subject was named before.
    pub(crate) points_back: bool,
    /// It hands over a text to work on.
    pub(crate) has_material: bool,
    /// One of its periods ended before today.
    pub(crate) names_the_past: bool,
    /// The speakers that it names, in ascending order.
    pub(crate) speakers: Vec<usize>,
    pub(crate) periods: Vec<Period>,
}

const INTENTS: WordLists = WordLists::new(include_str!("../words/intents.txt"));
/// The kinds of cues with which a message may ask for something that was said.
const ASKING: [&str; 7] = [
    "open",
    "time",
    "number",
    "everything",
    "suggestion",
    "profile",
    "reminder",
];
/// A longer question is about something besides one fact.
const SHORT_QUESTION_BYTES: usize = 160;
/// In a longer message, "how many" or "in order" is likely to be part of a paste.
const MAX_COUNTING_BYTES: usize = 600;

/// The cues in a query that say which statements it may want, though they share no word with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Asks {
    /// It asks outright for a suggestion.
    pub suggestion: bool,
    /// It asks what is known of the user.
    pub profile: bool,
    /// It is a short question for a what, which, who or where, in which the user speaks of themselves.
    pub own_fact: bool,
    /// The user speaks of themselves.
    pub personal: bool,
    /// It hands over a text to work on, so its other cues may be that text's.
    pub material: bool,
    /// It is about what was so at another time.
    pub past: bool,
    /// It has a word to search for, which a greeting has not.
    pub subject: bool,
}

impl Asks {
    /// The cues in `text`.
    pub fn read(text: &str) -> Self {
        let tokens = content_tokens(text);
        // The characters of a greeting are words in their own right.
        let mut words = tokens
            .iter()
            .filter(|token| token.shape != Shape::Character);
        let is_greeting = words.clone().count() > 0 && words.all(|w| w.kinds.has(Kinds::FRAMING));
        let text = fold_forms(text).to_lowercase();
        let material = has(&text, "material");
        let personal = !material && is_personal_outside_quotes(&text);
        // Quotation marks, colons and symbols show a text or code that the question is about.
        let is_plain = |c: char| c.is_alphanumeric() || " ,.'’-?。、".contains(c);
        let question = text.trim();
        let is_plain_question = question.len() <= SHORT_QUESTION_BYTES
            && question.ends_with('?')
            && question.chars().all(is_plain);
        Self {
            own_fact: is_plain_question
                && has(&text, "open")
                && has(&text, "own")
                && !material
                && !has(&text, "assistant")
                && !has(&text, "errand"),
            suggestion: !material && has(&text, "suggestion") && !has(&text, "assistant"),
            profile: !material && has(&text, "profile"),
            personal,
            past: has(&text, "past"),
            subject: !tokens.is_empty() && !is_greeting,
            material,
        }
    }
}

impl Intent {
    pub(crate) fn read(query: &Query<'_>, speakers: Vec<usize>, today: Option<Date>) -> Self {
        let text = fold_forms(query.text).to_lowercase();
        let has = |kind| has(&text, kind);
        let wants_assistant = has("assistant");
        let wants_advice = has("suggestion") || has("advice") && !query.is_across_conversations;
        // "I'll be late on Monday" has no use for what was said in other conversations last Monday.
        let looks_back = has("past") && !has("material") || wants_assistant;
        let today = today.filter(|_| looks_back || !query.is_across_conversations);
        let periods = today.map_or_else(Vec::new, |today| dates::periods(&text, today));
        let is_personal = if query.is_across_conversations {
            is_personal_outside_quotes(&text)
        } else {
            has("personal")
        };
        let may_ask = || looks_back || !speakers.is_empty() || ASKING.into_iter().any(has);
        Self {
            wants_assistant,
            wants_advice: wants_advice && !wants_assistant && !has("material"),
            wants_time: has("time"),
            wants_number: has("number"),
            wants_name: has("name"),
            is_for_quoting: query.is_for_quoting,
            wants_everything: wants_everything(&text),
            is_personal,
            is_new_matter: is_personal && !may_ask(),
            speakers,
            points_back: has("pointer"),
            has_material: has("material"),
            names_the_past: periods.iter().any(|period| Some(period.last) < today),
            periods,
        }
    }
}

/// Whether the lower-case `text` asks for a count, a total, an order or a list.
pub(crate) fn wants_everything(text: &str) -> bool {
    text.len() <= MAX_COUNTING_BYTES
        && (has(text, "everything") || asks_for_plural(text))
        && !has(text, "interval")
        && !has(text, "material")
}

/// Whether it has the form of "which books did" or "what board games has".
fn asks_for_plural(text: &str) -> bool {
    let words = Vec::from_iter(text.split_whitespace());
    let is_plural = |word: &str| {
        word.ends_with('s')
            && !["ss", "us", "is", "'s", "as"]
                .iter()
                .any(|end| word.ends_with(end))
    };
    (0..words.len()).any(|at| match words[at..] {
        [
            "what" | "which",
            noun,
            "has" | "have" | "did" | "do" | "does",
            ..,
        ]
        | [
            "what" | "which",
            _,
            noun,
            "has" | "have" | "did" | "do" | "does",
            ..,
        ] => is_plural(noun),
        _ => false,
    })
}

/// Marks as framing the `tokens` of `question` that only say what to count and over how long. In
/// "how many times in the past month", they would match every other mention of a month.
pub(crate) fn discount_counting_words(question: &str, tokens: &mut [Token]) {
    if question.len() > MAX_COUNTING_BYTES {
        return;
    }
    let text = fold_forms(question).to_lowercase();
    let cues = INTENTS.phrases("everything");
    let mut words = Vec::from_iter(cues.filter(|cue| holds_phrase(&text, cue)));
    if words.is_empty() {
        return;
    }
    words.extend(INTENTS.phrases("span"));
    let counting = content_tokens(&words.join(" "));
    for token in tokens {
        if counting.iter().any(|word| word.term == token.term) {
            token.kinds = Kinds::FRAMING;
        }
    }
}

/// An "I" in quotation marks need not be the user, and is no reason to open other conversations.
fn is_personal_outside_quotes(text: &str) -> bool {
    let mut outside = text.split(['"', '“', '”', '「', '」']).step_by(2);
    outside.any(|part| has(part, "personal"))
}

/// Whether the lower-case `text` has a phrase of this kind.
fn has(text: &str, kind: &str) -> bool {
    INTENTS
        .phrases(kind)
        .any(|phrase| holds_phrase(text, phrase))
}

fn holds_phrase(text: &str, phrase: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(phrase).any(|(at, _)| {
        !phrase.is_ascii()
            || !text[..at].ends_with(is_letter) && !text[at + phrase.len()..].starts_with(is_letter)
    })
}
