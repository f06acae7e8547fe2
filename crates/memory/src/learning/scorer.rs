//! Learning with no model: whole sentences that the scorer picks, as they were said.

use std::ops::Range;

use ctxmem_extract::scorer::score;
use ctxmem_store::{Kind, Scope};

use super::utterance::Utterance;
use crate::statement::Statement;
use crate::{Decision, Place, cues};

/// The probability from which a sentence is kept as an instruction. It is then in every context, so
/// this is strict.
const MIN_INSTRUCTION: f32 = 0.75;
/// The same for a lasting fact, which is shown only when it bears on a message.
const MIN_LASTING: f32 = 0.25;
/// The same for the sum of the two. Such a sentence is kept as a preference, and shown like a fact.
const MIN_EITHER: f32 = 0.55;
const MAX_SENTENCE_BYTES: usize = 400;
/// No message states more, and the limit bounds the writes for one.
const MAX_PICKS: usize = 16;
/// All instructions have one importance, so that the newest come first.
const INSTRUCTION_IMPORTANCE: f32 = 0.8;
const ASKED_FOR_IMPORTANCE: f32 = 0.9;
/// A label such as `Question:` is no longer than this.
const MAX_LABEL_BYTES: usize = 40;

/// The kind of a text that is kept in any case.
pub(crate) fn kind_of(text: &str) -> Kind {
    if score(text).instruction > 0.5 {
        Kind::Rule
    } else {
        Kind::Fact
    }
}

pub(super) fn secret() -> Decision {
    let why = "it holds a secret, such as a key or a password";
    Decision::ignore("[withheld]", why)
}

/// What is to be kept of a message, and what is refused.
pub(super) fn picks(place: &Place, utterance: &Utterance) -> Vec<Result<Statement, Decision>> {
    let (mut picks, mut is_announced) = (Vec::new(), false);
    let mut spans = stated(utterance);
    // A project's rules often come as a list after a colon, which elsewhere opens pasted material.
    if place.project.is_some() {
        for item in super::lists::listed(utterance) {
            let is_new = spans.iter().all(|span| span.end != item.end);
            if is_new && score(&utterance.text[item.clone()]).instruction >= MIN_EITHER {
                spans.push(item);
            }
        }
    }
    for span in spans {
        let sentence = &utterance.text[span.clone()];
        let asks_to_remember = cues::asks_to_remember(sentence);
        // "Remember this:" on a line of its own speaks for the next sentence.
        let announces = asks_to_remember && sentence.ends_with([':', '：']);
        let is_asked_for = std::mem::replace(&mut is_announced, announces) || asks_to_remember;
        if cues::holds_secret(sentence) {
            picks.push(Err(secret()));
        } else if !announces && let Some(statement) = pick(place, sentence, is_asked_for) {
            picks.push(Ok(utterance.says(place, span, statement)));
        }
    }
    picks.truncate(MAX_PICKS);
    picks
}

fn pick(place: &Place, sentence: &str, is_asked_for: bool) -> Option<Statement> {
    let is_question = sentence.ends_with(['?', '？']);
    if sentence.len() > MAX_SENTENCE_BYTES || is_question && !is_asked_for {
        return None;
    }
    let scores = score(sentence);
    let (kind, importance, why) = if scores.instruction >= MIN_INSTRUCTION {
        let why = "it is likely to be a standing instruction";
        (Kind::Rule, INSTRUCTION_IMPORTANCE, why)
    } else if is_asked_for {
        let why = "the user asked to have it remembered";
        (Kind::Fact, ASKED_FOR_IMPORTANCE, why)
    } else if scores.lasting >= MIN_LASTING || scores.lasting + scores.instruction >= MIN_EITHER {
        let kind = if scores.lasting < MIN_LASTING {
            Kind::Preference
        } else {
            Kind::Fact
        };
        // A fact that also constrains answers, as an allergy does, ranks first for a suggestion.
        let importance = (0.35 + 0.35 * scores.lasting + 0.5 * scores.instruction).min(0.85);
        let importance = (importance * 100.0).round() / 100.0;
        (kind, importance, "it is likely to matter later")
    } else {
        return None;
    };
    let task = place
        .conversation_scope()
        .filter(|_| place.is_tool_work && kind != Kind::Fact);
    let scope = place.project_scope().or(task).unwrap_or(Scope::User);
    Some(Statement {
        importance,
        ..Statement::new(sentence, kind, scope, why)
    })
}

/// The sentences that the user states, as opposed to pasted material. Layout decides: a colon opens
/// material, and labels, tags or headings show a template that an app has filled.
fn stated(utterance: &Utterance) -> Vec<Range<usize>> {
    let text = utterance.text.trim();
    let is_layout = |line: &str| {
        let line = line.trim();
        let is_label = opens_material(line).is_some_and(|colon| colon <= MAX_LABEL_BYTES);
        is_label || line.starts_with(['<', '#']) || line.starts_with("---") || line == "\"\"\""
    };
    let own = &text[ctxmem_extract::typed::own_words(text)];
    if own.lines().skip(1).any(is_layout) {
        return Vec::new();
    }
    let is_stated = |span: &&Range<usize>| {
        let sentence = &utterance.text[(*span).clone()];
        opens_material(sentence).is_none()
            || cues::asks_to_remember(sentence)
            || !sentence.ends_with([':', '：']) && score(sentence).instruction >= MIN_INSTRUCTION
    };
    let sentences = utterance.sentences.iter();
    sentences.take_while(is_stated).cloned().collect()
}

/// The place of the first colon that is no part of a time or an address.
fn opens_material(text: &str) -> Option<usize> {
    let mut colons = text.match_indices([':', '：']);
    let opens = |&(at, colon): &(usize, &str)| {
        let next = text[at + colon.len()..].chars().next();
        colon != ":" || next.is_none_or(char::is_whitespace)
    };
    colons.find(opens).map(|(at, _)| at)
}
