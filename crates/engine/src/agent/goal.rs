//! Noticing that the user has turned to another goal.

use std::collections::HashSet;

use ctxmem_context::{Message, StatePart, WorkingState};
use ctxmem_extract::typed;
use ctxmem_message::Role;
use ctxmem_text::{Analyzer, Term, WordLists};

const CUES: WordLists = WordLists::new(include_str!("../../words/new_goal.txt"));
const MAX_LEAD_INS: usize = 8;
const MAX_GOAL_BYTES: usize = 300;
const RECENT_MESSAGES: usize = 12;
const MIN_TERMS: usize = 3;
/// A goal counts as new when at most one in this many of its terms came up before.
const SHARED_PART: usize = 6;

/// The new goal, if `text` says that it leaves the task, or sets a task that has nothing in common
/// with the state's goal and the recent talk.
pub(super) fn turned_to(text: &str, state: &str, earlier: &[Message]) -> Option<String> {
    let has_goal = !WorkingState::parse(state).items(StatePart::Goal).is_empty();
    let has_talk = earlier.iter().any(|message| message.role() == Role::User);
    let sentences = typed::sentences(text).into_iter().take(2);
    let sentences: Vec<&str> = sentences.map(|span| &text[span]).collect();
    let has_cue = |list| sentences.iter().any(|sentence| opens_with(sentence, list));
    let recent = earlier
        .iter()
        .rev()
        .take(RECENT_MESSAGES)
        .map(Message::text);
    let goal = sentences.join(" ");
    let turns = (has_goal || has_talk) && (has_cue("replaces") || has_cue("leaves"))
        || has_goal && has_cue("asks") && is_unrelated(&goal, recent.chain([state]));
    turns.then(|| goal[..goal.floor_char_boundary(MAX_GOAL_BYTES)].to_owned())
}

/// Whether the user opens `message` by putting another task in place of the one at hand.
pub(crate) fn replaces_the_task(message: &Message) -> bool {
    message.role() == Role::User && opens_with(message.text(), "replaces")
}

/// The goal of `new`, if it has nothing in common with all that `old` says.
pub(super) fn replaced(old: &WorkingState, new: &WorkingState) -> Option<String> {
    let goal = new.items(StatePart::Goal).join(" ");
    let had_goal = !old.items(StatePart::Goal).is_empty();
    (had_goal && is_unrelated(&goal, [old.to_string().as_str()].into_iter())).then_some(goal)
}

/// Whether `sentence` starts with a cue of `list`, after any lead-ins.
fn opens_with(sentence: &str, list: &str) -> bool {
    let lower = sentence[..sentence.floor_char_boundary(MAX_GOAL_BYTES)]
        .to_lowercase()
        .replace('’', "'");
    let starts = std::iter::successors(Some(lower.as_str()), |rest| after(rest, "lead-ins"));
    starts
        .take(MAX_LEAD_INS)
        .any(|rest| after(rest, list).is_some())
}

/// `text` after the longest cue of `list` that is its first whole words.
fn after<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let rest = |cue: &str| {
        let rest = text.strip_prefix(cue)?;
        (!cue.is_ascii() || !rest.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(rest)
    };
    CUES.lines(list)
        .filter_map(rest)
        .min_by_key(|rest| rest.len())
}

fn is_unrelated<'a>(goal: &str, earlier: impl Iterator<Item = &'a str>) -> bool {
    let mut analyzer = Analyzer::default();
    let mut unseen: HashSet<Term> = HashSet::new();
    analyzer.terms(goal, |term| _ = unseen.insert(term));
    // The words that ask are no part of what is asked for.
    for cue in CUES.lines("asks") {
        analyzer.terms(cue, |term| _ = unseen.remove(&term));
    }
    let all = unseen.len();
    for text in earlier {
        analyzer.terms(text, |term| _ = unseen.remove(&term));
    }
    all >= MIN_TERMS && (all - unseen.len()) * SHARED_PART <= all
}
