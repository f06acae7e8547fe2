//! The probe format: a conversation and its questions on each line.

use ctxmem_message::{Message, ReadError, Transcript};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::fields::{NO_EVIDENCE, Notes, Text, from_json, question};
use crate::{Case, Probe, Step};

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(default)]
    id: Text,
    #[serde(borrow)]
    messages: &'a RawValue,
    #[serde(default, borrow)]
    probes: Vec<&'a RawValue>,
    #[serde(default)]
    rules: Vec<Text>,
    #[serde(default)]
    identifiers: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question {
    kind: Option<String>,
    query: String,
    answer: Text,
    evidence: Vec<usize>,
    accept: Vec<Text>,
    lookalikes: Vec<Text>,
    stale: Vec<Text>,
    forbidden: Vec<Text>,
}

pub(super) fn case(json: &str, notes: &mut Notes) -> Result<Case, String> {
    let line: Line = from_json(json)?;
    if line.probes.is_empty() && line.rules.is_empty() && line.identifiers.is_empty() {
        return Err("the case has no probes".into());
    }
    let messages = messages(line.messages, notes)?;
    let length = messages.len();
    let mut steps: Vec<Step> = messages.into_iter().map(Step::Say).collect();
    for (number, json) in (1..).zip(line.probes) {
        let probe = probe(json, length).map_err(|cause| format!("probe {number}: {cause}"))?;
        if probe.evidence.is_empty() && probe.forbidden.is_empty() {
            notes.count(NO_EVIDENCE);
        } else {
            steps.push(Step::Ask(probe));
        }
    }
    Ok(Case {
        id: line.id.0,
        steps,
        rules: labels("rules", line.rules)?,
        identifiers: labels("identifiers", line.identifiers)?,
    })
}

fn messages(json: &RawValue, notes: &mut Notes) -> Result<Vec<Message>, String> {
    let listed = match serde_json::from_str::<Vec<&RawValue>>(json.get()) {
        Ok(list) if !list.is_empty() => list.len(),
        _ => return Err("`messages` must be a list of one or more messages".into()),
    };
    let transcript = Transcript::parse(json.get().as_bytes()).map_err(|error| match error {
        ReadError::Message { number, cause, .. } => format!("message {number}: {cause}"),
        other => format!("in `messages`, {other}"),
    })?;
    let messages = transcript.messages().to_vec();
    if messages.len() != listed {
        return Err(format!(
            "its {listed} messages are read as {}, which would shift the evidence: \
             write them as OpenAI Chat messages",
            messages.len()
        ));
    }
    if !transcript.notes().is_empty() {
        notes.count("conversations whose messages were repaired");
    }
    Ok(messages)
}

fn probe(json: &RawValue, messages: usize) -> Result<Probe, String> {
    let asked: Question = from_json(json.get())?;
    if let Some(index) = asked.evidence.iter().find(|&&index| index >= messages) {
        return Err(format!(
            "evidence {index} is out of range: there are {messages} messages, counted from 0"
        ));
    }
    Ok(Probe {
        kind: asked.kind.unwrap_or_else(|| "question".into()),
        query: question(asked.query)?,
        answer: asked.answer.0,
        evidence: asked.evidence,
        accept: labels("accept", asked.accept)?,
        lookalikes: labels("lookalikes", asked.lookalikes)?,
        stale: labels("stale", asked.stale)?,
        forbidden: labels("forbidden", asked.forbidden)?,
    })
}

fn labels(field: &str, texts: Vec<Text>) -> Result<Vec<String>, String> {
    if texts.iter().any(|text| text.0.trim().is_empty()) {
        return Err(format!(
            "`{field}` holds an empty text, which would match anything"
        ));
    }
    Ok(texts.into_iter().map(|text| text.0).collect())
}
