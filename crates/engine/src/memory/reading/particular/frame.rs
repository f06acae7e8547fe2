//! Dividing a clause into its subject, its verb and what is said.

use ctxmem_text::is_cjk;
use regex::Regex;

use crate::memory::reading::phrases::phrase;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// "The gate code is 4417."
    State,
    /// "Standup moved to 10."
    Changed,
    /// "Priya is our tech lead", where the value comes first.
    Role,
    /// "I ran a 5K last week."
    Event,
    /// "I will fly on Friday."
    Intention,
    /// "I take 50mg a day."
    Habit,
}

pub(super) struct Frame<'a> {
    pub form: Form,
    /// Empty if it is the speaker.
    pub subject: &'a str,
    pub verb: &'a str,
    pub said: &'a str,
    pub is_chinese: bool,
    pub is_past: bool,
    pub is_denied: bool,
}

/// A pattern is compiled only when it is reached.
type Way = (Form, fn() -> &'static Regex);

const OF_THE_SPEAKER: [Way; 4] = [
    (Form::Changed, || phrase!("changed_by_speaker")),
    (Form::Intention, || phrase!("speaker_will")),
    (Form::Event, || phrase!("speaker_did")),
    (Form::Habit, || phrase!("speaker_does")),
];

const OF_A_THING: [Way; 7] = [
    (Form::Changed, || phrase!("thing_changed")),
    (Form::Role, || phrase!("has_duty")),
    (Form::Role, || phrase!("holds_role")),
    (Form::State, || phrase!("thing_is")),
    (Form::State, || phrase!("thing_does")),
    (Form::State, || phrase!("bare_thing_does")),
    (Form::State, || phrase!("thing_labelled")),
];

const IN_CHINESE: [Way; 5] = [
    (Form::Changed, || phrase!("thing_changed_zh")),
    (Form::Role, || phrase!("holds_role_zh")),
    (Form::State, || phrase!("thing_is_zh")),
    (Form::State, || phrase!("thing_figure_zh")),
    (Form::Event, || phrase!("speaker_did_zh")),
];

impl<'a> Frame<'a> {
    /// Each way of reading `clause`, the likeliest first.
    pub(super) fn all(clause: &'a str) -> impl Iterator<Item = Self> {
        let is_chinese = clause.contains(is_cjk) && !clause.contains(" be ");
        let (ways, most): (&[Way], _) = match is_chinese {
            true => (&IN_CHINESE, usize::MAX),
            // "I'm going to try X" must not be read again with "going" as its verb.
            false if phrase!("speaker").is_match(clause) => (&OF_THE_SPEAKER, 1),
            false => (&OF_A_THING, usize::MAX),
        };
        let read = move |&(form, pattern): &Way| Self::read(form, pattern(), clause, is_chinese);
        ways.iter().filter_map(read).take(most)
    }

    fn read(form: Form, pattern: &Regex, clause: &'a str, is_chinese: bool) -> Option<Self> {
        let found = pattern.captures(clause)?;
        let group = |name| found.name(name).map_or("", |part| part.as_str().trim());
        let (verb, said) = (group("verb"), group("v"));
        let is_past = match is_chinese {
            true => form == Form::Event && said.contains(['了', '过']),
            false => phrase!("past").is_match(verb),
        };
        let is_sum = form == Form::Event && phrase!("so_far").is_match(clause);
        // "I have a meeting at 3" is one of many.
        let is_one_off = form == Form::Habit && phrase!("one_off").is_match(said);
        Some(Self {
            form: match form {
                _ if is_sum => Form::Habit,
                _ if is_one_off => Form::Event,
                _ => form,
            },
            subject: group("k"),
            verb,
            said,
            is_chinese,
            is_past,
            is_denied: found.name("denied").is_some(),
        })
    }
}
