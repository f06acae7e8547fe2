//! LongMemEval (Wu et al. 2025), as published: a history and one question in each item.

use ctxmem_message::Message;
use serde::Deserialize;

use super::fields::{NO_EVIDENCE, Notes, Text, from_json, question, time};
use crate::{Case, Probe, Step};

#[derive(Deserialize)]
struct Item {
    question_id: Text,
    question_type: String,
    question: String,
    answer: Text,
    haystack_dates: Vec<String>,
    haystack_sessions: Vec<Vec<Utterance>>,
}

#[derive(Deserialize)]
struct Utterance {
    role: Speaker,
    content: Text,
    has_answer: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    User,
    Assistant,
}

pub(super) fn case(json: &str, notes: &mut Notes) -> Result<Case, String> {
    let item: Item = from_json(json)?;
    let mut case = Case {
        id: item.question_id.0,
        ..Case::default()
    };
    if case.id.ends_with("_abs") {
        notes.count("abstention questions left out");
        return Ok(case);
    }
    let (dates, sessions) = (item.haystack_dates.len(), item.haystack_sessions.len());
    if dates != sessions {
        return Err(format!("{sessions} sessions have {dates} dates"));
    }
    let mut sessions = Vec::new();
    for (date, turns) in item.haystack_dates.iter().zip(item.haystack_sessions) {
        let start = time(&without_weekday(date), "%Y/%m/%d %H:%M", "2023/05/20 02:21")?;
        sessions.push((start, turns));
    }
    sessions.sort_by_key(|&(start, _)| start);

    let mut evidence = Vec::new();
    for (start, turns) in sessions {
        for turn in turns {
            if turn.has_answer == Some(true) {
                evidence.push(case.steps.len());
            }
            let message = match turn.role {
                Speaker::User => Message::user(turn.content.0),
                Speaker::Assistant => Message::assistant(turn.content.0),
            };
            case.steps.push(Step::Say(message.with_timestamp(start)));
        }
    }
    if evidence.is_empty() {
        notes.count(NO_EVIDENCE);
        return Ok(case);
    }
    case.steps.push(Step::Ask(Probe {
        kind: item.question_type,
        query: question(item.question)?,
        answer: item.answer.0,
        evidence,
        ..Probe::default()
    }));
    Ok(case)
}

/// Dates are written `2023/05/20 (Sat) 02:21`. A wrong weekday is no reason to refuse a file.
fn without_weekday(date: &str) -> String {
    let words = date.split(' ').filter(|word| !word.starts_with('('));
    words.collect::<Vec<_>>().join(" ")
}
