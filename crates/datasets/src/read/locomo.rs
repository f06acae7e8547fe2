//! LoCoMo (Maharana et al. 2024), as published in `locomo10.json`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ctxmem_message::Message;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::fields::{NO_EVIDENCE, Notes, Text, from_json, question, time};
use crate::{Case, Probe, Step};

#[derive(Deserialize)]
struct Sample {
    #[serde(default)]
    sample_id: Text,
    conversation: Map<String, Value>,
    qa: Vec<Question>,
}

#[derive(Deserialize)]
struct Utterance {
    speaker: String,
    dia_id: String,
    #[serde(default)]
    text: Text,
    #[serde(default)]
    blip_caption: Text,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    #[serde(default)]
    answer: Text,
    #[serde(default)]
    evidence: Vec<String>,
    category: Text,
}

/// A session's number and a turn's.
type UtteranceId = (usize, usize);

/// Where each turn is among the messages.
type Places = HashMap<UtteranceId, usize>;

pub(super) fn case(json: &str, notes: &mut Notes) -> Result<Case, String> {
    let sample: Sample = from_json(json)?;
    if sample.qa.is_empty() {
        return Err("`qa` holds no questions".into());
    }
    let (mut steps, places) = conversation(&sample.conversation)?;
    for (number, asked) in (1..).zip(sample.qa) {
        let probe = probe(asked, &places, notes);
        let probe = probe.map_err(|cause| format!("question {number}: {cause}"))?;
        steps.extend(probe.map(Step::Ask));
    }
    Ok(Case {
        id: sample.sample_id.0,
        steps,
        ..Case::default()
    })
}

/// `speaker_a` is the user, and an image's caption becomes `[photo: …]`.
fn conversation(fields: &Map<String, Value>) -> Result<(Vec<Step>, Places), String> {
    let text = |key: &str| fields.get(key).and_then(Value::as_str);
    let user = text("speaker_a").ok_or("the conversation has no `speaker_a`")?;
    let sessions: BTreeMap<usize, _> = fields
        .iter()
        .filter_map(|field| Some((field.0.strip_prefix("session_")?.parse().ok()?, field)))
        .collect();
    let (mut steps, mut places) = (Vec::new(), Places::new());
    for (key, turns) in sessions.into_values() {
        let turns =
            Vec::<Utterance>::deserialize(turns).map_err(|error| format!("{key}: {error}"))?;
        let start = text(&format!("{key}_date_time"))
            .map(|date| time(date, "%I:%M %p on %d %B, %Y", "1:56 pm on 8 May, 2023"))
            .transpose()
            .map_err(|cause| format!("{key}: {cause}"))?;
        for turn in turns {
            places.extend(turn_id(&turn.dia_id).map(|id| (id, steps.len())));
            let content = match (turn.text.0, turn.blip_caption.0) {
                (text, caption) if caption.is_empty() => text,
                (text, caption) => format!("{text} [photo: {caption}]").trim_start().into(),
            };
            let mut message = if turn.speaker == user {
                Message::user(content)
            } else {
                Message::assistant(content)
            };
            if let Some(start) = start {
                message = message.with_timestamp(start);
            }
            steps.push(Step::Say(message.with_name(turn.speaker)));
        }
    }
    Ok((steps, places))
}

fn probe(asked: Question, places: &Places, notes: &mut Notes) -> Result<Option<Probe>, String> {
    // The file's numbers are not in the order of the paper's list.
    let kind = match asked.category.0.as_str() {
        "1" => "multi-hop",
        "2" => "temporal",
        "3" => "open-domain",
        "4" => "single-hop",
        "5" => {
            notes.count("adversarial questions left out");
            return Ok(None);
        }
        other => return Err(format!("the category {other:?} is not one of 1 to 5")),
    };
    let mut evidence = BTreeSet::new();
    let cited = asked.evidence.iter().flat_map(|e| e.split([';', ',', ' ']));
    for id in cited.filter(|id| !id.is_empty()) {
        match turn_id(id).and_then(|id| places.get(&id)) {
            Some(&place) => evidence.extend([place]),
            None => notes.count("evidence ids left out because they name no turn"),
        }
    }
    if evidence.is_empty() {
        notes.count(NO_EVIDENCE);
        return Ok(None);
    }
    Ok(Some(Probe {
        kind: kind.into(),
        query: question(asked.question)?,
        answer: asked.answer.0,
        evidence: evidence.into_iter().collect(),
        ..Probe::default()
    }))
}

/// Reads `D1:3`, and the file's slips `D:11:26` and `D30:05`.
fn turn_id(text: &str) -> Option<UtteranceId> {
    let (session, turn) = text.trim_start_matches(['D', ':']).split_once(':')?;
    Some((session.parse().ok()?, turn.parse().ok()?))
}
