//! Noticing that the user has turned to another goal.

use std::collections::HashSet;

use ctxmem_context::sentences::typed_by_user;
use ctxmem_context::{Message, StatePart, WorkingState};
use ctxmem_message::Role;
use ctxmem_recall::text::{Analyzer, Term};

const CUES: &str = include_str!("../../words/new_goal.txt");
/// A cue counts within this many bytes of a sentence's start.
const CUE_REACH: usize = 24;
const LONGEST_GOAL: usize = 300;
const RECENT_MESSAGES: usize = 12;
const LEAST_TERMS: usize = 3;
/// A goal is another one when no more than this part of its terms came up before.
const SHARED_PART: usize = 6;

/// The new goal, if `text` says that it leaves the task, or sets a task that has nothing in common
/// with the state's goal and the recent talk.
pub(super) fn turned_to(text: &str, state: &str, earlier: &[Message]) -> Option<String> {
    let has_goal = !WorkingState::parse(state).items(StatePart::Goal).is_empty();
    let has_talk = earlier.iter().any(|message| message.role() == Role::User);
    let sentences = typed_by_user(text).into_iter().take(2);
    let sentences: Vec<&str> = sentences.map(|sentence| &text[sentence.span]).collect();
    let has_cue = |list: &str, reach: usize| {
        let lower = sentences.iter().map(|sentence| sentence.to_lowercase());
        let mut lower = lower.map(|sentence| sentence.replace('’', "'"));
        lower.any(|sentence| cues(list).any(|cue| sentence.find(cue).is_some_and(|at| at <= reach)))
    };
    let recent = earlier
        .iter()
        .rev()
        .take(RECENT_MESSAGES)
        .map(Message::text);
    let goal = sentences.join(" ");
    let turns = (has_goal || has_talk) && has_cue("[leaves]", CUE_REACH)
        || has_goal && has_cue("[asks]", 0) && is_unrelated(&goal, recent.chain([state]));
    turns.then(|| goal[..goal.floor_char_boundary(LONGEST_GOAL)].to_owned())
}

/// The goal of `new`, if it has nothing in common with all that `old` says.
pub(super) fn replaced(old: &WorkingState, new: &WorkingState) -> Option<String> {
    let goal = new.items(StatePart::Goal).join(" ");
    let had_goal = !old.items(StatePart::Goal).is_empty();
    (had_goal && is_unrelated(&goal, [old.to_string().as_str()].into_iter())).then_some(goal)
}

fn cues(list: &str) -> impl Iterator<Item = &'static str> {
    let lines = CUES.lines().skip_while(move |line| *line != list).skip(1);
    lines.take_while(|line| !line.is_empty())
}

fn is_unrelated<'a>(goal: &str, earlier: impl Iterator<Item = &'a str>) -> bool {
    let mut analyzer = Analyzer::default();
    let mut unseen: HashSet<Term> = HashSet::new();
    analyzer.terms(goal, |term| _ = unseen.insert(term));
    // The words that ask are no part of what is asked for.
    for cue in cues("[asks]") {
        analyzer.terms(cue, |term| _ = unseen.remove(&term));
    }
    let all = unseen.len();
    for text in earlier {
        analyzer.terms(text, |term| _ = unseen.remove(&term));
    }
    all >= LEAST_TERMS && (all - unseen.len()) * SHARED_PART <= all
}
